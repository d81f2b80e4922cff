"""The CIEDE2000 colour difference (CIE 142-2001)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.colorimetry.srgb import Doubles

_PAIRS_AT_A_TIME = 1 << 16


def ciede2000(first: ArrayLike, second: ArrayLike) -> Doubles:
    """Between CIELAB colours of shape (..., 3), which broadcast."""
    l1, a1, b1 = np.moveaxis(np.asarray(first, np.float64), -1, 0)
    l2, a2, b2 = np.moveaxis(np.asarray(second, np.float64), -1, 0)
    stretch = 1.5 - _vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(stretch * a1, b1), np.hypot(stretch * a2, b2)
    h1, h2 = (np.degrees(np.arctan2(b, stretch * a)) % 360 for a, b in ((a1, b1), (a2, b2)))
    turn = h2 - h1
    turn = np.where(np.abs(turn) > 180, turn - np.copysign(360, turn), turn)  # the short way round
    hue, chroma, from_middle = (h1 + turn / 2) % 360, (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2
    ripple = 1 + sum(
        weight * np.cos(np.radians(order * hue + phase))
        for weight, order, phase in ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.20, 4, -63))
    )
    in_lightness = (l2 - l1) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    in_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    in_hue = 2 * np.sqrt(c1 * c2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * ripple)
    rotation = -2 * _vividness(chroma) * np.sin(np.radians(60) * np.exp(-(((hue - 275) / 25) ** 2)))
    return np.asarray(np.sqrt(in_lightness**2 + in_chroma**2 + in_hue**2 + rotation * in_chroma * in_hue))


def _vividness(chroma: Doubles) -> Doubles:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))


def nearest(lab: ArrayLike, swatches: Doubles) -> tuple[NDArray[np.intp], Doubles]:
    """For each colour, the position of the nearest of N x 3 ``swatches``, and the difference from it."""
    colours = np.asarray(lab, np.float64)
    listed = colours.reshape(-1, 1, 3)
    positions, differences = np.empty(len(listed), np.intp), np.empty(len(listed))
    step = max(1, _PAIRS_AT_A_TIME // len(swatches))
    for start in range(0, len(listed), step):
        some = slice(start, start + step)
        to_each = ciede2000(listed[some], swatches)
        positions[some], differences[some] = to_each.argmin(axis=1), to_each.min(axis=1)
    return positions.reshape(colours.shape[:-1]), differences.reshape(colours.shape[:-1])
