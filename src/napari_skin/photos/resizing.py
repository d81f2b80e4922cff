"""Small copies of large pictures."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.colorimetry.pixels import Array, check_image, levels, to_uint8
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands


def fitted_shape(shape: tuple[int, ...], longest: int) -> tuple[int, int]:
    """Height and width once the longer side is at most ``longest``."""
    scale = min(1, longest / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def pixels_at(shape: tuple[int, ...], level: int) -> int:
    """How many pixels are left after ``level`` halvings. A last odd row or column stays as one of its own."""
    return -(-shape[0] >> level) * -(-shape[1] >> level)


def nearest(values: Array, down: Array, across: Array) -> Array:
    """A map's values at the rows and columns that lie these shares of the way over it."""
    rows, columns = (
        np.clip((shares * size).astype(np.intp), 0, size - 1)
        for shares, size in zip((down, across), values.shape, strict=False)
    )
    return np.asarray(values[rows].take(columns, axis=1))


def shrink(image: ArrayLike, longest: int) -> NDArray[np.uint8]:
    """A contiguous 8-bit copy whose longer side is at most ``longest``, by averaging areas.

    Alpha is kept. A contiguous uint8 picture that is small enough comes back as it is.
    """
    picture = check_image(image)
    height, width = fitted_shape(picture.shape, longest)
    if (height, width) == picture.shape[:2]:
        return np.ascontiguousarray(to_uint8(picture))
    small = np.empty((height, width, picture.shape[2]), np.uint8)
    row_edges = np.arange(height + 1) * picture.shape[0] / height
    column_edges = np.arange(width + 1) * picture.shape[1] / width

    def fill(rows: slice) -> None:
        edges = row_edges[rows.start : rows.stop + 1]
        top = int(edges[0])
        _average(levels(picture[top : int(np.ceil(edges[-1]))]), edges - top, column_edges, small[rows])

    map_bands(fill, height, picture.shape[0] * picture.shape[1] // height)
    return small


@kernel
def _average(band: Array, row_edges: Array, column_edges: Array, small: Array) -> None:
    channels = band.shape[2]
    rows = band.reshape(len(band), -1)
    to_bytes = 1 / 257 if band.itemsize == 2 else 1.0
    scale = np.float32(to_bytes / ((row_edges[1] - row_edges[0]) * column_edges[1]))
    summed = np.empty(rows.shape[1], np.float32)
    for y in range(len(small)):
        summed[:] = 0
        for row in range(int(row_edges[y]), int(np.ceil(row_edges[y + 1]))):
            weight, line = np.float32(min(row + 1, row_edges[y + 1]) - max(row, row_edges[y])), rows[row]
            for i in range(len(summed)):
                summed[i] += weight * np.float32(line[i])
        for x in range(small.shape[1]):
            left, right = column_edges[x], column_edges[x + 1]
            red = green = blue = last = np.float32(0)
            for column in range(int(left), int(np.ceil(right))):
                weight, at = (
                    np.float32(min(column + 1, right) - max(column, left)),
                    np.uint64(column * channels),
                )
                red += weight * summed[at]
                green += weight * summed[at + np.uint64(1)]
                blue += weight * summed[at + np.uint64(2)]
                last += weight * summed[at + np.uint64(channels - 1)]
            small[y, x, 0] = red * scale + np.float32(0.5)
            small[y, x, 1] = green * scale + np.float32(0.5)
            small[y, x, 2] = blue * scale + np.float32(0.5)
            small[y, x, channels - 1] = last * scale + np.float32(0.5)
