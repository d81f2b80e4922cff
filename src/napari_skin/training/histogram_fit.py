"""The smoothed odds of skin against not skin, on a grid about the skin colours."""

import math
from typing import Any

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.models.histogram import LEVELS_PER_DOUBLING, Histogram
from napari_skin.runtime.maths import blur_matrix

# In CIELAB units, along lightness and the two chroma axes. CAM02-UCS has about half the chroma.
_STEP = np.array([4, 2.5, 2.5])
_BLUR = np.array([4, 2, 2])
_CHROMA_SCALE = {"cielab": 1.0, "cam02-ucs": 0.6}
_WIDE, _WIDE_SHARE = 3, 0.1  # a little of a wider blur ranks the colours that no label held
_GAMUT_NODES = 170_000  # not skin gets as much again, spread evenly over this many nodes
_LOWEST, _HIGHEST = -128, 127


def fit_grid(
    skin: Array, skin_weights: Doubles, other: Array, other_weights: Doubles, space: str
) -> dict[str, Any]:
    """The fields of a `Histogram`. The two classes weigh the same, however much of each was labelled."""
    scale = np.array([1, _CHROMA_SCALE[space], _CHROMA_SCALE[space]])
    step, margin = _STEP * scale, 3 * _WIDE * _BLUR * scale
    columns = np.ascontiguousarray(skin.T)
    lowest = np.floor((columns.min(axis=1) - margin) / step) * step
    highest = columns.max(axis=1) + margin
    lowest[0], highest[0] = 0, 100
    nodes = tuple((np.ceil((highest - lowest) / step).astype(int) + 1).tolist())

    def density(points: Array, weights: Doubles) -> Array:
        # One more node on each side takes the colours beyond the grid.
        padded, flat = tuple(side + 2 for side in nodes), np.zeros(len(points), np.int32)
        for axis, side in enumerate(padded):
            place = points[:, axis] * np.float32(1 / step[axis]) + np.float32(1.5 - lowest[axis] / step[axis])
            flat = flat * side + np.clip(place, 0, side - 1).astype(np.int32)
        counts = np.bincount(flat, weights, math.prod(padded)).reshape(padded)[1:-1, 1:-1, 1:-1]
        shares = counts / weights.sum()
        return (1 - _WIDE_SHARE) * _blurred(shares, 1) + _WIDE_SHARE * _blurred(shares, _WIDE)

    odds = density(skin, skin_weights) / (density(other, other_weights) + 1 / _GAMUT_NODES)
    codes = np.clip(np.rint(LEVELS_PER_DOUBLING * np.log2(odds + 1e-30)), _LOWEST, _HIGHEST).astype(np.int8)
    codes[:, [0, -1]] = codes[:, :, [0, -1]] = _LOWEST  # colours off the grid take the rim's value
    return {
        "centre": tuple((np.einsum("ij,j->i", columns, skin_weights) / skin_weights.sum()).tolist()),
        "origin": tuple(lowest.tolist()),
        "step": tuple(step.tolist()),
        "nodes": nodes,
        "log_odds": codes.tobytes(),
    }


def with_odds_times(model: Histogram, factor: float) -> Histogram:
    """Move the boundary at rho = 1 to where rho = ``factor`` had it, or a step beyond."""
    codes = np.frombuffer(model.log_odds, np.int8).astype(int)
    raised = np.clip(codes + math.ceil(LEVELS_PER_DOUBLING * math.log2(factor)), _LOWEST, _HIGHEST)
    return model.model_copy(
        update={"log_odds": np.where(codes > _LOWEST, raised, codes).astype(np.int8).tobytes()}
    )


def _blurred(grid: Array, width: float) -> Array:
    first, second, third = map(blur_matrix, grid.shape, width * _BLUR / _STEP)
    return np.asarray((first @ (second @ grid @ third.T).swapaxes(0, 1)).swapaxes(0, 1))
