"""Pictures with no shape to judge, such as a swatch or a close-up of a forearm. Only colour can judge them."""

import numpy as np

from napari_skin.arrays import Floats
from napari_skin.colorimetry.ratios import log_ratios, skin_hue_margin
from napari_skin.network.crops import Crop, Pyramid, resample, whole

_SIDE = 128
_LOGITS_PER_MARGIN, _LEAST_MARGIN = 400, 0.003
_EDGE, _MOST_EDGES, _MOST_HUE_SPREAD = 0.15, 0.008, 0.25
_FLAT, _MOST_SHADED = 0.015, 0.001


def logits_if_plain(pyramid: Pyramid) -> Floats | None:
    """By hue alone, if the picture is one smooth surface or a few flat ones; otherwise None."""
    picture = Crop.of(whole(pyramid.picture.shape))
    step = max(np.sqrt(np.prod(picture.shape)) / _SIDE, 1)
    small = Crop(
        picture.centre, step, (max(round(picture.shape[0] / step), 1), max(round(picture.shape[1] / step), 1))
    )
    ratios = log_ratios(pyramid.sample(small))
    padded = np.pad(ratios[0], ((0, 1), (0, 1)), mode="edge")
    steps = np.abs(padded[1:, :-1] - ratios[0]) + np.abs(padded[:-1, 1:] - ratios[0])
    if not (_is_one_surface(ratios, steps) or _is_flat_between_edges(steps)):
        return None
    margin = resample(skin_hue_margin(ratios), small, picture)
    return np.asarray(_LOGITS_PER_MARGIN * (margin - _LEAST_MARGIN)).clip(-6, 6)


def _is_one_surface(ratios: Floats, steps: Floats) -> bool:
    if (steps > _EDGE).mean() > _MOST_EDGES:
        return False
    hues = ratios[1:].reshape(2, -1)
    return bool(
        np.quantile(np.hypot(*(hues - np.median(hues, axis=1, keepdims=True))), 0.97) < _MOST_HUE_SPREAD
    )


def _is_flat_between_edges(steps: Floats) -> bool:
    """Anything real has shading over some area, where a swatch's outline changes only along a line."""
    areas = np.lib.stride_tricks.sliding_window_view(np.pad(steps > _FLAT, 2), (4, 4))
    return bool(np.logical_and.reduce(areas.transpose(2, 3, 0, 1).copy(), (0, 1)).mean() <= _MOST_SHADED)
