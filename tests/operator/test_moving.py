"""The steps of docs/moving.md."""

from harness.modules import findings
from harness.newcomer import put

OLD_LINE = '{"ts": "2026-01-01T00:00:00Z", "tool": "get_state", "status": "ok"}\n'


def test_the_old_log_can_stay(home):
    for name in ("audit.jsonl.1", "audit.jsonl"):
        put(home.audit_path.with_name(name), OLD_LINE, 0o600)
    home.audit_path.parent.chmod(0o700)
    home.cli("state", "hub", check=True)
    assert "audit log" in findings(home, "ok") + findings(home, "note")
    assert "chain of 1 line(s) is intact" in home.cli("audit", "verify", check=True).stdout
    assert home.audit_path.read_text().startswith(OLD_LINE)
