# gimp: the render on a night sky, with a glow and a title.
from gi.repository import Gegl, Gimp, Gio

image = Gimp.Image.new(1280, 720, Gimp.ImageBaseType.RGB)
sky = Gimp.Layer.new(image, "Sky", 1280, 720, Gimp.ImageType.RGB_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(sky, None, 0)
Gimp.context_set_foreground(Gegl.Color.new("#5a3a72"))
Gimp.context_set_background(Gegl.Color.new("#12152f"))
Gimp.context_set_gradient_fg_bg_rgb()
sky.edit_gradient_fill(Gimp.GradientType.RADIAL, 0, False, 1, 0, True, 870, 300, 870, 1000)

render = Gio.File.new_for_path(SHARED + "/ring.png")
ring = Gimp.file_load_layer(Gimp.RunMode.NONINTERACTIVE, image, render)
image.insert_layer(ring, None, 0)
ring.set_offsets(450, 0)
glow = ring.copy()
image.insert_layer(glow, None, 0)
glow.resize_to_image_size()
blur = Gimp.DrawableFilter.new(glow, "gegl:gaussian-blur", "Glow")
for axis in "xy":
    blur.get_config().set_property(f"std-dev-{axis}", 22.0)
blur.update()
glow.merge_filter(blur)
glow.set_mode(Gimp.LayerMode.SCREEN)
glow.set_opacity(22)

lines = [("A year of\ndaylight", 84, "#fff1cf", 210), ("at 60° north", 40, "#f3a9a0", 425)]
for words, size, colour, top in lines:
    Gimp.context_set_foreground(Gegl.Color.new(colour))
    text = Gimp.TextLayer.new(image, words, Gimp.context_get_font(), size, Gimp.Unit.pixel())
    image.insert_layer(text, None, 0)
    text.set_offsets(64, top)

cover = Gio.File.new_for_path(SHARED + "/cover.png")
result = Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, cover, None)
