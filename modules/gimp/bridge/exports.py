"""What an export leaves out. For a script, GIMP 3.0's exporters include nothing unless told to."""

from __future__ import annotations

import os
from typing import Any

from .api import Gimp
from .calls import Call

_FORMAT_OF_SUFFIX = {"jpg": "jpeg", "jpe": "jpeg", "tif": "tiff", "heic": "heif"}
#: GIMP makes up Exif tags for any image. These it does not.
_OWN_EXIF = ("Artist", "Copyright", "DateTimeOriginal", "GPS", "ImageDescription", "Make")


def left_out(call: Call, path: str, replaces_source: bool) -> str | None:
    """Metadata is missed only in the file that it came from; a profile changes the colours."""
    suffix = os.path.splitext(path)[1][1:].lower()
    name = call.name if call.config else f"file-{_FORMAT_OF_SUFFIX.get(suffix, suffix)}-export"
    procedures = Gimp.get_pdb()
    if not (call.given(Gimp.Image) and suffix.isalnum() and procedures.procedure_exists(name)):
        return None
    image = call.given(Gimp.Image)[0]
    config = call.config or procedures.lookup_procedure(name).create_config()
    held = _metadata(image) if replaces_source else []
    # The exporter of PSD writes a profile whatever it is told.
    held += ["color-profile"] if image.get_color_profile() and suffix != "psd" else []
    options = [f"include-{each}" for each in held]
    off = [it for it in options if config.find_property(it) and not config.get_property(it)]
    if not off:
        return None
    return (
        f"wrote {path} without the image's {', '.join(it[8:] for it in off)}. To keep that, run "
        f"the procedure {name} with {', '.join(off)} set to True"
    )


def _metadata(image: Any) -> list[str]:
    metadata = image.get_metadata()
    tags = metadata.serialize() if metadata else ""
    found = {
        "exif": any(f".{tag}" in tags for tag in _OWN_EXIF),
        "iptc": '"Iptc.' in tags,
        "xmp": '"Xmp.' in tags,
        "comment": "gimp-comment" in image.get_parasite_list(),
    }
    return [kind for kind, is_there in found.items() if is_there]
