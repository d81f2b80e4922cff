"""The defaults of indexing and searching, apart from the work so that the command line starts at once."""

from typing import Literal

from napari_skin.faces.settings import CLOSE_MEMORY

Rank = Literal["similarity", "scale", "count"]

MEMORY: dict[Rank, float] = {"similarity": CLOSE_MEMORY, "scale": 0.9, "count": 0.9}
"""Eq. 3's m for each ranking: low follows the example, high keeps to skin in general."""
LIMIT = 20
FRAME_INTERVAL = 1.0
"""Seconds between the sampled frames of a clip."""
