"""Telling pictures that hold no colour information."""

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image, to_uint8
from napari_skin.colorimetry.spaces import TO_YCRCB

MONOCHROME = "The picture is monochrome, so it has no skin colour."
NEUTRAL_CHROMA = 1.2
"""The C* up to which a colour counts as grey."""

_GLIMPSE, _SAMPLES_PER_SIDE = 20, 128
_FAR_APART = 16  # levels
_NOISE, _PLAINLY_COLOURED = 1.0, 5.0  # Cr-Cb units
_TONAL_BANDS, _BANDS_OF_A_FULL_RANGE = 64, 44


def is_monochrome(image: ArrayLike) -> bool:
    """Whether a picture is grey, or toned like a sepia print, where colour follows from brightness alone.

    A toned picture must span most of the tonal range, so that a patch or a close-up of skin is not one.
    """
    picture = check_image(image)
    glimpse = picture[:: len(picture) // _GLIMPSE + 1, :: picture.shape[1] // _GLIMPSE + 1]
    if picture.dtype == np.uint8 and picture.shape[2] == 3 and _plainly_coloured(glimpse):
        return False
    row_step, column_step = (max(1, side // _SAMPLES_PER_SIDE) for side in picture.shape[:2])
    sample = picture[::row_step, ::column_step]
    colours = np.einsum("ij,nj->ni", TO_YCRCB / 255, to_uint8(sample)[..., :3].reshape(-1, 3))
    if sample.shape[2] == 4:
        colours = colours[sample[..., 3].reshape(-1) > 0]
    if not len(colours):
        return False
    luma, cr, cb = colours.T
    if _is_noise(cr, cb):
        return True
    band = (luma * (_TONAL_BANDS / 256)).astype(np.intp)
    counts = np.bincount(band)
    if (counts > len(colours) / 1000).sum() < _BANDS_OF_A_FULL_RANGE:
        return False
    return _is_noise(*(axis - (np.bincount(band, axis) / np.maximum(counts, 1))[band] for axis in (cr, cb)))


def _plainly_coloured(sample: Array) -> bool:
    """Whether many colours of like brightness are far apart in hue, as in no toned picture."""
    red, green, blue = sample.reshape(-1, 3).T.astype(np.int16)
    order = np.argsort(3 * red + 6 * green + blue)
    steps = np.abs(np.diff((red - green)[order])) + np.abs(np.diff((blue - green)[order]))
    return bool(np.count_nonzero(steps > _FAR_APART) > max(len(steps) / 10, _GLIMPSE))


def _is_noise(cr: ArrayLike, cb: ArrayLike) -> bool:
    square = np.square(cr) + np.square(cb)
    return bool(square.mean() < _NOISE**2 and (square > _PLAINLY_COLOURED**2).mean() < 5e-4)
