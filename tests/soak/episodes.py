"""The parts of the mix that take several calls: background scripts, restores and new settings."""

import re

from harness import wait_until

from .calls import DISTURBED, ENDLESS, Call
from .fleet import SECOND_DRAWING

#: For each target, how a script reads a number from the document and writes one there.
READ = {
    "inkscape": "import re\nresult = int(re.search('id=\"n(-?[0-9]+)', open(LMM_DOCUMENT).read())[1])\n",
    "blender": "result = int(bpy.data.objects['Cube'].location.y)\n",
}
WRITE = {
    "inkscape": """with open(LMM_DOCUMENT, "w") as file:
    file.write('<svg xmlns="http://www.w3.org/2000/svg" id="n{0}"/>')
""",
    "blender": "bpy.data.objects['Cube'].location.y = {0}\n",
}
WRITTEN = "print('written', flush=True)\n"


class Upset(Exception):
    """What an episode found is right only if there was a fault meanwhile."""


def expect(holds, what):
    if not holds:
        raise Upset(what)


class Episode(Call):
    """Each writes its own number, which no earlier one has used."""

    def background(self):
        self._start_job("import time\ntime.sleep(0.05)\n")
        job = self._job(wait_s=50)
        expect(job["status"] == "ok", "the job did not end well")
        assert (job["result"], job["stdout"]) == ([self.number], f"{self.number}\n"), "another job"
        self.evidence.said_run.add(self.number)
        expect(self._read() == self.number, "the job's edit is missing")
        return "job ended"

    def stop(self):
        self._start_job(WRITTEN + ENDLESS)

        def has_written():
            job = self._job()
            expect(job["status"] == "running", "the job ended by itself")
            return "written" in job["stdout"]

        try:
            wait_until(has_written, "the job's edit")
        finally:
            stopped = self.hub.execute(self.target, "", stop=True)
        self.answer, job = stopped, stopped.get("job", {})
        expect((job.get("status"), job.get("rollback")) == ("stopped", "complete"), "not stopped")
        assert job["stdout"] == f"{self.number}\nwritten\n", "another job"
        self.evidence.said_run.add(self.number)
        assert self._read() != self.number, "a stopped script's edit stayed"
        return "job stopped"

    def restore(self):
        if not self.is_private:
            self.answer = self.hub.execute(self.target, "", restore=1)
            assert "keeps no versions" in self.answer["reason"]
            return "refused"
        # For a background script the work is saved first, so there is a version to go back to.
        self._execute(WRITE[self.target].format(0))
        self.background()
        self.answer = self.hub.state(self.target, capture=False, **self._document)
        expect(self.answer.get("versions"), "no version is listed")
        assert self.answer["versions_total"] <= 20, "too many versions are kept"
        oldest = self.answer["versions"][-1]["version"]
        expect(self._read(restore=oldest) != self.number, "the work did not go back")
        undo = re.search(r"restore=(\d+) undoes", str(self.answer["warnings"]))
        expect(undo, "no way to undo the restore is named")
        expect(self._read(restore=int(undo[1])) == self.number, "the restore lost the newer work")
        return "restored"

    def reload(self):
        self._execute(WRITE[self.target].format(self.number))
        given, taken = (folder / "probe" for folder in self.fleet.swap_root(self.target))
        write = "open({!r}, 'w').close()".format
        self.answer = self.hub.execute(self.target, write(str(taken)))
        assert self.answer["status"] == "refused" and not taken.exists(), "the old root still holds"
        try:
            self._execute(write(str(given)))
            assert given.exists(), "the new root was not written"
        finally:
            given.unlink(missing_ok=True)
        expect(self._read() == self.number, "the new settings lost the work")
        return "reloaded"

    @property
    def _document(self):
        return {"document": SECOND_DRAWING} if self.target == "inkscape" else {}

    def _start_job(self, rest):
        script = self._marked(WRITE[self.target].format(self.number) + rest)
        self._execute(script, "running", background=True)

    def _job(self, **options):
        self.answer = self.hub.state(self.target, capture=False, **options)
        expect("job" in self.answer, "the job is not reported")
        return self.answer["job"]

    def _read(self, **options):
        return self._execute(READ[self.target], **options)["result"]

    def _execute(self, script, expected="ok", **options):
        self.answer = self.hub.execute(self.target, script, **self._document, **options)
        status = self.answer["status"]
        # A script whose process is killed under it fails.
        assert status in (expected, "error", *DISTURBED), "an unexpected status"
        expect(status == expected, "a call failed")
        return self.answer
