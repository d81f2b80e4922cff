"""Single-precision roots and powers from plain arithmetic.

A call into the C library stops a loop from vectorising; these do not. Each is within 1e-6, relatively.
"""

import math

import numpy as np
from numpy import float32 as f32

from napari_skin.runtime.compiled import inline

_LN2 = math.log(2)
_EXP2_SERIES = tuple(f32(_LN2**order / math.factorial(order)) for order in range(7))
_LOG2_SERIES = tuple(f32(2 / _LN2 / order) for order in (1, 3, 5, 7))
_BITS_OF_ROOT_HALF = 0x3F3504F3
_INVERSE_CUBE_ROOT_GUESS = 0x54A2FA8C


@inline
def cube_root(x: f32) -> f32:
    """For positive ``x``: a guess from the exponent's bits, then Newton steps that need no division."""
    third_of_bits = np.int32(f32(f32(x).view(np.int32)) * f32(1 / 3))
    inverse = np.int32(_INVERSE_CUBE_ROOT_GUESS - third_of_bits).view(np.float32)
    third = x * f32(1 / 3)
    for _ in range(3):
        inverse = inverse * (f32(4 / 3) - (third * inverse) * (inverse * inverse))
    return f32(x * inverse * inverse)


@inline
def exp2(x: f32) -> f32:
    """Exact at whole numbers, and zero below -125, which keeps clear of slow subnormal numbers."""
    whole = np.rint(x if x > f32(-125) else f32(-125))
    part = x - whole
    c = _EXP2_SERIES
    series = c[0] + part * (
        c[1] + part * (c[2] + part * (c[3] + part * (c[4] + part * (c[5] + part * c[6]))))
    )
    scale = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return f32(series * scale) if x > f32(-125) else f32(0)


@inline
def log2(x: f32) -> f32:
    """For positive ``x``."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _BITS_OF_ROOT_HALF) >> 23)
    near_one = np.int32(bits - (exponent << 23)).view(np.float32)
    ratio = (near_one - f32(1)) / (near_one + f32(1))
    square = ratio * ratio
    c = _LOG2_SERIES
    return f32(f32(exponent) + ratio * (c[0] + square * (c[1] + square * (c[2] + square * c[3]))))


@inline
def power(x: f32, exponent: f32) -> f32:
    """Zero where ``x`` is not positive."""
    return exp2(exponent * log2(x)) if x > f32(1e-30) else f32(0)
