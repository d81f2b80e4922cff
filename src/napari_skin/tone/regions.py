"""Regions of plain skin to measure: without eyes, lips, hair or highlights."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.colorimetry.monochrome import MONOCHROME, is_monochrome
from napari_skin.colorimetry.pixels import Array, check_image, to_uint8
from napari_skin.colorimetry.spaces import convert
from napari_skin.detection.adaptation import Adaptation
from napari_skin.detection.automatic import adapt
from napari_skin.errors import SkinError
from napari_skin.faces.settings import LIKELY
from napari_skin.runtime.threads import map_bands
from napari_skin.tone.modes import DEFAULT_BY, By

Box = tuple[int, int, int, int]

NO_SKIN = "No skin was found."
NO_FACE = "No face was found."
UNSURE_SKIN = "No face was found, and too little that is surely skin."

# Ellipses as (down, across, half height, half width), in a face box's heights and widths from its centre.
_OVAL = (0.03, 0.0, 0.55, 0.55)
_FEATURES = ((-0.13, -0.22, 0.1, 0.2), (-0.13, 0.22, 0.1, 0.2), (0.29, 0.0, 0.09, 0.25))  # eyes, mouth
_USUAL_DEVIATIONS = 3.0
_LEAST_DEVIATION = np.array([2.0, 1.0, 1.5])  # in L*, a*, b*, so that even skin is not whittled away
_MOST_SAMPLES = 20_000

_SURE, _LEAST_SURE_SHARE = 0.95, 0.03
_PATCHES_PER_SIDE = 24
_HIGHLIGHT_GAIN, _HIGHLIGHT_MARGIN = 1.35, 20  # times the mean green of the skin nearby, plus levels


@dataclass(frozen=True, eq=False)
class Regions:
    labels: NDArray[np.uint16]
    """From 1: faces from left to right, or all the skin."""
    kind: str = ""
    """Either "face" or "skin"."""
    boxes: tuple[Box, ...] = ()
    """Round each label, as (min_row, min_col, max_row, max_col)."""
    reason: str = ""
    """Why there are none."""


def skin_regions(image: ArrayLike, *, by: By = DEFAULT_BY) -> NDArray[np.uint16]:
    """The labels that `measure` uses when it is given none, to look at or to edit.

    ``by="faces"`` numbers the faces from the left, ``"skin"`` gives all the skin label 1, and ``"auto"``
    takes the faces if there are any, or else the skin if it is plainly there.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> int(skin_regions(astronaut()).max())
    1
    """
    return find_regions(check_image(image), by).labels


def check_by(by: object) -> None:
    if by not in get_args(By):
        raise SkinError(f"Cannot measure by {by!r}. Choose from {', '.join(get_args(By))}.")


def find_regions(picture: Array, by: By) -> Regions:
    check_by(by)
    labels = np.zeros(picture.shape[:2], np.uint16)
    if is_monochrome(picture):
        return Regions(labels, reason=MONOCHROME)
    adaptation = adapt(picture)
    faces = [face.bbox for face in adaptation.faces if face.probability >= LIKELY]
    if by == "faces" or (by == "auto" and faces):
        plain = [(box, _plain_face(picture, adaptation, box) & _within(box, _OVAL)) for box in faces]
        boxes = sorted((box for box, mask in plain if mask.any()), key=lambda box: (box[1], box[0]))
        for box, mask in reversed(plain):  # so that the surer face keeps what two share
            if box in boxes:
                labels[slices(box)][mask] = boxes.index(box) + 1
        if boxes or by == "faces":
            return Regions(labels, "face", tuple(boxes), "" if boxes else NO_FACE)

    probability = adaptation.probability(picture)
    skin = probability >= 0.5
    if not skin.any():
        return Regions(labels, reason=NO_SKIN)
    if by == "auto" and np.count_nonzero(probability >= _SURE) < _LEAST_SURE_SHARE * skin.size:
        return Regions(labels, reason=UNSURE_SKIN)
    _drop_highlights(picture, skin)
    for box in faces:
        skin[slices(box)] &= _plain_face(picture, adaptation, box)
    rows, columns = (np.flatnonzero(skin.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        return Regions(labels, reason=NO_SKIN)
    return Regions(skin.astype(np.uint16), "skin", ((rows[0], columns[0], rows[-1] + 1, columns[-1] + 1),))


def slices(box: Box) -> tuple[slice, slice]:
    return slice(box[0], box[2]), slice(box[1], box[3])


def _within(box: Box, ellipse: tuple[float, float, float, float]) -> Array:
    height, width = box[2] - box[0], box[3] - box[1]
    down, across = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in (height, width))
    y, x, half_height, half_width = ellipse
    return np.asarray(np.square((across - x) / half_width) < 1 - np.square((down[:, None] - y) / half_height))


def _plain_face(picture: Array, adaptation: Adaptation, box: Box) -> Array:
    """The skin in a face's box, less where eyes and mouth usually are, and less its own odd colours."""
    crop, (height, width) = picture[slices(box)], picture.shape[:2]
    window = box[0] / height, box[1] / width, box[2] / height, box[3] / width
    skin = adaptation.probability(crop, window=window) >= 0.5
    for feature in _FEATURES:
        skin &= ~_within(box, feature)
    middle = np.flatnonzero(skin & _within(box, _OVAL))
    if len(middle):
        lab = convert(crop, "cielab-d65")
        sample = lab.reshape(-1, 3)[middle[:: len(middle) // _MOST_SAMPLES + 1]]
        usual = np.median(sample, axis=0)
        deviation = np.maximum(1.4826 * np.median(np.abs(sample - usual), axis=0), _LEAST_DEVIATION)
        for axis in range(3):
            skin &= np.abs(lab[..., axis] - usual[axis]) <= float(_USUAL_DEVIATIONS * deviation[axis])
    return skin


def _drop_highlights(picture: Array, skin: Array) -> None:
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
