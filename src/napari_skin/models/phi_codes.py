"""Phi in 16 bits: a float with 6 bits of exponent and 10 of mantissa, so codes sort as Phi does.

Every path rounds Phi this way, which moves a probability by under 0.0002 and makes a result the same
whether or not it came from a table.
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.defaults import BOUNDARY
from napari_skin.runtime.compiled import inline, kernel

NEVER = 0xFFFF
"""The code of a colour that no rho makes skin."""

_DROPPED_BITS = 13
_HALVINGS_TO_ZERO = 125  # keeps clear of slow subnormal numbers
_LOWEST = (127 - 32) << 10  # code 1 is just above 2 ** -32


@inline
def encode_phi(phi: Any) -> Any:
    rounded = np.int32(np.int32(f32(phi).view(np.int32) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS)
    return np.uint16(np.minimum(np.maximum(np.int32(rounded - _LOWEST), np.int32(1)), np.int32(NEVER)))


def last_code_within(rho: float) -> int:
    """The highest code whose Phi is at most ``rho``."""
    return (int(f32(rho).view(np.int32)) >> _DROPPED_BITS) - _LOWEST


@cache
def phi_of_codes() -> Floats:
    phi = ((np.arange(NEVER + 1, dtype=np.int32) + _LOWEST) << _DROPPED_BITS).view(np.float32)
    phi[NEVER] = np.inf
    return phi


@lru_cache(maxsize=8)
def probability_of_codes(rho: float, as_odds: bool) -> Floats:
    """2 ** (-Phi / rho), or rho / (rho + Phi) where Phi is the odds against skin."""
    ratio, outside = phi_of_codes() / f32(rho), last_code_within(rho) + 1
    probability = np.zeros_like(ratio)
    live = slice(None if as_odds else np.searchsorted(ratio, _HALVINGS_TO_ZERO))
    probability[live] = 1 / (1 + ratio) if as_odds else np.exp2(-ratio[live])
    # Rounding must not carry a colour over the boundary.
    probability[:outside].clip(min=BOUNDARY, out=probability[:outside])
    probability[outside:].clip(max=np.nextafter(f32(BOUNDARY), f32(0)), out=probability[outside:])
    return probability


@kernel
def translate(values: Floats, codes: Array, out: Floats) -> None:
    for i in range(len(codes)):
        out[i] = values[codes[i]]
