"""A picture or a stack with its labels, taken a plane at a time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array, check_image
from napari_skin.errors import SkinError


class Planes:
    """It checks shapes and types without reading anything, so lazy data stays lazy."""

    def __init__(self, image: ArrayLike, labels: ArrayLike | None) -> None:
        source: Any = image if hasattr(image, "shape") else np.asarray(image)
        self.image = source
        self._labels: Any = labels if labels is None or hasattr(labels, "shape") else np.asarray(labels)
        full = tuple(self.image.shape)
        self.shape: tuple[int, ...] = full[:-3]
        """The sizes of the axes before the rows; empty for a single picture."""
        check_image(np.broadcast_to(np.zeros((), self.image.dtype), full if 0 in full else full[-3:]))
        if self._labels is not None and tuple(self._labels.shape) not in (full[:-1], full[-3:-1]):
            raise SkinError(f"The labels have shape {self._labels.shape}, but the image has {full[:-1]}.")

    def labels_at(self, plane: tuple[int, ...]) -> Array | None:
        """Labels of only rows and columns serve every plane."""
        if self._labels is None:
            return None
        return np.asarray(self._labels[plane] if len(self._labels.shape) > 2 else self._labels)
