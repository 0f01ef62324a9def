"""Packages built for an earlier release still run. Never rebuild or edit them to pass this."""

import pytest

from harness import Home
from harness.modules import RELEASE_0_1, add, run

# Grants on users' machines hold digests, so how one is computed must not change either.
PACKAGES = {
    "witness": ("print(6 * 7)", "97f72bed90e23f156e35364ac549a9f5a2efaca2283f823732d545efc2834a1b"),
    "perl": ("print 6 * 7", "e1798782e10e8d759cb621d321adae37146831f8d9b88106b01a05e85c333ec5"),
}


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_from_release_0_1(tmp_path, name):
    script, digest = PACKAGES[name]
    home = Home(tmp_path, init=False)
    home.cli("module", "check", RELEASE_0_1 / name, check=True)
    add(home, RELEASE_0_1 / name)
    assert run(home, name, script)["stdout"].strip() == "42"
    assert home.audit_lines()[-1]["module_digest"] == digest
