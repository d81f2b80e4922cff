"""A weighted quantile in linear time."""

import numpy as np

from napari_skin.colorimetry.pixels import Array
from napari_skin.colorimetry.srgb import Doubles


def weighted_quantile(values: Array, weights: Doubles, share: float) -> float:
    """The least of the non-negative ``values`` at or below which lies ``share`` of the weight.

    Such floats sort as their bits do, so counting by the high bits leaves only a few to sort.
    """
    bins = np.abs(values, dtype=np.float32).view(np.int32) >> 18
    reached = np.cumsum(np.bincount(bins, weights))
    wanted = share * reached[-1]
    chosen = np.searchsorted(reached, wanted)
    members = np.flatnonzero(bins == chosen)
    members = members[np.argsort(values[members])]
    within = np.cumsum(weights[members]) + (reached[chosen - 1] if chosen else 0)
    return float(values[members[np.searchsorted(within[:-1], wanted)]])
