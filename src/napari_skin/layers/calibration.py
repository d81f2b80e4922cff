"""The chart as a Shapes layer whose corners can be dragged, and the grey card as a Labels layer."""

from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Shapes
from napari.utils import CyclicLabelColormap
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.calibration.calibrating import NO_CHART, calibrate
from napari_skin.calibration.calibration import Calibration
from napari_skin.calibration.chart import Chart, chart_through
from napari_skin.calibration.references import ReferenceLike
from napari_skin.calibration.sittings import CHART_CORNERS, GREY_CARD, locate_chart
from napari_skin.defaults import GREY_REFLECTANCE, FitMethod
from napari_skin.errors import SkinError
from napari_skin.labelling.records import GREY
from napari_skin.layers.autosave import Autosaver, saver_of
from napari_skin.layers.marks import unwrap
from napari_skin.layers.photo import Photo, layer_named
from napari_skin.layers.results import empty_labels, find_result, show_result
from napari_skin.layers.work import work_of

CHART_ROLE = "chart"
_PATCHES_ROLE, _USED, _LEFT_OUT = "chart patches", "#00d9f2", "#ff4d6d"


def show_calibration(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    *,
    corners: ArrayLike | None = None,
    grey: Layer | str | None = None,
    reflectance: float = GREY_REFLECTANCE,
    reference: ReferenceLike = "auto",
    method: FitMethod = "auto",
) -> Calibration:
    """Calibrate a photograph, and show its chart as a Shapes layer. After dragging a corner, call it again.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    corners : (4, 2) array, optional
        Upright. By default: the Shapes layer's, those that were saved, or those that are found.
        Corners that you give or drag are saved with the photograph.
    grey : Labels layer or its name, optional
        Its labelled pixels are a grey card, in place of a chart.
    reflectance, reference, method
        As for `calibrate`.

    Returns
    -------
    Calibration
        For `show_tone`, on this photograph or another of its sitting.

    Examples
    --------
    >>> photograph = viewer.add_image(ns.sample_chart())
    >>> ns.show_calibration(viewer, photograph).error < 1
    True
    """
    photo = Photo.of(viewer, layer)
    if grey is not None:
        card = photo.from_layer(layer_named(viewer, grey, Labels).data)
        return calibrate(photo.capture, grey=card, reflectance=reflectance)
    chart = chart_of(photo, marked_corners(viewer, photo) if corners is None else corners)
    if chart is None:
        raise SkinError(f"{NO_CHART} Give its corners, or a grey card.")
    calibration = None
    try:
        calibration = calibrate(photo.capture, corners=chart, reference=reference, method=method)
    finally:  # where the fit is refused, the corners are there to be corrected
        show_patches(viewer, photo, chart, calibration)
        show_outline(viewer, photo, chart)
    return calibration


def chart_of(photo: Photo, corners: ArrayLike | None) -> Chart | None:
    """On any thread. The user's ``corners`` are saved."""
    saved = work_of(photo.layer).saved(photo) if photo.path and not photo.plane else None
    if corners is None:
        return locate_chart(photo.capture, saved)
    chart = chart_through(corners, photo.pixels)
    if saved is not None and saved.record.notes.get(CHART_CORNERS) != chart.corners.tolist():
        saved.annotate({CHART_CORNERS: chart.corners.tolist()})
    return chart


def chart_layer(viewer: ViewerModel, photo: Photo) -> Shapes | None:
    return find_result(viewer, photo.layer, CHART_ROLE, Shapes)


def marked_corners(viewer: ViewerModel, photo: Photo) -> Array | None:
    """Those of the chart's layer, if the user has put them where they are on this plane."""
    layer = chart_layer(viewer, photo)
    if layer is None or not layer.data or layer.metadata["plane"] != photo.plane:
        return None
    if np.array_equal(layer.data[-1], layer.metadata["as found"]):
        return None
    return photo.points_from_layer(layer.data[-1])


def show_patches(viewer: ViewerModel, photo: Photo, chart: Chart, calibration: Calibration | None) -> None:
    """The part of each patch that is measured: red if that is left out."""
    faults = [patch.left_out for patch in calibration.patches] if calibration else [""] * 24
    patches = _emptied(viewer, photo, _PATCHES_ROLE, "Patches")
    patches.add_polygons(
        [photo.points_on_layer(square) for square in chart.sampled_squares()],
        edge_width=_line_width(chart),
        edge_color=[_LEFT_OUT if fault else _USED for fault in faults],
        face_color="transparent",
    )
    patches.editable = False


def show_outline(viewer: ViewerModel, photo: Photo, chart: Chart) -> Shapes:
    outline = chart_layer(viewer, photo)
    if outline is None or marked_corners(viewer, photo) is None:
        outline = _emptied(viewer, photo, CHART_ROLE, "Chart")
        outline.add_polygons([photo.points_on_layer(chart.corners)], edge_width=_line_width(chart))
        outline.metadata.update({"plane": photo.plane, "as found": np.array(outline.data[-1])})
    return outline


def _emptied(viewer: ViewerModel, photo: Photo, role: str, title: str) -> Shapes:
    style: dict[str, Any] = {"face_color": "transparent", "edge_color": _USED, "opacity": 1}
    return show_result(viewer, photo, role, Shapes, [], name=f"{title}: {photo.layer.name}", **style)


def _line_width(chart: Chart) -> float:
    return float(np.linalg.norm(chart.corners[0] - chart.corners[1])) / 200


def offer_corners(viewer: ViewerModel, outline: Shapes) -> None:
    """Make the corners ready to be dragged."""
    unwrap(viewer).layers.selection.active = outline
    outline.visible, outline.mode = True, "direct"
    outline.selected_data = {len(outline.data) - 1}


def grey_card(viewer: ViewerModel, photo: Photo, saved: Array | None = None) -> Labels:
    """The layer on which the photograph's grey card is painted. It is saved as the labels are."""
    layer = find_result(viewer, photo.layer, GREY, Labels)
    if layer is None or (saver := saver_of(layer)) is None:
        colormap = CyclicLabelColormap(["transparent", "#ffd23f", "#ffd23f"])
        layer = show_result(
            viewer,
            photo,
            GREY,
            Labels,
            empty_labels(photo),
            name=f"Grey card: {photo.layer.name}",
            whole_stack=True,
            colormap=colormap,
        )
        saver = Autosaver(unwrap(viewer), work_of(photo.layer), GREY, photo, layer)
    if saved is not None:
        with saver.paused():
            saver.upright(photo.plane)[:] = saved
            saver.given(photo.plane, saved=True)
        notes = saver.work.saved(photo).record.notes
        saver.notes[photo.plane] = {GREY_CARD: notes.get(GREY_CARD, GREY_REFLECTANCE)}
        layer.refresh()
    return layer
