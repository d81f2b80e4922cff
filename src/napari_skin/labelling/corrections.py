"""The user's work on one photograph, in the form in which detecting and measuring heed it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from napari_skin.arrays import Array
from napari_skin.defaults import AUTOMATIC
from napari_skin.labelling.records import BOXES, LABELS, REGIONS, mask_part
from napari_skin.labelling.work import SavedWork

REGION_KIND, REGION_REASONS, REGION_NAMES = "region kind", "region reasons", "region names"
REGION_KINDS, REGION_FLAGS, REGION_BOXES = "region kinds", "region flags", f"region{BOXES}"
REGION_NOTES = REGION_KIND, REGION_REASONS, REGION_NAMES, REGION_KINDS, REGION_FLAGS, REGION_BOXES
"""Keys of a record's notes. All but the first hold something for each label."""
EDITED_MASK, SKIN_LABELS = "edited mask", "skin labels"


@dataclass(frozen=True, eq=False)
class Corrections:
    """Upright arrays, each None where the user has made none."""

    labels: Array | None = None
    """They steer the automatic detector."""
    mask: Array | None = None
    """An edited mask of the detector in use. It stands as it is."""
    regions: Array | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def gathered(
        cls,
        read: Callable[[str], Array | None],
        notes: Mapping[str, Any],
        detector: str,
        regions: bool = False,
    ) -> Self:
        """From a function that gives each part."""
        labels = read(LABELS) if detector == AUTOMATIC else None
        steering = labels if labels is not None and labels.any() else None
        return cls(steering, read(mask_part(detector)), read(REGIONS) if regions else None, notes)

    @property
    def on_the_mask(self) -> str:
        """What shapes the mask, in words; empty if nothing does."""
        return EDITED_MASK if self.mask is not None else SKIN_LABELS if self.labels is not None else ""


NONE = Corrections()


def saved_corrections(
    work: SavedWork | None, detector: str = AUTOMATIC, *, regions: bool = False
) -> tuple[Corrections, list[str]]:
    """A file's saved work, and what the user should know of it."""
    if work is None:
        return NONE, []
    return Corrections.gathered(work.read, work.record.notes, detector, regions), work.remarks


def by_label(notes: Mapping[str, Any], key: str) -> dict[int, Any]:
    return {int(label): value for label, value in notes.get(key, {}).items()}
