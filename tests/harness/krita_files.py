"""Picture files as other programs write them."""

import io
import struct
import zipfile
import zlib

from PIL import Image, ImageCms

WIDTH, HEIGHT = 64, 48


def profile(name):
    """sRGB under another name of four letters, which Krita does not have."""
    data = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return data.replace("sRGB".encode("utf-16-be"), name.encode("utf-16-be"))


def deep_png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(
        b"\0" + b"".join(struct.pack(">4H", x * 1021, y * 1301, 777, 65535) for x in range(WIDTH))
        for y in range(HEIGHT)
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        [
            chunk(b"IHDR", struct.pack(">2I5B", WIDTH, HEIGHT, 16, 6, 0, 0, 0)),
            chunk(b"iCCP", b"Deep\0\0" + zlib.compress(profile("Deep"))),
            chunk(b"pHYs", struct.pack(">2IB", 11811, 5906, 1)),
            chunk(b"tEXt", b"Title\0A title"),
            chunk(b"tEXt", b"Author\0An author"),
            chunk(b"IDAT", zlib.compress(rows)),
            chunk(b"IEND", b""),
        ]
    )


def photo(format):
    exif = Image.Exif()
    exif.update({0x010F: "A maker", 0x0110: "A camera", 0x8298: "A copyright"})
    exif.update({0x010E: "A scene", 0x013B: "An artist", 0x0132: "2020:01:02 03:04:05"})
    exif[0x8769] = {0x829A: 0.004, 0x8827: 200, 0x9003: "2020:01:02 03:04:05", 0xA434: "A lens"}
    exif[0x8825] = {1: "N", 2: (52.0, 30.0, 15.5)}
    image = Image.linear_gradient("L").resize((WIDTH, HEIGHT)).convert("RGB")
    file = io.BytesIO()
    image.save(file, format, exif=exif.tobytes(), dpi=(240, 240), icc_profile=profile("Shot"))
    return file.getvalue()


def layered_psd():
    def sized(data):
        return struct.pack(">I", len(data)) + data

    def resource(number, data, name=b"\0\0"):
        return b"8BIM" + struct.pack(">H", number) + name + sized(data) + bytes(len(data) % 2)

    records = planes = b""
    for name, size, mode, opacity in ((b"Low", 48, b"norm", 255), (b"Top", 20, b"mul ", 128)):
        records += struct.pack(">4iH", 0, 0, size, size, 4)
        for channel in (-1, 0, 1, 2):
            records += struct.pack(">hI", channel, 2 + size * size)
            planes += b"\0\0" + bytes([255 - 60 * (channel + 1)]) * (size * size)
        records += b"8BIM" + mode + bytes([opacity, 0, 0, 0]) + sized(bytes(8) + b"\3" + name)
    resources = [
        resource(1005, struct.pack(">IHHIHH", 300 << 16, 1, 1, 300 << 16, 1, 1)),
        resource(1032, struct.pack(">4IIB", 1, 576, 576, 1, 320, 0)),
        resource(1035, b"A link"),
        resource(1037, struct.pack(">I", 45)),
        resource(1049, struct.pack(">I", 20)),
        *(resource(number, bytes(4)) for number in (1024, 1026, 1065, 1069, 1072)),
        resource(2000, bytes(26), b"\6Border\0"),
        resource(1060, b"<x:xmpmeta/> "),
        resource(1039, profile("Shop")),
    ]
    return b"".join(
        [
            b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, HEIGHT, WIDTH, 8, 3),
            sized(b""),
            sized(b"".join(resources)),
            sized(sized(struct.pack(">h", 2) + records + planes) + sized(b"")),
            b"\0\0" + bytes(3 * WIDTH * HEIGHT),
        ]
    )


def members(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def with_second_frame(kra, layer, source):
    """Animates the layer that is stored as `layer`; frame 5 gets the pixels of `source`."""
    parts = members(kra)
    (stem,) = [name for name in parts if name.endswith(f"/layers/{layer}")]
    folder = stem.removesuffix(layer)
    for ending in ("", ".defaultpixel"):
        parts[f"{stem}.f1{ending}"] = parts[folder + source + ending]
    frames = "".join(
        f'<keyframe time="{time}" color-label="0" frame="{name}">'
        '<offset type="point" x="0" y="0"/></keyframe>'
        for time, name in ((0, layer), (5, f"{layer}.f1"))
    )
    parts[f"{stem}.keyframes.xml"] = (
        f'<keyframes><channel name="content">{frames}</channel></keyframes>'
    )
    stored = f'filename="{layer}"'
    parts["maindoc.xml"] = (
        parts["maindoc.xml"].decode().replace(stored, f'{stored} keyframes="{layer}.keyframes.xml"')
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()
