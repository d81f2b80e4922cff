"""One way to score a photograph, whether by a fixed model or by the automatic detector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from napari_skin.colorimetry.monochrome import is_monochrome
from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.detection.adaptation import WHOLE, Adaptation, Window
from napari_skin.detection.automatic import adapt
from napari_skin.models.base import SkinModel


@dataclass(frozen=True, eq=False)
class Scorer:
    """It studies the photograph once, so that another rho or a finer tile costs one pass over the pixels."""

    image: Array
    model: SkinModel | None
    """None for the automatic detector, which ``labels`` (1 skin, 2 not skin) may steer."""
    labels: Array | None = None

    @cached_property
    def monochrome(self) -> bool:
        return is_monochrome(self.image)

    def probability(
        self, rho: float | None = None, tile: Array | None = None, window: Window = WHOLE
    ) -> Floats:
        """Of the photograph, or of a ``tile`` that shows ``window`` of it at any resolution."""
        pixels = self.image if tile is None else tile
        if self.monochrome:
            return np.zeros(pixels.shape[:2], np.float32)
        if self.model is not None:
            return self.model.probability(pixels, rho=rho)
        return self._adaptation.probability(pixels, window=window, rho=1.0 if rho is None else rho)

    @cached_property
    def _adaptation(self) -> Adaptation:
        return adapt(self.image, labels=self.labels)


def skin_share(probability: Floats) -> float:
    """The share of the picture that is skin."""
    return np.count_nonzero(probability >= 0.5) / probability.size
