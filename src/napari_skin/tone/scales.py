"""The scales of skin tone. Colours are CIELAB under D65, of shape (..., 3)."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear
from napari_skin.colorimetry.spaces import convert_colours

ITA_CLASSES = ("very light", "light", "intermediate", "tan", "brown", "dark")
ITA_BOUNDS = (55, 41, 28, 10, -30)
"""Each class but the last lies above its bound, in degrees."""

MONK_SWATCHES = (
    *("f6ede4", "f3e7db", "f7ead0", "eadaba", "d7bd96"),
    *("a07e56", "825c43", "604134", "3a312a", "292420"),
)
"""The Monk Skin Tone scale, 1 to 10, in sRGB (Ellis Monk, CC BY 4.0)."""

QUADRANTS = ("light red", "light yellow", "dark red", "dark yellow")
LIGHT_ABOVE, YELLOW_ABOVE = 60, 55
"""The L* and the hue angle at which Thong, Joniak and Xiang (2023) part light from dark, and yellow from red."""

_CAMERA_ERROR = 0.05  # of the exposure, and of the blue that the white balance gives
_PATCH, _MOST_PATCHES = 16, 8  # pixels that vary together; independent patches in a region, however large
_NOTCH = 1.57  # interquartile ranges over root n: the 95% interval of a median
_PAIRS_AT_A_TIME = 1 << 16


def ita(lab: ArrayLike) -> Doubles:
    """The individual typology angle, arctan((L* - 50) / b*), in degrees. NaN where b* <= 0."""
    lightness, _, b = np.moveaxis(np.asarray(lab, np.float64), -1, 0)
    return np.where(b > 0, np.degrees(np.arctan2(lightness - 50, b)), np.nan)


def ita_class(angle: ArrayLike) -> NDArray[np.str_]:
    """The name of each angle's class; empty for NaN."""
    angles = np.asarray(angle, np.float64)
    return np.where(np.isnan(angles), "", np.take(ITA_CLASSES, np.digitize(angles, ITA_BOUNDS, right=True)))


def hue_angle(lab: ArrayLike) -> Doubles:
    """In degrees from +a* towards +b*, 0 to 360. NaN for a grey."""
    _, a, b = np.moveaxis(np.asarray(lab, np.float64), -1, 0)
    return np.where((a == 0) & (b == 0), np.nan, np.degrees(np.arctan2(b, a)) % 360)


def about_skin(hue: ArrayLike) -> Doubles:
    """Hue angles cut opposite to skin's, since pinks lie on both sides of 0 degrees and belong together."""
    return (np.asarray(hue, np.float64) + 180 - YELLOW_ABOVE) % 360 - 180 + YELLOW_ABOVE


def quadrant(lightness: ArrayLike, hue: ArrayLike) -> NDArray[np.str_]:
    """One of `QUADRANTS`; empty for a hue of NaN."""
    angle = about_skin(hue)
    names = np.take(QUADRANTS, 2 * np.less_equal(lightness, LIGHT_ABOVE) + (angle > YELLOW_ABOVE))
    return np.where(np.isnan(angle), "", names)


def camera_error(lab: Doubles) -> Doubles:
    """N x 2: how far L* and b* move in a well-set camera. Like all errors of gain, it is less on dark colours."""
    return np.outer(lab[:, 0] + 16, [1, 200 / 116]) * _CAMERA_ERROR / 3


def patch_error(spread: Doubles, pixels: Array) -> Doubles:
    """N x 2: how far the medians of L* and b* depend on which patches of a region were measured."""
    return np.asarray(_NOTCH * spread[:, ::2] / np.sqrt(np.clip(pixels / _PATCH, 1, _MOST_PATCHES))[:, None])


def ita_interval(lab: Doubles, error: Doubles) -> tuple[Doubles, Doubles]:
    """The least and most ITA in the ellipse whose radii are the errors of L* and b*."""
    rise, run = (lab[:, 0] - 50) / error[:, 0], lab[:, 2] / error[:, 1]
    middle, distance = np.arctan2(rise, run), np.hypot(rise, run)
    half = np.where(distance > 1, np.arcsin(1 / np.maximum(distance, 1)), np.pi)
    ends = np.clip([middle - half, middle + half], -np.pi / 2, np.pi / 2)
    low, high = np.degrees(np.arctan2(np.sin(ends) * error[:, 0], np.cos(ends) * error[:, 1]))
    return np.where(run > 0, low, np.nan), np.where(run > 0, high, np.nan)


def skin_indices(lab: ArrayLike) -> dict[str, Doubles]:
    """Melanin, -100 log10(R), and erythema, 100 log10(R / G), on linear sRGB. NaN where either is not positive."""
    light = lab_to_linear(lab, white=srgb.D65)[..., :2]
    red, green = np.moveaxis(100 * np.log10(np.where(light > 0, light, np.nan)), -1, 0)
    return {"melanin": -red, "erythema": red - green}


def nearest_swatch(lab: ArrayLike, swatches: Doubles) -> tuple[NDArray[np.intp], Doubles]:
    """For each colour, the position of the nearest of N x 3 ``swatches``, and the CIEDE2000 from it."""
    from skimage.color import deltaE_ciede2000

    listed = np.reshape(lab, (-1, 1, 3)).astype(np.float64)
    positions, differences = np.empty(len(listed), np.intp), np.empty(len(listed))
    for start in range(0, len(listed), step := max(1, _PAIRS_AT_A_TIME // len(swatches))):
        some = slice(start, start + step)
        to_each = deltaE_ciede2000(*np.broadcast_arrays(listed[some], swatches))
        positions[some], differences[some] = to_each.argmin(axis=1), to_each.min(axis=1)
    return positions.reshape(np.shape(lab)[:-1]), differences.reshape(np.shape(lab)[:-1])


def nearest_monk(lab: ArrayLike) -> NDArray[np.intp]:
    """The number, 1 to 10, of the Monk swatch that is nearest by CIEDE2000."""
    return nearest_swatch(lab, monk_lab())[0] + 1


@cache
def monk_lab() -> Doubles:
    return lab_of_hex(MONK_SWATCHES)


def lab_of_hex(codes: tuple[str, ...]) -> Doubles:
    """N x 3 colours from sRGB codes of six hexadecimal digits."""
    return convert_colours(np.array([*map(srgb.from_hex, codes)], np.uint8), "cielab-d65").astype(np.float64)
