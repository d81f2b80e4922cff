"""A skin mask as a Labels layer, whose edits are saved."""

from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels
from napari.utils import CyclicLabelColormap

from napari_skin.arrays import Array
from napari_skin.defaults import AUTOMATIC
from napari_skin.labelling.records import MASK, mask_part
from napari_skin.layers.autosave import Autosaver, saver_of
from napari_skin.layers.marks import RESULT_KEY, unwrap
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import find_result, on_plane, show_result
from napari_skin.layers.work import work_of

MASK_ROLE = "mask "


def add_fresh_mask(
    viewer: ViewerModel, photo: Photo, detector: str, mask: Array, whole_stack: bool
) -> Labels:
    """``mask`` lies on the layer."""
    saver = _add(viewer, photo, detector, mask, whole_stack)
    for plane in saver.planes:
        saver.given(plane, saved=False)
    return saver.layer


def restore_mask(viewer: ViewerModel, photo: Photo, part: str, upright: Array) -> Labels:
    detector = (
        AUTOMATIC if part == MASK else str(work_of(photo.layer).saved(photo).record.notes.get(part, part))
    )
    saver = _add(viewer, photo, detector, np.ascontiguousarray(on_plane(photo, upright)), whole_stack=False)
    saver.given(photo.plane, saved=True)
    return saver.layer


def _add(viewer: ViewerModel, photo: Photo, detector: str, mask: Array, whole_stack: bool) -> Autosaver:
    """A mask that the user has edited is left alone, and the new one is added beside it."""
    role, part = MASK_ROLE + detector, mask_part(detector)
    if (old := find_result(viewer, photo.layer, role, Labels)) is not None and (saver := saver_of(old)):
        saver.save()
        if any(map(saver.is_edited, saver.planes)):
            old.metadata[RESULT_KEY]["role"] = f"{MASK_ROLE}(edited) {detector}"
        else:
            unwrap(viewer).layers.remove(old)  # new data would keep the old undo history
    style: dict[str, Any] = {
        "colormap": CyclicLabelColormap(["transparent", "#00d9f2", "#a06bff", "#3fd6a5"])
    }
    layer = show_result(
        viewer,
        photo,
        role,
        Labels,
        mask,
        name=f"Mask: {detector}",
        whole_stack=whole_stack,
        opacity=0.55,
        **style,
    )
    saver = Autosaver(unwrap(viewer), work_of(photo.layer), part, photo, layer)
    saver.notes = {plane: {part: detector} for plane in saver.planes if part != MASK}
    return saver
