"""Running the cascade over scaled, turned and mirrored views of a picture."""

import numpy as np
from numpy import uint64 as u64

from napari_skin.colorimetry.pixels import Array
from napari_skin.faces.cascade import WINDOW, Cascade, stages_passed
from napari_skin.runtime.compiled import inline, kernel

_CELL = 8  # a view is drawn in cells of this side, and only where a window will read it
_BATCH = 1024  # windows judged at a time, so that what they read stays in the cache
_GROUP = 2  # so many windows each way share one test of colour
_ONE = 1 << 16  # positions are in fixed point


@kernel
def look(
    grey: Array,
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
    to one of its own, radians, and -1 if mirrored or else 1. ``grey`` is the picture at 1 / ``zoom``.
    Windows are ``stride`` apart. One is tried if ``least_share`` of its middle is allowed, going by the
    integral image ``allowed``.
    """
    pitch = width + 1
    rows, columns = (height - WINDOW) // stride + 1, (width - WINDOW) // stride + 1
    sums, line = np.zeros((height + 1) * pitch, np.uint16), np.zeros(width + _CELL, np.uint16)
    needed = np.zeros((height // _CELL + 1, (width - 1) // _CELL + 1), np.int32)
    corners, passed = np.empty(rows * columns, np.uint32), np.empty(rows * columns, np.uint8)
    hits, found = np.empty((len(views) * rows * columns, 4), np.float32), 0
    last_row, last_column = allowed.shape[0] - 1, allowed.shape[1] - 1
    for view in range(len(views)):
        centre_y, centre_x, scale, angle, handedness = views[view]
        y_down, x_down = scale * np.cos(angle), -scale * np.sin(angle)
        y_across, x_across = -x_down * handedness, y_down * handedness
        origin_y = centre_y - (height * y_down + width * y_across) / 2
        origin_x = centre_x - (height * x_down + width * x_across) / 2

        count, reach, middle = 0, scale * WINDOW / 4, (WINDOW + (_GROUP - 1) * stride) / 2
        for row in range(0, rows, _GROUP):
            for column in range(0, columns, _GROUP):
                v, u = row * stride + middle, column * stride + middle
                y, x = origin_y + v * y_down + u * y_across, origin_x + v * x_down + u * x_across
                top, bottom = min(max(int(y - reach), 0), last_row), min(max(int(y + reach), 0), last_row)
                left = min(max(int(x - reach), 0), last_column)
                right = min(max(int(x + reach), 0), last_column)
                inside = (
                    allowed[bottom, right] - allowed[top, right] - allowed[bottom, left] + allowed[top, left]
                )
                if inside < least_share * 4 * reach * reach:
                    continue
                end_row, end_column = min(row + _GROUP, rows), min(column + _GROUP, columns)
                for r in range(row, end_row):
                    for c in range(column, end_column):
                        corners[count] = (r * pitch + c) * stride
                        count += 1
                for r in range(row * stride // _CELL, ((end_row - 1) * stride + WINDOW - 1) // _CELL + 1):
                    for c in range(
                        column * stride // _CELL, ((end_column - 1) * stride + WINDOW - 1) // _CELL + 1
                    ):
                        needed[u64(r), u64(c)] = view + 1
        if not count:
            continue

        step_y, step_x = int(y_across / zoom * _ONE), int(x_across / zoom * _ONE)
        for row in range(height):
            start_y = int(((origin_y + (row + 0.5) * y_down + 0.5 * y_across) / zoom - 0.5) * _ONE)
            start_x = int(((origin_x + (row + 0.5) * x_down + 0.5 * x_across) / zoom - 0.5) * _ONE)
            _draw(grey, start_y, start_x, step_y, step_x, needed[row // _CELL], view + 1, line)
            upper, lower = sums[row * pitch + 1 :], sums[(row + 1) * pitch + 1 :]
            for column in range(width):
                lower[column] = upper[column] + line[column]

        for first in range(0, count, _BATCH):
            last = min(first + _BATCH, count)
            stages_passed(sums, pitch, corners[first:last], cascade, passed[first:last])
        for window in range(count):
            if passed[window] >= least_stages:
                v, u = corners[window] // pitch + WINDOW / 2, corners[window] % pitch + WINDOW / 2
                hits[found, 0], hits[found, 3] = view, passed[window]
                hits[found, 1] = origin_y + v * y_down + u * y_across
                hits[found, 2] = origin_x + v * x_down + u * x_across
                found += 1
    return hits[:found]


@inline
def _draw(
    grey: Array, y: int, x: int, step_y: int, step_x: int, needed: Array, mark: int, line: Array
) -> None:
    """Write running sums of bilinear samples along a line, in the cells that bear ``mark``."""
    most_y, most_x = (grey.shape[0] - 1) * _ONE - 1, (grey.shape[1] - 1) * _ONE - 1
    total, one = 0, u64(1)
    for cell in range(len(needed)):
        if needed[cell] != mark:
            continue
        for column in range(cell * _CELL, (cell + 1) * _CELL):
            v, u = min(max(y + column * step_y, 0), most_y), min(max(x + column * step_x, 0), most_x)
            top, left, down, across = u64(v >> 16), u64(u >> 16), v & (_ONE - 1), u & (_ONE - 1)
            a, b = np.int64(grey[top, left]), np.int64(grey[top, left + one])
            c, d = np.int64(grey[top + one, left]), np.int64(grey[top + one, left + one])
            upper, lower = a * _ONE + (b - a) * across, c * _ONE + (d - c) * across
            total += (upper * _ONE + (lower - upper) * down + (1 << 31)) >> 32
            line[u64(column)] = total
