"""What lets a fixed colour model and the automatic detector score a photograph tile by tile."""

from typing import Protocol

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats

Extent = tuple[float, float, float, float]
"""Top, left, bottom and right, as shares of the photograph's height and width."""
WHOLE: Extent = (0.0, 0.0, 1.0, 1.0)


class TileScorer(Protocol):
    def __call__(self, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
        """The skin probability of a tile that shows ``extent`` of the photograph, at any resolution."""


def pixel_centres(shape: tuple[int, ...], extent: Extent = WHOLE) -> tuple[Array, Array]:
    """Of a tile's rows and of its columns, as shares of the photograph."""
    (top, left, bottom, right), (height, width) = extent, shape[:2]
    return top + (np.arange(height) + 0.5) * ((bottom - top) / height), left + (np.arange(width) + 0.5) * (
        (right - left) / width
    )
