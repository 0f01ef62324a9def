"""The official clients, each starting the hub with the environment that it passes by default."""

import json
import subprocess
from pathlib import Path

import docx
import pytest

from harness import BINARIES, CHECKOUT, PATIENCE_S, Answer, Home

pytestmark = pytest.mark.outside

DRIVERS = CHECKOUT / "tests/clients"
HUB = str(BINARIES / "libremodular-mcp")
DRAW = """import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
page = doc.getroot().add(inkex.Rectangle.new(0, 0, 210, 297))
page.style = {"fill": "#2060c0"}
doc.write(LMM_DOCUMENT)
result = "drawn \U0001f3a8"
"""
ENDLESS = "import time\nopen('started', 'w').close()\ntime.sleep(1000)"
REFUSED = "import os; os.remove(LMM_DOCUMENT)"


@pytest.fixture(scope="module")
def installed():
    printed = subprocess.check_output([CHECKOUT / "scripts/install-clients"], text=True)
    return Path(printed.strip())


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("clients"))
    home.configure({"inkscape": {}}, hub={"default_timeout_s": 200})
    return home


@pytest.fixture
def user(shared_home):
    for name in ("current.svg", "started"):
        (shared_home.work_dir("inkscape") / name).unlink(missing_ok=True)
    return shared_home


@pytest.fixture
def run_client(installed, user):
    def run(program, *arguments):
        env = {**user.env, "NODE_PATH": str(installed / "node_modules")}
        env["PATH"] = f"{installed / 'bin'}:{env['PATH']}"
        command = [installed / program, *arguments]
        done = subprocess.run(command, env=env, cwd="/", stdout=subprocess.PIPE, timeout=PATIENCE_S)
        assert done.stdout, f"{program} ended with status {done.returncode}"
        return json.loads(done.stdout)

    return run


def script(text, **options):
    return {"target_app": "inkscape", "script_content": text, **options}


def assert_served(tools, drawn, refused):
    assert tools == ["execute_script", "get_state"]
    drawn, refused = Answer(drawn, None), Answer(refused, None)
    assert drawn["result"] == "drawn \U0001f3a8" and not drawn.is_error
    assert drawn.picture.convert("RGB").getpixel((300, 500)) == (0x20, 0x60, 0xC0)
    assert refused["status"] == "refused" and "G-1" in refused["reason"] and refused.is_error


PYTHON = ("venv/bin/python", DRIVERS / "python_sdk.py")
TYPESCRIPT = ("bin/node", DRIVERS / "typescript_sdk.cjs")


@pytest.mark.parametrize(
    ("driver", "mode", "version"),
    [
        pytest.param(PYTHON, "auto", "2026-07-28", id="python-discover"),
        pytest.param(PYTHON, "legacy", "2025-11-25", id="python-initialize"),
        pytest.param(PYTHON, "2026-07-28", "2026-07-28", id="python-no-opening"),
        pytest.param(TYPESCRIPT, "v1", "2025-11-25", id="typescript-1"),
        pytest.param(TYPESCRIPT, "legacy", "2025-11-25", id="typescript-2-initialize"),
        pytest.param(TYPESCRIPT, "auto", "2026-07-28", id="typescript-2-discover"),
    ],
)
def test_an_sdk_lists_cancels_draws_and_is_refused(run_client, user, driver, mode, version):
    earlier = len(user.audit_lines())
    plan = {
        "command": HUB,
        "mode": mode,
        "started": str(user.work_dir("inkscape") / "started"),
        "endless": script(ENDLESS),
        "draw": script(DRAW, capture=True),
        "refused": script(REFUSED),
    }
    report = run_client(*driver, json.dumps(plan))
    assert report["version"] == version and report["progress"][0] == 1
    assert_served(report["tools"], report["drawn"], report["refused"])
    statuses = [line["status"] for line in user.audit_lines()[earlier:]]
    assert statuses == ["started", "cancelled", "started", "ok", "refused"]


def test_the_inspector_lists_draws_and_is_refused(run_client):
    def inspect(method, *arguments):
        program = "node_modules/.bin/mcp-inspector"
        return run_client(program, "--cli", HUB, "--method", method, *arguments)

    def call(arguments):
        pairs = [f"{name}={value}" for name, value in arguments.items()]
        return inspect("tools/call", "--tool-name", "execute_script", "--tool-arg", *pairs)

    tools = [tool["name"] for tool in inspect("tools/list", "--strict")["tools"]]
    assert_served(tools, call(script(DRAW, capture="true")), call(script(REFUSED)))


@pytest.mark.parametrize(("mode", "decision"), [("auto", "once"), ("legacy", "always")])
def test_a_new_users_report_is_fixed_in_one_call_and_one_question(
    installed, tmp_path, mode, decision
):
    home = Home(tmp_path, init=False)
    home.cli("setup", "--yes", "--headless", "--app", "libreoffice-writer", check=True)
    (folder := home.path / "Documents").mkdir()
    report = docx.Document()
    report.add_paragraph("Apples are up by a third.")
    report.save(folder / "report.docx")
    arguments = {
        "target_app": "libreoffice-writer",
        "document": "~/Documents/report.docx",
        "script_content": "doc.Text.String = doc.Text.String.replace('third', 'half')\ndoc.store()",
    }
    plan = json.dumps({"command": HUB, "mode": mode, "decision": decision, "arguments": arguments})
    command = [installed / "venv/bin/python", DRIVERS / "python_asking.py", plan]
    printed = json.loads(subprocess.check_output(command, env=home.env, timeout=PATIENCE_S))
    [question] = printed["questions"]
    assert str(folder) in question and Answer(printed["result"], None)["status"] == "ok"
    assert docx.Document(folder / "report.docx").paragraphs[0].text == "Apples are up by a half."
    assert [each.name for each in folder.iterdir()] == ["report.docx"]
