"""sRGB as log brightness, log red/green and log green/blue.

Light and shadow on one skin differ along the first axis alone. Ratios do not shrink as colours darken, so they
resolve dark skin as finely as light skin.
"""

import numpy as np

from napari_skin.arrays import Array, Floats

_FLOOR = 16  # added to each level, since noise rules the ratios of the darkest few
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + _FLOOR)


def log_ratios(planes: Array) -> Floats:
    """Brightness, redness and yellowness along the first axis, from red, green and blue in 0..1 along it."""
    red, green, blue = np.log(planes * np.float32(255) + np.float32(_FLOOR))
    return np.stack([(red + green) / 2, red - green, green - blue])


def skin_hue_margin(ratios: Array) -> Floats:
    """How far `log_ratios` lie within the hues of skin, from the palest to the darkest; negative outside."""
    _, red, yellow = ratios
    edges = red - 0.012, 0.62 - red, yellow + 0.3 * red, (2.4 * red + 0.04 - yellow) / 2, 0.55 - yellow
    return np.asarray(np.minimum.reduce(edges))
