"""Arithmetic for kernels, and for paths that must start too soon to import SciPy.

A call into the C library stops a loop from vectorising, so roots and powers are made of plain arithmetic.
Each is within 2e-6, relatively.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles, Floats
from napari_skin.runtime.compiled import inline

Matrix = tuple[f32, ...]
"""3 x 3, by rows."""

_LN2 = math.log(2)
_EXP2_SERIES = tuple(f32(_LN2**order / math.factorial(order)) for order in range(7))
_LOG2_SERIES = tuple(f32(2 / _LN2 / order) for order in (1, 3, 5, 7))
_CUBE_ROOT_SERIES = tuple(
    map(f32, np.cumprod([(3 * n - 1) / (3 * n) for n in range(1, 6)]))
)  # of (1 - x) ** (-2 / 3)
_BITS_OF_ROOT_HALF = 0x3F3504F3
_INVERSE_CUBE_ROOT_GUESS = 0x54A2FA8C


def as_singles(numbers: ArrayLike) -> tuple[f32, ...]:
    """A flat tuple, which a kernel keeps in registers."""
    return tuple(np.asarray(numbers, f32).flat)


@inline
def multiply(m: Matrix, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
    return m[0] * x + m[1] * y + m[2] * z, m[3] * x + m[4] * y + m[5] * z, m[6] * x + m[7] * y + m[8] * z


@inline
def cube_root(x: f32) -> f32:
    """For positive ``x``: a guess from the exponent's bits, corrected by a series that needs no division."""
    third_of_bits = np.int32(f32(f32(x).view(np.int32)) * f32(1 / 3))
    inverse = np.int32(_INVERSE_CUBE_ROOT_GUESS - third_of_bits).view(np.float32)
    guess = x * inverse * inverse
    off, c = f32(1) - guess * inverse, _CUBE_ROOT_SERIES
    return f32(guess + guess * off * (c[0] + off * (c[1] + off * (c[2] + off * (c[3] + off * c[4])))))


@inline
def exp2(x: Any) -> Any:
    """Exact at whole numbers, and zero below -125, which keeps clear of slow subnormal numbers."""
    held = np.minimum(np.maximum(f32(x), f32(-125)), f32(125))
    whole = np.rint(held)
    part, c = held - whole, _EXP2_SERIES
    series = c[0] + part * (
        c[1] + part * (c[2] + part * (c[3] + part * (c[4] + part * (c[5] + part * c[6]))))
    )
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32) * f32(held > f32(-125))


@inline
def logistic(logit: Any) -> Any:
    return f32(1) / (f32(1) + exp2(logit * f32(-1 / _LN2)))


@inline
def lerp(start: f32, end: f32, part: f32) -> f32:
    return start + part * (end - start)


@inline
def clamp(value: Any, lowest: Any, highest: Any) -> Any:
    """For one number. It compiles faster than `min` and `max`."""
    return lowest if value < lowest else highest if value > highest else value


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


def gaussian_weights(at: ArrayLike, centres: ArrayLike, sigma: float, prior: ArrayLike = 1) -> Doubles:
    """A row for each of ``at``, of weights on ``centres`` that sum to 1."""
    squares = np.square(np.subtract.outer(at, centres) / sigma)
    weights = np.exp(-0.5 * np.minimum(squares - squares.min(axis=1, keepdims=True), 100)) * prior
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@cache
def blur_matrix(size: int, sigma: float) -> Floats:
    """It blurs along one short axis by a Gaussian, several times as fast as `scipy.ndimage` does."""
    weights = gaussian_weights(np.arange(size), np.arange(size), sigma).astype(np.float32)
    return np.where(
        weights > 1e-9, weights, f32(0)
    )  # products of smaller ones would be slow subnormal numbers


def weighted_quantile(values: Array, weights: Array, share: float) -> float:
    """The least value at or below which lies ``share`` of the weight."""
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
