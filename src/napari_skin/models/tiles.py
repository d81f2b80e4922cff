"""What lets a fixed colour model and the automatic detector score a photograph tile by tile."""

from typing import Protocol

from napari_skin.colorimetry.pixels import Array, Floats

Extent = tuple[float, float, float, float]
"""Top, left, bottom and right, as shares of the photograph's height and width."""
WHOLE: Extent = (0.0, 0.0, 1.0, 1.0)


class TileScorer(Protocol):
    def __call__(self, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
        """The skin probability of a tile that shows ``extent`` of the photograph, at any resolution."""
