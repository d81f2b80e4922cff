"""An ellipse for each bucket of lightness, and smooth curves through them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.models.geometry import Outline, u_from_matrix
from napari_skin.runtime.maths import blur_matrix, gaussian_weights
from napari_skin.training.ellipse_fit import TooFewColours, fit_ellipse
from napari_skin.training.recipe import Centre, Recipe

BUCKETS, BUCKET_WIDTH = 10, 10

_SMOOTHING = 8.0  # standard deviation, in lightness, of the weights that blend the buckets
_DENSITY_SMOOTHING = 4.0
_STRAY_SHARE, _MARGIN = 0.0005, 5  # the model ends this far beyond all but this share of the pixels
_COMMON, _SMALLEST_AREA = 0.5, 0.15  # see _taper


@dataclass(frozen=True)
class Bucket:
    """The ellipse of one bucket, at the mean lightness of its ``share`` of the pixels."""

    lightness: float
    share: float
    outline: Outline


def bucket_numbers(lightness: Array) -> Array:
    return np.clip(lightness / BUCKET_WIDTH, 0, BUCKETS - 1).astype(np.uint8)


def fit_buckets(points: Array, weights: Doubles, centre: Centre, coverage: float) -> list[Bucket]:
    """Each holds ``coverage`` of its own pixels. Buckets with too few colours are left out."""
    numbers, buckets = bucket_numbers(points[:, 0]), []
    order, total = np.argsort(numbers, kind="stable"), weights.sum()
    for members in np.split(order, np.searchsorted(numbers[order], np.arange(1, BUCKETS, dtype=np.uint8))):
        own, own_weights = points.take(members, axis=0), weights[members]
        with suppress(TooFewColours):
            middle, matrix = fit_ellipse(own[:, 1:], own_weights, centre, coverage)
            outline = Outline(tuple(middle.tolist()), u_from_matrix(matrix))
            lightness = float(np.average(own[:, 0], weights=own_weights))
            buckets.append(Bucket(lightness, float(own_weights.sum() / total), outline))
    return buckets


def fit_slices(points: Array, weights: Doubles, recipe: Recipe, coverage: float) -> Doubles:
    """Rows of lightness, centre x, y and u0 to u2, a unit of lightness apart, up to a common scale.

    Each row is a weighted mean of the buckets, so it is always an ellipse and never leaves their range.
    """
    buckets = fit_buckets(points, weights, recipe.centre, coverage)
    if not buckets:
        raise TooFewColours("Too few colours for a fit in any bucket of lightness. Label more skin.")
    density = np.bincount(np.clip(points[:, 0] + 0.5, 0, 100).astype(np.uint8), weights, 101)
    stray = min(_STRAY_SHARE, (1 - coverage) / 2)
    reached = np.cumsum(density) / density.sum()
    lowest, highest = (int(np.argmax(reached > share)) for share in (stray, 1 - stray - 1e-12))
    lightness = np.arange(max(lowest - _MARGIN, 0), min(highest + _MARGIN, 100) + 1.0)

    blend = gaussian_weights(
        lightness, [b.lightness for b in buckets], _SMOOTHING, [b.share for b in buckets]
    )
    outlines = [bucket.outline for bucket in buckets]
    u = _blend_axes(blend, outlines) if recipe.smoothing == "axes" else blend @ [o.u for o in outlines]
    if recipe.taper:
        u /= _taper(density)[lightness.astype(int), None]
    return np.column_stack([lightness, blend @ [o.centre for o in outlines], u])


def _blend_axes(blend: Doubles, outlines: list[Outline]) -> Doubles:
    axes = np.exp(blend @ np.log([outline.axes for outline in outlines]))
    # Doubled, since an axis at 179 degrees is next to one at 1.
    angles = np.angle(blend @ np.exp(2j * np.radians([outline.angle for outline in outlines])), deg=True) / 2
    return np.array(
        [Outline.from_axes((0, 0), a, b, turn).u for (a, b), turn in zip(axes, angles, strict=True)]
    )


def _taper(density: Array) -> Doubles:
    """The factor on an ellipse's area: 1 at each lightness that is common, and less where skin is rare.

    A full-sized ellipse there would take in much shadow or highlight for little skin.
    """
    blur = blur_matrix(len(density), _DENSITY_SMOOTHING)
    smooth = blur @ density
    return np.asarray(blur @ np.clip(smooth / (_COMMON * smooth.max()), _SMALLEST_AREA, 1))
