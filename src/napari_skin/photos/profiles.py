"""ICC profiles for colour spaces that a file declares without embedding one."""

from functools import cache

import imagecodecs
import numpy as np

from napari_skin.arrays import Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.science import colour_science
from napari_skin.errors import SkinError

SRGB = imagecodecs.cms_profile("srgb")
ADOBE_RGB = imagecodecs.cms_profile("adobergb")

# Code points of ITU-T H.273, which HEIC, AVIF and video share.
_PRIMARIES = {9: "ITU-R BT.2020", 11: "Display P3", 12: "Display P3"}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
_PQ, _HLG = 16, 18
_SRGB_POINTS = (*srgb.D65_XY, *srgb.PRIMARIES_XY)


@cache
def profile_for_codes(primaries: int, transfer: int) -> bytes | None:
    """None stands for sRGB. The broadcast curves count as sRGB's, as they do in browsers."""
    if primaries not in _PRIMARIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return None
    space = colour_science().RGB_COLOURSPACES[_PRIMARIES.get(primaries, "sRGB")]
    return rgb_profile(tuple(space.whitepoint), tuple(space.primaries.flat), _light(transfer))


def profile_for_png(gamma: float | None, chromaticity: tuple[float, ...] | None) -> bytes | None:
    """From the gAMA and cHRM chunks. A gamma near 1 / 2.2 is how most writers spell sRGB."""
    usual_curve = not gamma or abs(gamma - 1 / 2.2) < 0.01
    points = chromaticity or _SRGB_POINTS
    if usual_curve and np.allclose(points, _SRGB_POINTS, atol=0.002):
        return None
    light = _light(0) if usual_curve or not gamma else np.linspace(0, 1, 1024) ** (1 / gamma)
    return rgb_profile(points[:2], points[2:], light)


def rgb_profile(white: tuple[float, ...], primaries: tuple[float, ...], light: Doubles) -> bytes:
    """``light`` is the linear value at evenly spaced signal values."""
    try:
        return imagecodecs.cms_profile(
            "rgb", whitepoint=[*white, 1], primaries=primaries, transferfunction=light.astype(np.float32)
        )
    except (imagecodecs.CmsError, ValueError) as error:
        raise SkinError("it declares a colour space that cannot exist") from error


def _light(transfer: int) -> Doubles:
    """HDR signals are scaled so that their reference white (ITU-R BT.2408) is white, and clipped there."""
    signal = np.linspace(0, 1, 1024)
    if transfer in (_PQ, _HLG):
        curves = colour_science().models
        light = (
            curves.eotf_ST2084(signal) / 203
            if transfer == _PQ
            else curves.oetf_inverse_BT2100_HLG(signal) / 0.265
        )
        return np.asarray(np.minimum(light, 1))
    return signal ** _GAMMAS[transfer] if transfer in _GAMMAS else srgb.decode(signal)
