"""Bringing a mask onto the photograph's own edges at any resolution, by a guided filter.

The filter is that of He, Sun and Tang (2013): near each place, the logit of skin is a linear function of colour.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry.pixels import Array, Floats, levels, read_only, to_uint8
from napari_skin.colorimetry.vector_maths import exp2
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.models.tiles import WHOLE, Extent, pixel_centres
from napari_skin.photos.resizing import nearest
from napari_skin.runtime.compiled import inline, kernel
from napari_skin.runtime.threads import map_bands

SUREST = 5.0
"""Logits are cut off here on both sides, or the surer side would push the edge its way."""

_STEEPER = 1.4  # so that most of a picture is past that, and needs no fitting
_CELL, _TILE = 2, 16  # pixels that share one linear function; cells that are fitted together
_RUN = 64  # pixels
_NOISE = 1e-4  # the variance of colour, in 0..1, below which nothing is an edge


@dataclass(frozen=True, eq=False)
class Matte:
    coefficients: Floats
    """4 x rows x columns: the logit's slopes by red, green and blue levels, and its offset."""
    reach: tuple[float, float]
    """The photograph's height and width, in cells."""
    labels: Array | None = None
    """The user's, which overrule it."""

    @classmethod
    def fitted(cls, reduced: Array, logits: Floats, shape: tuple[float, float], labels: Array | None) -> Self:
        """To the logits of a reduced picture, of which the photograph fills ``shape``."""
        rows, columns = (-(-side // _CELL) for side in logits.shape)
        coefficients, frozen = np.zeros((4, rows, columns), np.float32), read_only(reduced)
        map_bands(
            lambda tiles: _fit(frozen, logits, tiles.start, tiles.stop, coefficients),
            -(-rows // _TILE),
            _TILE * _CELL * logits.shape[1],
        )
        return cls(coefficients, (shape[0] / _CELL, shape[1] / _CELL), labels)

    def probability(self, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
        """Each pixel is scored alone, so tiles join without seams. ``rho`` multiplies the odds of skin."""
        height, width = pixels.shape[:2]
        down, across = pixel_centres(pixels.shape, extent)
        rows = _between(down * self.reach[0], self.coefficients.shape[1])
        columns = _between(across * self.reach[1], self.coefficients.shape[2])
        out = np.empty((height, width), np.float32)

        def fill(band: slice) -> None:
            colours, places = levels(to_uint8(pixels[band])), (rows[0][band], rows[1][band], *columns)
            _score(colours, self.coefficients, *places, f32(math.log(rho)), out[band])
            if self.labels is not None:
                marks = nearest(self.labels, down[band], across)
                out[band][marks == SKIN] = 1
                out[band][marks == NOT_SKIN] = 0
            if pixels.shape[2] == 4:
                out[band] *= pixels[band, :, 3] > 0

        map_bands(fill, height, width)
        return out


def _between(positions: Array, size: int) -> tuple[Array, Floats]:
    """The cell before each position, and how far the position is towards the next."""
    centred = np.clip(positions - 0.5, 0, size - 1)
    return centred.astype(np.uint32), (centred % 1).astype(np.float32)


@inline
def _cut(logit: f32) -> f32:
    return min(max(logit, f32(-SUREST)), f32(SUREST))


@kernel
def _fit(picture: Array, logits: Floats, first_tile: int, last_tile: int, out: Floats) -> None:
    side = _TILE + 4  # two boxes of 3 x 3 reach two cells out
    moments, lines, spare = (
        np.zeros((13, side * side), f32),
        np.zeros((4, side * side), f32),
        np.zeros(side**2, f32),
    )
    height = len(logits)
    for top in range(first_tile * _TILE, last_tile * _TILE, _TILE):
        for left in range(0, out.shape[2], _TILE):
            bottom, right = min(top + _TILE, out.shape[1]), min(left + _TILE, out.shape[2])
            above_floor = below_ceiling = False
            for y in range(max(_CELL * (top - 2), 0), min(_CELL * (bottom + 2), height)):
                near = logits[y, max(_CELL * (left - 2), 0) : _CELL * (right + 2)]
                for x in range(len(near)):
                    above_floor |= near[x] > f32(-SUREST / _STEEPER)
                    below_ceiling |= near[x] < f32(SUREST / _STEEPER)
            if not (above_floor and below_ceiling):
                out[3, top:bottom, left:right] = SUREST if above_floor else -SUREST
                continue
            _gather(picture, logits, top - 2, left - 2, side, moments)
            _box(moments, side, spare)
            _solve(moments, lines)
            _box(lines, side, spare)
            for k in range(4):
                for y in range(bottom - top):
                    for x in range(right - left):
                        out[k, top + y, left + x] = lines[k, (y + 2) * side + x + 2]


@kernel
def _gather(picture: Array, logits: Floats, top: int, left: int, side: int, moments: Floats) -> None:
    """Each cell's means of colour, of the logit, and of their products."""
    height, width = logits.shape
    for row in range(side):
        for column in range(side):
            r = g = b = p = rr = rg = rb = gg = gb = bb = rp = gp = bp = f32(0)
            for corner in range(_CELL * _CELL):
                y = np.uint64(min(max(_CELL * (top + row) + corner // _CELL, 0), height - 1))
                x = np.uint64(min(max(_CELL * (left + column) + corner % _CELL, 0), width - 1))
                red, green, blue = f32(picture[y, x, 0]), f32(picture[y, x, 1]), f32(picture[y, x, 2])
                logit = _cut(logits[y, x] * f32(_STEEPER))
                r, g, b, p = r + red, g + green, b + blue, p + logit
                rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                rp, gp, bp = rp + red * logit, gp + green * logit, bp + blue * logit
            for k, total in enumerate((r, g, b, p, rr, rg, rb, gg, gb, bb, rp, gp, bp)):
                moments[k, row * side + column] = total * f32(1 / _CELL**2)


@kernel
def _box(squares: Floats, side: int, spare: Floats) -> None:
    """Means over 3 x 3, in place. Each square is one row of ``squares``, and its rim is left meaningless."""
    for square in squares:
        before, middle, after = square[:-2], square[1:-1], square[2:]
        for i in range(len(middle)):
            spare[i + 1] = before[i] + middle[i] + after[i]
        above, level, below, out = (
            spare[: -2 * side],
            spare[side:-side],
            spare[2 * side :],
            square[side:-side],
        )
        for i in range(len(out)):
            out[i] = (above[i] + level[i] + below[i]) * f32(1 / 9)


@kernel
def _solve(m: Floats, lines: Floats) -> None:
    """Least squares for the logit by colour."""
    noise = f32(_NOISE * 255**2)
    for i in range(m.shape[1]):
        r, g, b, p = m[0, i], m[1, i], m[2, i], m[3, i]
        rr, rg, rb = m[4, i] - r * r + noise, m[5, i] - r * g, m[6, i] - r * b
        gg, gb, bb = m[7, i] - g * g + noise, m[8, i] - g * b, m[9, i] - b * b + noise
        rp, gp, bp = m[10, i] - r * p, m[11, i] - g * p, m[12, i] - b * p
        # Elimination, since a determinant of nearly parallel channels would lose every digit of a float32.
        green_by_red, blue_by_red = rg / rr, rb / rr
        gg, gb, gp = gg - green_by_red * rg, gb - green_by_red * rb, gp - green_by_red * rp
        blue_by_green = gb / gg
        blue = (bp - blue_by_red * rp - blue_by_green * gp) / (bb - blue_by_red * rb - blue_by_green * gb)
        green = (gp - gb * blue) / gg
        red = (rp - rg * green - rb * blue) / rr
        lines[0, i], lines[1, i], lines[2, i] = red, green, blue
        lines[3, i] = p - red * r - green * g - blue * b


@kernel
def _score(
    colours: Array,
    coefficients: Floats,
    rows: Array,
    row_parts: Floats,
    columns: Array,
    column_parts: Floats,
    log_rho: f32,
    out: Floats,
) -> None:
    (height, width), channels, last_cell = out.shape, colours.shape[2], coefficients.shape[2] - 1
    wide, logits, top = np.empty((2, 4, _RUN), f32), np.empty(_RUN, f32), 0
    while top < height:  # the rows between two rows of cells, a short run of columns at a time
        bottom, pair = top + 1, (np.int64(rows[top]), min(rows[top] + 1, coefficients.shape[1] - 1))
        while bottom < height and rows[bottom] == rows[top]:
            bottom += 1
        for start in range(0, width, _RUN):
            stop, level, flat = min(start + _RUN, width), coefficients[3, pair[0], columns[start]], True
            for cell in range(columns[start], min(columns[stop - 1] + 1, last_cell) + 1):
                flat &= coefficients[3, pair[0], cell] == level == coefficients[3, pair[1], cell]
            if flat and abs(level) == SUREST:
                for y in range(top, bottom):
                    scores, score = out[y, start:stop], _logistic(level + log_rho)
                    for x in range(len(scores)):
                        scores[x] = score
                continue
            before, parts, sums = columns[start:stop], column_parts[start:stop], logits[: stop - start]
            for n in range(8):
                cells, widened = coefficients[n % 4, pair[n // 4]], wide[n // 4, n % 4]
                for x in range(len(sums)):
                    here, following = cells[before[x]], cells[np.uint32(min(before[x] + 1, last_cell))]
                    widened[x] = here + parts[x] * (following - here)
            for y in range(top, bottom):
                part, line, scores = row_parts[y], colours[y, start:stop].reshape(-1), out[y, start:stop]
                for x in range(len(sums)):
                    sums[x] = wide[0, 3, x] + part * (wide[1, 3, x] - wide[0, 3, x])
                for k in range(3):
                    for x in range(len(sums)):
                        slope = wide[0, k, x] + part * (wide[1, k, x] - wide[0, k, x])
                        sums[x] += slope * f32(line[np.uint64(channels * x + k)])
                for x in range(len(sums)):
                    scores[x] = _logistic(_cut(sums[x]) + log_rho)
        top = bottom


@inline
def _logistic(logit: f32) -> f32:
    return f32(1) / (f32(1) + exp2(logit * f32(-1 / math.log(2))))
