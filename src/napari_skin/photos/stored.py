"""A photograph as its file describes it, before any colour conversion."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from napari_skin.arrays import Array
from napari_skin.photos.metadata import Shot
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import Profile

Colours = Literal["rgb", "gray", "cmyk", "lab"]
CHANNELS: dict[Colours, int] = {"rgb": 3, "gray": 1, "cmyk": 4, "lab": 3}

MAX_PIXELS = 300_000_000
BRIGHTEST_FLOAT = 16
"""Highlights in a float file may pass 1; values far beyond it are on another scale."""


@dataclass(frozen=True)
class Encoding:
    """What the numbers in a file mean."""

    colours: Colours
    profile: Profile = None
    premultiplied: bool = False


@dataclass(frozen=True)
class ImageFile:
    """A file's header, and the way to its pixels while the file is open."""

    shape: tuple[int, int]
    encoding: Encoding
    orientation: Orientation
    decode: Callable[[], Array]
    """Gives H x W x channels, the colours and then any alpha, over the full range of the type."""
    more_than_bytes: bool = False
    """Whether the file may hold more than 8-bit colours: greater depth, a palette or transparency."""
    shot: Shot = field(default_factory=Shot)
    bits: int = 16
    """If it is less, `decode` leaves 16-bit values in their low ``bits``. `full_range` scales them."""
    is_range_known: bool = True
    doubts: list[str] = field(default_factory=list)
    """Why the colours may be wrong. `decode` may add to them."""
    decode_reduced: Callable[[int], Array] | None = None
    """`decode` at a half, a quarter or an eighth of each side, where the format makes that quicker."""

    def full_range(self, pixels: Array) -> Array:
        is_low = self.bits < 16 and pixels.dtype == np.uint16 and pixels[..., :3].max() < 1 << self.bits
        if not is_low:
            return pixels
        scaled = stretch_to_type(pixels, self.bits)
        return np.where(pixels >> self.bits, pixels, scaled)  # an alpha channel may fill its type already


def stretch_to_type(pixels: Array, bits: int) -> Array:
    """Scale ``bits``-bit values to fill their unsigned type."""
    room = 8 * pixels.itemsize
    if bits >= room:
        return pixels
    if 2 * bits >= room:
        return pixels << (room - bits) | pixels >> (2 * bits - room)
    return np.asarray(pixels * ((2**room - 1) // (2**bits - 1)))
