"""A face that was found."""

from dataclasses import dataclass

BOX_COLOUR = "#35f08c"


@dataclass(frozen=True)
class Face:
    """Where a face is, how sure that is, and its skin's colour. It says nothing of whose face it is."""

    bbox: tuple[int, int, int, int]
    """(min_row, min_col, max_row, max_col), from forehead to chin; the last two are one past the end."""
    probability: float
    colour: tuple[float, float, float]
    """Mean sRGB of its skin pixels, in 0..1, without eyes, hair or background."""
    area_share: float
    """The box's share of the picture."""
    monochrome: bool = False
    """The picture has no colour, so ``colour`` is no skin colour."""
