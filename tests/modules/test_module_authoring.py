"""From `module new` to an answer, in each language."""

import json
import re
import subprocess

import pytest

from harness import CHECKOUT, Home
from harness.modules import BUILD_PATIENCE_S, add, build, run

pytestmark = [pytest.mark.compilers, pytest.mark.timeout(BUILD_PATIENCE_S)]


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """One home for all languages, so that generated modules are seen not to clash."""
    return Home(tmp_path_factory.mktemp("author"), init=False)


@pytest.mark.parametrize("language", ["rust", "python", "js", "c"])
def test_a_generated_module_works(author, language):
    name = f"demo-{language}"
    author.cli("module", "new", name, "--lang", language, cwd=author.path, check=True)
    folder = build(author.path / name)
    checked = author.cli("module", "check", name, cwd=author.path)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    add(author, folder)
    assert run(author, name)["result"] == 42

    with author.serve() as hub:
        assert hub.state(name)["state"] == {"files": [], "files_total": 0}
        (own,) = (it for it in hub.state("hub")["state"]["modules"] if it["name"] == name)
        assert re.fullmatch(r"3\.\d+\.\d+", own["app_version"])

    # A failure must pass through the language's bindings as it is, and not as a crash.
    author.configure({name: {"program": author.path / "absent"}})
    answer = run(author, name)
    assert answer["status"] == "unavailable" and "absent" in answer["reason"], json.dumps(answer)
    assert "crashed" not in answer["reason"]


@pytest.mark.slow
def test_the_sdk_builds_for_wasip2(home):
    home.cli("module", "new", "demo", cwd=home.path, check=True)
    folder = home.path / "demo"
    # The Debian 13 folder has the compiler, but not the user's way to the registry.
    vendor = ["cargo", "vendor", "--locked", "crates"]
    sources = subprocess.run(vendor, cwd=folder, capture_output=True, check=True).stdout
    (folder / ".cargo").mkdir()
    (folder / ".cargo/config.toml").write_bytes(sources)
    inside = [CHECKOUT / "scripts/debian13", "--rust", "env", "-u", "CARGO_TARGET_DIR"]
    subprocess.run([*inside, "./build"], cwd=folder, check=True)
    assert (folder / "target/wasm32-wasip2").is_dir()
    home.cli("module", "check", folder, check=True)


@pytest.mark.slow
def test_the_source_of_a_ready_made_kind_builds(home):
    home.cli(
        "module", "new", "demo", "--kind", "command", "--lang", "rust", cwd=home.path, check=True
    )
    home.cli("module", "check", build(home.path / "demo"), check=True)
