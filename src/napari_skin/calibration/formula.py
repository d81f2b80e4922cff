"""A calibration's arithmetic on one colour: flare, the tone curve, and a matrix on root-polynomial terms."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.runtime.compiled import inline
from napari_skin.runtime.maths import Matrix, exp2, log2, multiply

KNOTS = 7


class Formula(NamedTuple):
    """From a photograph's linear sRGB to the true one."""

    flare: tuple[f32, ...]
    knots: tuple[f32, ...]
    """In stops. Below the first the curve is the identity."""
    bends: tuple[f32, ...]
    """The change of slope, on logarithmic axes, at each knot."""
    on_channels: Matrix
    on_roots: Matrix

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        flare, knots, bends = self.flare, self.knots, self.bends
        x, y, z = (
            _toned(x - flare[0], knots, bends),
            _toned(y - flare[1], knots, bends),
            _toned(z - flare[2], knots, bends),
        )
        red, green, blue = multiply(self.on_channels, x, y, z)
        more_red, more_green, more_blue = multiply(self.on_roots, _root(x * y), _root(y * z), _root(x * z))
        return red + more_red, green + more_green, blue + more_blue


@inline
def _toned(value: f32, knots: tuple[f32, ...], bends: tuple[f32, ...]) -> f32:
    stops, gain = log2(np.maximum(value, f32(1e-9))), f32(0)
    for i in range(KNOTS):
        gain += bends[i] * np.maximum(stops - knots[i], f32(0))
    return f32(value * exp2(gain))


@inline
def _root(product: f32) -> f32:
    return f32(np.copysign(np.sqrt(abs(product)), product))
