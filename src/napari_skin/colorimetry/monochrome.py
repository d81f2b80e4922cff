"""Telling pictures that hold no colour information."""

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import check_image
from napari_skin.colorimetry.spaces import convert

MONOCHROME = "The picture is monochrome, so it has no skin colour."

_SAMPLES_PER_SIDE = 128
_NOISE, _PLAINLY_COLOURED = 1.0, 5.0  # Cr-Cb units
_TONAL_BANDS, _BANDS_OF_A_FULL_RANGE = 64, 44


def is_monochrome(image: ArrayLike) -> bool:
    """Whether a picture is grey, or toned like a sepia print, where colour follows from brightness alone.

    A toned picture must span most of the tonal range, so that a patch or a close-up of skin is not one.
    """
    picture = check_image(image)
    row_step, column_step = (max(1, side // _SAMPLES_PER_SIDE) for side in picture.shape[:2])
    sample = picture[::row_step, ::column_step]
    colours = convert(sample, "ycrcb").reshape(-1, 3)
    if sample.shape[2] == 4:
        colours = colours[sample[..., 3].reshape(-1) > 0]
    if not len(colours):
        return False
    cr, cb = colours[:, 1] - 128, colours[:, 2] - 128
    if _is_noise(cr, cb):
        return True
    band = (colours[:, 0] * (_TONAL_BANDS / 256)).astype(np.intp)
    counts = np.bincount(band)
    if (counts > len(colours) / 1000).sum() < _BANDS_OF_A_FULL_RANGE:
        return False
    return _is_noise(*(axis - (np.bincount(band, axis) / np.maximum(counts, 1))[band] for axis in (cr, cb)))


def _is_noise(cr: ArrayLike, cb: ArrayLike) -> bool:
    square = np.square(cr) + np.square(cb)
    return bool(square.mean() < _NOISE**2 and (square > _PLAINLY_COLOURED**2).mean() < 5e-4)
