"""A PNG's colour profile. Unless it is told otherwise, Krita converts to sRGB and drops it."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Callable

from krita import InfoObject, Krita

from . import chunks
from .patching import Method, Patches, method

_OPTIONS = "", "ExportConfiguration-image/png"
_KEEP = '<param name="forceSRGB" type="internal">false</param></params>'
#: Not the patched one, which would note the setting as the script's.
_write_setting = Krita.writeSetting


def patches(warn: Callable[[str], None]) -> Patches:
    """Each call must already give False if it wrote nothing."""

    def careful(name: str) -> Method:
        call = method("Document", name)

        def write(document: Any, *given: Any, **named: Any) -> Any:
            own = document.fileName()
            path = str(given[0] if given else named.get("filename", own))
            if not path.lower().endswith(".png"):
                return call(document, *given, **named)
            profile, is_save = document.colorProfile(), name != "exportImage"
            is_own = os.path.normpath(path) == os.path.normpath(own)
            is_kept = is_save and is_own and _holds(path, profile)
            with _keeping_profile() if is_kept else nullcontext():
                result = call(document, *given, **named)
            is_told = _is_special(document) and not _asks_for_srgb(*given, *named.values())
            if result and is_told and not _holds(path, profile):
                warn(
                    f"{name}() converted {path} to sRGB, without the profile {profile!r}. To keep "
                    "it: `options = InfoObject(); options.setProperty('forceSRGB', False); "
                    "doc.exportImage(path, options)`."
                )
            return result

        return write

    return {("Document", name): careful(name) for name in ("exportImage", "save", "saveAs")}


@contextmanager
def _keeping_profile() -> Iterator[None]:
    """`save` takes no options but the stored ones. Of two with one name, the last counts."""
    application = Krita.instance()
    stored = application.readSetting(*_OPTIONS, "")
    _write_setting(
        application, *_OPTIONS, (stored.rpartition("</params>")[0] or "<params>") + _KEEP
    )
    try:
        yield
    finally:
        _write_setting(application, *_OPTIONS, stored)


def _holds(path: str, profile: str) -> bool:
    """Krita names a profile by its description. The chunk has a title and a method before it."""
    packed = (chunks.read(path, b"iCCP") or b"").partition(b"\0")[2][1:]
    try:
        held = zlib.decompressobj().decompress(packed)
    except zlib.error:
        return False
    return any(profile.encode(code, "replace") in held for code in ("latin-1", "utf-16-be"))


def _is_special(document: Any) -> bool:
    """A PNG can hold no other model's profile."""
    is_srgb = "srgb" in document.colorProfile().lower()
    return document.colorModel() in ("RGBA", "GRAYA") and not is_srgb


def _asks_for_srgb(*given: Any) -> bool:
    return any(isinstance(each, InfoObject) and each.property("forceSRGB") for each in given)
