"""A file's own numbers to light and back, so that a correction never passes through sRGB's gamut."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Floats
from napari_skin.colorimetry import srgb
from napari_skin.photos.light import light_table
from napari_skin.photos.profiles import Profile, Sensor
from napari_skin.runtime.maths import Matrix, as_singles

STEPS = 1 << 13


class Codec(NamedTuple):
    curves: Floats
    """3 x levels: each channel's light, as a share of its most."""
    levels: Floats
    """3 x (`STEPS` + 2): the level at even steps of the root of that share, plus a half for rounding."""
    to_shares: Matrix
    """From the channels' light to XYZ, as shares of D65's."""
    from_shares: Matrix


@lru_cache(maxsize=8)
def codec_for(profile: Profile, white: int) -> Codec | None:
    """None unless the profile is a curve on each channel and then a matrix."""
    if isinstance(profile, Sensor) or (table := light_table(profile, white)) is None:
        return None
    primaries = (table[:, -1] - table[:, 0]).astype(float)
    curves = np.einsum(
        "cls,cs->cl", table - table[:, :1], primaries / np.square(primaries).sum(axis=1, keepdims=True)
    )
    curves = np.maximum.accumulate(curves.clip(0, 1), axis=1)
    wanted, ramp = np.minimum(np.arange(STEPS + 2) / STEPS, 1) ** 2, np.arange(white + 1.0)
    levels = []
    for curve in curves:  # of the flat ends of a narrow range, only the inner levels count
        first, last = np.searchsorted(curve, curve[0], "right") - 1, np.searchsorted(curve, curve[-1]) + 1
        levels.append(np.interp(wanted, curve[first:last], ramp[first:last]) + 0.5)
    to_shares = srgb.to_xyz_matrix(srgb.D65) / srgb.D65[:, None] @ primaries.T
    return Codec(
        curves.astype(f32), np.array(levels, f32), as_singles(to_shares), as_singles(np.linalg.inv(to_shares))
    )
