"""Sizing a boundary to hold a share of the pixels."""

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.srgb import Doubles


def covering_matrix(offsets: Doubles, weights: ArrayLike, spread: Doubles, coverage: float) -> Doubles:
    """The inverse of ``spread``, scaled so that Phi <= 1 holds ``coverage`` of the weight.

    ``offsets`` are N colours less the model's centre. The scale is the data's own quantile of Phi.
    """
    inverse = np.linalg.inv(spread)
    phi = np.einsum("ij,ij->i", offsets @ inverse, offsets)
    return np.asarray(
        inverse / np.quantile(phi, coverage, weights=np.asarray(weights), method="inverted_cdf")
    )
