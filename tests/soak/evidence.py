"""What the answers said, against the scripts' own marks and the audit log."""

import collections
import json


class Evidence:
    def __init__(self, home):
        self.home = home
        self.digests = {}
        self.said_run, self.said_not_run = set(), set()
        self.counts = []
        self.log_lines = 0
        self._started = collections.Counter()
        self._read_up_to = {}

    def follow_log(self):
        """Reads what is new. A long run rotates the first lines away before it ends."""
        for path in sorted(self.home.audit_path.parent.glob("audit.jsonl*"), reverse=True):
            with path.open("rb") as file:
                first = file.readline()
                file.seek(self._read_up_to.get(first, 0))
                while (text := file.readline()).endswith(b"\n"):
                    line = json.loads(text)
                    self.log_lines += 1
                    assert line["seq"] == self.log_lines, f"the log skips to line {line['seq']}"
                    self._started[line["script_sha256"]] += line["status"] == "started"
                    self._read_up_to[first] = file.tell()

    def marks(self):
        files = self.home.work_dir("").glob("*/marks")
        return collections.Counter(int(mark) for file in files for mark in file.read_text().split())

    def violations(self):
        self.follow_log()
        marks = self.marks()
        started = {number: self._started[digest] for number, digest in self.digests.items()}
        counts = collections.Counter(self.counts)
        verified = self.home.cli("audit", "verify")
        return {
            "ran twice": [number for number, times in marks.items() if times > 1],
            "sent twice": [number for number, times in started.items() if times > 1],
            "ran without a started line": [number for number in marks if not started[number]],
            "answered as run, and did not": sorted(self.said_run - set(marks)),
            "answered as never started, and ran": sorted(self.said_not_run & set(marks)),
            "acknowledged edits lost": [count for count, times in counts.items() if times > 1],
            "audit verify failed": [verified.stderr] if verified.returncode else [],
        }
