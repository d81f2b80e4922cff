"""The sRGB standard (IEC 61966-2-1), white points, and Bradford adaptation between them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]


def _xyz(x: float, y: float) -> Doubles:
    return np.array([x / y, 1, (1 - x - y) / y])


D50 = _xyz(0.3457, 0.3585)
D65 = _xyz(0.3127, 0.3290)

_PRIMARIES = np.column_stack([_xyz(0.64, 0.33), _xyz(0.30, 0.60), _xyz(0.15, 0.06)])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def to_xyz_matrix(white: Doubles) -> Doubles:
    """From linear sRGB to XYZ, adapted so that sRGB's white lands on ``white``."""
    native = _PRIMARIES * np.linalg.solve(_PRIMARIES, D65)
    gains = np.diag((_BRADFORD @ white) / (_BRADFORD @ D65))
    return np.asarray(np.linalg.solve(_BRADFORD, gains @ _BRADFORD @ native), np.float64)


def decode(encoded: ArrayLike) -> Doubles:
    """Linear light from sRGB values in 0..1."""
    value = np.asarray(encoded, np.float64)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def encode(linear: ArrayLike) -> Doubles:
    """sRGB values from linear light, clipped to 0..1."""
    value = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)
