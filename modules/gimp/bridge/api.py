"""GIMP's libraries, in the versions that this adapter is written for."""

from __future__ import annotations

from typing import Any

from lmm_bridge import Unavailable

try:
    import gi

    gi.require_version("Gimp", "3.0")
    gi.require_version("Gegl", "0.4")
    gi.require_version("Babl", "0.1")
    gi.require_version("Pango", "1.0")
    from gi.repository import Babl, Gegl, Gimp, Gio, GLib, GObject, Pango
except (ImportError, ValueError) as error:
    raise Unavailable(f"this bridge runs only inside GIMP 3 ({error})") from None

__all__ = [
    "Babl",
    "GLib",
    "GObject",
    "Gegl",
    "Gimp",
    "Gio",
    "Pango",
    "has_window",
    "introspected",
    "last_error",
    "nick",
]


def has_window() -> bool:
    # Of what GIMP tells a plug-in about its interface, only this reaches Python.
    return bool(Gimp.icon_theme_dir())


def introspected(library: str) -> list[Any]:
    """Its functions, classes and enums as they describe themselves, past the bridge's wrappers."""
    return list(gi.Repository.get_default().get_infos(library))


def last_error() -> str | None:
    """Why the last call into GIMP failed. Most say so only by returning False or None."""
    procedures = Gimp.get_pdb()
    if procedures.get_last_status() == Gimp.PDBStatusType.SUCCESS:
        return None
    return str(procedures.get_last_error())


def nick(value: object) -> str:
    """An enum's value as a script writes it after the dot."""
    return str(getattr(value, "value_nick", value)).upper().replace("-", "_")
