"""The calls of the mix. Each checks its answer, and returns its status."""

import hashlib
import json
import time

# Its number makes each script, and so its digest in the audit log, unique.
MARK = """import os
with open(os.path.join(LMM_WORK_DIR, "marks"), "a") as marks:
    marks.write("{number}\\n")
print({number})
result = [{number}]
"""
# Counts in the document, so that an edit that is lost repeats a count.
DRAW = """import re
text = open(LMM_DOCUMENT).read()
count = int((re.findall("<!--(\\\\d+)-->", text) or [0])[0]) + 1
with open(LMM_DOCUMENT, "w") as file:
    file.write(re.sub("<!--\\\\d+-->", "", text) + f"<!--{count}-->")
result.append(count)
"""
MOVE = "bpy.data.objects['Cube'].location.x = result[0]\n"
ENDLESS = "import time\nwhile True:\n    time.sleep(0.01)\n"
DISTURBED = ("unavailable", "busy")
HELD_UP = "held up by an episode"


def is_held_up(reason):
    return "background script" in reason or "has just taken a right" in reason


class Call:
    def __init__(self, number, seat, target, fleet, evidence):
        self.number, self.hub, self.target = number, seat.hub, target
        self.is_private = seat.is_headless or target == "inkscape"
        self.fleet, self.evidence = fleet, evidence
        self.answer = None

    def script(self):
        return self._run("", "ok", undo=False)

    def edit(self, **options):
        status = self._run(DRAW if self.target == "inkscape" else MOVE, "ok", **options)
        if status == "ok" and self.target == "inkscape":
            self.evidence.counts.append(self.answer["result"][1])
        return status

    def edit_with_picture(self):
        status = self.edit(capture=True)
        return "unavailable" if status == "ok" and not self.answer.picture else status

    def failure(self):
        status = self._run(f"raise KeyError({self.number})", "error")
        assert status != "error" or self.answer["error"]["message"] == str(self.number)
        return status

    def timeout(self):
        status = self._run(ENDLESS, "timeout", timeout_s=0.1, undo=False)
        # So short a deadline often passes in the queue.
        return "timeout" if status == "busy" else status

    def cancellation(self):
        request = self.hub.start_execute(self.target, self._marked(""), undo=False)
        time.sleep(self.number % 10 / 1000)
        self.hub.cancel(request)
        return "cancelled"

    def refusal(self):
        padding = self.number % 97
        status = self._run("\n" * padding + "os.remove('marks')", "refused")
        assert f"at line {padding + 6}:" in self.answer["reason"]
        return status

    def state(self):
        self.answer = self.hub.state(self.target, capture=False, **{f"n{self.number}": 0})
        assert self.answer["app"] == self.target
        if self.answer["state"] is None:
            return HELD_UP if is_held_up(self.answer["warnings"][0]) else "unavailable"
        # The hub warns of the unknown argument, which ties the answer to this call.
        assert f"`n{self.number}`" in json.dumps(self.answer["warnings"])
        return "ok"

    def overview(self):
        self.answer = self.hub.state("hub")
        assert len(self.answer["state"]["modules"]) == 2
        return "ok"

    def _marked(self, rest):
        text = MARK.format(number=self.number) + rest
        self.evidence.digests[self.number] = hashlib.sha256(text.encode()).hexdigest()
        return text

    def _run(self, rest, expected, **options):
        answer = self.answer = self.hub.execute(self.target, self._marked(rest), **options)
        status = answer["status"]
        assert answer["stdout"].strip() in ("", str(self.number)), "another call's output"
        assert answer["result"] is None or answer["result"][0] == self.number, "another's result"
        if status == "refused" or "never started" in answer.get("reason", ""):
            self.evidence.said_not_run.add(self.number)
        elif status == expected != "timeout":
            assert answer["stdout"] == f"{self.number}\n"
            self.evidence.said_run.add(self.number)
        if is_held_up(answer.get("reason", "")):
            return HELD_UP
        # A script whose process is killed under it fails.
        if status == "error" != expected:
            return "unavailable"
        assert status in (expected, *DISTURBED), "an unexpected status"
        return status
