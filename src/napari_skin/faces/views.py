"""Running the cascade over scaled, turned and mirrored views of a picture."""

import numpy as np
from numpy import int32 as i32
from numpy import uint32 as u32
from numpy import uint64 as u64

from napari_skin.colorimetry.pixels import Array
from napari_skin.faces.cascade import WINDOW, Cascade, stages_passed
from napari_skin.faces.patterns import RUN
from napari_skin.runtime.compiled import inline, kernel

_CELL = 8  # a view is drawn in cells of this side, and only where a window will read it
_GROUP = 2  # so many windows each way share one test of colour
_ONE = 1 << 16  # positions are in fixed point
_ALTERNATE_BYTES = 0x00FF00FF


@kernel
def grey_quads(picture: Array) -> Array:
    """Each pixel's grey, with that of the next across, down and both, as the bytes of one uint32.

    The grey is the red level: skin of every tone is brightest there, and stands out best from the eyes.
    """
    height, width = picture.shape[:2]
    quads = np.zeros((height, width), u32)
    for y in range(height - 1, -1, -1):
        pair, below = 0, min(y + 1, height - 1)
        for x in range(width - 1, -1, -1):
            pair = (pair << 8 | picture[y, x, 0]) & 0xFFFF
            quads[y, x] = quads[below, x] << 16 | pair
    return quads


@kernel
def look(
    quads: Array,
    zoom: float,
    views: Array,
    height: int,
    width: int,
    stride: int,
    allowed: Array,
    least_share: float,
    least_stages: int,
    cascade: Cascade,
) -> Array:
    """A row (view, row, column, stages passed) for each window that passes ``least_stages``.

    Each of ``views`` is (row, column, scale, angle, handedness): its centre in the picture, picture pixels
    to one of its own, radians, and -1 if mirrored or else 1. ``quads`` is `grey_quads` of the picture at
    1 / ``zoom``. Windows are ``stride`` apart. A run of them is tried from where ``least_share`` of a
    window's middle is allowed, going by the integral image ``allowed``.
    """
    rows, columns = (height - WINDOW) // stride + 1, (width - WINDOW) // stride + 1
    needed = np.zeros((height // _CELL + 1, width // _CELL + 1), i32)
    pitch = needed.shape[1] * _CELL + 1
    sums = np.zeros((height + 1) * pitch + 4 * RUN, np.uint16)
    places, samples = np.zeros(pitch, u32), np.zeros(pitch, u32)
    corners = np.zeros(rows * (columns // RUN + 1), np.int64)
    hits, found = np.empty((len(views) * rows * columns, 4), np.float32), 0
    for view in range(len(views)):
        scale, angle, handedness = views[view, 2], views[view, 3], views[view, 4]
        y_down, x_down = scale * np.cos(angle), -scale * np.sin(angle)
        y_across, x_across = -x_down * handedness, y_down * handedness
        origin_y = views[view, 0] - (height * y_down + width * y_across) / 2
        origin_x = views[view, 1] - (height * x_down + width * x_across) / 2

        count, middle = 0, (WINDOW + (_GROUP - 1) * stride) / 2
        for row in range(0, rows, _GROUP):
            column, end_row = 0, min(row + _GROUP, rows)
            while column < columns:
                v, u = row * stride + middle, column * stride + middle
                y, x = origin_y + v * y_down + u * y_across, origin_x + v * x_down + u * x_across
                if _share(allowed, y, x, scale * WINDOW / 4) < least_share:
                    column += _GROUP
                    continue
                for r in range(row, end_row):
                    corners[count] = (r * pitch + column) * stride
                    count += 1
                left, column = column * stride, min(column + RUN, columns)
                for r in range(row * stride // _CELL, ((end_row - 1) * stride + WINDOW - 1) // _CELL + 1):
                    for c in range(left // _CELL, ((column - 1) * stride + WINDOW - 1) // _CELL + 1):
                        needed[u64(r), u64(c)] = view + 1

        step_y, step_x = int(y_across / zoom * _ONE), int(x_across / zoom * _ONE)
        for row in range(height):
            start_y = int(((origin_y + (row + 0.5) * y_down + 0.5 * y_across) / zoom - 0.5) * _ONE)
            start_x = int(((origin_x + (row + 0.5) * x_down + 0.5 * x_across) / zoom - 0.5) * _ONE)
            first = 0
            for cell in range(needed.shape[1] + 1):
                if cell < needed.shape[1] and needed[u64(row // _CELL), u64(cell)] == view + 1:
                    continue
                left, length, first = first * _CELL, (cell - first) * _CELL, cell + 1
                if length:
                    top_y, top_x = start_y + left * step_y, start_x + left * step_x
                    _sample(quads, top_y, top_x, step_y, step_x, length, places, samples)
                    _integrate(samples, length, sums, row * pitch + left, pitch)

        passed = stages_passed(sums, pitch, corners[:count], stride, cascade)
        for run in range(count):
            for window in range(RUN):
                if passed[run, window] < least_stages:
                    continue
                v, u = corners[run] // pitch + WINDOW / 2, corners[run] % pitch + window * stride + WINDOW / 2
                if u + WINDOW / 2 <= width:
                    hits[found, 0], hits[found, 3] = view, passed[run, window]
                    hits[found, 1] = origin_y + v * y_down + u * y_across
                    hits[found, 2] = origin_x + v * x_down + u * x_across
                    found += 1
    return hits[:found]


@inline
def _share(allowed: Array, y: float, x: float, reach: float) -> float:
    last_row, last_column = allowed.shape[0] - 1, allowed.shape[1] - 1
    top, bottom = u64(min(max(int(y - reach), 0), last_row)), u64(min(max(int(y + reach), 0), last_row))
    left, right = u64(min(max(int(x - reach), 0), last_column)), u64(min(max(int(x + reach), 0), last_column))
    inside = allowed[bottom, right] - allowed[top, right] - allowed[bottom, left] + allowed[top, left]
    return float(inside / (4 * reach * reach))


@inline
def _sample(
    quads: Array, y: int, x: int, step_y: int, step_x: int, length: int, places: Array, samples: Array
) -> None:
    """Bilinear samples along a line. The arithmetic is kept apart from the reads, so that it vectorises."""
    most_y, most_x = i32((quads.shape[0] - 1) * _ONE), i32((quads.shape[1] - 1) * _ONE)
    for i in range(length):
        v = min(max(i32(y + i * step_y), i32(0)), most_y)
        u = min(max(i32(x + i * step_x), i32(0)), most_x)
        places[i] = (v >> 16) * quads.shape[1] + (u >> 16)
        samples[i] = v & 0xFF00 | u >> 8 & 0xFF
    flat = quads.flat
    for i in range(length):
        places[i] = flat[places[i]]
    for i in range(length):
        quad, down, across = places[i], u32(samples[i] >> 8), u32(samples[i] & 0xFF)
        both = u32((quad & _ALTERNATE_BYTES) * (256 - across) + (quad >> 8 & _ALTERNATE_BYTES) * across)
        samples[i] = u32((both & 0xFFFF) * (256 - down) + (both >> 16) * down + (1 << 15)) >> 16


@inline
def _integrate(samples: Array, length: int, sums: Array, above: int, pitch: int) -> None:
    """Add a stretch of a row to the integral image. What lies outside the stretch cancels in every block."""
    upper, lower, total = u64(above + 1), u64(above + pitch + 1), 0
    sums[u64(above + pitch)] = sums[u64(above)]
    for i in range(length):
        total += samples[i]
        sums[lower + u64(i)] = sums[upper + u64(i)] + total
