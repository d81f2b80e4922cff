"""The automatic detector beside the fixed models, and one photograph under either."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.monochrome import is_monochrome
from napari_skin.colorimetry.pixels import check_image
from napari_skin.defaults import AUTOMATIC, BOUNDARY
from napari_skin.detection.matte import SUREST, Matte
from napari_skin.detection.refinement import matte_of
from napari_skin.faces.scan import scan
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.labelling.pairs import check_labels
from napari_skin.models.base import SkinModel, TileScorer, check_rho
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.models.phi_codes import encode_phi
from napari_skin.photos.resizing import WHOLE, Extent, resized_map


@dataclass(frozen=True)
class Automatic:
    """`detect_skin`, with the methods of a `SkinModel`. Its ``rho`` multiplies the odds of skin."""

    rho: float = 1.0
    name: ClassVar[str] = AUTOMATIC
    trained_on: ClassVar[None] = None
    description: ClassVar[str] = (
        "A small network finds skin by how it looks, and the photograph's own colours sharpen its edges. "
        "Your skin labels steer it."
    )

    def probability(self, image: ArrayLike, *, rho: float | None = None) -> Floats:
        """`detect_skin` of one picture."""
        return Scorer(check_image(image), self).probability(rho)

    def phi_codes(self, image: ArrayLike) -> Array:
        """Phi is the odds against skin."""
        with np.errstate(divide="ignore"):
            return np.asarray(encode_phi(1 / self.probability(image, rho=1) - 1))

    def with_rho(self, rho: float) -> Self:
        return replace(self, rho=check_rho(rho))

    def figures(self) -> dict[str, str]:
        return {}

    def scorer(self, picture: Array, labels: Array | None = None) -> TileScorer:
        marks = None if labels is None else check_labels(labels, picture.shape[:2], "Skin labels")
        return matte_of(
            scan(picture), picture.shape, marks if marks is not None and marks.any() else None
        ).probability


Detector = SkinModel | Automatic
DetectorLike = ModelLike | Automatic


def load_detector(detector: DetectorLike) -> Detector:
    """`load_model`, which also knows "automatic"."""
    if isinstance(detector, Automatic):
        return detector
    return (
        Automatic() if isinstance(detector, str) and detector.lower() == AUTOMATIC else load_model(detector)
    )


class Scorer:
    """It studies the photograph once, so that another rho or a finer tile costs one pass over the pixels."""

    def __init__(self, image: Array, detector: Detector, corrections: Corrections = NONE) -> None:
        self.image, self._rho = image, detector.rho
        self.monochrome = is_monochrome(image)
        self._score: TileScorer | None = None
        if corrections.mask is not None:
            self._score = partial(_as_edited, corrections.mask)
        elif not self.monochrome:
            self._score = detector.scorer(image, corrections.labels)

    def probability(
        self, rho: float | None = None, tile: Array | None = None, extent: Extent = WHOLE
    ) -> Floats:
        """Of the photograph, or of a ``tile`` that shows ``extent`` of it at any resolution."""
        pixels, boundary = self.image if tile is None else tile, self._rho if rho is None else check_rho(rho)
        if self._score is None:
            return np.zeros(pixels.shape[:2], np.float32)
        return self._score(pixels, boundary, extent)

    def trimmed(self, faintest: float) -> tuple[Self, Array]:
        """A copy that is quick to say no wherever nothing near is that likely; and a coarse mask of the rest."""
        matte = getattr(self._score, "__self__", None)
        if not isinstance(matte, Matte) or matte.labels is not None or self._rho != 1:
            return self, np.full((1, 1), self._score is not None)
        trimmed, other = matte.trimmed(scan(self.image).picture, faintest), copy(self)
        other._score = trimmed.probability
        return other, trimmed.coefficients[3] != -SUREST


def _as_edited(mask: Array, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
    return (resized_map(mask, pixels.shape, extent) > 0).astype(np.float32)


def skin_share(probability: Floats) -> float:
    """The share of the picture that is skin."""
    return np.count_nonzero(probability >= BOUNDARY) / probability.size
