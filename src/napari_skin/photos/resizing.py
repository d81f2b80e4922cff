"""Resampling: smaller copies of pictures, and maps at other sizes. `network.crops` zooms and turns."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image, packed, read_only, to_uint8
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

Extent = tuple[float, float, float, float]
"""Top, left, bottom and right, as shares of the photograph's height and width."""
WHOLE: Extent = (0.0, 0.0, 1.0, 1.0)


def fitted_shape(shape: tuple[int, ...], longest: int) -> tuple[int, int]:
    """Height and width once the longer side is at most ``longest``."""
    scale = min(1, longest / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def pixels_at(shape: tuple[int, ...], level: int) -> int:
    """How many pixels are left after ``level`` halvings. A last odd row or column stays as one of its own."""
    return -(-shape[0] >> level) * -(-shape[1] >> level)


def pixel_centres(shape: tuple[int, ...], extent: Extent = WHOLE) -> list[Array]:
    """Of a tile's rows and of its columns, as shares of the photograph."""
    return [
        extent[i] + (np.arange(shape[i]) + 0.5) * ((extent[i + 2] - extent[i]) / shape[i]) for i in (0, 1)
    ]


def nearest(values: Array, down: Array, across: Array) -> Array:
    """A map's values at the rows and columns that lie these shares of the way over it."""
    rows, columns = (
        np.clip((shares * size).astype(np.intp), 0, size - 1)
        for shares, size in zip((down, across), values.shape, strict=False)
    )
    return np.asarray(values[rows].take(columns, axis=1))


def resized_map(values: Array, shape: tuple[int, ...], extent: Extent = WHOLE) -> Array:
    """The `nearest` values for a tile of ``shape`` that shows ``extent`` of the map."""
    return (
        values
        if values.shape == shape[:2] and extent == WHOLE
        else nearest(values, *pixel_centres(shape, extent))
    )


def shrink(image: ArrayLike, longest: int) -> NDArray[np.uint8]:
    """A contiguous 8-bit copy whose longer side is at most ``longest``. Alpha is kept.

    A contiguous uint8 picture that is small enough comes back as it is.
    """
    picture = packed(to_uint8(image))
    (height, width), (rows, columns) = fitted_shape(picture.shape, longest), map(float, picture.shape[:2])
    while picture.shape[2] == 3 and rows >= 2 * height and columns >= 2 * width:
        picture, rows, columns = halved(picture), rows / 2, columns / 2
    if (rows, columns) == (height, width):
        return picture
    return np.array(
        Image.fromarray(picture).resize((width, height), Image.Resampling.HAMMING, (0, 0, columns, rows))
    )


def halved(picture: Array) -> Array:
    """The means of 2 x 2 pixels of contiguous uint8 RGB."""
    half = np.empty(((len(picture) + 1) // 2, (picture.shape[1] + 1) // 2, 3), np.uint8)
    fine, coarse = read_only(picture).reshape(len(picture), -1), half.reshape(len(half), -1)

    def fill(rows: slice) -> None:
        _halve(fine[2 * rows.start : 2 * rows.stop], np.empty(2 * coarse.shape[1], np.uint16), coarse[rows])

    map_bands(fill, *half.shape[:2])
    return half


@kernel
def _halve(fine: Array, summed: Array, coarse: Array) -> None:
    count = fine.shape[1]
    for y in range(len(coarse)):
        upper, lower, out = fine[2 * y], fine[2 * y + (2 * y + 1 < len(fine))], coarse[y]
        for i in range(count):
            summed[i] = upper[i] + lower[i]
        for i in range(count, len(summed)):
            summed[i] = summed[i - 3]
        for x in range(len(out) // 3):
            out[3 * x] = (summed[6 * x] + summed[6 * x + 3] + 2) >> 2
            out[3 * x + 1] = (summed[6 * x + 1] + summed[6 * x + 4] + 2) >> 2
            out[3 * x + 2] = (summed[6 * x + 2] + summed[6 * x + 5] + 2) >> 2


def visible_rgb(image: ArrayLike) -> Array:
    """Contiguous 8-bit RGB. Fully transparent pixels turn black, so that what they hide counts for nothing."""
    picture = to_uint8(check_image(image))
    if picture.shape[2] == 4:
        picture = picture[..., :3] * (picture[..., 3:] > 0)
    return read_only(packed(picture))


def working_copy(image: ArrayLike) -> Array:
    """`visible_rgb` of a copy whose longer side is at most 512."""
    return visible_rgb(shrink(image, 512))
