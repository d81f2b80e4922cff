"""The built-in check of appearance: sweep the cascade over the allowed places, then look closely.

A face makes the cascade pass at many neighbouring positions, sizes and tilts, mirrored or not. Clutter
makes it pass at few. So the evidence for a face is how far the windows round it get, on average.
"""

import math
from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array
from napari_skin.faces.cascade import WINDOW, face_cascade
from napari_skin.faces.patterns import RUN
from napari_skin.faces.views import grey_quads, look
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_threads
from napari_skin.segments.pyramid import build_pyramid

Detector = Callable[[Array, Array], tuple[ArrayLike, ArrayLike]]
"""From an H x W x 3 uint8 picture and an H x W mask of where its colour allows a face, to N boxes
(min_row, min_col, max_row, max_col) and N probabilities, judged by appearance alone."""

_STAGES = 20
_SWEEP_SCALE_STEP = 1.15
_SWEEP_ANGLES = np.radians([-12, 12])
_SWEEP_STRIDE = 2
_SWEEP_STAGES = 9
_SWEEP_BASE = 1.35
_ALLOWED_SHARE = 0.6
_LEAST_PROMISE = 0.3

_CLOSE_POSES = np.array(list(product((1 / 1.08, 1.08), np.radians([-28, -14, 0, 14, 28]), (1, -1))))
_GLANCE = np.arange(len(_CLOSE_POSES)) % 3 == 2  # the poses tried first, after which most places are given up
_LEAST_GLANCE = 0.08
_CLOSE_ROWS = 6  # of windows, each one run wide
_CLOSE_STAGES = 8
_CLOSE_BASE = 1.8

_WORTH_FITTING = 0.003  # evidence
_FITTING_ROUNDS = 2
# A large face passes at many sizes, and its true one is in the middle of them.
_FITTING_POSES = np.array(list(product(1.12 ** np.arange(-2, 3), np.radians([-20, -7, 7, 20]), (1, -1))))

_BOX = np.array([-0.53, -0.4, 0.53, 0.4])  # forehead to chin and cheek to cheek, in window sides
_LOG_ODDS = (8.3, 2.15, 1.6)  # constant; by the logarithm of the evidence; by that of the size


def cascade_detector(picture: Array, allowed: Array) -> tuple[Array, Array]:
    """The default `Detector`."""
    places, evidence = sightings(picture, allowed)
    constant, by_evidence, by_size = _LOG_ODDS
    log_odds = constant + by_evidence * np.log(evidence) + by_size * np.log(np.minimum(places[:, 2], 96) / 48)
    return places[:, [0, 1, 0, 1]] + places[:, 2:] * _BOX, 1 / (1 + np.exp(-log_odds))


def sightings(picture: Array, allowed: Array) -> tuple[Array, Array]:
    """The (row, column, side) of each window that may hold a face, and the evidence for it, in 0..1."""
    largest = 1.2 * min(picture.shape[:2]) / WINDOW
    if largest < 1:
        return np.empty((0, 3)), np.empty(0)
    greys = [grey_quads(level) for level in build_pyramid(picture, int(math.log2(largest)))]
    allowed_sums = _integral(allowed)
    scales = _SWEEP_SCALE_STEP ** np.arange(int(math.log(largest, _SWEEP_SCALE_STEP)) + 1)
    hits = np.concatenate(map_threads(lambda scale: _sweep(greys, allowed_sums, scale), scales.tolist()))
    groups = _gather(hits[np.argsort(-hits[:, 3], kind="stable")])
    places = groups[groups[:, 3] >= _LEAST_PROMISE, :3]
    if not len(places):
        return places, np.empty(0)
    levels = np.clip(np.log2(places[:, 2] / WINDOW).astype(int), 0, len(greys) - 1)
    judged = np.concatenate(
        map_threads(
            lambda level: _look_closely(greys[level], 2.0**level, allowed_sums, places[levels == level]),
            np.unique(levels).tolist(),
        )
    )
    return judged[:, :3], judged[:, 3]


def _sweep(greys: list[Array], allowed_sums: Array, scale: float) -> Array:
    """Rows of (row, column, side, weight) for the promising windows of one size."""
    (height, width), level = greys[0].shape, int(math.log2(scale))
    lean = math.sin(_SWEEP_ANGLES.max())
    views = np.array([(height / 2, width / 2, scale, angle, 1) for angle in _SWEEP_ANGLES])
    canvas = int((height + lean * width) / scale) + 8, int((width + lean * height) / scale) + 8
    hits = look(
        greys[level],
        2.0**level,
        views,
        *canvas,
        _SWEEP_STRIDE,
        allowed_sums,
        _ALLOWED_SHARE,
        _SWEEP_STAGES,
        face_cascade(),
    )
    windows = np.empty((len(hits), 4))
    windows[:, :2], windows[:, 2], windows[:, 3] = (
        hits[:, 1:3],
        scale * WINDOW,
        _SWEEP_BASE ** (hits[:, 3] - _STAGES),
    )
    return windows


def _look_closely(grey: Array, zoom: float, allowed_sums: Array, places: Array) -> Array:
    """Rows of (row, column, side, evidence), each place moved to where its windows get furthest."""

    def totals_over(poses: Array, places: Array) -> Array:
        views: Array = np.empty((len(places), len(poses), 5))
        views[..., :2], views[..., 2:] = places[:, None, :2], poses
        views[..., 2] *= places[:, 2:] / WINDOW
        views, canvas = views.reshape(-1, 5), (WINDOW + _CLOSE_ROWS - 1, WINDOW + RUN - 1)
        hits = look(grey, zoom, views, *canvas, 1, allowed_sums, 0.0, _CLOSE_STAGES, face_cascade())
        view, weights = hits[:, 0].astype(np.intp), _CLOSE_BASE ** (hits[:, 3] - _STAGES)
        values = hits[:, 1], hits[:, 2], views[view, 2] * WINDOW, 1
        return np.column_stack([np.bincount(view // len(poses), weights * v, len(places)) for v in values])

    glance = totals_over(_CLOSE_POSES[_GLANCE], places)
    worthwhile = glance[:, 3] > _LEAST_GLANCE
    totals = glance[worthwhile] + totals_over(_CLOSE_POSES[~_GLANCE], places[worthwhile])
    places, evidence = totals[:, :3] / totals[:, 3:], totals[:, 3] / (len(_CLOSE_POSES) * _CLOSE_ROWS * RUN)
    fitted = np.flatnonzero(evidence > _WORTH_FITTING)
    for _ in range(_FITTING_ROUNDS):
        totals = totals_over(_FITTING_POSES, places[fitted])
        fitted, totals = fitted[totals[:, 3] > 0], totals[totals[:, 3] > 0]
        places[fitted] = totals[:, :3] / totals[:, 3:]
    return np.column_stack([places, evidence])


@kernel
def _gather(windows: Array) -> Array:
    """Group weighted windows round the heaviest, which come first. Returns mean windows and total weights."""
    seeds, groups, count = np.empty(len(windows), np.int64), np.zeros((len(windows), 4)), 0
    for number in range(len(windows)):
        y, x, side, weight = windows[number]
        group = 0
        while group < count:
            seed = seeds[group]
            near = (y - windows[seed, 0]) ** 2 + (x - windows[seed, 1]) ** 2 < (windows[seed, 2] / 4) ** 2
            if near and 1 / 1.5 < side / windows[seed, 2] < 1.5:
                break
            group += 1
        if group == count:
            seeds[count] = number
            count += 1
        groups[group, 3] += weight
        for axis in range(3):
            groups[group, axis] += weight / groups[group, 3] * (windows[number, axis] - groups[group, axis])
    return groups[:count]


@kernel
def _integral(mask: Array) -> Array:
    sums = np.zeros((mask.shape[0] + 1, mask.shape[1] + 1), np.int32)
    for y in range(mask.shape[0]):
        total = 0
        for x in range(mask.shape[1]):
            total += mask[y, x]
            sums[y + 1, x + 1] = sums[y, x + 1] + total
    return sums
