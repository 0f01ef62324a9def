"""What each of GIMP's functions does to an image. One that is not listed may do anything."""

from __future__ import annotations

import functools
import re
from enum import Enum, auto


class Effect(Enum):
    #: Looks, or makes something that is in no image yet.
    NONE = auto()
    #: Sets something outside the images, such as a colour to paint with.
    SETUP = auto()
    #: Opens a file as a new image.
    LOAD = auto()
    #: Writes a file. An exporter may leave a parasite on the image.
    SAVE = auto()
    #: Closes an image, or sets its modified flag or whether it keeps a history.
    FLAGS = auto()
    #: Hands out a buffer, through which GEGL can write.
    LENDS = auto()
    #: GEGL writes to some buffer.
    WRITES = auto()
    #: Changes pixels of the drawables that it is given.
    PIXELS = auto()
    SELECTS = auto()
    #: Adds an item, a mask or a filter, or sets what `restoring` knows how to set back.
    SIMPLE = auto()
    #: Changes only the item that it is called on.
    ITEM = auto()
    UNKNOWN = auto()


#: These are not even watched, so they cost a script nothing.
_READS = re.compile(
    r"(\w+\.)?(_|do_|(stroke_|grid_|context_|buffers?_|text_)?(get|is|has|id|find|pick|type)(_|$))"
    r"|\w+\.(histogram|bounds|value|mask_bounds|mask_intersect|from_mask|parse|to_str|free)$"
    r"|Image\.(floating_sel_attached_to|undo_is_enabled)$|Path\.stroke_interpolate$"
    r"|(param|value|config|cairo|color|progress|message|displays|gimprc_query)(_|$)"
    r"|context_(are|list)_|\w+_get_(name_)?list$|Gegl\.Buffer\.(get|flush|save|dup|new|load|open)"
)
_PAINT_TOOLS = "airbrush|clone|convolve|dodgeburn|eraser|heal|paintbrush|pencil|smudge"
_EFFECTS = {
    Effect.WRITES: r"Gegl\..*",
    Effect.SETUP: r"context_\w+|(attach|detach)_parasite|edit_(named_)?copy\w*|buffer_\w+"
    r"|(Resource|Brush|Gradient|Palette|Pattern)\.\w+",
    Effect.LOAD: r"file_load",
    Effect.SAVE: r"file_save",
    Effect.FLAGS: r"Image\.(delete|clean_all|undo_(disable|enable|freeze|thaw))",
    Effect.LENDS: r"Drawable\.get_(shadow_)?buffer",
    Effect.NONE: r"\w+\.(new\w*|duplicate|copy|create_mask)|file_load_layers?|file_create_thumbnail"
    r"|Image\.(export_path_\w+|metadata_(save|load_thumbnail)\w*)|Item\.delete"
    r"|Drawable\.(update|free_shadow)"
    r"|DrawableFilter\.(get_config|set_(opacity|blend_mode|aux_input))",
    Effect.SELECTS: r"Image\.select_\w+"
    r"|Selection\.(all|border|feather|flood|grow|invert|none|sharpen|shrink|translate)",
    Effect.SIMPLE: r"Image\.(insert_(layer|channel|path)|(set|take)_selected_\w+)"
    r"|Image\.(undo_group|freeze|thaw)_\w+|(Image|Item)\.(attach|detach)_parasite|Selection\.save"
    r"|Item\.set_(name|visible|color_tag|expanded|lock_(content|position|visibility))"
    r"|Layer\.set_(offsets|mode|opacity|lock_alpha|blend_space|composite_(space|mode))"
    r"|Layer\.(set_(apply|edit|show)|add)_mask|Drawable\.append_filter",
    Effect.PIXELS: rf"({_PAINT_TOOLS})(_default)?|edit_(named_)?cut|Channel\.combine_masks"
    r"|Drawable\.(edit_\w+|fill|set_pixel|merge_shadow|merge_filter|offset|invert|desaturate)"
    r"|Drawable\.(brightness_contrast|color_balance|colorize_hsl|curves_\w+|equalize|levels\w*)"
    r"|Drawable\.(extract_component|hue_saturation|posterize|shadows_highlights|threshold)",
    Effect.ITEM: r"(TextLayer|Channel|Path|DrawableFilter)\.\w+|Item\.transform_\w+"
    r"|Layer\.(add_alpha|flatten|remove_mask|resize\w*|scale)",
}


def is_watched(name: str) -> bool:
    """`name` is a function of `Gimp`, or `Class.method`."""
    return name.endswith(("_buffer", "DrawableFilter.get_config")) or not _READS.match(name)


@functools.cache
def effect_of(name: str) -> Effect:
    found = (effect for effect, names in _EFFECTS.items() if re.fullmatch(names, name))
    return next(found, Effect.UNKNOWN)


def effect_of_procedure(name: str, is_internal: bool) -> Effect:
    """A plug-in's name says nothing about it, except for those that open and save files."""
    if re.fullmatch(r"(file|gimp)-.+-(export|save)", name) and name != "gimp-selection-save":
        return Effect.SAVE
    if re.fullmatch(r"(file|gimp)-.+-load", name):
        return Effect.LOAD
    if is_internal and re.search("-(get|is)(-|$)|-(new|duplicate)$", name):
        return Effect.NONE
    return Effect.SETUP if is_internal and name.startswith("gimp-context-") else Effect.UNKNOWN
