"""ICC profiles for colour spaces that a file declares without embedding one."""

from functools import cache

import imagecodecs
import numpy as np

from napari_skin.colorimetry import srgb
from napari_skin.errors import SkinError

SRGB = imagecodecs.cms_profile("srgb")
ADOBE_RGB = imagecodecs.cms_profile("adobergb")

# Code points of ITU-T H.273, which HEIC, AVIF and video share.
_SRGB_PRIMARIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_P3_PRIMARIES = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_PRIMARIES = {9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 11: _P3_PRIMARIES, 12: _P3_PRIMARIES}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
_PQ, _HLG = 16, 18
_D65 = (0.3127, 0.3290)


@cache
def profile_for_codes(primaries: int, transfer: int) -> bytes | None:
    """None stands for sRGB. The broadcast curves count as sRGB's, as they do in browsers."""
    if primaries not in _PRIMARIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return None
    return rgb_profile(_D65, _PRIMARIES.get(primaries, _SRGB_PRIMARIES), _light(transfer))


def profile_for_png(gamma: float | None, chromaticity: tuple[float, ...] | None) -> bytes | None:
    """From the gAMA and cHRM chunks. A gamma near 1 / 2.2 is how most writers spell sRGB."""
    usual_curve = not gamma or abs(gamma - 1 / 2.2) < 0.01
    points = chromaticity or (*_D65, *_SRGB_PRIMARIES)
    if usual_curve and np.allclose(points, (*_D65, *_SRGB_PRIMARIES), atol=0.002):
        return None
    light = _light(0) if usual_curve or not gamma else np.linspace(0, 1, 1024) ** (1 / gamma)
    return rgb_profile(points[:2], points[2:], light)


def rgb_profile(white: tuple[float, ...], primaries: tuple[float, ...], light: srgb.Doubles) -> bytes:
    """``light`` is the linear value at evenly spaced signal values."""
    try:
        return imagecodecs.cms_profile(
            "rgb", whitepoint=[*white, 1], primaries=primaries, transferfunction=light.astype(np.float32)
        )
    except (imagecodecs.CmsError, ValueError) as error:
        raise SkinError("it declares a colour space that cannot exist") from error


def _light(transfer: int) -> srgb.Doubles:
    """HDR signals are scaled so that their reference white (ITU-R BT.2408) is white, and clipped there."""
    signal = np.linspace(0, 1, 1024)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)
        return np.asarray(np.minimum(nits / 203, 1))
    if transfer == _HLG:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.asarray(np.minimum(np.where(signal <= 0.5, signal**2 / 3, high) / 0.265, 1))
    return signal ** _GAMMAS[transfer] if transfer in _GAMMAS else srgb.decode(signal)
