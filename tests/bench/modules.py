"""Added modules: what their language costs a call, and what their number costs the handshake."""

import shutil

from harness.opened import PATIENT_HUB

from . import machine
from .report import COMPARISON, comparison, interleaved, longer_by, table
from .stage import start_hub
from .start import ALL_ENABLED, shake_hands

LANGUAGES = {"rust": "Rust", "python": "Python", "js": "JavaScript"}
SCRIPT = "result = 6 * 7"


def add(stage, home, language, name):
    """Installs what `module new` generates, with the component that `scripts/bench` built."""
    home.cli("module", "new", name, "--lang", language, cwd=home.path, check=True)
    shutil.copy(stage.downloads / f"modules/{language}-guest/module.wasm", home.path / name)
    home.cli("module", "add", home.path / name, "--yes", check=True)


def with_modules(stage, count):
    home = stage.home()
    home.configure(ALL_ENABLED, hub=PATIENT_HUB)
    for number in range(count):
        add(stage, home, "rust", f"added{number}")
    return home


def peak_at_handshake(home):
    with start_hub(home) as hub:
        hub.initialize()
        return machine.memory(hub.pid, "VmHWM")


def languages(stage):
    home = stage.home()
    for language in LANGUAGES:
        add(stage, home, language, language)
    hub = stage.hub(home, *LANGUAGES)

    def call(target):
        seconds = hub.execute(target, SCRIPT)
        assert hub.answer["result"] == 42, hub.answer
        return seconds

    rust, *others = interleaved(20, *[lambda name=name: call(name) for name in LANGUAGES], burst=10)
    rows = [
        comparison(f"A call, module in {title}", "module in Rust", (samples, rust), longer_by(20))
        for title, samples in zip(list(LANGUAGES.values())[1:], others, strict=True)
    ]
    ten, none = with_modules(stage, 10), with_modules(stage, 0)
    samples = interleaved(100, lambda: shake_hands(ten), lambda: shake_hands(none))
    rows.append(comparison("To `initialize`, ten added", "none added", samples, longer_by(1)))
    yield table("Added modules", COMPARISON, rows)
