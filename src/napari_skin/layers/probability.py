"""Skin probability as a translucent layer, and its mask as Labels."""

import warnings
import zlib

import numpy as np
from napari.utils import Colormap, CyclicLabelColormap

from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.detection.detectors import DetectorLike
from napari_skin.errors import SkinWarning
from napari_skin.layers.handles import Layer, Viewer
from napari_skin.layers.labelling import find_skin_labels
from napari_skin.layers.overlays import Overlay, OverlayMaker
from napari_skin.layers.photo import RESULT_KEY, Photo
from napari_skin.layers.results import find_result, on_plane, results_of, role_of, show_result
from napari_skin.layers.shelf import shelf_of
from napari_skin.models.names import DEFAULT_OVERLAY
from napari_skin.photos.overlay import OPACITY, RAMP_COLOURS, RAMP_STOPS

PROBABILITY_ROLE, MASK_ROLE = "probability ", "mask "


def show_probability(
    viewer: Viewer,
    layer: Layer | str | None = None,
    model: DetectorLike = DEFAULT_OVERLAY,
    *,
    rho: float | None = None,
    all_planes: bool = False,
) -> Layer:
    """Lay a photograph's skin probability over it, and return that layer.

    Its ``metadata["skin_share"]`` is the share of the shown plane that is skin.
    """
    return add_overlay(viewer, _overlay(viewer, layer, model, rho, all_planes))


def show_mask(
    viewer: Viewer,
    layer: Layer | str | None = None,
    model: DetectorLike = DEFAULT_OVERLAY,
    *,
    rho: float | None = None,
    all_planes: bool = False,
) -> Layer:
    """Add a photograph's skin mask as an editable Labels layer, and return it."""
    return add_mask(viewer, _overlay(viewer, layer, model, rho, all_planes))


def overlay_maker(viewer: Viewer, photo: Photo, model: DetectorLike) -> OverlayMaker:
    """The photograph's skin labels, if it has any, steer the automatic detector."""
    detector, labels = shelf_of(viewer).detector(model), find_skin_labels(viewer, photo.layer)
    return OverlayMaker(photo, detector, None if labels is None else photo.from_layer(labels.data))


def add_overlay(viewer: Viewer, overlay: Overlay) -> Layer:
    shown = show_result(
        viewer,
        overlay.photo,
        PROBABILITY_ROLE + overlay.model_name,
        "image",
        overlay.data,
        name=f"Skin: {overlay.model_name}",
        whole_stack=overlay.whole_stack,
        colormap=Colormap(np.array(RAMP_COLOURS), name="skin probability", controls=np.array(RAMP_STOPS)),
        contrast_limits=(0, 1),
        opacity=OPACITY,
        rgb=False,
    )
    shown.metadata["skin_share"] = overlay.share
    _show_only(viewer, overlay, shown)
    return shown


def add_mask(viewer: Viewer, overlay: Overlay) -> Layer:
    """A mask that the user has edited is left alone, and the new one is added beside it."""
    role, whole_stack = (
        MASK_ROLE + overlay.model_name,
        overlay.whole_stack and isinstance(overlay.data, np.ndarray),
    )
    scores = overlay.data if whole_stack else on_plane(overlay.photo, overlay.probability)
    mask = np.greater_equal(scores, 0.5, order="C").view(np.uint8)
    old = find_result(viewer, overlay.photo.layer, role)
    if (
        old is not None
        and zlib.crc32(np.ascontiguousarray(old.data).data) != old.metadata[RESULT_KEY]["checksum"]
    ):
        old.metadata[RESULT_KEY]["role"] = f"edited {role}"
    elif old is not None:
        viewer.layers.remove(old)  # new data would keep the old undo history
    shown = show_result(
        viewer,
        overlay.photo,
        role,
        "labels",
        mask,
        name=f"Mask: {overlay.model_name}",
        whole_stack=whole_stack,
        colormap=CyclicLabelColormap(["transparent", "#00d9f2", "#a06bff", "#3fd6a5"]),
        opacity=0.55,
    )
    shown.metadata[RESULT_KEY]["checksum"] = zlib.crc32(mask.data)
    _show_only(viewer, overlay, shown)
    viewer.layers.selection.active = shown
    return shown


def _overlay(
    viewer: Viewer, layer: Layer | str | None, model: DetectorLike, rho: float | None, all_planes: bool
) -> Overlay:
    overlay = overlay_maker(viewer, Photo.of(viewer, layer), model).make(rho, all_planes=all_planes)
    if overlay.monochrome:
        warnings.warn(MONOCHROME, SkinWarning, stacklevel=3)
    return overlay


def _show_only(viewer: Viewer, overlay: Overlay, shown: Layer) -> None:
    """Overlays on top of each other cannot be read."""
    for layer in results_of(viewer, overlay.photo.layer):
        if str(role_of(layer)).startswith((PROBABILITY_ROLE, MASK_ROLE)) and layer.visible != (
            layer is shown
        ):
            layer.visible = layer is shown
