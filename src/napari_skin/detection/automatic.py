"""Automatic skin detection for pictures, stacks and lazy arrays."""

import warnings

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.colorimetry.pixels import as_dask, check_image, check_stack, labels_by_plane, map_lazily
from napari_skin.detection.detectors import Automatic, Scorer
from napari_skin.errors import SkinWarning
from napari_skin.labelling.corrections import Corrections


def detect_skin(image: ArrayLike, *, labels: ArrayLike | None = None, rho: float = 1.0) -> Floats:
    """The probability that each pixel is skin, by the network, on the photograph's own edges.

    Eyes, brows, lips and teeth are left out. A swatch or a close-up with no shape is judged by its hue.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
        Dask or Zarr input gives a Dask array.
    labels : (..., H, W) or (H, W) array, optional
        1 where there is skin, 2 where there is not, and 0 elsewhere. A few dabs steer the detector.
    rho : float
        The most Phi that counts as skin. This detector's Phi is the odds against skin.

    Returns
    -------
    (..., H, W) float32 array
        In 0..1; skin from 0.5. Transparent pixels get 0, and so does a monochrome picture, with a warning.

    Examples
    --------
    >>> skin = ns.detect_skin(ns.read_image(ns.sample_path())) >= 0.5
    >>> bool(skin[120, 205]), bool(skin[350, 150])
    (True, False)
    """
    source, detector = check_stack(image), Automatic().with_rho(rho)
    stack, labels_at = source.shape[:-3], labels_by_plane(labels, source.shape)

    def score(pixels: ArrayLike, plane: tuple[int, ...]) -> Floats:
        scorer = Scorer(check_image(pixels), detector, Corrections(labels_at(plane)))
        if scorer.monochrome:
            warnings.warn(MONOCHROME, SkinWarning, stacklevel=3)
        return scorer.probability()

    if getattr(source, "chunks", None):
        planes = as_dask(source).rechunk((*(1 for _ in stack), -1, -1, -1))

        def score_block(block: Array, block_id: tuple[int, ...]) -> Floats:
            return score(block.reshape(block.shape[-3:]), block_id[: len(stack)]).reshape(block.shape[:-1])

        return map_lazily(
            score_block, planes, chunks=planes.chunks[:-1], dtype=f32, drop_axis=planes.ndim - 1
        )
    if not stack:
        return score(source, ())
    probability = np.empty(source.shape[:-1], f32)
    for plane in np.ndindex(stack):
        probability[plane] = score(source[plane], plane)
    return probability
