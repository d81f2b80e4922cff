"""Growing a region from a seed by colour difference, as Zeng and Luo's SkinSelector does."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike, NDArray

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import as_integers, check_image, check_stack, map_pixels
from napari_skin.colorimetry.spaces import RUN, conversion, convert_run, new_planes
from napari_skin.errors import SkinError, check_choice, check_number
from napari_skin.labelling.flood import WORD, flood
from napari_skin.runtime.compiled import ColourStep, kernel
from napari_skin.runtime.maths import as_singles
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
        In the units of ``metric``.
    connected : bool
        Keep only what is 8-connected to the seed (Zeng and Luo's "Color+Object"), or take the colour
        wherever it is ("Color").
    metric : "cielab" or "rgb"
        CIE76 colour difference, or distance in 8-bit levels.

    Returns
    -------
    (H, W) bool array

    Examples
    --------
    >>> skin, sky = [200, 150, 120], [90, 140, 230]
    >>> ns.grow_region(np.array([[skin, skin, sky, skin]], np.uint8), (0, 0)).tolist()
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
    """Zeng and Luo's 8-bit mask of a seed.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    seed : (row, column)
        In the upright photograph's pixels.
    tolerance, connected, metric
        As for `grow_region`.

    Returns
    -------
    (H, W) uint8 array
        0 at the seed's colour, and 255 at the tolerance and outside the region.

    Examples
    --------
    >>> skin_and_sky = np.uint8([[[200, 150, 120], [90, 140, 230]]])
    >>> ns.soft_mask(skin_and_sky, (0, 0)).tolist()
    [[0, 255]]
    """
    picture = _sliceable(image)
    region = grow_window(picture, seed, tolerance=tolerance, connected=connected, metric=metric)
    row, column = seed_pixel(seed, picture.shape)
    difference = _Difference(picture[row : row + 1, column : column + 1], tolerance, metric)
    scale = np.float32(255 / max(tolerance, 1e-9))

    def fill(pixels: Array, out: Array) -> None:
        out[:] = np.minimum(np.rint(np.sqrt(difference.squared(pixels)) * scale), 255)

    soft = np.full(picture.shape[:2], 255, np.uint8)
    distances = map_pixels(fill, np.asarray(picture[region.window]), np.uint8)
    np.copyto(soft[region.window], distances, where=region.mask)
    return soft


def _sliceable(image: ArrayLike) -> Any:
    """`check_image`, without computing a lazy picture."""
    return (
        lazy
        if getattr(lazy := check_stack(image), "chunks", None) and len(lazy.shape) == 3
        else check_image(image)
    )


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
        check_number("The tolerance", tolerance, 0, 1e6)
        check_choice("metric", metric, Metric)
        pixel, planes = as_integers(np.asarray(seed))[0], new_planes()
        self._conversion = conversion(metric, pixel.dtype)
        _square_differences(
            pixel.view(np.uint8), *self._conversion, as_singles([0, 0, 0]), planes, np.empty(1, f32)
        )
        self._seed = as_singles(planes[::RUN])
        self._limit = f32(float(tolerance) ** 2 if pixel[0, 3:].all() else -1)

    def squared(self, pixels: Array) -> Floats:
        squares = np.empty(len(pixels), f32)
        _square_differences(pixels.view(np.uint8), *self._conversion, self._seed, new_planes(), squares)
        if pixels.shape[1] == 4:
            squares[pixels[:, 3] == 0] = np.inf
        return squares

    def bits(self, picture: Any, top: int, bottom: int, left: int, right: int) -> Array:
        """Which pixels of a window are within the tolerance, as `flood` takes them."""
        window = np.asarray(picture[top:bottom, left:right])
        height, width, channels = window.shape
        words = np.zeros((height, -(-width // WORD)), np.uint64)

        def fill(rows: slice) -> None:
            near = (
                self.squared(as_integers(window[rows]).reshape(-1, channels)).reshape(-1, width)
                <= self._limit
            )
            packed = np.packbits(near, axis=1, bitorder="little")
            words[rows].view(np.uint8)[:, : packed.shape[1]] = packed

        map_bands(fill, height, width)
        return words


@kernel
def _square_differences(
    pixels: Array, curve: Floats, formula: ColourStep, seed: tuple[f32, ...], planes: Floats, out: Floats
) -> None:
    for start in range(0, len(pixels), RUN):
        written = out[start : start + RUN]
        convert_run(pixels[start : start + RUN], curve, formula, planes)
        for i in range(len(written)):
            x, y, z = planes[i] - seed[0], planes[RUN + i] - seed[1], planes[2 * RUN + i] - seed[2]
            written[i] = x * x + y * y + z * z
