"""`get_state`: the open images, and the layers of the active one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lmm_bridge import Reply, Request, describe_each, page

from .api import Gimp, nick
from .images import Images

#: Enough to recognise a text layer by.
EXCERPT_CHARACTERS = 120
#: The last two came with GIMP 3.2.
_KINDS = {"GroupLayer": "group", "TextLayer": "text", "VectorLayer": "vector", "LinkLayer": "link"}

State = dict[str, Any]


def describe(images: Images, request: Request) -> Reply:
    everything = images.all()
    active = describe_each(everything[:1], lambda image: _contents(request, image))
    return Reply(
        {**page(request, "images", everything, _image), "active_image": next(iter(active), None)}
    )


def _image(image: Any) -> State:
    file = image.get_file()
    return {
        "id": image.get_id(),
        "name": image.get_name(),
        "width": image.get_width(),
        "height": image.get_height(),
        "color_mode": nick(image.get_base_type()),
        "precision": nick(image.get_precision()),
        "file": file and file.get_parse_name(),
        "modified": image.is_dirty(),
    }


def _contents(request: Request, image: Any) -> State:
    selected = image.get_selected_layers()
    _, has_selection, left, top, right, bottom = Gimp.Selection.bounds(image)
    selection = {"x": left, "y": top, "width": right - left, "height": bottom - top}
    return {
        "id": image.get_id(),
        "name": image.get_name(),
        **page(request, "layers", _tree(image.get_layers(), None), lambda pair: _layer(*pair)),
        "active_layer": selected[0].get_name() if selected else None,
        "selection": selection if has_selection else None,
        **page(request, "channels", image.get_channels(), Gimp.Item.get_name),
        **page(request, "paths", image.get_paths(), Gimp.Item.get_name),
    }


def _tree(layers: list[Any], parent: int | None) -> Iterator[tuple[Any, int | None]]:
    """From the top, each group before its members."""
    for layer in layers:
        yield layer, parent
        if isinstance(layer, Gimp.GroupLayer):
            yield from _tree(layer.get_children(), layer.get_id())


def _layer(layer: Any, parent: int | None) -> State:
    is_text = isinstance(layer, Gimp.TextLayer)
    state = {
        "id": layer.get_id(),
        "name": layer.get_name(),
        "type": _KINDS.get(type(layer).__name__, "pixels"),
        "parent": parent,
        "visible": layer.get_visible(),
        "opacity": round(layer.get_opacity(), 2),
        "blend_mode": nick(layer.get_mode()),
        "position": list(layer.get_offsets()[1:]),
        "size": [layer.get_width(), layer.get_height()],
        "has_alpha": layer.has_alpha(),
        "has_mask": layer.get_mask() is not None,
        "filters": [effect.get_operation_name() for effect in layer.get_filters()],
    }
    if is_text:
        text = layer.get_text() or layer.get_markup() or ""
        cut = len(text) > EXCERPT_CHARACTERS
        state["text"] = text[:EXCERPT_CHARACTERS] + "[truncated]" * cut
    return state
