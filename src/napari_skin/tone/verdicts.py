"""What a reviewer has said of each region. It is kept by the region's box, since labels may be numbered anew."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from napari_skin.annotations.pieces import overlaps
from napari_skin.labelling.records import BOXES
from napari_skin.types import BBox

Verdict = Literal["accepted", "rejected", ""]
ACCEPTED: Verdict = "accepted"
REJECTED: Verdict = "rejected"
VERDICTS = f"verdict{BOXES}"
"""The key of a record's note."""
REJECTED_REASON = "It was rejected in review."

NO_REGION = (-1, -1, 0, 0)
"""The box of a row that says that nothing was found."""

_SAME_REGION = 0.5  # intersection over union


def verdicts_on(boxes: list[BBox], notes: Mapping[str, Any]) -> list[str]:
    """Each verdict goes to the box that it fits best, and never to a neighbour of that."""
    verdicts, best = [""] * len(boxes), np.full(len(boxes), _SAME_REGION)
    for verdict, judged in notes.get(VERDICTS, {}).items():
        for fits in overlaps(np.array(judged), np.array(boxes))[0]:
            for at in np.flatnonzero((fits == fits.max(initial=0)) & (fits > best)):
                verdicts[at], best[at] = verdict, fits[at]
    return verdicts


def with_verdicts(
    notes: Mapping[str, Any], boxes: list[BBox], given: Mapping[BBox, Verdict]
) -> dict[str, Any]:
    """The note, once some of a photograph's ``boxes`` have been ``given`` a verdict, or none."""
    note: dict[str, list[Any]] = {}
    for verdict in (ACCEPTED, REJECTED):
        earlier = notes.get(VERDICTS, {}).get(verdict, [])
        fits = overlaps(np.array(earlier), np.array(every := [*given, *boxes]))[0]
        kept = [
            box
            for box, fit in zip(earlier, fits, strict=True)
            if fit.max() <= _SAME_REGION or every[fit.argmax()] not in given
        ]
        note[verdict] = kept + [list(box) for box, said in given.items() if said == verdict]
    return {VERDICTS: note}
