"""Segments as a Labels layer with their features, and faces as boxes."""

from functools import partial
from typing import Literal

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Shapes
from napari.utils import CyclicLabelColormap

from napari_skin.arrays import Array
from napari_skin.defaults import (
    BOUNDARY,
    CLOSE_MEMORY,
    DEFAULT_CRITERION,
    DEFAULT_METHOD,
    FACE_MODEL,
    CriterionName,
    Method,
)
from napari_skin.errors import SkinError, check_choice
from napari_skin.faces.face import BOX_COLOUR, Face
from napari_skin.faces.finding import find_faces
from napari_skin.faces.tables import face_table
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.layers.labelling import paint, skin_labels
from napari_skin.layers.marks import photograph_of, unwrap
from napari_skin.layers.photo import Photo, Plane
from napari_skin.layers.registry import models_of
from napari_skin.layers.results import find_result, role_of, show_result
from napari_skin.layers.segments_work import (
    OUTLINE,
    PICKED_OUTLINE,
    ScoredSegments,
    score_segments,
    segment_photo,
)
from napari_skin.models.loading import ModelLike
from napari_skin.segments.drawing import OUTLINE_COLOUR
from napari_skin.segments.segmentation import segment

View = Literal["outlines", "colours", "probability"]

DEFAULT_VIEW: View = "outlines"
SEGMENTS_ROLE, OUTLINES_ROLE, FACES_ROLE = "segments", "segment outlines", "faces"

_PICKED_COLOUR = (255, 60, 220, 255)
_ON_HOVER = ["face_probability", "skin_probability", "ellipse_similarity", "area_share", "colour", "texture"]


def show_segments(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    n_segments: int | None = None,
    *,
    threshold: float | None = None,
    levels: int | None = None,
    criterion: CriterionName = DEFAULT_CRITERION,
    view: View = DEFAULT_VIEW,
    model: ModelLike = FACE_MODEL,
    adapt_to: int | None = None,
    memory: float = CLOSE_MEMORY,
    all_planes: bool = False,
) -> Labels:
    """Segment a photograph, and show its segments with their features on hover.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    n_segments, threshold, levels, criterion
        As for `segment`.
    view : "outlines", "colours" or "probability"
        The last is face probability, from black to white.
    model : SkinModel, built-in name, or saved model's path
    adapt_to : int, optional
        The label of a segment to adapt ``model`` to.
    memory : float
        As for `SkinModel.adapted`.
    all_planes : bool
        Cover the whole of a stack, not only the shown plane.

    Returns
    -------
    Labels layer
        ``metadata["table"]`` is that of `describe_segments`.

    Examples
    --------
    >>> len(ns.show_segments(viewer, n_segments=12).metadata["table"])
    12
    """
    check_choice("view", view, View)
    skin_model = models_of(viewer).get(model)
    divide = partial(segment, n_segments=n_segments, threshold=threshold, levels=levels, criterion=criterion)
    segmented = segment_photo(Photo.of(viewer, layer), divide, all_planes)
    if adapt_to is not None:
        skin_model = skin_model.adapted(segmented.segment(adapt_to).colour, memory)
    return add_segments(viewer, score_segments(segmented, skin_model, adapt_to), view)


def show_faces(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    min_probability: float = BOUNDARY,
    *,
    method: Method = DEFAULT_METHOD,
    model: ModelLike = FACE_MODEL,
    all_planes: bool = False,
) -> Shapes:
    """Box a photograph's faces.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    min_probability, method, model
        As for `find_faces`.
    all_planes : bool
        Cover the whole of a stack, not only the shown plane.

    Returns
    -------
    Shapes layer
        With a row of features for each face.

    Examples
    --------
    >>> len(ns.show_faces(viewer).data)
    1
    """
    photo, skin_model = Photo.of(viewer, layer), models_of(viewer).get(model)
    find = partial(find_faces, min_probability=min_probability, method=method, model=skin_model)
    faces = {part.plane: find(part.pixels) for part in photo.each_plane(all_planes)}
    return add_faces(viewer, photo, faces)


def label_segment(viewer: ViewerModel, segments: Labels, label: int, *, skin: bool = True) -> Labels:
    """Put a segment in the skin labels.

    Parameters
    ----------
    viewer : napari.Viewer
    segments : Labels layer
        From `show_segments`.
    label : int
    skin : bool
        False marks it as not skin.

    Returns
    -------
    Labels layer
        The skin labels.

    Examples
    --------
    >>> segments = ns.show_segments(viewer)
    >>> int(ns.label_segment(viewer, segments, segments.data[122, 198]).data[122, 198])
    1
    """
    segments = unwrap(segments)
    image_layer = photograph_of(viewer, segments) if role_of(segments) == SEGMENTS_ROLE else None
    if image_layer is None:
        raise SkinError(f"{segments.name} does not hold the segments of an open photograph.")
    planes = segments.metadata["planes"]
    if label not in range(1, len(planes) + 1):
        raise SkinError(f"There is no segment {label!r}: the labels run from 1 to {len(planes)}.")
    photo = Photo.of(viewer, image_layer).at_plane(planes[int(label) - 1])
    target = skin_labels(viewer, image_layer)
    mask = photo.to_layer(photo.from_layer(segments.data) == label)
    paint(target, mask, SKIN if skin else NOT_SKIN, photo.plane)
    return target


def add_segments(viewer: ViewerModel, scored: ScoredSegments, view: View) -> Labels:
    segmented, table = scored.segmented, scored.table
    show = partial(show_result, viewer, segmented.photo, whole_stack=segmented.whole_stack, opacity=1)
    shown = find_result(viewer, segmented.photo.layer, SEGMENTS_ROLE, Labels)
    if shown is None or shown.data is not segmented.labels:
        shown = show(SEGMENTS_ROLE, Labels, segmented.labels, name="Segments")
    shown.editable = False  # the features would no longer be true
    shown.metadata.update(table=table, planes=segmented.planes)
    hover = table[_ON_HOVER].astype(dict.fromkeys(set(_ON_HOVER) - {"colour"}, float)).round(3)
    shown.features = hover.assign(index=table["label"])

    fills = np.zeros((len(table) + 1, 4))
    if view != "outlines":
        fills[1:, :3] = segmented.rows["colour"] if view == "colours" else table[["face_probability"]]
        fills[1:, 3] = 1
    _colour(shown, fills)

    lines = find_result(viewer, segmented.photo.layer, OUTLINES_ROLE, Labels)
    if lines is None or lines.data is not scored.outlines:
        lines = show(OUTLINES_ROLE, Labels, scored.outlines, name="Outlines")
    lines.editable = False
    inks = np.zeros((3, 4))
    inks[OUTLINE], inks[PICKED_OUTLINE] = (*OUTLINE_COLOUR, 255 * (view == "outlines")), _PICKED_COLOUR
    _colour(lines, inks / 255)
    return shown


def _colour(layer: Labels, colours: Array) -> None:
    """Give label n ``colours[n]``. napari takes a fifth of a second to set a direct colormap; not a cyclic one."""
    colours = colours.astype(np.float32)
    if not np.array_equal(layer.colormap.colors, colours):
        layer.colormap = CyclicLabelColormap(colours)


def add_faces(viewer: ViewerModel, photo: Photo, faces: dict[Plane, list[Face]]) -> Shapes:
    boxes = [
        photo.box_on_layer(face.bbox) + np.array([*plane, 0, 0])
        for plane, found in faces.items()
        for face in found
    ]
    shown = find_result(viewer, photo.layer, FACES_ROLE, Shapes)
    if shown is not None and shown.metadata["faces"] == faces and len(shown.data) == len(boxes):
        return shown  # as while the detail changes; napari is slow to redraw shapes
    shown = show_result(viewer, photo, FACES_ROLE, Shapes, [], name="Faces", whole_stack=True, opacity=1)
    shown.metadata["faces"] = faces
    if boxes:
        shown.add_rectangles(
            boxes, edge_width=max(photo.shape) / 250, edge_color=BOX_COLOUR, face_color="transparent"
        )
    table = face_table([face for found in faces.values() for face in found])
    shown.features = table
    shown.text = {
        "string": {
            "encoding_type": "ManualStringEncoding",
            "array": [f"{p:.2f}" for p in table["probability"]],
        },
        "color": BOX_COLOUR,
        "anchor": "upper_left",
        "translation": [0] * len(photo.plane) + [-max(photo.shape) / 200, 0],
        "size": 11,
    }
    shown.editable = False
    return shown
