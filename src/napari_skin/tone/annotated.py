"""A region for each of the user's annotations: a mask as it is drawn, and in a box the face or else the skin."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_skin.annotations.annotation import Annotation
from napari_skin.annotations.pieces import overlaps, paint_pieces
from napari_skin.annotations.placing import Placed, place
from napari_skin.calibration.calibration import Calibration
from napari_skin.defaults import By
from napari_skin.faces.bare_skin import NO_BARE_SKIN
from napari_skin.labelling.corrections import REGION_BOXES, REGION_KIND, Corrections, by_label
from napari_skin.photos.capture import Capture
from napari_skin.tone.box_search import SAME_BOX, BoxSearch, Found
from napari_skin.tone.regions import EDITED_REGIONS, Regions, edited_regions, suits

ERASED = "It was erased by hand."


def annotated_regions(
    capture: Capture,
    path: Path,
    annotations: Sequence[Annotation],
    by: By,
    corrections: Corrections,
    calibration: Calibration | None,
) -> tuple[Regions, dict[int, str]]:
    """And each label's id, in the order of the annotations. Regions that the user has added come last, without."""
    search, shape = BoxSearch(capture, by, corrections, calibration), capture.shape[:2]
    placed = place(annotations, path, lambda: search.face_boxes)
    edited = None
    if corrections.regions is not None and suits(str(corrections.notes.get(REGION_KIND, "")), by):
        edited = edited_regions(corrections.regions, corrections.notes)
    taken = {} if edited is None else _edited_labels(placed, edited)
    claimed = search.faces_of(placed) if by != "skin" else {}
    spare = itertools.count(1 + (len(edited.boxes) if edited else 0))
    found, ids = dict[int, Found](), dict[int, str]()
    for at, each in enumerate(placed):
        ids[label := taken.get(at) or next(spare)] = each.id
        found[label] = (
            _as_edited(edited, label)._replace(box=each.box)
            if edited and at in taken
            else search.within(each, claimed.get(at))
        )
    if edited is not None:
        for label in sorted(
            edited.pieces.keys() - found.keys() - by_label(corrections.notes, REGION_BOXES).keys()
        ):
            found[label], ids[label] = _as_edited(edited, label), ""
    regions = _as_regions(found, shape)
    if edited is not None and (taken or len(ids) > len(placed)):
        return replace(regions, work=EDITED_REGIONS, names=edited.names), ids
    return replace(regions, work=corrections.on_the_mask), ids


def _as_regions(found: dict[int, Found], shape: tuple[int, ...]) -> Regions:
    pieces = {label: each.piece for label, each in found.items() if each.piece and each.piece.mask.any()}
    paint_pieces(labels := np.zeros(shape, np.uint16), pieces)
    return Regions(
        labels,
        boxes=tuple(found[label].box if label in found else None for label in range(1, max(found) + 1)),
        reasons={label: each.reason or NO_BARE_SKIN for label, each in found.items() if label not in pieces},
        flags={label: each.flags for label, each in found.items()},
        kinds={label: each.kind for label, each in found.items()},
        pieces=pieces,
    )


def _as_edited(edited: Regions, label: int) -> Found:
    kind, piece, flags = (
        edited.kinds.get(label, edited.kind),
        edited.pieces.get(label),
        edited.flags.get(label, ""),
    )
    return Found(edited.boxes[label - 1], kind, piece, flags, edited.reasons.get(label, ERASED))


def _edited_labels(placed: list[Placed], edited: Regions) -> dict[int, int]:
    """By position among the annotations. A mask gives way only to an edit of itself."""
    labels = [label for label, box in enumerate(edited.boxes, 1) if box]
    boxes, taken = np.array([box for box in edited.boxes if box]), dict[int, int]()
    fits, used = [], set()
    for at, each in enumerate(placed):
        if each.box:
            row = overlaps(np.array(each.box), boxes)[0][0]
            near = np.flatnonzero(row >= (1 if each.is_skin else SAME_BOX)).tolist()
            fits += [(-row[other], at, labels[other]) for other in near]
    for _, at, label in sorted(fits):
        if at not in taken and label not in used:
            used.add(taken.setdefault(at, label))
    return taken
