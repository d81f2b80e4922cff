"""Growing a region from a seed by colour difference, as Zeng and Luo's SkinSelector does."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.colorimetry.pixels import Array, Floats, check_image, levels, map_pixels
from napari_skin.colorimetry.spaces import RUN, Conversion, conversion, convert_run, new_planes
from napari_skin.errors import SkinError
from napari_skin.labelling.flood import WORD, flood
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

Metric = Literal["cielab", "rgb"]
"""CIE76 colour difference, or distance in 8-bit RGB levels."""

TOLERANCE = 12.0
METRIC: Metric = "cielab"

_FIRST_REACH = 2 * WORD  # pixels on each side of the seed


@dataclass(frozen=True)
class Region:
    """A mask of the part of a picture that ``window`` slices out."""

    window: tuple[slice, slice]
    mask: NDArray[np.bool_]


def grow_region(
    image: ArrayLike,
    seed: tuple[float, float],
    *,
    tolerance: float = TOLERANCE,
    connected: bool = True,
    metric: Metric = METRIC,
) -> NDArray[np.bool_]:
    """Select the pixels whose colour is within ``tolerance`` of the seed pixel's.

    Parameters
    ----------
    image : (H, W, 3 or 4) array of uint8, uint16, or float in 0..1
        Fully transparent pixels are never selected.
    seed : (row, column)
    tolerance : float
        In CIE76 units, or in 8-bit levels with ``metric="rgb"``.
    connected : bool
        Keep only what is 8-connected to the seed (the paper's "Color+Object"), or take the colour
        wherever it is ("Color").

    Returns
    -------
    (H, W) bool array

    Examples
    --------
    >>> skin, sky = [200, 150, 120], [90, 140, 230]
    >>> grow_region(np.array([[skin, skin, sky, skin]], np.uint8), (0, 0)).tolist()
    [[True, True, False, False]]
    """
    picture = _sliceable(image)
    region = grow_window(picture, seed, tolerance=tolerance, connected=connected, metric=metric)
    if region.mask.shape == picture.shape[:2]:
        return region.mask
    whole = np.zeros(picture.shape[:2], np.bool_)
    whole[region.window] = region.mask
    return whole


def grow_window(
    image: ArrayLike,
    seed: tuple[float, float],
    *,
    tolerance: float = TOLERANCE,
    connected: bool = True,
    metric: Metric = METRIC,
) -> Region:
    """`grow_region`, for only a window about the region. No pixel outside that window is read."""
    picture = _sliceable(image)
    row, column = seed_pixel(seed, picture.shape)
    difference = _Difference(picture[row : row + 1, column : column + 1], tolerance, metric)
    height, width = picture.shape[:2]
    if not connected:
        return Region(np.s_[0:height, 0:width], _unpack(difference.bits(picture, 0, height, 0, width), width))

    top, bottom = max(row - _FIRST_REACH, 0), min(row + _FIRST_REACH, height)
    left = max(column - _FIRST_REACH, 0) // WORD * WORD
    right = min(left + 2 * _FIRST_REACH + WORD, width)
    within = difference.bits(picture, top, bottom, left, right)
    while True:  # double the window on each side that the region reaches
        filled = flood(within, row - top, column - left)
        before, tall, wide = within.shape, bottom - top, right - left
        if top > 0 and filled[0].any():
            within = np.vstack([difference.bits(picture, max(top - tall, 0), top, left, right), within])
            top = max(top - tall, 0)
        if bottom < height and filled[-1].any():
            within = np.vstack([within, difference.bits(picture, bottom, bottom + tall, left, right)])
            bottom = min(bottom + tall, height)
        step = before[1] * WORD
        if left > 0 and (filled[:, 0] & 1).any():
            within = np.hstack([difference.bits(picture, top, bottom, max(left - step, 0), left), within])
            left = max(left - step, 0)
        if right < width and (filled[:, -1] >> WORD - 1).any():
            within = np.hstack([within, difference.bits(picture, top, bottom, right, right + step)])
            right = min(right + step, width)
        if within.shape == before:
            return Region(np.s_[top:bottom, left:right], _unpack(filled, wide))


def soft_mask(
    image: ArrayLike,
    seed: tuple[float, float],
    *,
    tolerance: float = TOLERANCE,
    connected: bool = True,
    metric: Metric = METRIC,
) -> NDArray[np.uint8]:
    """The paper's 8-bit mask: 0 at the seed's colour, and 255 at the tolerance and outside the region."""
    picture = _sliceable(image)
    region = grow_window(picture, seed, tolerance=tolerance, connected=connected, metric=metric)
    row, column = seed_pixel(seed, picture.shape)
    difference = _Difference(picture[row : row + 1, column : column + 1], tolerance, metric)
    scale = np.float32(255 / max(tolerance, 1e-9))

    def fill(pixels: Array, out: Array) -> None:
        out[:] = np.minimum(np.rint(np.sqrt(difference.squared(pixels)) * scale), 255)

    soft = np.full(picture.shape[:2], 255, np.uint8)
    shades = map_pixels(fill, np.asarray(picture[region.window]), np.uint8)
    np.copyto(soft[region.window], shades, where=region.mask)
    return soft


def _sliceable(image: Any) -> Any:
    """`check_image`, without computing a lazy picture."""
    if not getattr(image, "chunks", None) or len(image.shape) != 3:
        return check_image(image)
    check_image(image[:1, :1])
    return image


def seed_pixel(seed: tuple[float, float], shape: tuple[int, ...]) -> tuple[int, int]:
    try:
        row, column = (math.floor(coordinate + 0.5) for coordinate in seed)
    except (TypeError, ValueError, OverflowError):
        raise SkinError(f"The seed must be a (row, column) pair of numbers, not {seed!r}.") from None
    if not (0 <= row < shape[0] and 0 <= column < shape[1]):
        raise SkinError(
            f"The seed (row {row}, column {column}) is outside the picture, "
            f"which has {shape[0]} rows and {shape[1]} columns."
        )
    return row, column


def _unpack(words: Array, width: int) -> NDArray[np.bool_]:
    packed = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(np.bool_)


class _Difference:
    """How far colours are from the seed's."""

    def __init__(self, seed: Any, tolerance: float, metric: Metric) -> None:
        if not isinstance(tolerance, Real | np.number) or not 0 <= float(tolerance) <= 1e6:
            raise SkinError(f"The tolerance must be a number from 0 up, such as 12, not {tolerance!r}.")
        if metric not in get_args(Metric):
            raise SkinError(f"Unknown metric {metric!r}. Choose from {', '.join(get_args(Metric))}.")
        pixel = levels(np.asarray(seed))[0]
        self._how: Conversion = (
            conversion("cielab", pixel.dtype) if metric == "cielab" else _as_levels(pixel.dtype)
        )
        planes = new_planes()
        convert_run(pixel, self._how, planes)
        self._seed: Floats = planes[::RUN].copy()
        self._limit: np.float32 = np.float32(float(tolerance) ** 2 if pixel[0, 3:].all() else -1)

    def squared(self, pixels: Array) -> Floats:
        squares = np.empty(len(pixels), np.float32)
        _square_differences(pixels, self._how, self._seed, new_planes(), squares)
        return squares

    def bits(self, picture: Any, top: int, bottom: int, left: int, right: int) -> Array:
        """Which pixels of a window are within the tolerance, as `flood` takes them."""
        window = np.asarray(picture[top:bottom, left:right])
        height, width, channels = window.shape
        words = np.zeros((height, -(-width // WORD)), np.uint64)
        whole_rows = window.strides[1] == channels * window.itemsize  # numpy copies these fastest

        def fill(rows: slice) -> None:
            band = levels(np.ascontiguousarray(window[rows]) if whole_rows else window[rows])
            near = self.squared(band.reshape(-1, channels)).reshape(-1, width) <= self._limit
            packed = np.packbits(near, axis=1, bitorder="little")
            words[rows].view(np.uint8)[:, : packed.shape[1]] = packed

        map_bands(fill, height, width)
        return words


def _as_levels(dtype: np.dtype[Any]) -> Conversion:
    """A conversion that leaves each channel in 8-bit levels; the offsets of Cr and Cb cancel."""
    curve = np.linspace(0, 255, 256**dtype.itemsize, dtype=np.float32)
    return conversion("ycrcb", dtype)._replace(curve=curve, matrix=tuple(np.eye(3, dtype=np.float32).flat))


@kernel
def _square_differences(pixels: Array, how: Conversion, seed: Floats, planes: Floats, out: Floats) -> None:
    x0, y0, z0 = seed[0], seed[1], seed[2]
    for start in range(0, len(pixels), RUN):
        run, written = pixels[start : start + RUN], out[start:]
        convert_run(run, how, planes)
        for i in range(len(run)):
            x, y, z = planes[i] - x0, planes[RUN + i] - y0, planes[2 * RUN + i] - z0
            written[i] = x * x + y * y + z * z
        if run.shape[1] == 4:
            for i in range(len(run)):
                written[i] = written[i] if run[i, 3] else np.float32(np.inf)
