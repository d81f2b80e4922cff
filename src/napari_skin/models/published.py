"""The built-in models, from the figures in the papers. docs/methods/models.md explains the corrections."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.models.base import SkinModel
from napari_skin.models.box import Box
from napari_skin.models.ellipses import Ellipse, Ellipsoid, MultiEllipse
from napari_skin.models.geometry import Outline, u_from_matrix
from napari_skin.runtime.maths import weighted_quantile

_ELLIPSOID_CENTRE = (59.0, 19.0, 20.0)
_ELLIPSOID_SPREAD = np.array([[1404.6, -110.2, -125.8], [-110.2, 349.1, 223.7], [-125.8, 223.7, 656.0]])
_COVERAGE = 0.9
_PHI_HOLDING_90_PERCENT_IN_3D = 6.2514
_HUE = math.radians(47.35)


def _ellipse(
    centre: tuple[float, float], major: float, ratio: float, angle: float, description: str, name: str
) -> Ellipse:
    outline = Outline.from_axes(centre, major, major / ratio, angle)
    return Ellipse(name=name, description=description, centre=centre, u=outline.u)


def _ellipsoid(name: str) -> Ellipsoid:
    u = u_from_matrix(np.linalg.inv(_ELLIPSOID_SPREAD))
    return Ellipsoid(name=name, description="Zeng and Luo's ellipsoid.", centre=_ELLIPSOID_CENTRE, u=u)


def _u_by_axes(lightness: float) -> tuple[float, ...]:
    major = np.polyval([0.000004, -0.0127, 1.3331, -5.0139], lightness)
    minor = np.polyval([-65.452, 67.657, -5.2756, 5.5431], lightness / 100)  # printed as +65.452
    angle = 49 + 0.23 * lightness  # printed as 49 - 0.23 L*
    return Outline.from_axes((0, 0), float(major), float(minor), angle).u


def _u_by_coefficients(lightness: float) -> tuple[float, ...]:
    return (
        0.005 + 0.006 * ((lightness - 60) / 30) ** 2,
        float(np.polyval([0.0218, -0.0678, 0.0684, -0.0258], lightness / 100)),
        float(np.polyval([0.0205, -0.0055, -0.0184, 0.0108], lightness / 100)),
    )


def _multi_ellipse(u_at: Callable[[float], tuple[float, ...]], form: str, name: str) -> MultiEllipse:
    slices = []
    for lightness in np.linspace(10, 100, 181).tolist():
        chroma = np.polyval([-0.00004, -0.0013, 0.4226, 16.848], lightness)
        row = (lightness, chroma * math.cos(_HUE), chroma * math.sin(_HUE), *u_at(lightness))
        slices.append(tuple(float(f"{value:.6g}") for value in row))
    description = f"Zeng and Luo's lightness-dependent ellipses, fitted by {form}."
    return MultiEllipse(name=name, description=description, slices=tuple(slices))


def _gaussian(name: str) -> Ellipse:
    """Avrithis et al. print no figures, so carry the normal distribution behind the ellipsoid to Cr-Cb."""
    steps = np.linspace(-4, 4, 25)
    standard = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    weights = np.exp(-0.5 * np.square(standard).sum(axis=1))
    lab = (
        _ELLIPSOID_CENTRE + standard @ np.linalg.cholesky(_ELLIPSOID_SPREAD / _PHI_HOLDING_90_PERCENT_IN_3D).T
    )
    chroma = convert_colours(np.rint(lab_to_srgb(lab) * 255).astype(np.uint8), "ycrcb")[:, 1:].astype(float)
    centre = np.average(chroma, axis=0, weights=weights)
    offsets, matrix = chroma - centre, np.linalg.inv(np.cov(chroma.T, aweights=weights))
    matrix /= weighted_quantile(np.einsum("ni,ij,nj->n", offsets, matrix, offsets), weights, _COVERAGE)
    return Ellipse(
        kind="gaussian",
        name=name,
        description="The Cr-Cb Gaussian of Avrithis et al., with figures derived from the ellipsoid.",
        space="ycrcb",
        centre=tuple(centre.round(3).tolist()),
        u=tuple(round(coefficient, 8) for coefficient in u_from_matrix(matrix)),
    )


def _box(name: str) -> Box:
    # Half a level wider on each side, since the rule is stated for rounded values.
    description = "The classic rule of Chai and Ngan, as a baseline: Cb 77 to 127, Cr 133 to 173."
    return Box(name=name, description=description, space="ycrcb", centre=(153, 102), half_widths=(20.5, 25.5))


_TABLE_I = "The figures that Zeng and Luo's Table I gives for the pictures it calls {}."
_BUILDERS: dict[str, Callable[[str], SkinModel]] = {
    "ellipsoid": _ellipsoid,
    "ellipse": partial(_ellipse, (19, 20), 27, 1.8, 62, "Zeng and Luo's single ellipse."),
    "multi-ellipse": partial(_multi_ellipse, _u_by_axes, "axes and angle"),
    "multi-ellipse-u": partial(_multi_ellipse, _u_by_coefficients, "u coefficients"),
    "gaussian": _gaussian,
    "cbcr-box": _box,
    "table1-caucasian": partial(_ellipse, (17, 16), 29, 1.7, 52, _TABLE_I.format("Caucasian")),
    "table1-asian": partial(_ellipse, (18, 21), 31, 1.9, 60, _TABLE_I.format("Asian")),
    "table1-african": partial(_ellipse, (21, 29), 35, 3.0, 58, _TABLE_I.format("African")),
}


@cache
def built_in(name: str) -> SkinModel:
    """One of `names.BUILT_IN_MODELS`."""
    return _BUILDERS[name](name)
