"""Writes images of many kinds into a folder, each with the pixels that Pillow gives for it.

NAME.planes has the red, green and blue planes of NAME's central square, upright and on white.
"""

import struct
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

WIDTH, HEIGHT = 21, 16
ORIENTATION = 0x112

folder = Path(sys.argv[1])
random = np.random.default_rng(1)


def noise(mode):
    bands = Image.getmodebands(mode)
    return Image.frombytes(mode, (WIDTH, HEIGHT), random.bytes(WIDTH * HEIGHT * bands))


def write_planes(name, image):
    image = ImageOps.exif_transpose(image).convert("RGBA")
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    left, top = (image.width - HEIGHT) // 2, (image.height - HEIGHT) // 2
    square = image.crop((left, top, left + HEIGHT, top + HEIGHT))
    (folder / f"{name}.planes").write_bytes(b"".join(b.tobytes() for b in square.split()[:3]))


def save(name, image, **options):
    image.save(folder / name, **options)
    write_planes(name, Image.open(folder / name))


palette = noise("RGB").quantize(13)
for extension in ["png", "jpg", "gif", "bmp", "webp", "tif"]:
    save(f"colour.{extension}", noise("RGB"))
    save(f"grey.{extension}", noise("L"))
for extension in ["png", "gif", "bmp", "tif"]:
    save(f"palette.{extension}", palette)
    save(f"one_bit.{extension}", noise("L").convert("1"))
for extension in ["png", "webp", "tif", "bmp"]:
    save(f"alpha.{extension}", noise("RGBA"))
for extension in ["png", "tif"]:
    save(f"grey_alpha.{extension}", noise("LA"))
for extension in ["png", "gif"]:
    save(f"clear_index.{extension}", palette, transparency=3)
    save(f"animated.{extension}", palette, save_all=True, append_images=[noise("RGB").quantize(9)])
save("animated.webp", noise("RGB"), save_all=True, append_images=[noise("RGB")])
save("palette_alpha.png", palette, transparency=random.bytes(13))
save("clear_colour.png", palette.convert("RGB"), transparency=tuple(palette.getpalette()[:3]))
save("clear_grey.png", noise("L").point(lambda shade: shade // 64), transparency=2)
save("clear_white.png", noise("L").convert("1"), transparency=255)
save("white_drawing.png", Image.merge("LA", [noise("L").point(lambda _: 250), noise("L")]))
save("clear_black.png", noise("L").convert("1"), transparency=0)
save("lossless.webp", noise("RGBA"), lossless=True)
save("progressive.jpg", noise("RGB"), progressive=True)
save("unsubsampled.jpg", noise("RGB"), subsampling=0)
save("cmyk.jpg", noise("CMYK"))
save("cmyk.tif", noise("CMYK"))
save("lzw.tif", noise("RGB"), compression="tiff_lzw")
save("colour.ppm", noise("RGB"))
save("grey.pgm", noise("L"))

linear = PngImagePlugin.PngInfo()
linear.add(b"gAMA", (100_000).to_bytes(4))
save("gamma.png", noise("RGB"), pnginfo=linear)

# Pillow's own conversion clips 16-bit grey at 255, so the answer is made from the samples.
deep = random.integers(0, 1 << 16, (HEIGHT, WIDTH), dtype=np.uint16)
for extension in ["png", "tif", "pgm"]:
    Image.fromarray(deep).save(folder / f"deep.{extension}")
    write_planes(f"deep.{extension}", Image.fromarray(np.round(deep / 257).astype(np.uint8)))

for orientation in range(1, 9):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    exif.endian = "<>"[orientation % 2]
    save(f"turned_{orientation}.jpg", noise("RGB"), exif=exif, xmp=b"<x:xmpmeta/>")
    save(f"turned_{orientation}.png", noise("RGBA"), exif=exif)
    save(f"turned_{orientation}.webp", noise("RGBA"), exif=exif)
    save(f"turned_{orientation}.tif", noise("RGB"), exif=exif, compression="tiff_lzw")

# The orientation as a big-endian LONG, where the standard has a SHORT.
long_exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, ORIENTATION, 4, 1, 6, 0)
save("turned_long.jpg", noise("RGB"), exif=long_exif)

# A BMP of 32 bits with masks for the colours alone, so that its fourth byte is padding.
pixels = random.bytes(4 * WIDTH * HEIGHT)
header = struct.pack("<3I3I2H6I", 66 + len(pixels), 0, 66, 40, WIDTH, HEIGHT, 1, 32, 3, *[0] * 5)
masks = struct.pack("<3I", 0xFF0000, 0xFF00, 0xFF)
(folder / "padded.bmp").write_bytes(b"BM" + header + masks + pixels)
write_planes("padded.bmp", Image.open(folder / "padded.bmp"))

progressive = (folder / "progressive.jpg").read_bytes()
first_scan = progressive.index(b"\xff\xda")
(folder / "one_scan.jpg").write_bytes(progressive[: progressive.index(b"\xff\xc4", first_scan)])
(folder / "all_scans.jpg").write_bytes(progressive[:-2])
write_planes("all_scans.jpg", Image.open(folder / "progressive.jpg"))

# A JPEG may lack its end marker.
(folder / "no_end.jpg").write_bytes((folder / "colour.jpg").read_bytes()[:-2])
write_planes("no_end.jpg", Image.open(folder / "colour.jpg"))
