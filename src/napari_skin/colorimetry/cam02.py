"""CAM02-UCS (Luo, Cui and Li, 2006) as Zeng and Luo view it: 500 lx, average surround, sRGB's white."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.science import colour_science
from napari_skin.runtime.compiled import inline
from napari_skin.runtime.maths import Matrix, as_singles, log2, multiply, power

_BACKGROUND = 0.2
_ADAPTING_LUMINANCE = 500 / math.pi * _BACKGROUND
_LIGHTNESS_EXPONENT = f32(0.69 * (1.48 + math.sqrt(_BACKGROUND)))
_INDUCTION = f32(50000 / 13 * 0.725 * _BACKGROUND**-0.2 / 4)
_COS_2, _SIN_2, _LN_2 = f32(math.cos(2)), f32(math.sin(2)), f32(math.log(2))


class Cam02Ucs(NamedTuple):
    to_cones: Matrix
    white_achromatic: f32
    colourfulness: f32

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        """J', a' and b' of linear sRGB."""
        long, medium, short = multiply(self.to_cones, x, y, z)
        red, green, blue = _compress(long), _compress(medium), _compress(short)
        a = red - f32(12 / 11) * green + f32(1 / 11) * blue
        b = (red + green - f32(2) * blue) * f32(1 / 9)
        lightness = power(
            (f32(2) * red + green + f32(0.05) * blue) / self.white_achromatic, _LIGHTNESS_EXPONENT
        )
        radius = np.sqrt(a * a + b * b + f32(1e-20))
        # The eccentricity cos(hue + 2) + 3.8, times the radius, without finding the hue.
        eccentric = a * _COS_2 - b * _SIN_2 + f32(3.8) * radius
        t = _INDUCTION * eccentric / (red + green + f32(1.05) * blue + f32(0.305))
        colourfulness = power(t, f32(0.9)) * np.sqrt(lightness) * self.colourfulness
        stretch = log2(f32(1) + f32(0.0228) * colourfulness) * _LN_2 / (f32(0.0228) * radius)
        return f32(170) * lightness / (f32(1) + f32(0.7) * lightness), a * stretch, b * stretch


def cam02_ucs() -> Cam02Ucs:
    colour = colour_science()
    cat02, appearance = colour.adaptation.CAT_CAT02, colour.appearance
    degree = appearance.ciecam02.degree_of_adaptation(1, _ADAPTING_LUMINANCE)
    factor = appearance.hunt.luminance_level_adaptation_factor(_ADAPTING_LUMINANCE)
    adapted = np.diag(degree / (cat02 @ srgb.D65) + 1 - degree) @ cat02 @ srgb.to_xyz_matrix(srgb.D65)
    to_cones = factor * appearance.hunt.MATRIX_XYZ_TO_HPE @ np.linalg.solve(cat02, adapted)
    white = np.dot([_compress(cone) for cone in to_cones.sum(axis=1)], [2, 1, 0.05])
    return Cam02Ucs(as_singles(to_cones), f32(white), f32((1.64 - 0.29**_BACKGROUND) ** 0.73 * factor**0.25))


@inline
def _compress(cone: f32) -> f32:
    """The response without the standard's offset of 0.1, which cancels everywhere but in one sum."""
    raised = power(cone, f32(0.42))
    return f32(400) * raised / (f32(27.13) + raised)
