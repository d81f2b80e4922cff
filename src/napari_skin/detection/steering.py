"""How the user's labels steer the mask: strongly over the surface that they touch, and weakly elsewhere."""

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.detection.colours import cells_of, density
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.network.crops import Crop, resample, whole

_SIDE = 512
_ALIKE = 0.03  # of the density of the most labelled colour
_ON_THE_SURFACE, _ELSEWHERE = 22.0, 3.0  # logits
_REACH = 0.25  # of the picture's longer side: where the pull over a surface has halved


def steer(reduced: Array, labels: Array, logits: Floats) -> None:
    """Change ``logits`` in place. ``labels`` may be finer than the ``reduced`` picture."""
    from scipy import ndimage

    step = min(-(-max(logits.shape) // _SIDE), min(logits.shape))
    cells = cells_of(reduced[step // 2 :: step, step // 2 :: step])
    marks = {value: _touched(labels, value, cells.shape) for value in (SKIN, NOT_SKIN)}
    likeness = {value: _likeness(cells, marked) for value, marked in marks.items()}
    pull = np.zeros(cells.shape, np.float32)
    for value, rival, sign in ((SKIN, NOT_SKIN, 1), (NOT_SKIN, SKIN, -1)):
        if marks[value].any():
            surfaces, _ = ndimage.label((likeness[value] > _ALIKE) | marks[value])
            touched = np.isin(surfaces, surfaces[marks[value]])
            distance = ndimage.distance_transform_edt(~marks[value]) / (_REACH * max(cells.shape))
            if marks[rival].any():  # where both classes share a colour, the nearer label wins
                nearer = distance * _REACH * max(cells.shape) <= ndimage.distance_transform_edt(~marks[rival])
                touched &= nearer | (likeness[rival] <= _ALIKE)
            pull += sign * (
                _ON_THE_SURFACE * touched / (1 + distance**4) + _ELSEWHERE * np.sqrt(likeness[value])
            )
    logits += resample(pull, Crop.of(whole(cells.shape), step), Crop.of(whole(logits.shape)))


def _likeness(cells: Array, marked: Array) -> Floats:
    """From 0 to 1. Each labelled colour counts once, so a long stroke does not drown a dab."""
    colours = np.unique(cells[marked])
    seen = density(colours, np.ones(len(colours)), widen=2)
    return np.asarray(
        np.minimum(seen / max(np.median(seen[colours]), 1e-9), 1)[cells] if len(colours) else 0 * cells
    )


def _touched(labels: Array, value: int, shape: tuple[int, ...]) -> Array:
    """Which cells of a coarser grid hold any pixel of that value."""
    rows, columns = (
        np.arange(side + 1) * full // side for side, full in zip(shape, labels.shape, strict=True)
    )
    marked = np.zeros(shape, np.bool_)
    for row in np.unique(np.searchsorted(rows, np.flatnonzero(labels.max(axis=1)), side="right") - 1):
        marked[row] = np.logical_or.reduceat(
            (labels[rows[row] : rows[row + 1]] == value).any(axis=0), columns[:-1]
        )
    return marked
