"""A face that was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from napari_skin.arrays import Array
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.types import BBox

BOX_COLOUR = "#35f08c"


@dataclass(frozen=True)
class Face:
    """Where a face is, how sure that is, and its skin's colour. It says nothing of whose face it is."""

    bbox: BBox
    """(min_row, min_col, max_row, max_col), from forehead to chin; the last two are one past the end."""
    probability: float
    colour: tuple[float, float, float]
    """The median colour of the bare skin of its cheeks and forehead, as sRGB in 0..1. See ``reason``."""
    area_share: float
    """The box's share of the picture."""
    monochrome: bool = False
    """The face is grey, or its picture is toned like a sepia print."""
    reason: str = ""
    """Why ``colour`` is no skin tone: the face is monochrome, covered or clipped. Empty if it is one."""
    landmarks: Array | None = field(default=None, compare=False, repr=False)
    """5 x 2 (row, column): the eyes, the nose and the mouth's corners, each pair from the left as one faces
    it. None unless the network found the face."""
    spread: tuple[int, ...] = field(default=(), compare=False, repr=False)
    """How its skin's colours vary about their median, which a search compares too. Empty if that is not known."""

    @classmethod
    def placed(
        cls,
        box: Sequence[float],
        shape: tuple[int, ...],
        probability: float,
        colour: tuple[float, float, float],
        reason: str = "",
        landmarks: Array | None = None,
    ) -> Self:
        """With its box rounded, and cut to a picture of ``shape``."""
        height, width = shape[:2]
        top, left = min(max(round(box[0]), 0), height - 1), min(max(round(box[1]), 0), width - 1)
        bottom, right = min(max(round(box[2]), top + 1), height), min(max(round(box[3]), left + 1), width)
        share = (bottom - top) * (right - left) / (height * width)
        return cls(
            (top, left, bottom, right), probability, colour, share, reason == MONOCHROME, reason, landmarks
        )
