"""Bringing a mask onto the photograph's own edges at any resolution, by a guided filter.

The filter is that of He, Sun and Tang (2013): near each place, the logit of skin is a linear function of colour.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import as_integers, read_only, to_uint8
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.photos.resizing import WHOLE, Extent, nearest, pixel_centres
from napari_skin.runtime.compiled import inline, kernel
from napari_skin.runtime.maths import clamp, lerp, logistic
from napari_skin.runtime.threads import map_bands

SUREST = 5.0
"""Logits are cut off here on both sides, or the surer side would push the edge its way."""

_STEEPER = 1.4  # so that most of a picture is past that, and needs no fitting
_CELL, _TILE = 2, 16  # pixels that share one linear function; cells that are fitted together
_SIDE = _TILE + 4  # two boxes of 3 x 3 reach two cells out
_TRIMMED = 4  # cells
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
        coefficients = np.zeros((4, rows, columns), f32)

        def fit(tiles: slice) -> None:
            scratch = np.zeros((13, _SIDE**2), f32), np.zeros((4, _SIDE**2), f32), np.zeros(_SIDE**2, f32)
            _fit(read_only(reduced), logits, tiles.start, tiles.stop, *scratch, coefficients)

        map_bands(fit, -(-rows // _TILE), _TILE * _CELL * logits.shape[1])
        return cls(coefficients, (shape[0] / _CELL, shape[1] / _CELL), labels)

    def trimmed(self, reduced: Array, faintest: float) -> Self:
        """Flat, and so quick, in the tiles where nothing of the ``reduced`` picture is that likely."""
        rows, columns = self.coefficients.shape[1:]
        likely = self.probability(reduced[::_CELL, ::_CELL], 1) > faintest
        tiles = np.pad(likely, [(0, -side % _TRIMMED) for side in (rows, columns)])
        tiles = np.pad(tiles.reshape(len(tiles) // _TRIMMED, _TRIMMED, -1, _TRIMMED).any(axis=(1, 3)), 1)
        tiles = tiles[:-2] | tiles[1:-1] | tiles[2:]
        near = (tiles[:, :-2] | tiles[:, 1:-1] | tiles[:, 2:]).repeat(_TRIMMED, 0).repeat(_TRIMMED, 1)
        flat = np.array([0, 0, 0, -SUREST], f32)[:, None, None]
        return replace(self, coefficients=np.where(near[:rows, :columns], self.coefficients, flat))

    def probability(self, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
        """Each pixel is scored alone, so tiles join without seams."""
        height, width = pixels.shape[:2]
        down, across = pixel_centres(pixels.shape, extent)
        rows = _between(down * self.reach[0], self.coefficients.shape[1])
        columns = _between(across * self.reach[1], self.coefficients.shape[2])
        out = np.empty((height, width), np.float32)

        def fill(band: slice) -> None:
            colours = as_integers(to_uint8(pixels[band])).reshape(-1, width * pixels.shape[2])
            places, scratch = (rows[0][band], rows[1][band], *columns), np.empty((9, _RUN), f32)
            _score(colours, self.coefficients, *places, f32(math.log(rho)), scratch, out[band])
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


@kernel
def _fit(
    picture: Array,
    logits: Floats,
    first_tile: int,
    last_tile: int,
    moments: Floats,
    lines: Floats,
    spare: Floats,
    out: Floats,
) -> None:
    for top in range(first_tile * _TILE, last_tile * _TILE, _TILE):
        for left in range(0, out.shape[2], _TILE):
            above_floor = below_ceiling = False
            start = _CELL * clamp(left - 2, 0, left)
            for y in range(_CELL * clamp(top - 2, 0, top), clamp(_CELL * (top + _TILE + 2), 0, len(logits))):
                near = logits[y, start : _CELL * (left + _TILE + 2)]
                for x in range(len(near)):
                    above_floor |= near[x] > f32(-SUREST / _STEEPER)
                    below_ceiling |= near[x] < f32(SUREST / _STEEPER)
            is_mixed = above_floor and below_ceiling
            if is_mixed:
                _gather(picture, logits, top - 2, left - 2, moments)
                _box(moments, spare)
                _solve(moments, lines)
                _box(lines, spare)
            for k in range(0 if is_mixed else 3, 4):
                for y in range(clamp(out.shape[1] - top, 0, _TILE)):
                    line = out[k, top + y, left : left + _TILE]
                    for x in range(len(line)):
                        line[x] = (
                            lines[k, (y + 2) * _SIDE + x + 2] if is_mixed else SUREST * (2 * above_floor - 1)
                        )


@inline
def _gather(picture: Array, logits: Floats, top: int, left: int, moments: Floats) -> None:
    """Each cell's means of colour, of the logit, and of their products."""
    height, width = logits.shape
    for row in range(_SIDE):
        for column in range(_SIDE):
            r = g = b = p = rr = rg = rb = gg = gb = bb = rp = gp = bp = f32(0)
            for corner in range(_CELL * _CELL):
                y = u64(clamp(_CELL * (top + row) + corner // _CELL, 0, height - 1))
                x = u64(clamp(_CELL * (left + column) + corner % _CELL, 0, width - 1))
                red, green, blue = f32(picture[y, x, 0]), f32(picture[y, x, 1]), f32(picture[y, x, 2])
                logit = clamp(logits[y, x] * f32(_STEEPER), f32(-SUREST), f32(SUREST))
                r, g, b, p = r + red, g + green, b + blue, p + logit
                rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                rp, gp, bp = rp + red * logit, gp + green * logit, bp + blue * logit
            totals = r, g, b, p, rr, rg, rb, gg, gb, bb, rp, gp, bp
            for k in range(13):
                moments[k, row * _SIDE + column] = totals[k] * f32(1 / _CELL**2)


@inline
def _box(squares: Floats, spare: Floats) -> None:
    """Means over 3 x 3, in place. Each square is one row of ``squares``, and its rim is left meaningless."""
    for k in range(len(squares)):
        for i in range(1, _SIDE**2 - 1):
            spare[i] = squares[k, i - 1] + squares[k, i] + squares[k, i + 1]
        for i in range(_SIDE, _SIDE**2 - _SIDE):
            squares[k, i] = (spare[i - _SIDE] + spare[i] + spare[i + _SIDE]) * f32(1 / 9)


@inline
def _solve(m: Floats, lines: Floats) -> None:
    """Least squares for the logit by colour."""
    noise = f32(_NOISE * 255**2)
    for i in range(_SIDE**2):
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
    scratch: Floats,
    out: Floats,
) -> None:
    """``scratch`` holds a run's four coefficients in the row of cells above, those below, and its logits."""
    (height, width), (_, cell_rows, cell_columns) = out.shape, coefficients.shape
    channels, sums, top = colours.shape[1] // width, scratch[8], 0
    while top < height:  # the rows between two rows of cells, a short run of columns at a time
        bottom, above = top + 1, np.int64(rows[top])
        below = above + (above + 1 < cell_rows)
        while bottom < height and rows[bottom] == above:
            bottom += 1
        for start in range(0, width, _RUN):
            before, parts = columns[start : start + _RUN], column_parts[start : start + _RUN]
            level, count = coefficients[3, above, before[0]], len(before)
            flat = abs(level) == SUREST
            for cell in range(before[0], clamp(before[count - 1] + 2, 0, cell_columns)):
                flat &= coefficients[3, above, cell] == level == coefficients[3, below, cell]
            for n in range(0 if flat else 8):
                cells = coefficients[n % 4, below if n > 3 else above]
                for x in range(count):
                    following = u32(before[x] + (before[x] + 1 < cell_columns))
                    scratch[n, x] = lerp(cells[before[x]], cells[following], parts[x])
            score = logistic(level + log_rho)
            for y in range(top, bottom):
                part, line, scores = row_parts[y], colours[y, channels * start :], out[y, start:]
                if flat:
                    for x in range(count):
                        scores[x] = score
                    continue
                for x in range(count):
                    sums[x] = lerp(scratch[3, x], scratch[7, x], part)
                for k in range(3):
                    for x in range(count):
                        sums[x] += lerp(scratch[k, x], scratch[4 + k, x], part) * f32(
                            line[u64(channels * x + k)]
                        )
                for x in range(count):
                    scores[x] = logistic(clamp(sums[x], f32(-SUREST), f32(SUREST)) + log_rho)
        top = bottom
