"""A photograph with all that its file recorded, for measuring."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import as_integers, packed
from napari_skin.photos.colour_management import colours_of, is_srgb, to_srgb
from napari_skin.photos.light import is_saturated, to_linear
from napari_skin.photos.metadata import Shot
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import Sensor
from napari_skin.photos.stored import CHANNELS, Encoding


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """From `read_capture`. As an array it is the picture that `read_image` gives."""

    pixels: Array
    """Upright, and otherwise as the file stores them."""
    encoding: Encoding = field(default=Encoding("rgb"))
    shot: Shot = field(default=Shot())
    name: str = ""
    doubts: tuple[str, ...] = ()
    """Why its colours may be wrong."""
    has_headroom: bool = False
    """Whether its pixels are floats that pass 1, and so are not clipped there."""

    @cached_property
    def srgb(self) -> Array:
        """H x W x 3, or x 4 with alpha, clipped to sRGB. An array that was given as such stays as it is."""
        return to_srgb(self.pixels, self.encoding) if self.name else self.pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.pixels.shape[:2], 3 + self.has_alpha)

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > CHANNELS[self.encoding.colours])

    @property
    def is_plain(self) -> bool:
        """Whether `srgb` loses nothing."""
        return is_srgb(self.encoding) and not self.has_headroom

    def light(self, pixels: Array) -> Floats:
        """The linear sRGB, not clipped, of N x channels of its `pixels`."""
        return to_linear(self._colours(pixels), Encoding("rgb") if self.is_plain else self.encoding)

    def is_saturated(self, pixels: Array) -> Array:
        """Which of them have a channel at the top of what the file, or the sensor, can hold."""
        return is_saturated(self._colours(pixels), self.encoding) & (not self.has_headroom)

    def turned(self, turn: Orientation) -> Self:
        return self if turn == Orientation() else replace(self, pixels=packed(turn.upright(self.pixels)))

    def balanced_as(self, gains: tuple[float, ...] | None) -> Self:
        """A raw file under another white balance. Any other is as it was."""
        if gains is None or not isinstance(sensor := self.encoding.profile, Sensor) or gains == sensor.gains:
            return self
        return replace(self, encoding=Encoding("rgb", replace(sensor, gains=gains)))

    def _colours(self, pixels: Array) -> Array:
        colours = colours_of(pixels, self.encoding)
        if not self.is_plain:
            return colours
        is_float_file = self.name and colours.dtype.kind == "f"  # an array's range is checked instead
        return np.asarray(as_integers((colours.clip(0, 1) if is_float_file else colours)[None])[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.srgb, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Capture {self.name!r}, {self.shape[1]} x {self.shape[0]}>"
