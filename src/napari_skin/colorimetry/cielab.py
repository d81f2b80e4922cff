"""CIE 1976 L*a*b*."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.runtime.compiled import inline
from napari_skin.runtime.maths import Matrix, as_singles, cube_root, multiply

_KNEE = 6 / 29
_SLOPE = 1 / (3 * _KNEE**2)


class Cielab(NamedTuple):
    to_shares: Matrix
    """From linear sRGB to XYZ as shares of the white's."""

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        x, y, z = multiply(self.to_shares, x, y, z)
        fx, fy, fz = _compress(x), _compress(y), _compress(z)
        return f32(116) * fy - f32(16), f32(500) * (fx - fy), f32(200) * (fy - fz)


def cielab(white: Doubles) -> Cielab:
    return Cielab(as_singles(srgb.to_xyz_matrix(white) / white[:, None]))


class FromCielab(NamedTuple):
    from_shares: Matrix

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        fy = (x + f32(16)) * f32(1 / 116)
        return multiply(
            self.from_shares, _expand(fy + y * f32(1 / 500)), _expand(fy), _expand(fy - z * f32(1 / 200))
        )


@inline
def _expand(value: f32) -> f32:
    return value * value * value if value > f32(_KNEE) else (value - f32(4 / 29)) * f32(1 / _SLOPE)


@inline
def _compress(share: f32) -> f32:
    return cube_root(share) if share > f32(_KNEE**3) else share * f32(_SLOPE) + f32(4 / 29)


def linear_to_lab(light: Array, *, white: Doubles = srgb.D50) -> Doubles:
    """In double precision, for a few colours of shape (..., 3)."""
    shares = np.einsum("ij,...j->...i", srgb.to_xyz_matrix(white) / white[:, None], light)
    x, y, z = np.moveaxis(np.where(shares > _KNEE**3, np.cbrt(shares), shares * _SLOPE + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def lab_to_srgb(lab: ArrayLike, *, white: Doubles = srgb.D50) -> Doubles:
    """sRGB in 0..1, clipped to the gamut, from CIELAB colours of shape (..., 3)."""
    return srgb.encode(lab_to_linear(lab, white=white))


def lab_to_linear(lab: ArrayLike, *, white: Doubles = srgb.D50) -> Doubles:
    lightness, a, b = np.moveaxis(np.asarray(lab, np.float64), -1, 0)
    fy = (lightness + 16) / 116
    compressed = np.stack([fy + a / 500, fy, fy - b / 200], axis=-1)
    shares = np.where(compressed > _KNEE, compressed**3, (compressed - 4 / 29) / _SLOPE)
    return np.asarray(shares * white @ np.linalg.inv(srgb.to_xyz_matrix(white)).T)
