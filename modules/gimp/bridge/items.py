"""The parts of an image, and what a duplicate or an XCF file does not keep of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .api import Gimp, nick

#: Name, flags, and the content in hexadecimal.
Parasites = dict[str, list[Any]]


def tree(image: Any) -> Iterator[Any]:
    """Layers, channels and paths, in an order that a duplicate shares. Groups before members."""
    return with_members([*image.get_layers(), *image.get_channels(), *image.get_paths()])


def layers(image: Any) -> Iterator[Any]:
    return with_members(list(image.get_layers()))


def with_members(items: list[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, Gimp.GroupLayer):
            items += item.get_children()
        yield item


def mask_of(item: Any) -> Any:
    return item.get_mask() if isinstance(item, Gimp.Layer) else None


def parts(image: Any) -> list[Any]:
    """The tree, with the masks and the selection."""
    found = [part for item in tree(image) for part in (item, mask_of(item)) if part is not None]
    return [*found, image.get_selection()]


def components(image: Any) -> list[Any]:
    base = nick(image.get_base_type())
    names = ["RED", "GREEN", "BLUE"] if base == "RGB" else [base]
    return [getattr(Gimp.ChannelType, name) for name in [*names, "ALPHA"]]


def pixel_bytes(image: Any) -> int:
    drawables = (part for part in parts(image) if isinstance(part, Gimp.Drawable))
    return sum(each.get_width() * each.get_height() * each.get_bpp() for each in drawables)


def duplicate(image: Any) -> Any:
    """GIMP's own uses up tattoos of the original, and turns the list of guides round."""
    state = image.get_tattoo_state()
    copy = image.duplicate()
    _stop_drawing(copy)
    image.set_tattoo_state(state)
    wanted, found = _guides(image), _guides(copy)
    if list(found.values()) != list(wanted.values()):
        for guide, (orientation, position) in found.items():
            copy.delete_guide(guide)
            is_level = orientation == Gimp.OrientationType.HORIZONTAL
            (copy.add_hguide if is_level else copy.add_vguide)(position)
    return copy


def tattoos(image: Any, its_parts: list[Any]) -> list[int]:
    """The numbers by which scripts and files know items. A duplicate hands out new ones."""
    return [image.get_tattoo_state(), *(part.get_tattoo() for part in its_parts)]


def set_tattoos(image: Any, numbers: list[int]) -> None:
    for part, number in zip(parts(image), numbers[1:]):
        part.set_tattoo(number)
    image.set_tattoo_state(numbers[0])


def parasites(owner: Any, only_fleeting: bool = False) -> Parasites:
    """Of an image, an item, or `Gimp` itself. XCF leaves out those that are not persistent."""
    found = (owner.get_parasite(name) for name in owner.get_parasite_list())
    return {
        each.get_name(): [each.get_flags(), content(each).hex()]
        for each in found
        if not (only_fleeting and each.is_persistent())
    }


def content(parasite: Any) -> bytes:
    return bytes(byte % 256 for byte in parasite.get_data())


def attach(owner: Any, found: Parasites) -> None:
    for name, (flags, content) in found.items():
        signed = memoryview(bytes.fromhex(content)).cast("b").tolist()
        owner.attach_parasite(Gimp.Parasite.new(name, flags, signed))


def set_parasites(owner: Any, wanted: Parasites) -> None:
    now = parasites(owner)
    for name in now.keys() - wanted.keys():
        owner.detach_parasite(name)
    attach(owner, {name: each for name, each in wanted.items() if now.get(name) != each})


def _stop_drawing(image: Any) -> None:
    """GIMP draws a duplicate in the background, and each call waits for a piece of that."""
    names, setting = image.get_parasite_list(), image.get_simulation_bpc()
    for value in (not setting, setting):
        image.set_simulation_bpc(value)
    for name in set(image.get_parasite_list()) - set(names):
        image.detach_parasite(name)


def _guides(image: Any) -> dict[int, tuple[Any, int]]:
    found, guide = {}, 0
    while guide := image.find_next_guide(guide):
        found[guide] = image.get_guide_orientation(guide), image.get_guide_position(guide)
    return found
