"""What the detector has learnt of one photograph, and the pass that applies it to every pixel."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array, Floats, check_image, levels, to_uint8
from napari_skin.colorimetry.vector_maths import exp2
from napari_skin.detection.shades import cell_tables
from napari_skin.faces.face import Face
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.models.base import check_rho
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

Window = tuple[float, float, float, float]
"""Top, left, bottom and right, as shares of the photograph's height and width."""
WHOLE: Window = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Adaptation:
    """A pixel's log odds of skin are those of its colour plus those of its place."""

    by_colour: Floats
    """For each cell of the grid of shades."""
    by_place: Floats
    """A small map, stretched over the photograph."""
    faces: tuple[Face, ...] = ()
    """Those that it learnt from, most probable first."""
    labels: Array | None = None
    """The user's, which overrule it."""

    def probability(self, pixels: ArrayLike, *, window: Window = WHOLE, rho: float = 1.0) -> Floats:
        """Score the photograph, or a tile that shows ``window`` of it at any resolution.

        Each pixel is scored alone, so tiles join without seams. ``rho`` multiplies the odds of skin.
        """
        picture = check_image(pixels)
        height, width = picture.shape[:2]
        top, left, bottom, right = window
        down = top + (np.arange(height) + 0.5) * ((bottom - top) / height)
        across = left + (np.arange(width) + 0.5) * ((right - left) / width)
        by_place = np.pad(self.by_place + math.log(check_rho(rho)), (0, 1), mode="edge")
        rows, row_parts = _between(down, self.by_place.shape[0])
        columns = _between(across, self.by_place.shape[1])
        out = np.empty((height, width), np.float32)

        def fill(band: slice) -> None:
            colours = levels(to_uint8(picture[band]))
            places = by_place, rows[band], row_parts[band], *columns
            _score(colours, *cell_tables(), self.by_colour, *places, out[band])
            if self.labels is not None:
                marks = _nearest(_nearest(self.labels, down[band], 0), across, 1)
                out[band][marks == SKIN] = 1
                out[band][marks == NOT_SKIN] = 0
            if picture.shape[2] == 4:
                out[band] *= picture[band, :, 3] > 0

        map_bands(fill, height, width)
        return out


def _between(shares: Array, size: int) -> tuple[Array, Floats]:
    """The sample of a map before each position, and how far the position is towards the next."""
    positions = np.clip(shares * size - 0.5, 0, size - 1)
    return positions.astype(np.uint32), (positions % 1).astype(np.float32)


def _nearest(labels: Array, shares: Array, axis: int) -> Array:
    size = labels.shape[axis]
    chosen = np.clip((shares * size).astype(np.intp), 0, size - 1)
    return np.asarray(labels.take(chosen, axis=1) if axis else labels[chosen])


@kernel
def _score(
    colours: Array,
    by_red_green: Array,
    by_green_blue: Array,
    by_colour: Floats,
    by_place: Floats,
    rows: Array,
    row_parts: Floats,
    columns: Array,
    column_parts: Floats,
    out: Floats,
) -> None:
    width, channels = out.shape[1], np.uint64(colours.shape[2])
    upper, lower = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(len(out)):
        if y == 0 or rows[y] != rows[y - 1]:
            above, below = by_place[rows[y]], by_place[rows[y] + 1]
            for x in range(width):
                at, part = columns[x], column_parts[x]
                upper[x] = above[at] + part * (above[at + 1] - above[at])
                lower[x] = below[at] + part * (below[at + 1] - below[at])
        line, scores, part = colours[y].reshape(-1), out[y], row_parts[y]
        for x in range(width):
            first = np.uint64(x) * channels
            red, green, blue = line[first], line[first + np.uint64(1)], line[first + np.uint64(2)]
            scores[x] = by_colour[
                u32(by_red_green[u32(256 * red + green)] + by_green_blue[u32(256 * green + blue)])
            ]
        for x in range(width):
            log_odds = scores[x] + upper[x] + part * (lower[x] - upper[x])
            against = log_odds * f32(-1 / math.log(2))
            scores[x] = f32(1) / (f32(1) + exp2(against if against < f32(100) else f32(100)))
