"""A search's example and its hits in the viewer."""

from typing import Any

from napari.components import ViewerModel
from napari.layers import Layer, Shapes

from napari_skin.arrays import Array
from napari_skin.faces.face import BOX_COLOUR, Face
from napari_skin.layers.current import current_if_any
from napari_skin.layers.marks import is_photo_layer, unwrap
from napari_skin.layers.opening import add_photograph
from napari_skin.layers.photo import PATH_KEY, Photo
from napari_skin.layers.results import results_of, role_of, show_result
from napari_skin.layers.segments import OUTLINES_ROLE, SEGMENTS_ROLE, show_segments
from napari_skin.layers.stepping import before_a_step, clear_left, leave, zoom_to
from napari_skin.photos.clips import read_frame
from napari_skin.photos.reading import read_image
from napari_skin.retrieval.hits import Hit, clock
from napari_skin.segments.features import Segment
from napari_skin.types import BBox

_OPENED_AS_A_HIT = "napari-skin hit"
_BOX_ROLE = "search box"


def open_hit(viewer: ViewerModel, hit: Hit) -> list[Layer]:
    """Show a hit's photograph or frame, in place of the hit before it unless that has been worked on.

    Parameters
    ----------
    viewer : napari.Viewer
    hit : Hit

    Returns
    -------
    list of layers
        The picture, then its matched face and its segments.

    Examples
    --------
    >>> index = ns.Index.build(ns.sample_folder())
    >>> ns.open_hit(viewer, index.search(faces=2)[0])[1].name
    'Matched face'
    """
    layer = (photo := add_hit(viewer, hit, read_hit(hit))).layer
    clear_left(viewer)
    mark_hit(viewer, photo, hit)
    show_segments(viewer, layer)
    return [layer, *results_of(viewer, layer)]


def read_hit(hit: Hit) -> Array:
    return read_image(hit.path) if hit.time is None else read_frame(hit.path, hit.time)


def add_hit(viewer: ViewerModel, hit: Hit, pixels: Array) -> Photo:
    """The picture alone. The hit before it waits for `clear_left`."""
    _make_room(viewer := unwrap(viewer))
    before_a_step(viewer)
    layer = add_photograph(viewer, hit.path, pixels)
    layer.metadata[_OPENED_AS_A_HIT] = True
    if hit.time is not None:
        layer.name = f"{hit.path.name} at {clock(hit.time)}"
        del layer.metadata[PATH_KEY]  # the file is not this picture
    photo = Photo.of(viewer, layer)
    zoom_to(viewer, photo, None)
    return photo


def mark_hit(viewer: ViewerModel, photo: Photo, hit: Hit) -> None:
    if hit.face and photo.layer in viewer.layers:
        _show_box(viewer, photo, hit.face.bbox, "Matched face")


def mark_example(viewer: ViewerModel, photo: Photo, example: Face | Segment) -> Layer:
    """Outline the face or segment that a search starts from."""
    shown = _show_box(viewer, photo, example.bbox, "Example")
    shown.name = "Example"
    return shown


def _show_box(viewer: ViewerModel, photo: Photo, bbox: BBox, name: str) -> Layer:
    style: dict[str, Any] = {
        "edge_color": BOX_COLOUR,
        "face_color": "transparent",
        "edge_width": max(photo.shape) / 250,
        "opacity": 1,
    }
    return show_result(viewer, photo, _BOX_ROLE, Shapes, [photo.box_on_layer(bbox)], name=name, **style)


def _make_room(viewer: ViewerModel) -> None:
    clear_left(viewer)
    for layer in [layer for layer in viewer.layers if _OPENED_AS_A_HIT in layer.metadata]:
        if {*map(role_of, results_of(viewer, layer))} <= {_BOX_ROLE, SEGMENTS_ROLE, OUTLINES_ROLE}:
            leave(layer)
    for layer in viewer.layers:
        if is_photo_layer(layer) or current_if_any(viewer) is None:  # or its results come back with it
            layer.visible = False
