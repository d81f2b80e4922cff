"""Regions of plain skin to measure: each face's cheeks and forehead, or all the skin without its highlights."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.annotations.pieces import Piece
from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration
from napari_skin.calibration.chart import Chart
from napari_skin.calibration.finding import search_for_chart
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.colorimetry.quartiles import CLIPPED
from napari_skin.defaults import BOUNDARY, DEFAULT_BY, By
from napari_skin.detection.detectors import Automatic, Scorer
from napari_skin.errors import check_choice
from napari_skin.faces.bare_skin import NO_BARE_SKIN, BareSkin
from napari_skin.faces.scan import Scan, scan
from napari_skin.labelling.classes import NOT_SKIN
from napari_skin.labelling.corrections import (
    NONE,
    REGION_BOXES,
    REGION_FLAGS,
    REGION_KIND,
    REGION_KINDS,
    REGION_NAMES,
    REGION_REASONS,
    Corrections,
    by_label,
)
from napari_skin.photos.capture import Capture
from napari_skin.photos.reading import as_capture
from napari_skin.runtime.threads import map_bands
from napari_skin.tone.flags import flags_of_face
from napari_skin.types import BBox

NO_SKIN = "No skin was found."
NO_FACE = "No face was found."
UNSURE_SKIN = "No face was found, and too little that is surely skin."
ALL_ERASED = "Every region was erased by hand."
EDITED_REGIONS = "edited regions"

_SURE, _LEAST_SURE_SHARE = 0.95, 0.02
_PATCHES_PER_SIDE = 24
_CHART_SEARCHED_AT = 300_000  # pixels; the network sees no smaller patches than this shows
_HIGHLIGHT_GAIN, _HIGHLIGHT_MARGIN = 1.35, 20  # times the mean green of the skin nearby, plus levels


@dataclass(frozen=True, eq=False)
class Regions:
    labels: Array
    """From 1: faces from left to right, or all the skin."""
    kind: str = ""
    """Either "face" or "skin"."""
    boxes: tuple[BBox | None, ...] = ()
    """Round each label, as (min_row, min_col, max_row, max_col); None for a label that was erased."""
    reasons: dict[int, str] = field(default_factory=dict)
    """Why a face's label has no pixels; under label 0, why there is no region at all."""
    work: str = ""
    """What of the user's work shaped them, in words."""
    names: dict[int, str] = field(default_factory=dict)
    flags: dict[int, str] = field(default_factory=dict)
    kinds: dict[int, str] = field(default_factory=dict)
    """Where they are not ``kind``."""
    pieces: dict[int, Piece] = field(default_factory=dict)
    """Each label's pixels. Where annotations overlap, ``labels`` can hold only one of them."""

    def notes(self) -> dict[str, Any]:
        """What is saved with them once they are edited."""
        boxes = {label: [list(box)] for label, box in enumerate(self.boxes, 1) if box and self.kind != "skin"}
        each: dict[str, Mapping[int, Any]] = {
            REGION_REASONS: self.reasons,
            REGION_FLAGS: self.flags,
            REGION_KINDS: self.kinds,
            REGION_BOXES: boxes,
        }
        return {REGION_KIND: self.kind} | {
            key: {str(label): value for label, value in note.items() if value} for key, note in each.items()
        }


def skin_regions(image: ArrayLike, *, by: By = DEFAULT_BY) -> NDArray[np.uint16]:
    """Find the labels that `measure` uses when it is given none.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    by : "auto", "faces" or "skin"
        "auto" takes the faces if there are any, or else the skin if it is plainly there.

    Returns
    -------
    (H, W) uint16 array
        Faces are numbered from the left. All the skin is label 1.

    Examples
    --------
    >>> int(ns.skin_regions(ns.read_image(ns.sample_path())).max())
    1
    """
    return find_regions(as_capture(image), by).labels


def find_regions(
    capture: Capture, by: By, corrections: Corrections = NONE, calibration: Calibration | None = None
) -> Regions:
    """The user's edited regions, if they are of the kind that is asked for; else those found under the user's
    labels or mask."""
    check_choice("kind of region", by, By)
    if corrections.regions is not None and suits(str(corrections.notes.get(REGION_KIND, "")), by):
        return edited_regions(corrections.regions, corrections.notes)
    picture = as_seen(capture, calibration)
    return replace(_found_regions(picture, by, corrections, calibration), work=corrections.on_the_mask)


def suits(kind: str, by: By) -> bool:
    return not kind or by == "auto" or (kind == "face") == (by == "faces")


def edited_regions(labels: Array, notes: Mapping[str, Any]) -> Regions:
    """A face keeps its box, unless its label is now somewhere else."""
    from scipy.ndimage import find_objects

    reasons = {label: why for label, why in by_label(notes, REGION_REASONS).items() if label}
    boxes: dict[int, Any] = {label: tuple(box) for label, (box,) in by_label(notes, REGION_BOXES).items()}
    pieces = {
        label: Piece(span[0].start, span[1].start, labels[span] == label)
        for label, span in enumerate(find_objects(labels), 1)
        if span
    }
    for label, piece in pieces.items():
        if label not in boxes or not piece.within(boxes[label]).any():
            boxes[label] = piece.box
    return Regions(
        labels,
        str(notes.get(REGION_KIND) or "skin"),
        tuple(map(boxes.get, range(1, max([0, *boxes, *reasons]) + 1))),
        reasons if pieces or reasons else {0: ALL_ERASED},
        EDITED_REGIONS,
        by_label(notes, REGION_NAMES),
        by_label(notes, REGION_FLAGS),
        by_label(notes, REGION_KINDS),
        pieces,
    )


def as_seen(capture: Capture, calibration: Calibration | None) -> Array:
    """Skin is easier to know in its true colours, above all in a raw file, which is not brightened."""
    return capture.srgb if calibration is None else calibration.render(calibration.adopt(capture), np.uint8)


def face_piece(
    face: BareSkin,
    shape: tuple[int, ...],
    zoom: float,
    corrections: Corrections,
    corner: tuple[int, int] = (0, 0),
) -> Piece:
    """Its bare skin, less what the user has ruled out. The picture of ``shape`` starts at ``corner``."""
    (rows, columns), mask = face.region(shape, zoom)
    piece = Piece(corner[0] + rows.start, corner[1] + columns.start, mask)
    if corrections.mask is not None:
        mask &= corrections.mask[piece.window] > 0
    elif corrections.labels is not None:
        mask &= corrections.labels[piece.window] != NOT_SKIN
    return piece


def plain_skin(picture: Array, probability: Array, chart: Chart | None) -> Array:
    skin = probability >= BOUNDARY
    if skin.any():
        _erase(chart or search_for_chart(picture, _CHART_SEARCHED_AT), skin)
    return skin


def chart_in(picture: Array, calibration: Calibration | None) -> Chart | None:
    chart = calibration.chart if calibration else None
    return chart if chart and chart.is_in(picture) else None


def _found_regions(
    picture: Array, by: By, corrections: Corrections, calibration: Calibration | None
) -> Regions:
    chart = chart_in(picture, calibration)
    scanned, labels = scan(picture), np.zeros(picture.shape[:2], np.uint16)
    if by != "skin" and scanned.bare_skins:
        return _face_regions(scanned, picture, labels, corrections, chart)
    if scanned.monochrome or by == "faces":
        return Regions(labels, reasons={0: MONOCHROME if scanned.monochrome else NO_FACE})
    probability = Scorer(picture, Automatic(), corrections).probability()
    skin = plain_skin(picture, probability, chart)
    is_unguided = by == "auto" and not corrections.on_the_mask
    if (
        is_unguided
        and skin.any()
        and np.count_nonzero(skin & (probability >= _SURE)) < _LEAST_SURE_SHARE * skin.size
    ):
        return Regions(labels, reasons={0: UNSURE_SKIN})
    drop_highlights(picture, skin)
    if not (piece := Piece.trimmed(skin)).mask.size:
        return Regions(labels, reasons={0: NO_SKIN})
    return Regions(skin.astype(np.uint16), "skin", (piece.box,), pieces={1: piece})


def _face_regions(
    scanned: Scan, picture: Array, labels: Array, corrections: Corrections, chart: Chart | None
) -> Regions:
    """Every face that counts gets a label, with pixels or with a reason."""
    faces, reasons, flags, pieces = scanned.faces(BOUNDARY, picture), {}, {}, {}
    from_the_left = sorted(range(len(faces)), key=lambda i: (faces[i].bbox[1], faces[i].bbox[0]))
    # The surer face is painted last.
    for i, label in reversed(list(enumerate((np.argsort(from_the_left) + 1).tolist()))):
        flags[label] = flags_of_face(bare := scanned.bare_skins[i])
        if faces[i].reason in ("", CLIPPED):
            piece = face_piece(bare, labels.shape, scanned.zoom_to(labels.shape), corrections)
            if piece.mask.any():
                labels[piece.window][piece.mask], pieces[label] = label, piece
                continue
        reasons[label] = faces[i].reason or NO_BARE_SKIN
    _erase(chart, labels)
    pieces = {label: piece._replace(mask=labels[piece.window] == label) for label, piece in pieces.items()}
    boxes = tuple(faces[i].bbox for i in from_the_left)
    return Regions(labels, "face", boxes, reasons, flags=flags, pieces=pieces)


def _erase(chart: Chart | None, labels: Array) -> None:
    """A chart's first two patches are made to look like skin."""
    if chart is not None:
        window, covered = chart.covered(labels.shape)
        labels[window][covered] = 0


def drop_highlights(picture: Array, skin: Array) -> None:
    """Judged against the skin nearby, so that a lighter person is not taken for a darker one's highlight."""
    height, width = skin.shape
    side = -(-max(height, width) // _PATCHES_PER_SIDE)
    step = max(1, side // 16)
    seen = skin[::step, ::step]
    rows, columns = (np.arange(0, size, step) // side for size in skin.shape)
    across = -(-width // side)
    patches, count = (rows[:, None] * across + columns)[seen], -(-height // side) * across
    totals = np.bincount(patches, to_uint8(picture[::step, ::step])[..., 1][seen], count)
    counts = np.bincount(patches, minlength=count)
    limits = np.where(counts, _HIGHLIGHT_GAIN * totals / np.maximum(counts, 1) + _HIGHLIGHT_MARGIN, 255)
    brightest = np.minimum(limits, 255).astype(np.uint8).reshape(-1, across).repeat(side, axis=1)[:, :width]

    def drop(band: slice) -> None:
        skin[band] &= to_uint8(picture[band])[..., 1] <= brightest[np.arange(band.start, band.stop) // side]

    map_bands(drop, height, width)
