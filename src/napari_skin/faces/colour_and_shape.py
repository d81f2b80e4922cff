"""The face probability of Avrithis et al., section 4: a segment's skin colour and its outline."""

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Floats
from napari_skin.models.base import SkinModel


def skin_probability(colours: ArrayLike, model: SkinModel) -> Floats:
    """The model's probability of N sRGB colours in 0..1."""
    given = np.asarray(colours, np.float32)
    return model.probability(given[None])[0] if len(given) else np.empty(0, np.float32)


def face_probability(skin: ArrayLike, ellipse_similarity: ArrayLike) -> Floats:
    """Avrithis et al.'s probability that segments are faces, from their skin probability and their shape."""
    return np.multiply(skin, ellipse_similarity, dtype=np.float32)
