"""CAM02-UCS (Luo, Cui and Li, 2006) as Zeng and Luo view it: 500 lx, average surround, sRGB's white."""

import math

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.vector_maths import log2, power
from napari_skin.runtime.compiled import inline

_BACKGROUND = 0.2
_ADAPTING_LUMINANCE = 500 / math.pi * _BACKGROUND
_SURROUND_IMPACT = 0.69

_CAT02 = np.array([[0.7328, 0.4296, -0.1624], [-0.7036, 1.6975, 0.0061], [0.0030, 0.0136, 0.9834]])
_HUNT_POINTER_ESTEVEZ = np.array([[0.38971, 0.68898, -0.07868], [-0.22981, 1.18340, 0.04641], [0, 0, 1]])

_K4 = (5 * _ADAPTING_LUMINANCE + 1) ** -4
_LUMINANCE_FACTOR = _K4 * _ADAPTING_LUMINANCE + 0.1 * (1 - _K4) ** 2 * (5 * _ADAPTING_LUMINANCE) ** (1 / 3)
_DEGREE_OF_ADAPTATION = 1 - math.exp(-(_ADAPTING_LUMINANCE + 42) / 92) / 3.6
_GAINS = np.diag(_DEGREE_OF_ADAPTATION / (_CAT02 @ srgb.D65) + 1 - _DEGREE_OF_ADAPTATION)

CONE_MATRIX = (
    _LUMINANCE_FACTOR
    * _HUNT_POINTER_ESTEVEZ
    @ np.linalg.solve(_CAT02, _GAINS @ _CAT02 @ srgb.to_xyz_matrix(srgb.D65))
)
"""From linear sRGB to adapted cone signals."""

_WHITE_CONES = CONE_MATRIX.sum(axis=1) ** 0.42
_WHITE_ACHROMATIC = f32(400 * _WHITE_CONES / (27.13 + _WHITE_CONES) @ [2, 1, 0.05])
_LIGHTNESS_EXPONENT = f32(_SURROUND_IMPACT * (1.48 + math.sqrt(_BACKGROUND)))
_INDUCTION = f32(50000 / 13 * 0.725 * _BACKGROUND**-0.2 / 4)
_COLOURFULNESS = f32((1.64 - 0.29**_BACKGROUND) ** 0.73 * _LUMINANCE_FACTOR**0.25)
_COS_2, _SIN_2, _LN_2 = f32(math.cos(2)), f32(math.sin(2)), f32(math.log(2))


@inline
def _compress(cone: f32) -> f32:
    """The response without the standard's offset of 0.1, which cancels everywhere but in one sum."""
    raised = power(cone, f32(0.42))
    return f32(400) * raised / (f32(27.13) + raised)


@inline
def ucs_from_cones(long: f32, medium: f32, short: f32) -> tuple[f32, f32, f32]:
    """J', a' and b'."""
    red, green, blue = _compress(long), _compress(medium), _compress(short)
    a = red - f32(12 / 11) * green + f32(1 / 11) * blue
    b = (red + green - f32(2) * blue) * f32(1 / 9)
    lightness = power((f32(2) * red + green + f32(0.05) * blue) / _WHITE_ACHROMATIC, _LIGHTNESS_EXPONENT)
    radius = np.sqrt(a * a + b * b + f32(1e-20))
    # The eccentricity cos(hue + 2) + 3.8, times the radius, without finding the hue.
    eccentric = a * _COS_2 - b * _SIN_2 + f32(3.8) * radius
    t = _INDUCTION * eccentric / (red + green + f32(1.05) * blue + f32(0.305))
    colourfulness = power(t, f32(0.9)) * np.sqrt(lightness) * _COLOURFULNESS
    stretch = log2(f32(1) + f32(0.0228) * colourfulness) * _LN_2 / (f32(0.0228) * radius)
    return f32(170) * lightness / (f32(1) + f32(0.7) * lightness), a * stretch, b * stretch
