"""However the hub ends, nothing that it started is left."""

import signal

import pytest

from harness import descendants, is_running, wait_until


@pytest.mark.parametrize("is_busy", [False, True], ids=["idle", "mid-script"])
@pytest.mark.parametrize("ending", ["stdin", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_the_hub(home, ending, is_busy):
    home.configure(apps={"inkscape": {}})
    with home.serve() as hub:
        assert hub.execute("inkscape", "pass", capture=True).picture
        if is_busy:
            hub.start_execute("inkscape", "import time\nopen('begun', 'w')\ntime.sleep(999)")
            wait_until((home.work_dir("inkscape") / "begun").exists)
        started = descendants(hub.pid)
        assert len(started) >= 4 + is_busy
        if ending == "stdin":
            assert hub.close() == 0
        else:
            hub.process.send_signal(getattr(signal, ending))
            hub.process.wait()
        wait_until(lambda: not any(map(is_running, started)), timeout=30)
    if is_busy:
        last = home.audit_lines()[-1]["status"]
        assert last == ("started" if ending == "SIGKILL" else "cancelled")


def test_nothing_starts_before_the_first_call_or_stays_after_the_idle_time(home):
    home.configure(apps={"inkscape": {}}, hub={"idle_stop_s": 1})
    with home.serve() as hub:
        hub.request("tools/list")
        assert descendants(hub.pid) == [] and not (home.path / ".cache").exists()
        for _ in range(2):
            assert hub.execute("inkscape", "pass", capture=True).picture
            wait_until(lambda: not descendants(hub.pid))


def test_the_xdg_variables_move_every_file(home):
    env = {f"XDG_{name}": home.path / name for name in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME")}
    env |= {"XDG_CACHE_HOME": home.path / "cache", "XDG_RUNTIME_DIR": home.path / "run"}
    home.config_path = home.path / "CONFIG_HOME/libremodular-mcp/config.toml"
    home.configure(apps={"inkscape": {}})
    with home.serve(env) as hub:
        answer = hub.execute("inkscape", "result = LMM_WORK_DIR", capture=True)
    assert answer["result"] == str(home.path / "DATA_HOME/libremodular-mcp/work/inkscape")
    assert answer["screenshot"].startswith(str(home.path / "run/libremodular-mcp/captures/"))
    assert (home.path / "STATE_HOME/libremodular-mcp/audit.jsonl").exists()
    assert not (home.path / ".local").exists() and not (home.path / ".cache").exists()
