"""The type names that every package uses. Those of arrays are in `arrays`, which loads numpy."""

import os
from collections.abc import Callable

PathLike = str | os.PathLike[str]
BBox = tuple[int, int, int, int]
"""(min_row, min_col, max_row, max_col); the last two are one past the end."""
BBOX_COLUMNS = ("min_row", "min_col", "max_row", "max_col")
Window = tuple[slice, slice]
Progress = Callable[[int, int], None]
"""Called with (done, total). An exception raised in it stops the work and reaches the caller."""


def no_progress(done: int, total: int) -> None:
    """The default `Progress`, which tells nobody."""
