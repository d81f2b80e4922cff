"""One scene, saved in the ways that cameras and editors save photographs."""

import struct
import zlib

import imagecodecs
import numpy as np
import oracles
import tifffile
from PIL import Image

from napari_skin.photos.profiles import ADOBE_RGB

TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
TURNS |= {7: "TRANSVERSE", 8: "ROTATE_270"}
BEST = {"quality": 100, "subsampling": 0}


def quantised(unit, dtype=np.uint8):
    return np.rint(np.clip(unit, 0, 1) * np.iinfo(dtype).max).astype(dtype)


def icc_profile(space, gamma):
    space = oracles.colour.RGB_COLOURSPACES[space]
    points = {"whitepoint": [*space.whitepoint, 1], "primaries": space.primaries.ravel().tolist()}
    return imagecodecs.cms_profile("rgb", **points, gamma=gamma)


def adobe(scene, dtype=np.uint8):
    return quantised(oracles.in_space(scene / 255, "Adobe RGB (1998)"), dtype)


def turned(path, pixels, code, **options):
    exif, picture = Image.Exif(), Image.fromarray(pixels)
    exif[274] = code
    (picture.transpose(Image.Transpose[TURNS[code]]) if code in TURNS else picture).save(
        path, exif=exif, **options
    )


def with_chunk(png, kind, body):
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return png[:33] + chunk + png[33:]


def adobe_by_exif(path, scene):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 65535, 0xA005: {1: "R03"}}
    Image.fromarray(adobe(scene)).save(path, exif=exif, **BEST)


def lab_tiff(path, scene):
    lab = oracles.lab(scene / 255) * [655.35, 256, 256]
    tifffile.imwrite(path, np.rint(lab).astype(np.int32).astype(np.uint16), photometric="cielab")


def ink_profile():
    """A CMYK profile of ideal inks with cyan and magenta exchanged, so that ignoring it shows."""
    inks = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 4, indexing="ij"), axis=-1)
    lab = oracles.lab((1 - inks[..., [1, 0, 2]]) * (1 - inks[..., 3:]))
    ramp, identity = struct.pack(">2H", 0, 65535), (np.eye(3) * 65536).astype(">i4").tobytes()
    table = np.rint((lab + np.array([0, 128, 128])) * [652.8, 256, 256]).astype(">u2").tobytes()
    tag = (
        b"mft2"
        + bytes([0, 0, 0, 0, 4, 3, 9, 0])
        + identity
        + struct.pack(">2H", 2, 2)
        + ramp * 4
        + table
        + ramp * 3
    )
    header = struct.pack(">I4xI", 144 + len(tag), 0x02100000) + b"scnrCMYKLab " + bytes(12) + b"acsp"
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(tag)) + tag


def inks(scene):
    return np.dstack([255 - scene, np.zeros_like(scene[..., 0])])


def palette_tiff(path, scene):
    Image.fromarray(scene).quantize(256).save(path)


FORMS = {
    "plain.jpg": (lambda p, s: Image.fromarray(s).save(p, **BEST), 1),
    "plain.bmp": (lambda p, s: Image.fromarray(s).save(p), 0),
    "plain.webp": (lambda p, s: Image.fromarray(s).save(p, lossless=True), 0),
    "palette.gif": (lambda p, s: Image.fromarray(s).save(p), 3),
    "palette.tif": (palette_tiff, 3),
    "png bytes é肌.JPG": (lambda p, s: Image.fromarray(s).save(p, "PNG"), 0),
    **{f"turn{code}.png": (lambda p, s, code=code: turned(p, s, code), 0) for code in range(1, 9)},
    "turn.tif": (lambda p, s: turned(p, s, 8), 0),
    "turn.avif": (lambda p, s: turned(p, s, 6, quality=100, subsampling="4:4:4"), 1),
    "adobe turned.jpg": (lambda p, s: turned(p, adobe(s), 6, icc_profile=ADOBE_RGB, **BEST), 1.2),
    "adobe by exif.jpg": (adobe_by_exif, 1.2),
    "adobe16.tif": (lambda p, s: tifffile.imwrite(p, adobe(s, np.uint16), iccprofile=ADOBE_RGB), 0.05),
    "adobe16.png": (
        lambda p, s: p.write_bytes(
            with_chunk(
                imagecodecs.png_encode(adobe(s, np.uint16)), b"iCCP", b"a\0\0" + zlib.compress(ADOBE_RGB)
            )
        ),
        0.05,
    ),
    "linear.png": (
        lambda p, s: p.write_bytes(
            with_chunk(
                imagecodecs.png_encode(quantised(oracles.colour.cctf_decoding(s / 255), np.uint16)),
                b"gAMA",
                struct.pack(">I", 100_000),
            )
        ),
        0.1,
    ),
    "p3 10-bit.avif": (
        lambda p, s: p.write_bytes(
            imagecodecs.avif_encode(
                quantised(oracles.in_space(s / 255, "Display P3"), np.uint16) >> 6,
                bitspersample=10,
                primaries=12,
            )
        ),
        0.2,
    ),
    "planar.tif": (
        lambda p, s: tifffile.imwrite(p, np.moveaxis(s, 2, 0), photometric="rgb", planarconfig=2),
        0,
    ),
    "float.tif": (lambda p, s: tifffile.imwrite(p, s / 255, photometric="rgb"), 0.01),
    "linear.tif": (
        lambda p, s: tifffile.imwrite(
            p,
            np.float32(oracles.colour.cctf_decoding(s / 255)),
            photometric="rgb",
            iccprofile=icc_profile("sRGB", 1.0),
        ),
        0.1,
    ),
    "lab.tif": (lab_tiff, 0.05),
    "cmyk.jpg": (lambda p, s: Image.fromarray(s).convert("CMYK").save(p, **BEST), 1),
    "cmyk profile.tif": (
        lambda p, s: tifffile.imwrite(
            p, inks(s[..., [1, 0, 2]]), photometric="separated", iccprofile=ink_profile()
        ),
        1.5,
    ),
}
"""Each name's writer, and the mean CIE76 difference that the form may lose."""


def write_form(folder, name, scene):
    FORMS[name][0](folder / name, scene)
    return folder / name


def encode_jpeg_xl(pixels, **options):
    """Over 8 bits it is declared linear, which older imagecodecs do unasked and cannot be asked."""
    if pixels.itemsize > 1 and hasattr(imagecodecs.JPEGXL, "TRANSFER_FUNCTION"):
        options["transfer"] = imagecodecs.JPEGXL.TRANSFER_FUNCTION.LINEAR
    return imagecodecs.jpegxl_encode(pixels, **options)
