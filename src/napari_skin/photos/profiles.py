"""The colour spaces that a file declares without embedding an ICC profile."""

from dataclasses import dataclass, replace

import imagecodecs
import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Doubles, Floats
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.science import colour_science

SRGB = imagecodecs.cms_profile("srgb")
ADOBE_RGB = imagecodecs.cms_profile("adobergb")
ADOBE_POINTS = (*srgb.POINTS[:4], 0.21, 0.71, *srgb.POINTS[6:])

# Code points of ITU-T H.273, which HEIC, AVIF, PNG, JPEG XL and video share.
UNSPECIFIED, LINEAR, SRGB_CURVE, PQ, HLG = 2, 8, 13, 16, 18
_OTHER_PRIMARIES = (4, 5, 6, 7, 8, 9, 10, 11, 12, 22)
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}
_DECADES = {9: 2.0, 10: 2.5}
# HDR is shown as ITU-R BT.2408 has it: on a display of 1000 cd/m2, whose white is at 203.
_HDR_WHITE, _HLG_PEAK, _HLG_SYSTEM_GAMMA = 203, 1000, 1.2


@dataclass(frozen=True)
class RgbSpace:
    points: tuple[float, ...] = srgb.POINTS
    transfer: int = SRGB_CURVE
    """A code of H.273. The broadcast curves count as sRGB's, as they do in browsers."""
    gamma: float = 0
    """If it is given, the curve is this power."""
    narrow: bool = False
    """Whether black and white are at 16 and 235 of 255."""

    def to_linear(self, signal: Array) -> Doubles:
        """Linear sRGB from (..., 3) values in 0..1. HLG is left as the scene's light: see `displayed`."""
        matrix = np.linalg.solve(srgb.to_xyz_matrix(srgb.D65), srgb.to_xyz_matrix(srgb.D65, self.points))
        signal = np.clip((255 * signal - 16) / 219, 0, 1) if self.narrow else signal
        return np.asarray(np.einsum("ij,...j->...i", matrix, self._curve(signal)))

    def displayed(self, light: Floats) -> Floats:
        """HLG's system gamma acts on luminance, so it cannot be a curve on each channel."""
        if self.transfer == HLG:
            luminance = np.einsum("j,...j->...", srgb.LUMINANCE.astype(f32), light).clip(0)
            light *= (luminance ** f32(_HLG_SYSTEM_GAMMA - 1) * f32(_HLG_PEAK / _HDR_WHITE))[..., None]
        return light

    def _curve(self, signal: Array) -> Array:
        if gamma := self.gamma or _GAMMAS.get(self.transfer):
            return np.asarray(np.sign(signal) * np.abs(signal) ** gamma)
        if self.transfer == PQ:
            return np.asarray(colour_science().models.eotf_ST2084(signal.clip(0, 1)) / _HDR_WHITE)
        if self.transfer == HLG:
            return np.asarray(colour_science().models.oetf_inverse_BT2100_HLG(signal.clip(0, 1)))
        if self.transfer in _DECADES:
            return np.where(signal > 0, 10 ** ((signal - 1) * _DECADES[self.transfer]), 0)
        return srgb.decode(signal)


@dataclass(frozen=True)
class Sensor:
    """The linear channels of a raw file."""

    ceilings: tuple[float, ...]
    """The stored value, in 0..1, at which each channel saturates."""
    gains: tuple[float, ...]
    """The white balance. The least is 1."""
    matrix: tuple[float, ...]
    """From balanced channels to linear sRGB, by rows."""

    def to_linear(self, signal: Array, most: float = np.inf) -> Doubles:
        balanced = np.minimum(signal * np.divide(self.gains, self.ceilings), most)
        return np.asarray(np.einsum("ij,...j->...i", np.reshape(self.matrix, (3, 3)), balanced))


Profile = bytes | RgbSpace | Sensor | None
"""Bytes are an ICC profile, and None stands for sRGB."""


def points_for_code(primaries: int) -> tuple[float, ...]:
    if primaries not in _OTHER_PRIMARIES:
        return srgb.POINTS
    table = colour_science().models.rgb.itut_h_273
    white, corners = table.CCS_WHITEPOINTS_ITUTH273[primaries], table.COLOUR_PRIMARIES_ITUTH273[primaries]
    return (*white.tolist(), *corners.ravel().tolist())


def space_for_codes(primaries: int, transfer: int, *, narrow: bool = False) -> RgbSpace:
    return RgbSpace(points_for_code(primaries), transfer, narrow=narrow)


def space_for_points(points: tuple[float, ...] | None, gamma: float | None) -> RgbSpace | None:
    """From PNG's chunks or EXIF's tags. A gamma near 2.2 is how most writers spell sRGB's curve."""
    is_usual_curve = not gamma or abs(gamma - 2.2) < 0.05
    if not points or np.allclose(points, srgb.POINTS, atol=0.002):
        return None if is_usual_curve else RgbSpace(gamma=gamma or 0)
    if is_usual_curve and np.allclose(points, ADOBE_POINTS, atol=0.002):
        return RgbSpace(ADOBE_POINTS, gamma=2.2)
    return RgbSpace(points, gamma=0 if is_usual_curve else gamma or 0)


def codes_for(space: RgbSpace) -> tuple[int, int] | None:
    """Its primaries and its curve, if H.273 has them."""
    known = (
        code for code in (1, *_OTHER_PRIMARIES) if np.allclose(points_for_code(code), space.points, atol=1e-3)
    )
    primaries = None if space.gamma else next(known, None)
    return (
        None
        if primaries is None
        else (primaries, space.transfer if space.transfer != UNSPECIFIED else SRGB_CURVE)
    )


def icc_for(profile: Profile) -> bytes | None:
    """None for sRGB, and for HDR, which a profile cannot describe."""
    if not isinstance(profile, RgbSpace) or profile.transfer in (PQ, HLG):
        return profile if isinstance(profile, bytes) else None
    curve = replace(profile, points=srgb.POINTS).to_linear(
        np.linspace(0, 1, 1024)[:, None].repeat(3, axis=1)
    )[:, 0]
    white, *corners = ((x, y, 1.0) for x, y in zip(profile.points[::2], profile.points[1::2], strict=True))
    table = np.rint(curve.clip(0, 1) * 65535).astype(np.uint16)
    made = imagecodecs.cms_profile(
        "rgb", whitepoint=white, primaries=sum(corners, ()), transferfunction=table
    )
    return made[:24] + bytes(12) + made[36:]  # without the time at which it was made
