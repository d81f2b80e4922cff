"""Skin probability as a translucent layer, and its mask as Labels."""

import warnings
from dataclasses import replace

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.utils import Colormap

from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.defaults import AUTOMATIC
from napari_skin.detection.detectors import DetectorLike
from napari_skin.errors import SkinWarning
from napari_skin.labelling.corrections import EDITED_MASK
from napari_skin.labelling.records import mask_part
from napari_skin.layers.masks import MASK_ROLE, add_fresh_mask, restore_mask
from napari_skin.layers.overlays import Overlay, OverlayMaker
from napari_skin.layers.photo import Photo
from napari_skin.layers.registry import models_of
from napari_skin.layers.results import results_of, role_of, show_result
from napari_skin.layers.work import corrections_reader, savers_of, warn_of, work_of
from napari_skin.photos.overlay import OPACITY, RAMP_COLOURS, RAMP_STOPS

PROBABILITY_ROLE = "probability "


def show_probability(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    model: DetectorLike = AUTOMATIC,
    *,
    rho: float | None = None,
    all_planes: bool = False,
    use_work: bool = True,
) -> Image:
    """Lay a photograph's skin probability over it.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    model : "automatic", SkinModel, a name in the viewer, or saved model's path
    rho : float, optional
        The most Phi that counts as skin; by default, the model's own.
    all_planes : bool
        Cover the whole of a stack, not only the shown plane.
    use_work : bool
        Show an edited mask as it is, and let skin labels steer the automatic detector.

    Returns
    -------
    Image layer
        In 0..1. ``metadata["skin_share"]`` is the share of the shown plane that is skin, and
        ``metadata["work"]`` names the saved work that counted.

    Examples
    --------
    >>> ns.show_probability(viewer, model="ellipsoid").name
    'Skin: ellipsoid'
    """
    return add_overlay(
        viewer, _made(overlay_maker(viewer, Photo.of(viewer, layer), model, use_work), rho, all_planes)
    )


def show_mask(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    model: DetectorLike = AUTOMATIC,
    *,
    rho: float | None = None,
    all_planes: bool = False,
    use_work: bool = True,
) -> Labels:
    """Add a photograph's skin mask as a layer, whose edits are saved.

    Parameters
    ----------
    viewer : napari.Viewer
    layer, model, rho, all_planes
        As for `show_probability`.
    use_work : bool
        Bring back a mask that was edited and saved, in place of a fresh one.

    Returns
    -------
    Labels layer
        1 for skin.

    Examples
    --------
    >>> int(ns.show_mask(viewer).data[122, 198])
    1
    """
    maker = mask_maker(viewer, Photo.of(viewer, layer), model, use_work)
    return add_mask(viewer, _made(maker, rho, all_planes, as_mask=True))


def overlay_maker(viewer: ViewerModel, photo: Photo, model: DetectorLike, use_work: bool) -> OverlayMaker:
    detector = models_of(viewer).detector(model)
    if not use_work:
        return OverlayMaker(photo, detector)
    return OverlayMaker(photo, detector, corrections_reader(viewer, photo, detector.name))


def mask_maker(viewer: ViewerModel, photo: Photo, model: DetectorLike, use_work: bool) -> OverlayMaker:
    """Asking again while the edited mask is open gives a fresh one."""
    detector = models_of(viewer).detector(model)
    is_open = any(saver.layer.visible for saver in savers_of(viewer, photo.layer, mask_part(detector.name)))
    if not (use_work and is_open):
        return overlay_maker(viewer, photo, model, use_work)
    read = corrections_reader(viewer, photo, detector.name)
    return OverlayMaker(photo, detector, lambda plane: replace(read(plane), mask=None))


def add_overlay(viewer: ViewerModel, overlay: Overlay) -> Image:
    shown = show_result(
        viewer,
        overlay.photo,
        PROBABILITY_ROLE + overlay.model_name,
        Image,
        overlay.data,
        name=f"Skin: {overlay.model_name}",
        whole_stack=overlay.whole_stack,
        colormap=Colormap(np.array(RAMP_COLOURS), name="skin probability", controls=np.array(RAMP_STOPS)),
        contrast_limits=(0, 1),
        opacity=OPACITY,
        rgb=False,
    )
    shown.metadata.update(skin_share=overlay.share, work=overlay.work)
    hide_overlays(viewer, overlay.photo.layer, but=shown)
    return shown


def add_mask(viewer: ViewerModel, overlay: Overlay) -> Labels:
    photo, part = overlay.photo, mask_part(overlay.model_name)
    if overlay.work == EDITED_MASK:
        edited = [k for k in savers_of(viewer, photo.layer, part) if k.is_edited(photo.plane)]
        saved = None if edited else work_of(photo.layer).saved(photo).read(part)
        shown = edited[-1].layer if saved is None else restore_mask(viewer, photo, part, saved)
    else:
        shown = add_fresh_mask(
            viewer, photo, overlay.model_name, overlay.data.view(np.uint8), overlay.whole_stack
        )
    shown.metadata["work"] = overlay.work
    hide_overlays(viewer, overlay.photo.layer, but=shown)
    viewer.layers.selection.active = shown
    return shown


def _made(maker: OverlayMaker, rho: float | None, all_planes: bool, *, as_mask: bool = False) -> Overlay:
    overlay = maker.make(rho, all_planes=all_planes, as_mask=as_mask)
    if saved := work_of(maker.photo.layer).known(maker.photo.plane):
        warn_of(saved)
    if overlay.monochrome:
        warnings.warn(MONOCHROME, SkinWarning, stacklevel=3)
    return overlay


def hide_overlays(viewer: ViewerModel, image_layer: Layer, but: Layer | None = None) -> None:
    """Overlays on top of each other cannot be read."""
    for layer in results_of(viewer, image_layer):
        if str(role_of(layer)).startswith((PROBABILITY_ROLE, MASK_ROLE)) and layer.visible != (layer is but):
            layer.visible = layer is but
