"""Each shape of model as a formula for Phi. A colour is skin where Phi <= rho."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from napari_skin.arrays import Floats
from napari_skin.runtime.compiled import inline
from napari_skin.runtime.maths import clamp, exp2, lerp

PROFILE_ROWS = 2048


class Quadric(NamedTuple):
    centre: tuple[f32, ...]
    u: tuple[f32, ...]

    def apply(self, x: f32, y: f32, z: f32) -> f32:
        x, y, z, u = x - self.centre[0], y - self.centre[1], z - self.centre[2], self.u
        return x * (u[0] * x + u[1] * y + u[3] * z) + y * (u[2] * y + u[4] * z) + u[5] * z * z


class Rectangle(NamedTuple):
    centre: tuple[f32, ...]
    half_widths: tuple[f32, ...]

    def apply(self, x: f32, y: f32, z: f32) -> f32:
        return max(
            abs(y - self.centre[0]) / self.half_widths[0], abs(z - self.centre[1]) / self.half_widths[1]
        )


class Profile(NamedTuple):
    """An ellipse for each of `PROFILE_ROWS` steps of lightness."""

    lowest: f32
    rows_per_unit: f32
    rows: Floats
    """Centre x and y, and u0 to u2."""

    def apply(self, x: f32, y: f32, z: f32) -> f32:
        place, last = (x - self.lowest) * self.rows_per_unit, f32(PROFILE_ROWS - 1)
        row = self.rows[u32(clamp(place, f32(0), last) + f32(0.5))]
        y, z = y - row[0], z - row[1]
        covered = (place > f32(-0.01)) & (place < last + f32(0.01))  # white is 100 only to rounding
        return f32(y * (row[2] * y + row[3] * z) + row[4] * z * z) if covered else f32(np.inf)


class Grid(NamedTuple):
    """The odds against skin, interpolated in their logarithm."""

    origin: tuple[f32, ...]
    nodes_per_unit: tuple[f32, ...]
    log2_odds: Floats

    def apply(self, x: f32, y: f32, z: f32) -> f32:
        odds = self.log2_odds
        i, x = _cell((x - self.origin[0]) * self.nodes_per_unit[0], odds.shape[0])
        j, y = _cell((y - self.origin[1]) * self.nodes_per_unit[1], odds.shape[1])
        k, z = _cell((z - self.origin[2]) * self.nodes_per_unit[2], odds.shape[2])
        near, far = _bilinear(odds[i], j, y, k, z), _bilinear(odds[u32(i + 1)], j, y, k, z)
        return f32(exp2(-lerp(near, far, x)))


@inline
def _cell(place: f32, nodes: int) -> tuple[u32, f32]:
    held = clamp(place, f32(0), f32(nodes) - f32(1.001))
    return u32(held), held - np.floor(held)


@inline
def _bilinear(sheet: Floats, j: u32, y: f32, k: u32, z: f32) -> f32:
    upper, lower = sheet[j], sheet[u32(j + 1)]
    return lerp(lerp(upper[k], upper[u32(k + 1)], z), lerp(lower[k], lower[u32(k + 1)], z), y)
