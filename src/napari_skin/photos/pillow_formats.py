"""WebP, BMP and GIF, and what JPEG and PNG share with them."""

from collections.abc import Callable
from typing import IO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, WebPImagePlugin

from napari_skin.arrays import Array
from napari_skin.photos.metadata import exif_facts
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.stored import Colours, Encoding, ImageFile

# Not Image.open, whose size limit is lower than ours and can be raised only for the whole process.
OPENERS: dict[bytes, Callable[[IO[bytes]], Image.Image]] = {
    b"RIFF": WebPImagePlugin.WebPImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"GIF8": GifImagePlugin.GifImageFile,
}
_MODES: dict[str, Colours] = {"1": "gray", "L": "gray", "LA": "gray", "I;16": "gray", "CMYK": "cmyk"}


def through_pillow(picture: Image.Image) -> ImageFile:
    # PNG's own getexif would decode the pixels to look behind them.
    colours, exif = _MODES.get(picture.mode, "rgb"), exif_facts(lambda: Image.Image.getexif(picture))
    profile = exif.profile if colours == "rgb" else None
    if picture.info.get("icc_profile", b"") != b"":
        profile = bytes(picture.info["icc_profile"] or b"")  # Pillow gives None for one with a part missing

    def decode() -> Array:
        mode = {"rgb": "RGB", "gray": "L", "cmyk": "CMYK"}[colours] + "A" * picture.has_transparency_data
        return np.atleast_3d(np.array(picture if picture.mode == mode else picture.convert(mode)))

    return ImageFile(
        picture.size[::-1],
        Encoding(colours, profile),
        Orientation.from_exif(exif.turn),
        decode,
        picture.has_transparency_data,
        exif.shot,
    )
