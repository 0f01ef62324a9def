"""Claude Code, Gemini CLI and Codex, as `setup` registers them: what reaches their model."""

import base64
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from harness import CHECKOUT, PATIENCE_S, Home
from harness.blender import add
from harness.newcomer import put
from harness.opened import PATIENT_HUB

pytestmark = [pytest.mark.slow, pytest.mark.outside]

MODEL = "http://127.0.0.1:8000"
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
CODEX_SETTINGS = f"""
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.mock = {{ name = "mock", base_url = "{MODEL}/v1" }}

[mcp_servers.libremodular]
default_tools_approval_mode = "approve"
required = true
"""
#: For each: its command, its variables, and the files that a user of it has before `setup`.
AGENTS = {
    "claude-code": (
        [
            "@anthropic-ai/claude-code/cli-wrapper.cjs",
            "-p",
            "Draw.",
            "--allowedTools=mcp__libremodular",
        ],
        {
            "ANTHROPIC_BASE_URL": MODEL,
            "ANTHROPIC_API_KEY": "mock",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        {},
    ),
    "gemini": (
        [".bin/gemini", "-p", "Draw.", "--model=gemini-2.5-pro", "--approval-mode=yolo"],
        {
            "GOOGLE_GEMINI_BASE_URL": MODEL,
            "GEMINI_API_KEY": "mock",
            "GEMINI_CLI_HOME": "{home}/moved",
        },
        {"moved/.gemini/settings.json": json.dumps(GEMINI_SETTINGS)},
    ),
    "codex": (
        [".bin/codex", "exec", "--skip-git-repo-check", "Draw."],
        {},
        {".codex/config.toml": CODEX_SETTINGS},
    ),
}

DRAW = """import inkex
doc = inkex.load_svg(LMM_DOCUMENT)
doc.getroot().add(inkex.Rectangle.new(0, 0, 210, 297, style="fill:#2060c0"))
doc.write(LMM_DOCUMENT)
"""
NOISE = "import sys\nfor s in sys.stdout, sys.stderr: s.write('\"7\\n' * 70_000)\n"
#: Injects a fault: a checkpoint takes longer than any client waits for the hub to end.
SLOW_CHECKPOINTS = """
import sys, time
documents = sys._lmm_bridges["blender"]._adapter.documents
documents.save = lambda *given, save=documents.save: time.sleep(6) or save(*given)
"""
CALLS = {
    "drawn": {"script_content": DRAW, "capture": True},
    "refused": {"script_content": "import os; os.remove(LMM_DOCUMENT)"},
    "long": {"script_content": NOISE},
    # Gemini CLI repeats the script before the answer.
    "failed": {
        "script_content": f"#{'-' * 20_000}\n{NOISE}import inkex\ninkex.Rectangel",
        "capture": True,
    },
    "last": {"target_app": "blender", "script_content": add("Last") + SLOW_CHECKPOINTS},
}


@pytest.fixture(scope="module")
def installed():
    command = [CHECKOUT / "scripts/install-clients", "--agents"]
    return Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture(scope="module", params=AGENTS)
def session(request, installed, tmp_path_factory):
    """The user, and what the model was sent of each of `CALLS`."""
    (program, *arguments), variables, files = AGENTS[request.param]
    home = Home(tmp_path_factory.mktemp("agent"))
    home.configure({"inkscape": {}, "blender": {"mode": "headless"}}, PATIENT_HUB)
    home.env |= {name: value.format(home=home.path) for name, value in variables.items()}
    home.env["PATH"] = f"{installed / 'bin'}:/usr/bin:/bin"
    for name, text in files.items():
        put(home.path / name, text)
    home.cli("setup", "--yes", "--no-apps", "--client", request.param, check=True)

    own = {"wait_for_previous": True} if request.param == "gemini" else {}
    plan = {
        "command": ["node", str(installed / "agents/node_modules" / program), *arguments],
        "calls": [{"target_app": "inkscape", **call, **own} for call in CALLS.values()],
        "timeout": PATIENCE_S,
    }
    (project := home.path / "project").mkdir()
    apart = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    model = [sys.executable, CHECKOUT / "tests/clients/mock_model.py", json.dumps(plan)]
    printed = subprocess.check_output([*apart, *model], env=home.env, cwd=project)
    return home, dict(zip(CALLS, json.loads(printed), strict=True))


def answer_in(seen):
    """The hub's JSON, which must be whole, from among the client's own words."""
    text = seen["text"]
    if (start := text.rfind('"{\\"app\\"')) >= 0:
        text = json.JSONDecoder().raw_decode(text, start)[0]
    return json.JSONDecoder().raw_decode(text, text.index('{"app"'))[0]


def test_it_draws_and_gets_its_picture(session):
    drawn = session[1]["drawn"]
    answer, (picture,) = answer_in(drawn), drawn["pictures"]
    assert answer["status"] == "ok" and "warnings" not in answer
    picture = Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB")
    assert picture.getpixel((300, 500)) == (0x20, 0x60, 0xC0)


def test_it_sees_a_refusal(session):
    answer = answer_in(session[1]["refused"])
    assert answer["status"] == "refused" and "G-1" in answer["reason"]


def test_long_answers_arrive_as_the_hub_cut_them(session):
    long, failed = (answer_in(session[1][name]) for name in ("long", "failed"))
    assert failed["error"]["type"] == "AttributeError" and "Nearest: Rectangle" in failed["hint"]
    for answer in (long, failed):
        for stream in ("stdout", "stderr"):
            kept = answer[stream].removesuffix("[truncated]")
            assert len(kept) > 1000 and Path(answer["output_files"][stream]).read_text().startswith(
                kept
            )
    assert "iVBOR" not in session[1]["failed"]["text"], "a PNG came as text"


def test_the_last_edit_outlasts_the_clients_end(session):
    home, seen = session
    assert answer_in(seen["last"])["status"] == "ok"
    with home.serve() as hub:
        answer = hub.execute("blender", "result = bpy.data.objects.keys()")
    assert "Last" in answer["result"] and "lost" not in str(answer.get("warnings"))
