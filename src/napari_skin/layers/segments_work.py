"""The slow part of showing segments and faces, which any thread may do."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from napari_skin.arrays import Array
from napari_skin.defaults import Method
from napari_skin.errors import SkinError
from napari_skin.faces.face import Face
from napari_skin.faces.finding import faces_by_colour, find_faces
from napari_skin.faces.tables import segment_table
from napari_skin.layers.photo import Photo, Plane
from napari_skin.models.base import SkinModel
from napari_skin.photos.resizing import working_copy
from napari_skin.photos.stored import MAX_PIXELS
from napari_skin.segments.drawing import outlines
from napari_skin.segments.features import Segment, segment_features
from napari_skin.types import Progress, no_progress

if TYPE_CHECKING:
    import pandas as pd

OUTLINE, PICKED_OUTLINE = 1, 2


@dataclass(frozen=True, eq=False)
class Segmented:
    """One plane or a whole stack, segmented. Labels run on from plane to plane, so each is one segment's."""

    photo: Photo
    whole_stack: bool
    labels: Array
    """On the layer, as `outlines` is."""
    outlines: Array
    rows: Array
    """Upright features; label n is row n - 1."""
    planes: list[Plane]
    """Of each row."""
    copies: dict[Plane, Array]
    """Each plane's `working_copy`."""
    network_faces: dict[Plane, list[Face]] = field(default_factory=dict)
    """Of the planes that have been asked for, since no setting changes them."""

    def segment(self, label: int) -> Segment:
        if label not in range(1, len(self.rows) + 1):
            raise SkinError(f"There is no segment {label!r}: the labels run from 1 to {len(self.rows)}.")
        return Segment.from_row(self.rows[int(label) - 1])

    def outlines_with(self, label: int | None) -> Array:
        """`outlines`, with those of one segment marked."""
        if label is None:
            return self.outlines
        marked, photo = self.outlines.copy(), self.photo.at_plane(self.planes[label - 1])
        top, left, bottom, right = self.segment(label).bbox
        longest = 2 * max(photo.shape)  # twice as thick as the others
        margin = longest // 200 + 2
        near = np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]
        photo.from_layer(marked)[near][outlines(photo.from_layer(self.labels)[near] == label, longest)] = (
            PICKED_OUTLINE
        )
        return marked


@dataclass(frozen=True, eq=False)
class ScoredSegments:
    """Segments under a skin model."""

    segmented: Segmented
    table: "pd.DataFrame"
    outlines: Array


def segment_photo(
    photo: Photo, divide: Callable[[Array], Array], all_planes: bool, progress: Progress = no_progress
) -> Segmented:
    """``divide`` is `segment` with its settings."""
    whole_stack = all_planes and bool(photo.plane)
    shape = (*(photo.stack_shape if whole_stack else (1,) * len(photo.plane)), *photo.layer_shape)
    if math.prod(shape) > MAX_PIXELS:
        raise SkinError(
            f"{photo.layer.name} is over {MAX_PIXELS // 10**6} megapixels, too many to segment at once."
        )
    labels, drawn = np.empty(shape, np.int32), np.empty(shape, np.uint8)
    rows: list[Array] = []
    planes: list[Plane] = []
    copies: dict[Plane, Array] = {}
    for part in photo.each_plane(whole_stack, progress):
        upright = divide(part.pixels)
        rows.append(segment_features(part.pixels, upright))
        rows[-1]["label"] += len(planes)
        np.add(upright, len(planes), out=part.from_layer(labels))
        part.from_layer(drawn)[:] = outlines(upright)
        planes += [part.plane] * len(rows[-1])
        copies[part.plane] = working_copy(part.pixels)
    labels = labels.astype(np.min_scalar_type(len(planes)))  # napari recolours narrow types much faster
    return Segmented(photo, whole_stack, labels, drawn, np.concatenate(rows), planes, copies)


def score_segments(segmented: Segmented, model: SkinModel, picked: int | None = None) -> ScoredSegments:
    table = segment_table(segmented.rows, model)
    if segmented.photo.plane:
        table.insert(1, "plane", [" ".join(map(str, plane)) for plane in segmented.planes])
    return ScoredSegments(segmented, table, segmented.outlines_with(picked))


def faces_of(
    segmented: Segmented, min_probability: float, model: SkinModel, method: Method, progress: Progress
) -> dict[Plane, list[Face]]:
    faces, photo = {}, segmented.photo
    for done, (plane, copy) in enumerate(segmented.copies.items()):
        progress(done, len(segmented.copies))
        if method == "colour":
            faces[plane] = faces_by_colour(copy, photo.shape, min_probability, model)
        else:
            if plane not in segmented.network_faces:
                segmented.network_faces[plane] = find_faces(photo.at_plane(plane).pixels, 0)
            faces[plane] = [
                face for face in segmented.network_faces[plane] if face.probability >= min_probability
            ]
    return faces
