"""JPEG, PNG, WebP, BMP and GIF."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import imagecodecs
import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    WebPImagePlugin,
)

from napari_skin.arrays import Array
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import ADOBE_RGB, profile_for_png
from napari_skin.photos.stored import Colours, Encoding, ImageFile

# Not Image.open, whose size limit is lower than ours and can be raised only for the whole process.
OPENERS: dict[bytes, Callable[[IO[bytes]], Image.Image]] = {
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"RIFF": WebPImagePlugin.WebPImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"GIF8": GifImagePlugin.GifImageFile,
}
_MODES: dict[str, Colours] = {"1": "gray", "L": "gray", "LA": "gray", "I;16": "gray", "CMYK": "cmyk"}
_JPEG_END = b"\xff\xd9"
_PNG_DEPTH_AT, _PNG_GREY_WITH_ALPHA = 24, 4


def open_with_pillow(file: IO[bytes], head: bytes) -> ImageFile:
    picture = next(opener for magic, opener in OPENERS.items() if head.startswith(magic))(file)
    width, height = picture.size
    deep = picture.format == "PNG" and head[_PNG_DEPTH_AT] == 16
    grey_png = deep and head[_PNG_DEPTH_AT + 1] == _PNG_GREY_WITH_ALPHA
    colours: Colours = "gray" if grey_png else _MODES.get(picture.mode, "rgb")
    orientation, adobe_rgb = _from_exif(picture)

    def decode() -> Array:
        if deep:  # Pillow would cut it to 8 bits
            file.seek(0)
            return np.atleast_3d(imagecodecs.png_decode(file.read()))
        if picture.format == "JPEG" and picture.mode == "RGB":
            file.seek(0)
            if (data := file.read()).endswith(_JPEG_END):  # only Pillow would notice a truncated file
                return imagecodecs.jpeg8_decode(data)  # straight into the array, in two thirds of the time
        mode = {"rgb": "RGB", "gray": "L", "cmyk": "CMYK"}[colours] + "A" * picture.has_transparency_data
        return np.atleast_3d(np.array(picture if picture.mode == mode else picture.convert(mode)))

    return ImageFile(
        (height, width),
        Encoding(
            colours, _profile(picture, adobe_rgb) if colours == "rgb" else picture.info.get("icc_profile")
        ),
        orientation,
        decode,
        deep or picture.has_transparency_data,
    )


def _profile(picture: Image.Image, adobe_rgb: bool) -> bytes | None:
    info = picture.info
    if "icc_profile" in info and info["icc_profile"] != b"":
        return bytes(info["icc_profile"] or b"")  # Pillow gives None for a profile with a part missing
    if picture.format == "PNG" and "srgb" not in info:
        return profile_for_png(info.get("gamma"), info.get("chromaticity"))
    return ADOBE_RGB if adobe_rgb else None


def _from_exif(picture: Image.Image) -> tuple[Orientation, bool]:
    """The orientation, and whether Adobe RGB is declared, which cameras do by the interoperability index."""
    code = index = None
    with suppress(SyntaxError, ValueError, KeyError, struct.error):  # damaged notes do not spoil the pixels
        exif = Image.Image.getexif(picture)  # PNG's own method would decode the pixels to look behind them
        code = exif.get(ExifTags.Base.Orientation)
        index = exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    return Orientation.from_exif(code), index == "R03"
