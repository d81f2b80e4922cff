"""A photograph with its labels, as training and evaluation take them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import NOT_SKIN, SKIN, UNLABELLED


@dataclass(frozen=True)
class Pair:
    """A named photograph and its labels, which are read only when they are needed."""

    name: str
    read: Callable[[], tuple[Any, Any]]
    source: str = ""
    """The folder or layer that it comes from, for a model's record."""

    def arrays(self) -> tuple[Array, NDArray[np.uint8]]:
        """The checked picture and labels."""
        image, labels = self.read()
        try:
            picture = check_image(image)
        except SkinError as error:
            raise SkinError(f"{self.name}: {error}") from None
        return picture, check_labels(labels, picture.shape[:2], self.name)

    def __str__(self) -> str:
        return self.name


def check_labels(labels: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[np.uint8]:
    """Return contiguous uint8 labels, or raise a `SkinError` that starts with ``name``. True is skin."""
    given = np.asarray(labels)
    if given.shape != shape:
        raise SkinError(f"{name}: the labels have shape {given.shape}, but the photograph has {shape}.")
    if given.dtype.kind not in "buif":
        raise SkinError(f"{name}: the labels must be numbers, not {given.dtype}.")
    in_range = given.max() <= NOT_SKIN and (given.dtype.kind in "bu" or given.min() >= 0)
    if not in_range or (given.dtype.kind == "f" and (given % 1).any()):
        odd = given[~np.isin(given, (UNLABELLED, SKIN, NOT_SKIN))].max()
        hint = " If this is a mask, in which 0 is not skin, pass it through labels_from_mask." * int(
            odd == 255
        )
        raise SkinError(
            f"{name}: labels are 0 (unlabelled), 1 (skin) or 2 (not skin), but these hold {odd:g}.{hint}"
        )
    return np.ascontiguousarray(given, np.uint8)
