"""Segment outlines, thick enough to see when the whole picture is in view."""

import numpy as np

from napari_skin.arrays import Array

OUTLINE_COLOUR = (255, 230, 0)
_PIXELS_PER_THICKNESS = 600


def outlines(labels: Array, longest: int | None = None) -> Array:
    """True along the borders between labels. ``longest`` is the picture's longer side, if this is a part."""
    thickness = max(1, round((longest or max(labels.shape)) / _PIXELS_PER_THICKNESS))
    half = thickness // 2
    drawn = np.zeros(labels.shape, np.bool_)
    down = labels[thickness:] != labels[:-thickness]
    across = labels[:, thickness:] != labels[:, :-thickness]
    drawn[half : half + down.shape[0]] = down
    drawn[:, half : half + across.shape[1]] |= across
    return drawn
