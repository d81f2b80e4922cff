"""The truncated pyramid of M-RSST: each level has a quarter of the pixels of the one below."""

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array, check_image, packed, read_only, to_uint8
from napari_skin.photos.resizing import shrink
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

WORKING_SIDE = 512


def visible_rgb(image: ArrayLike) -> Array:
    """Contiguous 8-bit RGB. Fully transparent pixels turn black, so that what they hide counts for nothing."""
    picture = to_uint8(check_image(image))
    if picture.shape[2] == 4:
        picture = picture[..., :3] * (picture[..., 3:] > 0)
    return read_only(packed(picture))


def working_copy(image: ArrayLike) -> Array:
    """`visible_rgb` of a copy whose longer side is at most `WORKING_SIDE`."""
    return visible_rgb(shrink(image, WORKING_SIDE))


def build_pyramid(picture: Array, depth: int) -> list[Array]:
    """A `visible_rgb` picture and ``depth`` halvings of it."""
    pyramid = [picture]
    for _ in range(depth):
        pyramid.append(halved(pyramid[-1]))
    return pyramid


def halved(picture: Array) -> Array:
    """The next level of a `visible_rgb` picture."""
    height, width = picture.shape[:2]
    half = np.empty(((height + 1) // 2, (width + 1) // 2, 3), np.uint8)
    fine, coarse = picture.reshape(height, -1), half.reshape(len(half), -1)
    map_bands(lambda rows: _halve(fine[2 * rows.start : 2 * rows.stop], coarse[rows]), *half.shape[:2])
    return read_only(half)


@kernel
def _halve(fine: Array, coarse: Array) -> None:
    summed = np.empty(2 * coarse.shape[1], np.uint16)
    count = fine.shape[1]
    for y in range(len(coarse)):
        upper, lower, out = fine[2 * y], fine[min(2 * y + 1, len(fine) - 1)], coarse[y]
        for i in range(count):
            summed[i] = upper[i] + lower[i]
        for i in range(count, len(summed)):
            summed[i] = summed[i - 3]
        for x in range(len(out) // 3):
            out[3 * x] = (summed[6 * x] + summed[6 * x + 3] + 2) >> 2
            out[3 * x + 1] = (summed[6 * x + 1] + summed[6 * x + 4] + 2) >> 2
            out[3 * x + 2] = (summed[6 * x + 2] + summed[6 * x + 5] + 2) >> 2
