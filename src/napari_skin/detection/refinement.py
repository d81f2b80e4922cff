"""From the network's coarse mask to a `Matte` of the photograph."""

import math

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.detection.colours import add_by_colour, colour_logits
from napari_skin.detection.features import remove_features
from napari_skin.detection.matte import Matte
from napari_skin.detection.plain import logits_if_plain
from napari_skin.detection.steering import steer
from napari_skin.faces.scan import Scan
from napari_skin.network.crops import Crop, resample, whole
from napari_skin.network.prediction import Prediction, covering, predict
from napari_skin.types import Window

_BIAS = -0.4  # logits: the overview's mask runs a little wide, which a closer one does not
_MAYBE_SKIN = -0.5
_CLOSER, _WORTH_CLOSER = 2.0, 1.5  # times the overview's resolution
_CLOSER_PIXELS, _MOST_CLOSER = 220_000, 8
_BLOCK, _CONTEXT = 8, 3  # pixels of the overview; blocks round the skin
_WEIGHT_OF_CLOSER, _WEIGHT_ON_SMALL_FACES = 0.5, 0.85
_FEATHER = 12  # pixels of a closer pass, over which it takes over


def matte_of(scan: Scan, shape: tuple[int, ...], labels: Array | None) -> Matte:
    """For the photograph of ``shape`` that was scanned, steered by its skin ``labels``."""
    picture = scan.picture
    logits = None if scan.bare_skins else logits_if_plain(scan.pyramid)
    is_plain = logits is not None
    if logits is None:
        logits = scan.overview.skin_on(Crop.of(whole(picture.shape)))
        for prediction in _closer_passes(scan):
            _blend(prediction, _WEIGHT_OF_CLOSER, logits)
        for prediction in scan.closer:
            _blend(prediction, _WEIGHT_ON_SMALL_FACES, logits)
    if labels is not None:
        steer(picture, labels, logits)
    if not is_plain:
        by_colour = colour_logits(picture, logits, [face.colours for face in scan.bare_skins])
        add_by_colour(picture, by_colour + np.float32(_BIAS), logits)
    for face in scan.bare_skins:
        remove_features(picture, face, logits)
    zoom = scan.zoom_to(shape)
    return Matte.fitted(picture, logits, (shape[0] / zoom, shape[1] / zoom), labels)


def _closer_passes(scan: Scan) -> list[Prediction]:
    """Over the overview's skin, as closely as a fixed number of pixels allows."""
    overview = scan.overview
    step = abs(overview.crop.step)
    if step < _WORTH_CLOSER:
        return []
    windows = _round_the_skin(overview, scan.picture.shape)
    area = sum(math.prod(Crop.of(window).shape) for window in windows)
    finer = max(step / _CLOSER, math.sqrt(area / _CLOSER_PIXELS), 0.9)
    if finer * _WORTH_CLOSER > step:
        return []
    return [predict(scan.pyramid, covering(window, overview.crop.step / step * finer)) for window in windows]


def _round_the_skin(overview: Prediction, shape: tuple[int, ...]) -> list[Window]:
    from scipy import ndimage

    crop = overview.crop
    blocks = overview.skin[_BLOCK // 2 :: _BLOCK, _BLOCK // 2 :: _BLOCK] > _MAYBE_SKIN
    spans = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(blocks, 2 * _CONTEXT + 1))[0])
    largest = sorted(spans, key=lambda span: -blocks[span].sum())[:_MOST_CLOSER]
    grid = Crop(crop.centre, crop.step * _BLOCK, blocks.shape)
    return [grid.part((rows, columns)).window(shape) for rows, columns in largest]


def _blend(prediction: Prediction, weight: float, logits: Floats) -> None:
    crop = prediction.crop
    window = crop.window(logits.shape)
    down, across = (np.minimum(np.arange(side), np.arange(side)[::-1]) / _FEATHER for side in crop.shape)
    weights = resample(weight * np.minimum.outer(down.clip(0, 1), across.clip(0, 1)), crop, Crop.of(window))
    logits[window] += weights * (prediction.skin_on(Crop.of(window)) - 2 * _BIAS - logits[window])
