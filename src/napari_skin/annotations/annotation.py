"""One of the user's boxes or masks."""

from typing import Any, NamedTuple


class Annotation(NamedTuple):
    """Plain values only, so that it can be stored as JSON."""

    image: str
    """As the user wrote it."""
    id: str
    box: tuple[float, ...] | None = None
    """x, y, width and height."""
    outline: Any = None
    """COCO's polygons or run lengths."""
    is_skin: bool = False
    """Whether the outline is to be measured as drawn, rather than searched for a face or for skin."""
    size: tuple[int, ...] | None = None
    """The height and width of the picture that it was drawn on, if that is known."""
    mask_file: str = ""
    reason: str = ""
    """Why it cannot be measured."""
