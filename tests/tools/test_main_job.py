"""A colleague's long report is corrected through an official client, and is not harmed."""

import os

import pytest

from harness import BINARIES, CHECKOUT, main_job

pytestmark = pytest.mark.outside


def here(home):
    return [BINARIES / "libremodular-mcp"]


def in_debian13(home):
    names = {"HOME", "XDG_CACHE_HOME", "CARGO_TARGET_DIR"} & set(os.environ)
    outside = [f"{name}={os.environ[name]}" for name in names]
    inside = ["env", "-i", f"HOME={home.path}", "PATH=/usr/bin:/bin"]
    return ["env", *outside, CHECKOUT / "scripts/debian13", *inside, *here(home)]


@pytest.mark.parametrize(
    ("driver", "mode", "hub_of"),
    [
        pytest.param(main_job.PYTHON, 0o644, here, id="python"),
        pytest.param(
            main_job.TYPESCRIPT,
            0o664,
            in_debian13,
            id="typescript-debian13",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_long_report_is_corrected_across_an_idle_stop_and_a_failed_script(
    tmp_path, driver, mode, hub_of
):
    main_job.correct_the_report(tmp_path, hub_of, driver, mode)
