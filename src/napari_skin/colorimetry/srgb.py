"""The sRGB standard (IEC 61966-2-1), and its colours as hexadecimal text.

Every command needs these few figures, so they do not wait for colour-science. The tests compare the two.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from napari_skin.arrays import Doubles


def _xyz(x: float, y: float) -> Doubles:
    return np.array([x / y, 1, (1 - x - y) / y])


POINTS = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
"""The x and y of white, red, green and blue."""
D50, D65 = _xyz(0.3457, 0.3585), _xyz(*POINTS[:2])

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def to_xyz_matrix(white: Doubles, points: tuple[float, ...] = POINTS) -> Doubles:
    """From linear RGB to XYZ, adapted so that the white of ``points`` lands on ``white``."""
    own_white, x, y = _xyz(*points[:2]), np.array(points[2::2]), np.array(points[3::2])
    primaries = np.array([x, y, 1 - x - y])
    native = primaries * np.linalg.solve(primaries, own_white)
    gains = np.diag((_BRADFORD @ white) / (_BRADFORD @ own_white))
    return np.asarray(np.linalg.solve(_BRADFORD, gains @ _BRADFORD @ native), np.float64)


LUMINANCE = to_xyz_matrix(D65)[1]


def decode(encoded: ArrayLike) -> Doubles:
    """Linear light from sRGB values, which may lie beyond 0..1."""
    value = np.asarray(encoded, np.float64)
    return np.where(value <= 0.04045, value / 12.92, (np.abs(value + 0.055) / 1.055) ** 2.4)


def encode(linear: ArrayLike) -> Doubles:
    """sRGB values from linear light, clipped to 0..1."""
    value = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


def to_hex(colours: ArrayLike) -> list[str]:
    """N sRGB colours in 0..1, as "#rrggbb"."""
    return [f"#{colour.tobytes().hex()}" for colour in np.rint(np.multiply(colours, 255)).astype(np.uint8)]


def from_hex(text: str) -> tuple[int, ...] | None:
    """The levels of "#a07e56", "A07E56", "0xa07e56" or "#643"; None for any other text."""
    code = text.strip().lower().removeprefix("0x")
    with suppress(ValueError):
        if len(code.removeprefix("#")) == 6 or (len(code) == 4 and code[0] == "#"):
            return ImageColor.getrgb(f"#{code.removeprefix('#')}")
    return None
