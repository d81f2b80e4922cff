"""A photograph's skin labels as a Labels layer: 0 unlabelled, 1 skin, 2 not skin."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from napari.utils import CyclicLabelColormap

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import CLASS_COLOURS, NOT_SKIN, SKIN
from napari_skin.labelling.records import LABELS
from napari_skin.layers.autosave import Autosaver, saver_of
from napari_skin.layers.current import current_if_any
from napari_skin.layers.marks import unwrap
from napari_skin.layers.photo import Photo, Plane, photograph_layer
from napari_skin.layers.results import empty_labels, find_result, role_of, show_result
from napari_skin.layers.work import warn_of, work_of

_ROLE = "skin labels"
_NO_CLASS = (255, 255, 0)


def is_skin_labelling(layer: Layer) -> bool:
    """Whether `skin_labels` made this layer."""
    return role_of(layer) == _ROLE


def find_skin_labels(viewer: ViewerModel, image_layer: Layer) -> Labels | None:
    return find_result(viewer, image_layer, _ROLE, Labels)


def skin_labels(viewer: ViewerModel, image_layer: Layer | str | None = None) -> Labels:
    """Find or make a photograph's skin labels. Saved ones come back, and every edit is saved.

    Parameters
    ----------
    viewer : napari.Viewer
    image_layer : Image layer or its name, optional
        By default, the current photograph.

    Returns
    -------
    Labels layer
        0 unlabelled, 1 skin, 2 not skin. It covers the whole of a stack.

    Examples
    --------
    >>> ns.skin_labels(viewer).data.shape
    (512, 512)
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


def labels_reader(viewer: ViewerModel, photo: Photo) -> Callable[[], Array | None]:
    """What `add_skin_labels` needs. Make it on the main thread, and call it on any."""
    is_open = find_skin_labels(viewer, photo.layer) is not None
    return lambda: None if is_open else work_of(photo.layer).saved(photo).read(LABELS)


def add_skin_labels(viewer: ViewerModel, photo: Photo, saved: Array | None) -> Labels:
    """The main thread's part of `skin_labels`, given the plane's ``saved`` labels."""
    if (layer := find_skin_labels(viewer, photo.layer)) is None:
        layer = _add_layer(viewer, photo)
    saver = labels_saver(layer)
    if saved is not None and not saver.holds_work(photo.plane):
        with saver.paused():
            saver.upright(photo.plane)[:] = saved
            saver.given(photo.plane, saved=True)
        record = saver.work.saved(photo).record
        saver.seeds[photo.plane], saver.growth = list(record.seeds), record.growth
        layer.refresh()
    return layer


def labels_saver(layer: Layer) -> Autosaver:
    if (saver := saver_of(layer)) is None or saver.part != LABELS:
        raise SkinError(f"{layer.name} is not a layer of skin labels.")
    return saver


def _add_layer(viewer: ViewerModel, photo: Photo) -> Labels:
    # Cyclic, since napari compiles a kernel on the main thread for its first direct colour map.
    colours = [(0, 0, 0, 0), *((*colour, 255) for colour in (*CLASS_COLOURS.values(), _NO_CLASS))]
    layer = show_result(
        viewer,
        photo,
        _ROLE,
        Labels,
        empty_labels(photo),
        name=f"Skin labels: {photo.layer.name}",
        whole_stack=True,
        colormap=CyclicLabelColormap(np.divide(colours, 255)),
        opacity=0.6,
    )
    Autosaver(unwrap(viewer), work_of(photo.layer), LABELS, photo, layer)
    layer.events.selected_label.connect(_keep_to_classes)
    return layer


def _keep_to_classes(event: Any) -> None:
    if event.source.selected_label > NOT_SKIN:
        event.source.selected_label = SKIN


def paint(layer: Labels, mask: Array, value: int, plane: Plane, corner: tuple[int, int] = (0, 0)) -> int:
    """Write ``value`` where ``mask`` is true, as one step of napari's undo. Return how many pixels changed.

    ``mask`` lies on the layer (see `Photo.to_layer`), with its first pixel at ``corner``.
    """
    window = (slice(start, start + length) for start, length in zip(corner, mask.shape, strict=True))
    changed = mask & (layer.data[(*plane, *window)] != value)
    # napari keeps the indices for undo, so they are as narrow as will do.
    narrow = np.min_scalar_type(max(layer.data.shape))
    axes = np.ix_(*(np.arange(at, at + n, dtype=narrow) for at, n in zip(corner, mask.shape, strict=True)))
    indices = [np.broadcast_to(axis, mask.shape)[changed] for axis in axes]
    if count := len(indices[0]):
        layer.data_setitem((*(np.full(count, at, narrow) for at in plane), *indices), value)
    return count
