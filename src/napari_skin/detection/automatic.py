"""Automatic skin detection for pictures, stacks and lazy arrays."""

import uuid
import warnings
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.colorimetry.pixels import Floats, as_dask, check_image
from napari_skin.detection.detectors import Automatic, Scorer
from napari_skin.detection.planes import Planes
from napari_skin.errors import SkinWarning
from napari_skin.labelling.corrections import Corrections
from napari_skin.models.base import check_rho


def detect_skin(image: ArrayLike, *, labels: ArrayLike | None = None, rho: float = 1.0) -> Floats:
    """The probability that each pixel is skin, by the network, on the photograph's own edges.

    Eyes, brows, lips and teeth are left out. A swatch or a close-up with no shape is judged by its hue.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
        Each plane of a stack is its own photograph. Dask or Zarr input gives a Dask array.
    labels : (..., H, W) or (H, W) array
        1 where there is skin, 2 where there is not, and 0 elsewhere. A few dabs steer the detector.
    rho
        Multiplies the odds of skin.

    Returns
    -------
    (..., H, W) float32 array in 0..1; skin from 0.5. Transparent pixels get 0, and so does a monochrome
    picture, with a `SkinWarning`.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> skin = detect_skin(astronaut()) >= 0.5
    >>> bool(skin[120, 205]), bool(skin[350, 150])
    (True, False)
    """
    planes = Planes(image, labels)
    source, stack = planes.image, planes.shape
    rho = check_rho(rho)

    def score(pixels: ArrayLike, plane: tuple[int, ...]) -> Floats:
        scorer = Scorer(check_image(pixels), Automatic(rho), Corrections(planes.labels_at(plane)))
        if scorer.monochrome:
            warnings.warn(MONOCHROME, SkinWarning, stacklevel=3)
        return scorer.probability()

    if getattr(source, "chunks", None):
        whole_planes = as_dask(source).rechunk((*(1 for _ in stack), -1, -1, -1))
        lazy = whole_planes.map_blocks(
            lambda block, block_id: score(block.reshape(block.shape[-3:]), block_id[: len(stack)]).reshape(
                block.shape[:-1]
            ),
            drop_axis=len(stack) + 2,
            meta=np.empty((0,) * (len(stack) + 2), np.float32),
            name=f"skin-{uuid.uuid4().hex}",
        )
        return cast(Floats, lazy)
    if not stack:
        return score(source, ())
    probability = np.empty(source.shape[:-1], np.float32)
    for plane in np.ndindex(stack):
        probability[plane] = score(source[plane], plane)
    return probability
