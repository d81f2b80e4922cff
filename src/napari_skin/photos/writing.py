"""Pictures as PNG and JPEG files."""

import imagecodecs
import numpy as np

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.runtime.files import write_bytes
from napari_skin.types import PathLike

_LONGEST_JPEG_SIDE = 65500


def encode_jpeg(picture: Array, quality: int = 90) -> bytes:
    """From uint8 grey, RGB, or RGBA, whose alpha is dropped."""
    return bytes(
        imagecodecs.jpeg8_encode(np.ascontiguousarray(np.atleast_3d(picture)[..., :3]), level=quality)
    )


def write_picture(path: PathLike, picture: Array) -> None:
    """Write a picture without an output's mark, so that it counts as a photograph."""
    write_bytes(path, encode_picture(path, picture))


def encode_picture(path: PathLike, picture: Array) -> bytes:
    """A PNG (uint8, uint16, or bool as 0 and 255) or a JPEG (uint8), as the suffix says."""
    check_picture_name(path)
    pixels = np.ascontiguousarray(
        picture.view(np.uint8) * np.uint8(255) if picture.dtype == bool else picture
    )
    if str(path).lower().endswith(".png"):
        # Masks and labels are long runs, for which this strategy is both the fastest and nearly the smallest.
        strategy = imagecodecs.PNG.STRATEGY.RLE if pixels.ndim == 2 else None
        return bytes(
            imagecodecs.png_encode(pixels, level=1, strategy=strategy, filter=imagecodecs.PNG.FILTER.SUB)
        )
    if max(pixels.shape) > _LONGEST_JPEG_SIDE:
        raise SkinError(f"{path}: a JPEG's side cannot pass {_LONGEST_JPEG_SIDE} pixels.")
    return encode_jpeg(pixels)


def check_picture_name(path: PathLike) -> None:
    if not str(path).lower().endswith((".png", ".jpg", ".jpeg")):
        raise SkinError(f"{path}: a picture's name must end in .png or .jpg.")
