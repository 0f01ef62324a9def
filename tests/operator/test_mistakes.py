"""A mistake is called what it is: the hub neither passes over it nor guesses wildly."""

import re

import pytest

from harness.modules import WITNESS


@pytest.mark.parametrize(
    "command",
    [["serve"], ["state", "hub"], ["allow", "~"], ["module", "add", "--yes", WITNESS]],
    ids=lambda command: command[0],
)
def test_a_configuration_that_is_a_dangling_link_is_an_error(home, command):
    home.config_path.unlink()
    home.config_path.symlink_to(gone := home.path / "dotfiles.toml")
    done = home.cli(*command)
    assert done.returncode == 1 and str(home.config_path) in done.stderr
    assert "link" in done.stderr.replace(str(home.path), "")
    assert home.config_path.is_symlink() and not gone.exists()


def assert_lists_without_guessing(text, *known):
    assert not re.search("did you mean|nearest", text, re.IGNORECASE)
    assert all(name in text for name in known), text


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("[security]\nread_only = true\n", ["confine", "extra_read_roots"]),
        ("[apps.photoshop]\nenabled = true\n", ["blender", "krita"]),
    ],
    ids=["key", "block"],
)
def test_a_key_that_is_like_no_other_gets_the_known_ones(home, text, known):
    home.config_path.write_text(text)
    done = home.cli("serve")
    assert done.returncode == 1
    assert_lists_without_guessing(done.stderr, *known)


def test_a_module_that_is_like_no_other_gets_the_known_ones(home):
    done = home.cli("allow", "~", "--module", "photoshop")
    assert done.returncode == 1
    assert_lists_without_guessing(done.stderr, "blender", "krita")


def test_a_target_that_is_like_no_other_gets_the_known_ones(home):
    home.configure({"inkscape": {}})
    with home.serve() as hub:
        answer = hub.execute("photoshop", "pass")
    assert answer["status"] == "refused"
    assert_lists_without_guessing(answer["reason"], "inkscape")


def test_an_argument_that_is_like_no_other_gets_the_known_ones(home):
    with home.serve() as hub:
        warnings = hub.state("hub", verbose=True)["warnings"]
    [warning] = (each for each in warnings if "verbose" in each)
    assert_lists_without_guessing(warning, "capture", "limit")
