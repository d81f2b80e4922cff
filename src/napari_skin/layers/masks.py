"""A skin mask as a Labels layer, whose edits are saved."""

from typing import Any

import numpy as np
from napari.utils import CyclicLabelColormap

from napari_skin.colorimetry.pixels import Array
from napari_skin.labelling.records import MASK, mask_part
from napari_skin.layers.handles import Layer, Viewer, unwrap
from napari_skin.layers.keeping import Keeper, keeper_of
from napari_skin.layers.marks import RESULT_KEY
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import find_result, on_plane, show_result
from napari_skin.layers.work import work_of
from napari_skin.models.names import AUTOMATIC

MASK_ROLE = "mask "


def add_fresh_mask(viewer: Viewer, photo: Photo, detector: str, mask: Array, whole_stack: bool) -> Layer:
    """``mask`` lies on the layer."""
    keeper = _add(viewer, photo, detector, mask, whole_stack)
    for plane in keeper.planes:
        keeper.given(plane, saved=False)
    return keeper.layer


def restore_mask(viewer: Viewer, photo: Photo, part: str, upright: Array) -> Layer:
    detector = (
        AUTOMATIC if part == MASK else str(work_of(photo.layer).saved(photo).record.notes.get(part, part))
    )
    keeper = _add(viewer, photo, detector, np.ascontiguousarray(on_plane(photo, upright)), whole_stack=False)
    keeper.given(photo.plane, saved=True)
    return keeper.layer


def _add(viewer: Viewer, photo: Photo, detector: str, mask: Array, whole_stack: bool) -> Keeper:
    """A mask that the user has edited is left alone, and the new one is added beside it."""
    role, part = MASK_ROLE + detector, mask_part(detector)
    if (old := find_result(viewer, photo.layer, role)) is not None and (keeper := keeper_of(old)):
        keeper.save()
        if any(map(keeper.is_edited, keeper.planes)):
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
        "labels",
        mask,
        name=f"Mask: {detector}",
        whole_stack=whole_stack,
        opacity=0.55,
        **style,
    )
    keeper = Keeper(unwrap(viewer), work_of(photo.layer), part, photo, layer)
    keeper.notes = {plane: {part: detector} for plane in keeper.planes if part != MASK}
    return keeper
