"""One ellipse or ellipsoid through weighted colours (Zeng and Luo, eq. 2 and 3)."""

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.errors import SkinError
from napari_skin.runtime.maths import weighted_quantile
from napari_skin.training.recipe import Centre

FEWEST_COLOURS = 10

_LEAST_SPREAD = 0.05  # in the space's units; a step of one 8-bit level is about 0.4


class TooFewColours(SkinError):
    """The colours do not span an ellipse."""


def fit_ellipse(points: Array, weights: Doubles, centre: Centre, coverage: float) -> tuple[Doubles, Doubles]:
    """The centre and the matrix of Phi, for N x 2 or N x 3 ``points``."""
    if len(points) < FEWEST_COLOURS:
        raise TooFewColours(
            f"Too few colours for a fit: the labelled skin has {len(points)} once the rarest are dropped, "
            f"and {FEWEST_COLOURS} are needed. Label more skin."
        )
    # einsum on a row for each axis: a matrix product would wake BLAS's threads for no gain.
    offsets = np.array(points.T, np.float64, order="C")
    shares = weights / weights.sum()
    mean = np.einsum("ij,j->i", offsets, shares)
    middle = offsets.mean(axis=1) if centre == "distinct" else mean
    offsets -= middle[:, None]
    spread = np.einsum("ij,kj,j->ik", offsets, offsets, shares) - np.outer(mean - middle, mean - middle)
    narrowest = np.linalg.eigvalsh(spread)[0]
    if narrowest < _LEAST_SPREAD**2:
        raise TooFewColours(
            "Too few colours for a fit: those of the labelled skin lie along a line or in a plane. "
            "Label more varied skin."
        )
    inverse = np.linalg.inv(spread)
    phi = np.einsum("ij,ij->j", np.einsum("ik,kj->ij", inverse, offsets), offsets)
    boundary = weighted_quantile(phi, weights, coverage)
    if shares.max() >= coverage or boundary * narrowest < _LEAST_SPREAD**2:
        raise TooFewColours(
            f"Too few colours for a fit: one colour makes up {coverage:.0%} of the labelled skin or more. "
            "Label more varied skin, or raise the coverage."
        )
    return middle, inverse / boundary
