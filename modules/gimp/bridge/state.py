"""`get_state`: the open images, and the layers of the active or the chosen one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from lmm_bridge import Reply, Request, describe_each, page

from . import choosing, fonts
from .api import Gimp, nick
from .bounds import Ruler, box
from .images import Images

#: Enough to recognise a text layer by.
EXCERPT_CHARACTERS = 120
MAX_SELECTED = 100
#: The last two came with GIMP 3.2.
_KINDS = {"GroupLayer": "group", "TextLayer": "text", "VectorLayer": "vector", "LinkLayer": "link"}

State = dict[str, Any]


def describe(images: Images, request: Request) -> Reply:
    listed = page(request, "images", images.all(), lambda image: _image(images, image))
    image = choosing.image_to_see(images, request.choice)
    if image is None:
        return Reply({**listed, "active_image": None})
    viewed = choosing.layer_to_see(image, request.choice)
    (contents,) = describe_each([image], lambda image: _contents(request, image, viewed))
    return Reply({**listed, "active_image": contents})


def _image(images: Images, image: Any) -> State:
    file = image.get_file()
    source = None if file else images.file(image)
    return {
        "id": image.get_id(),
        "name": image.get_name(),
        "width": image.get_width(),
        "height": image.get_height(),
        "color_mode": nick(image.get_base_type()),
        "precision": nick(image.get_precision()),
        "file": file and file.get_parse_name(),
        "modified": image.is_dirty(),
        **({"source": source} if source else {}),
    }


def _contents(request: Request, image: Any, viewed: Any) -> State:
    selected = image.get_selected_layers()
    _, has_selection, left, top, right, bottom = Gimp.Selection.bounds(image)
    selection = box(left, top, right - left, bottom - top)
    missing = fonts.missing(image)
    return {
        "id": image.get_id(),
        "name": image.get_name(),
        **_layers(request, image, viewed),
        "active_layer": selected[0].get_name() if selected else None,
        **(
            {"selected_layers": [it.get_name() for it in selected[:MAX_SELECTED]]}
            if selected[1:]
            else {}
        ),
        "selection": selection if has_selection else None,
        **page(request, "channels", image.get_channels(), Gimp.Item.get_name),
        **page(request, "paths", image.get_paths(), Gimp.Item.get_name),
        **({"missing_fonts": missing} if missing else {}),
    }


def _layers(request: Request, image: Any, viewed: Any) -> State:
    def measured(pair: tuple[Any, int | None]) -> State:
        layer, state = pair[0], _layer(*pair)
        if state["type"] != "group" and (layer == viewed or ruler.has_time_for(layer)):
            # A layer that GIMP cannot copy keeps the rest of its description.
            with suppress(Exception):
                state["bounds"] = ruler.measure(layer)
        return state

    with closing(Ruler(image)) as ruler:
        layers = page(request, "layers", _tree(image.get_layers(), None), measured)
    if ruler.passed_over:
        request.warnings.append(
            f"bounds: {ruler.passed_over} large layers were not measured; "
            "get_state with a later offset, or with a layer's name as view, measures them"
        )
    return layers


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
