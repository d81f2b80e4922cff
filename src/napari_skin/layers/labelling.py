"""A photograph's skin labels as a Labels layer: 0 unlabelled, 1 skin, 2 not skin."""

from typing import Any

import numpy as np
from napari.utils import CyclicLabelColormap
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import CLASS_COLOURS, NOT_SKIN, SKIN
from napari_skin.labelling.records import LABELS
from napari_skin.layers.current import current_if_any
from napari_skin.layers.handles import Layer, Viewer, unwrap
from napari_skin.layers.keeping import Keeper, keeper_of
from napari_skin.layers.photo import Photo, photograph_layer
from napari_skin.layers.results import empty_labels, find_result, role_of, show_result
from napari_skin.layers.work import warn_of, work_of

_ROLE = "skin labels"
_NO_CLASS = (255, 255, 0)


def is_skin_labelling(layer: Layer) -> bool:
    """Whether `skin_labels` made this layer."""
    return role_of(layer) == _ROLE


def find_skin_labels(viewer: Viewer, image_layer: Layer) -> Layer | None:
    return find_result(viewer, image_layer, _ROLE)


def skin_labels(viewer: Viewer, image_layer: Layer | str | None = None) -> Layer:
    """Find or make the photograph's skin Labels layer, which covers the whole of a stack.

    If the photograph has a file, its saved labels come back. Every edit is saved from then on.
    """
    found = find_skin_labels(viewer, photograph := photograph_layer(viewer, image_layer))
    if found is not None:
        if current := current_if_any(viewer):
            current.choose(photograph)
        return found
    photo = Photo.of(viewer, image_layer)
    if photo.path is None:  # nothing comes back unasked, so the pixels need not be read
        return add_skin_labels(viewer, photo, None)
    warn_of(saved := work_of(photo.layer).saved(photo))
    return add_skin_labels(viewer, photo, saved.read(LABELS))


def add_skin_labels(viewer: Viewer, photo: Photo, saved: Array | None) -> Layer:
    """The main thread's part of `skin_labels`, given the plane's ``saved`` labels."""
    if (layer := find_skin_labels(viewer, photo.layer)) is None:
        layer = _add_layer(viewer, photo)
    keeper = labels_keeper(layer)
    if saved is not None and not keeper.holds_work(photo.plane):
        with keeper.resting():
            keeper.upright(photo.plane)[:] = saved
            keeper.given(photo.plane, saved=True)
        record = keeper.work.saved(photo).record
        keeper.seeds[photo.plane], keeper.growth = list(record.seeds), record.growth
        layer.refresh()
    return layer


def labels_keeper(layer: Layer) -> Keeper:
    if (keeper := keeper_of(layer)) is None or keeper.part != LABELS:
        raise SkinError(f"{layer.name} is not a layer of skin labels.")
    return keeper


def _add_layer(viewer: Viewer, photo: Photo) -> Layer:
    # Cyclic, since napari compiles a kernel on the main thread for its first direct colour map.
    colours = [(0, 0, 0, 0), *((*colour, 255) for colour in (*CLASS_COLOURS.values(), _NO_CLASS))]
    layer = show_result(
        viewer,
        photo,
        _ROLE,
        "labels",
        empty_labels(photo),
        name=f"Skin labels: {photo.layer.name}",
        whole_stack=True,
        colormap=CyclicLabelColormap(np.divide(colours, 255)),
        opacity=0.6,
    )
    Keeper(unwrap(viewer), work_of(photo.layer), LABELS, photo, layer)
    layer.events.selected_label.connect(_keep_to_classes)
    return layer


def _keep_to_classes(event: Any) -> None:
    if event.source.selected_label > NOT_SKIN:
        event.source.selected_label = SKIN


def paint(
    labels_layer: Layer,
    mask: ArrayLike,
    value: int,
    *,
    plane: tuple[int, ...] | None = None,
    corner: tuple[int, int] | None = None,
) -> int:
    """Write ``value`` where ``mask`` is true, as one step of napari's undo. Return how many pixels changed.

    ``mask`` lies on the layer (see `Photo.to_layer`). It covers either the whole of a stack, or one
    ``plane``: by default, the one that is shown. A mask of only a part has its first pixel at ``corner``.
    """
    layer, chosen = unwrap(labels_layer), np.asarray(mask, np.bool_)
    data = layer.data
    if chosen.shape == data.shape or chosen.ndim < 2 or set(chosen.shape[:-2]) - {1}:
        plane = ()
    else:
        chosen = chosen.reshape(chosen.shape[-2:])
        if plane is None:
            plane = labels_keeper(layer).shown_plane() if data.ndim > 2 else ()
    window = [slice(None)] * 2
    if corner is not None:
        window = [
            slice(start, start + length) for start, length in zip(corner, chosen.shape[-2:], strict=True)
        ]
    before = np.asarray(data[(*plane, ..., *window)])
    if before.shape != chosen.shape:
        raise SkinError(f"The mask has shape {chosen.shape}, but {layer.name} has {data.shape}.")
    changed = chosen & (before != value)
    # napari keeps the indices for undo, so they are as narrow as will do.
    narrow = np.min_scalar_type(max(data.shape))
    starts = (0,) * (changed.ndim - 2) + (corner or (0, 0))
    axes = np.ix_(*(np.arange(s, s + n, dtype=narrow) for s, n in zip(starts, changed.shape, strict=True)))
    indices = [np.broadcast_to(axis, changed.shape)[changed] for axis in axes]
    if count := len(indices[0]):
        layer.data_setitem((*(np.full(count, at, narrow) for at in plane), *indices), value)
    return count
