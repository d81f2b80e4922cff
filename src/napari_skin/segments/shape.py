"""How like a face's outline a segment is. Avrithis et al. ask for this and leave it undefined."""

import numpy as np

from napari_skin.arrays import Array
from napari_skin.runtime.compiled import kernel

_FACE_PROPORTION = 1.35  # length over width
_PROPORTION_SPREAD = 0.4  # of its logarithm
_SAMPLES = 64  # along a box's longer side, at most
_FEWEST_PIXELS = 12  # fewer have no shape to speak of
_OTHER, _SEGMENT, _OUTSIDE = range(3)


def ellipse_similarity(labels: Array, wanted: Array, boxes: Array) -> Array:
    """For each ``wanted`` label: overlap with an ellipse, times a prior on a face's proportions, in 0..1.

    The overlap is intersection over union, of the segment with its holes filled and the ellipse that has
    the same moments. ``boxes`` has a row for every label.
    """
    overlaps, proportions = np.zeros(len(wanted)), np.ones(len(wanted))
    cells = (_SAMPLES + 4) ** 2
    _fit_ellipses(
        labels, wanted, boxes, np.empty(cells, np.uint8), np.empty(cells, np.int64), overlaps, proportions
    )
    prior = np.exp(-0.5 * (np.log(proportions / _FACE_PROPORTION) / _PROPORTION_SPREAD) ** 2)
    return np.asarray(np.minimum(overlaps, 1) * prior)


@kernel
def _fit_ellipses(
    labels: Array, wanted: Array, boxes: Array, grid: Array, stack: Array, overlaps: Array, proportions: Array
) -> None:
    for number, label in enumerate(wanted):
        top, left, bottom, right = boxes[label]
        step = -(-max(bottom - top, right - left) // _SAMPLES)
        top, left = top + min(step, bottom - top) // 2, left + min(step, right - left) // 2
        height, width = -((top - bottom) // step), -((left - right) // step)

        # Two rings go round the samples: the outer one stops the flood, which starts in the inner one.
        pitch = width + 4
        for y in range(-2, height + 2):
            for x in range(-2, width + 2):
                if 0 <= y < height and 0 <= x < width:
                    kind = _SEGMENT if labels[top + y * step, left + x * step] == label else _OTHER
                else:
                    kind = _OTHER if -1 <= y <= height and -1 <= x <= width else _OUTSIDE
                grid[(y + 2) * pitch + x + 2] = kind
        grid[pitch + 1], stack[0], waiting = _OUTSIDE, pitch + 1, 1
        while waiting:
            waiting -= 1
            at = stack[waiting]
            for near in (at - 1, at + 1, at - pitch, at + pitch):
                if grid[near] == _OTHER:
                    grid[near], stack[waiting] = _OUTSIDE, near
                    waiting += 1

        area = sum_y = sum_x = sum_yy = sum_xx = sum_yx = 0
        for y in range(height):
            for x in range(width):
                if grid[(y + 2) * pitch + x + 2] != _OUTSIDE:
                    area, sum_y, sum_x = area + 1, sum_y + y, sum_x + x
                    sum_yy, sum_xx, sum_yx = sum_yy + y * y, sum_xx + x * x, sum_yx + y * x
        if area < _FEWEST_PIXELS:
            continue
        mean_y, mean_x = sum_y / area, sum_x / area
        yy, xx = (
            sum_yy / area - mean_y * mean_y + 1 / 12,
            sum_xx / area - mean_x * mean_x + 1 / 12,
        )  # pixels are squares
        yx = sum_yx / area - mean_y * mean_x
        determinant = yy * xx - yx * yx
        shared = 0
        for y in range(height):
            for x in range(width):
                v, u = y - mean_y, x - mean_x
                within = xx * v * v - 2 * yx * v * u + yy * u * u <= 4 * determinant
                shared += within and grid[(y + 2) * pitch + x + 2] != _OUTSIDE
        overlaps[number] = shared / (area + 4 * np.pi * np.sqrt(determinant) - shared)
        major = (yy + xx) / 2 + np.sqrt((yy - xx) * (yy - xx) / 4 + yx * yx)
        proportions[number] = major / np.sqrt(determinant)
