"""A chart to try calibration on."""

import numpy as np

from napari_skin.arrays import Array
from napari_skin.calibration.chart import CENTRES
from napari_skin.calibration.references import references_for
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear
from napari_skin.photos.reading import read_image
from napari_skin.photos.sample import sample_path

_PATCH, _GAP = 34, 6
_WARM_LIGHT = (0.8, 0.62, 0.4)


def sample_chart() -> Array:
    """Make the sample portrait with a chart drawn into it, all under a dim, warm light.

    Returns
    -------
    (512, 512, 3) uint8 array

    Examples
    --------
    >>> ns.sample_chart().shape
    (512, 512, 3)
    """
    light, pitch = srgb.decode(read_image(sample_path()) / 255), _PATCH + _GAP
    top, left = 320, 240
    light[top - 12 : top + 4 * pitch + 6, left - 12 : left + 6 * pitch + 6] = 0.015
    colours = lab_to_linear(references_for("after-2014")[0].lab, white=srgb.D65)
    for (row, column), colour in zip(CENTRES.astype(int) * pitch + (top, left), colours, strict=True):
        light[row : row + _PATCH, column : column + _PATCH] = colour
    return np.rint(255 * srgb.encode(light * _WARM_LIGHT)).astype(np.uint8)
