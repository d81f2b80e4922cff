"""Phi in 16 bits: a float with 6 bits of exponent and 10 of mantissa, so codes sort as Phi does.

Every path rounds Phi this way, which moves a probability by under 0.0002 and makes a result the same
whether or not it came from a table.
"""

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.colorimetry.vector_maths import exp2
from napari_skin.runtime.compiled import inline, kernel

NEVER = 0xFFFF
"""The code of a colour that no rho makes skin."""

_DROPPED_BITS = 13
_LOWEST = (127 - 32) << 10  # code 1 is just above 2 ** -32


@inline
def encode(phi: f32) -> np.uint16:
    rounded = np.int32(np.int32(f32(phi).view(np.int32) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS)
    return np.uint16(min(max(np.int32(rounded - _LOWEST), np.int32(1)), np.int32(NEVER)))


@inline
def _decode(code: np.uint16) -> f32:
    return (
        f32(np.inf)
        if code == NEVER
        else np.int32((np.int32(code) + _LOWEST) << _DROPPED_BITS).view(np.float32)
    )


def last_code_within(rho: float) -> np.uint16:
    """The highest code whose Phi is at most ``rho``."""
    return np.uint16((int(f32(rho).view(np.int32)) >> _DROPPED_BITS) - _LOWEST)


@kernel
def write_phi(codes: Array, out: Floats) -> None:
    for i in range(len(codes)):
        out[i] = _decode(codes[i])


@kernel
def write_probability(codes: Array, rho: f32, last_within: np.uint16, as_odds: bool, out: Floats) -> None:
    """2 ** (-Phi / rho), or rho / (rho + Phi) where Phi is the odds against skin."""
    per_rho, half, under_half = f32(1) / rho, f32(0.5), f32(0.49999997)
    if as_odds:
        for i in range(len(codes)):
            out[i] = rho / (rho + _decode(codes[i]))
    else:
        for i in range(len(codes)):
            out[i] = exp2(-_decode(codes[i]) * per_rho)
    for i in range(len(codes)):  # rounding must not carry a colour over the boundary
        out[i] = max(out[i], half) if codes[i] <= last_within else min(out[i], under_half)
