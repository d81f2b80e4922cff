"""A photograph as its file describes it, before any colour conversion."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from napari_skin.arrays import Array
from napari_skin.photos.orientation import Orientation

Colours = Literal["rgb", "gray", "cmyk", "lab"]
CHANNELS: dict[Colours, int] = {"rgb": 3, "gray": 1, "cmyk": 4, "lab": 3}

MAX_PIXELS = 300_000_000
BRIGHTEST_FLOAT = 16
"""Highlights in a float file may pass 1; values far beyond it are on another scale."""


@dataclass(frozen=True)
class Encoding:
    """What the numbers in a file mean."""

    colours: Colours
    profile: bytes | None = None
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


def stretch_to_type(pixels: Array, bits: int) -> Array:
    """Scale ``bits``-bit values to fill their unsigned type."""
    room = 8 * pixels.itemsize
    if bits >= room:
        return pixels
    if 2 * bits >= room:
        return pixels << (room - bits) | pixels >> (2 * bits - room)
    return np.asarray(pixels * ((2**room - 1) // (2**bits - 1)))
