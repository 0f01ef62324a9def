"""A hub with Inkscape enabled, and its document."""

import contextlib
from pathlib import Path

from PIL import Image

from .system import descendants

RED, WHITE = (255, 0, 0, 255), (255, 255, 255, 255)


def edit(body):
    """A script that runs `body` with the document's root in `svg`, then saves."""
    load = "import inkex\ndoc = inkex.load_svg(LMM_DOCUMENT)\nsvg = doc.getroot()"
    return f"{load}\n{body}\ndoc.write(LMM_DOCUMENT)\n"


def svg(body, page='width="100" height="100"'):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" '
        f'xmlns:i="http://www.inkscape.org/namespaces/inkscape" {page}>{body}</svg>'
    )


class Drawing:
    def __init__(self, home, hub):
        self.home, self.hub = home, hub
        self.folder = home.work_dir("inkscape")
        self.file = self.folder / "current.svg"

    @classmethod
    @contextlib.contextmanager
    def served(cls, home, security=None, **settings):
        home.configure(apps={"inkscape": settings}, security=security)
        with home.serve() as hub:
            yield cls(home, hub)

    def run(self, script, **options):
        return self.hub.execute("inkscape", script, **options)

    def state(self, **options):
        return self.hub.state("inkscape", **options)

    def picture(self):
        """At its full size."""
        seen = self.state()
        assert seen["screenshot"], seen
        with Image.open(seen["screenshot"]) as picture:
            return picture.convert("RGBA")

    def processes(self, program):
        """The hub's descendants whose program has that name, parents first."""
        found = []
        for pid in descendants(self.hub.pid):
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/comm").read_text().strip() == program:
                    found.append(pid)
        return found
