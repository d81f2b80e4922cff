"""Zoomed and turned grids over a picture, and resampling between them.

A position is the complex number row + 1j * column, so that one product both zooms and turns it. A picture's
first pixel spans 0 to 1 on each axis.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.photos.resizing import halved
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import clamp, lerp
from napari_skin.runtime.threads import map_bands
from napari_skin.types import Window

_SHORT_OF_ONE = 1 - 1e-12  # so that the last pixel is reached from the one before it
_LONGEST_STEP = 1.75  # in pixels of the level that is sampled; beyond it, detail would alias


@dataclass(frozen=True)
class Crop:
    """A grid of ``shape`` pixels round ``centre``. ``step`` is the move in the picture for one row down."""

    centre: complex
    step: complex
    shape: tuple[int, int]

    @classmethod
    def of(cls, window: Window, step: float = 1) -> Self:
        """The grid of a window of the picture's own pixels, or of a level whose pixels are ``step`` wide."""
        rows, columns = window
        centre = complex(rows.start + rows.stop, columns.start + columns.stop) / 2
        return cls(centre * step, step, (rows.stop - rows.start, columns.stop - columns.start))

    def to_picture(self, positions: Any) -> Any:
        return self.centre + (positions - complex(*self.shape) / 2) * self.step

    def from_picture(self, positions: Any) -> Any:
        return (positions - self.centre) / self.step + complex(*self.shape) / 2

    def part(self, window: Window) -> "Crop":
        inner = Crop.of(window)
        return Crop(self.to_picture(inner.centre), self.step, inner.shape)

    def window(self, shape: tuple[int, ...]) -> Window:
        """The pixels that it touches in a picture of ``shape``."""
        height, width = self.shape
        down, across = abs(self.step.real), abs(self.step.imag)
        reach = complex(height * down + width * across, height * across + width * down) / 2
        start, stop = self.centre - reach, self.centre + reach
        return _span(start.real, stop.real, shape[0]), _span(start.imag, stop.imag, shape[1])


def _span(start: float, stop: float, size: int) -> slice:
    return slice(min(max(math.floor(start), 0), size), min(max(math.ceil(stop), 0), size))


def whole(shape: tuple[int, ...]) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


class Pyramid:
    """A contiguous uint8 RGB picture, halved as often as a crop needs."""

    def __init__(self, picture: Array) -> None:
        self.picture = picture
        self._levels = {0: picture}

    def sample(self, crop: Crop) -> Floats:
        """3 x H x W sRGB in 0..1. Beyond the picture, its edge is repeated."""
        depth = max(0, math.ceil(math.log2(abs(crop.step) / _LONGEST_STEP)))
        level = self._level(depth)
        return _resampled(level, Crop.of(whole(level.shape), 2**depth), crop, 1 / 255)

    def _level(self, depth: int) -> Array:
        if depth not in self._levels:
            self._levels[depth] = halved(self._level(depth - 1))
        return self._levels[depth]


def resample(values: Floats, source: Crop, target: Crop) -> Floats:
    """A map on one grid, interpolated onto another."""
    return _resampled(np.ascontiguousarray(values, np.float32)[..., None], source, target, 1)[0]  # type: ignore[no-any-return]


def _resampled(values: Array, source: Crop, target: Crop, gain: float) -> Floats:
    out = np.empty((values.shape[2], *target.shape), f32)
    first = source.from_picture(target.to_picture(0.5 + 0.5j)) - (0.5 + 0.5j)
    step = complex(target.step / source.step)
    starts, width = first + step * np.arange(target.shape[0]), target.shape[1]

    def fill(rows: slice) -> None:
        scratch = np.empty(width, u32), np.empty(width, f32), np.empty(width, f32)
        _warp(
            read_only(values).ravel(),
            values.shape,
            starts[rows],
            1j * step,
            f32(gain),
            rows.start,
            *scratch,
            out,
        )

    map_bands(fill, *target.shape)
    return out


@kernel
def _warp(
    values: Array,
    shape: tuple[int, ...],
    starts: Array,
    step: complex,
    gain: f32,
    top: int,
    corners: Array,
    downs: Floats,
    acrosses: Floats,
    out: Floats,
) -> None:
    """Interpolate along a line from each of ``starts``."""
    height, width, channels = shape
    right, below = u64(channels * (width > 1)), u64(width * channels * (height > 1))
    last_y, last_x = float(height - 1), float(width - 1)
    for row in range(len(starts)):
        start = starts[row]
        for i in range(len(corners)):  # apart from the reading, so that it vectorises
            y = clamp(start.real + i * step.real, 0.0, last_y)
            x = clamp(start.imag + i * step.imag, 0.0, last_x)
            whole_y, whole_x = np.floor(y * _SHORT_OF_ONE), np.floor(x * _SHORT_OF_ONE)
            corners[i] = (whole_y * width + whole_x) * channels
            downs[i] = y - whole_y
            acrosses[i] = x - whole_x
        for channel in range(channels):
            plane, line = values[channel:], out[channel, top + row]
            for i in range(len(corners)):
                at = u64(corners[i])
                upper = lerp(f32(plane[at]), f32(plane[at + right]), acrosses[i])
                lower = lerp(f32(plane[at + below]), f32(plane[at + below + right]), acrosses[i])
                line[i] = lerp(upper, lower, downs[i]) * gain
