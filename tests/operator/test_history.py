"""`history`: the table, the JSON and the page."""

import base64
import io
import json
from html.parser import HTMLParser

import pytest
from PIL import Image

from harness import Home
from harness.inkscape import Drawing, edit, svg

HOSTILE = '</h2><script>alert(1)</script><img src="x" onerror=alert(1)> \x1b[2J &amp;\nsecond line'
NAME = '<b onclick="x">\x1b[31m.svg'
FILL = "svg.add(inkex.Rectangle.new(0, 0, 999, 999)).style = {'fill': 'red'}"


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("history"))
    (art := home.path / "art").mkdir()
    (art / NAME).write_text(svg(""))
    with Drawing.served(home, extra_write_roots=[art]) as drawing:
        drawing.run(edit(FILL), description="Paint it red", capture=True)
        drawing.run(edit(FILL), description=HOSTILE, document=str(art / NAME))
    return home


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_table_has_a_line_for_each_and_nothing_that_a_terminal_acts_on(user):
    printed = user.cli("history", "inkscape", check=True).stdout
    _, newest, found, oldest, *_ = printed.splitlines()
    assert newest.startswith("3*") and "&amp; second line" in newest and "\x1b" not in printed
    assert "As it was found" in found and oldest.endswith("Paint it red")
    assert printed.splitlines()[-1].endswith('-<b onclick="x">\\u001b[31m.svg')


def test_the_json(user):
    listed = json.loads(user.cli("history", "inkscape", "--json", check=True).stdout)
    drawing = str(user.path / "art" / NAME)
    assert [each["document"] for each in listed["versions"]] == [drawing, drawing, None]
    assert listed["versions"][0]["files"] == [drawing]
    [replaced] = listed["replaced"]
    assert replaced["name"] == NAME and open(replaced["kept"]).read() == svg("")


def test_the_page_stands_alone_and_its_texts_stay_text(user, tmp_path):
    user.cli("history", "inkscape", "--html", "my history.html", cwd=tmp_path, check=True)
    page = Page((tmp_path / "my history.html").read_text())
    assert "</h2><script>alert(1)</script>" in page.text and "&amp;" in page.text
    assert not {"script", "b", "link", "a"} & {tag for tag, _ in page.tags}
    assert any("default-src 'none'" in each.get("content", "") for _, each in page.tags)
    [address] = [each["src"] for tag, each in page.tags if tag == "img"]
    picture = Image.open(io.BytesIO(base64.b64decode(address.split(",")[1])))
    assert picture.convert("RGB").getpixel((9, 9)) == (255, 0, 0)


def test_the_description_is_logged(user):
    assert user.audit_lines()[1]["description"] == "Paint it red"
    assert user.cli("audit", "verify").returncode == 0


def test_a_target_without_versions_and_a_wrong_one(user):
    assert "has no versions" in user.cli("history", "blender", check=True).stdout
    assert "`inkscape`" in user.cli("history", "inkscap").stderr
    done = user.cli("history", "inkscape", "--restore", 9)
    assert done.returncode == 1 and "version 9 is not kept" in done.stderr
