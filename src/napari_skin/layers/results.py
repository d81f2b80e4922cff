"""Result layers: one for each photograph and role, lined up with it, and updated in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Shapes

from napari_skin.layers.canvas_guard import guard_canvas
from napari_skin.layers.current import current_if_any
from napari_skin.layers.marks import RESULT_KEY, unwrap
from napari_skin.layers.photo import AnyLayer, Part, Photo

_TRANSFORMS = ("scale", "translate", "rotate", "shear", "affine", "units")
_FOLLOWER = "napari_skin_follower"  # napari holds callbacks weakly, so the result keeps its follower alive


def role_of(layer: Layer) -> str | None:
    """What one of our results shows. None for other layers, and for a copy that the user made of one."""
    mark = layer.metadata.get(RESULT_KEY)
    return str(mark["role"]) if mark and mark["id"] == str(layer.unique_id) else None


def results_of(viewer: ViewerModel, image_layer: Layer) -> list[Layer]:
    """The results that belong to a photograph, whatever they have been renamed to."""
    owner = str(image_layer.unique_id)
    return [c for c in unwrap(viewer).layers if role_of(c) and c.metadata[RESULT_KEY]["image"] == owner]


def find_result(viewer: ViewerModel, image_layer: Layer, role: str, kind: type[AnyLayer]) -> AnyLayer | None:
    return next(
        (c for c in results_of(viewer, image_layer) if role_of(c) == role and isinstance(c, kind)), None
    )


def remove_results(viewer: ViewerModel, image_layer: Layer, role_prefix: str = "") -> None:
    remove_layers(
        viewer, [c for c in results_of(viewer, image_layer) if str(role_of(c)).startswith(role_prefix)]
    )


def remove_layers(viewer: ViewerModel, gone: list[Layer]) -> None:
    """As one change, since napari pauses to collect garbage after each."""
    layers = unwrap(viewer).layers
    if gone:
        with layers.batched_update():
            for layer in gone:
                layers.remove(layer)


def on_plane(photo: Photo, upright: Any) -> Any:
    """An upright array as the data of a result that covers this plane alone."""
    return photo.to_layer(upright)[(None,) * len(photo.plane)]


def empty_labels(photo: Photo, dtype: Any = np.uint8) -> Any:
    """Zeros as the data of a `whole_stack` result. They take memory only where they are written."""
    return np.zeros((*photo.stack_shape, *photo.layer_shape), dtype)


def show_result(
    viewer: ViewerModel,
    photo: Photo,
    role: str,
    kind: type[AnyLayer],
    data: Any,
    *,
    name: str,
    whole_stack: bool = False,
    part: Part | None = None,
    **style: Any,
) -> AnyLayer:
    """Add the photograph's result for ``role``, or give new data to the one that is there.

    ``data`` lies on the layer: see `on_plane`, `empty_labels` and `Photo.box_on_layer`; an image's list is a
    pyramid. ``name`` and ``style``
    apply only to a new layer, so the user's changes last. The selection stays as it is, unless widgets are on
    another photograph: then they come to this one.
    """
    guard_canvas(viewer := unwrap(viewer))
    if (current := current_if_any(viewer)) is not None and photo.layer in viewer.layers:
        current.choose(photo.layer)
    layer = find_result(viewer, photo.layer, role, kind)
    multiscale = kind is Image and isinstance(data, list)
    pixels = data[0] if multiscale else data
    size = None if kind is Shapes or part else pixels.shape[len(photo.plane) :][:2]
    # A fresh Photo, so that the layer does not keep the converted pixels alive.
    place = partial(replace(photo).transforms, whole_stack=whole_stack, size=size, part=part)
    if layer is not None and (layer.ndim != len(photo.plane) + 2 or layer.multiscale != multiscale):
        viewer.layers.remove(layer)
        layer = None
    if layer is None:
        style |= {"ndim": len(photo.plane) + 2} if kind is Shapes else {"multiscale": multiscale}
        layer = kind(data, name=name, **place(), **style)
        # Marked before it is added, or the pickers would take it for a photograph.
        layer.metadata[RESULT_KEY] = {
            "role": role,
            "image": str(photo.layer.unique_id),
            "id": str(layer.unique_id),
        }
        with _selection_kept(viewer):
            viewer.add_layer(layer)
    else:
        layer.data = data
    if not hasattr(layer, _FOLLOWER):
        setattr(layer, _FOLLOWER, _Follower(viewer, photo.layer, layer))
    getattr(layer, _FOLLOWER).follow(place)
    return layer


def take_up_brush(viewer: ViewerModel, photo: Photo, labels: Labels) -> None:
    """Select a layer for painting, with a brush that suits the photograph's size."""
    unwrap(viewer).layers.selection.active = labels
    labels.visible, labels.mode = True, "paint"
    labels.brush_size = max(labels.brush_size, round(max(photo.shape) / 50))


@cache
def warm_up(kind: type[Labels | Shapes]) -> None:
    """Make a layer and drop it, on any thread. napari imports and compiles a good deal for the first of a kind."""
    if kind is Labels:
        Labels(np.zeros((2, 2), np.uint8))
    else:
        Shapes().add_rectangles(np.eye(2))


@contextmanager
def _selection_kept(viewer: ViewerModel) -> Iterator[None]:
    active = viewer.layers.selection.active
    yield
    if active is not None:
        viewer.layers.selection.active = active


class _Follower:
    """Moves a result with its photograph, until either is removed."""

    def __init__(self, viewer: ViewerModel, image_layer: Layer, result: Layer) -> None:
        self._layers = (image_layer, result)
        self._place: Any = dict
        self._connections: list[tuple[Any, Any]] = [
            (getattr(image_layer.events, name), self._move) for name in _TRANSFORMS
        ]
        self._connections.append((viewer.layers.events.removed, self._on_removed))
        for emitter, callback in self._connections:
            emitter.connect(callback)

    def follow(self, place: Any) -> None:
        self._place = place
        self._move()

    def _move(self) -> None:
        result = self._layers[1]
        for name, value in self._place().items():
            now = result.affine.affine_matrix if name == "affine" else getattr(result, name)
            if now != value if name == "units" else not np.allclose(now, value):
                setattr(result, name, value)

    def _on_removed(self, event: Any) -> None:
        if any(event.value is layer for layer in self._layers):
            for emitter, callback in self._connections:
                emitter.disconnect(callback)
            delattr(self._layers[1], _FOLLOWER)
