"""Regions of skin as an editable Labels layer, and their names."""

from collections.abc import Callable

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from napari.utils import CyclicLabelColormap

from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration
from napari_skin.defaults import AUTOMATIC, By
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.corrections import (
    REGION_BOXES,
    REGION_NAMES,
    REGION_NOTES,
    REGION_REASONS,
    Corrections,
    by_label,
)
from napari_skin.labelling.records import REGIONS
from napari_skin.layers.autosave import Autosaver, saver_of
from napari_skin.layers.marks import RESULT_KEY, photograph_of, unwrap
from napari_skin.layers.photo import Photo, Plane, layer_named, photograph_layer
from napari_skin.layers.results import empty_labels, find_result, role_of, show_result, take_up_brush
from napari_skin.layers.work import corrections_reader, work_of
from napari_skin.tone.regions import EDITED_REGIONS, Regions, find_regions
from napari_skin.types import Progress

_ROLE = "tone regions"
_COLOURS = ("transparent", "#00d9f2", "#7dff6b", "#a06bff", "#3d8bff", "#ff5ce1", "#00e6a8")  # unlike skin


def name_region(viewer: ViewerModel, label: int, name: str, labels: Layer | str | None = None) -> None:
    """Name a region, so that `follow_visits` knows it in other photographs.

    Parameters
    ----------
    viewer : napari.Viewer
    label : int
    name : str
        Such as "left forearm". An empty one takes the name away.
    labels : Labels layer or its name, optional
        By default, the current photograph's tone regions, whose names are saved with them.

    Examples
    --------
    >>> regions = ns.show_tone(viewer)
    >>> ns.name_region(viewer, 1, "cheeks")
    >>> ns.show_tone(viewer).metadata["skin_tone"]["name"].tolist()
    ['cheeks']
    """
    check_number("The label", label, 1, whole=True)
    found = (
        find_result(viewer, photograph_layer(viewer), _ROLE, Labels)
        if labels is None
        else layer_named(viewer, labels, Labels)
    )
    if found is None:
        raise SkinError("This photograph has no tone regions yet.")
    plane = Photo.of(viewer, photograph_of(viewer, found)).plane
    names = names_of(found, plane) | {label: " ".join(name.split())}
    notes = {REGION_NAMES: {str(key): text for key, text in names.items() if text}}
    if role_of(found) == _ROLE and (saver := saver_of(found)):
        saver.keep(plane, notes)
    else:
        found.metadata.update(notes)


def are_tone_regions(labels: Labels) -> bool:
    return role_of(labels) == _ROLE


def names_of(labels: Labels, plane: Plane) -> dict[int, str]:
    """Regions that were found afresh have none, until that is undone."""
    if role_of(labels) != _ROLE or (saver := saver_of(labels)) is None:
        return by_label(labels.metadata, REGION_NAMES)
    names = by_label(saver.notes.get(plane, {}), REGION_NAMES)
    return names if names and saver.is_edited(plane) else {}


def regions_to_paint(viewer: ViewerModel, photo: Photo) -> Labels:
    """The photograph's tone regions, empty if none were found yet, with the brush set to a new label."""
    saver = _saver(viewer, photo)
    if not saver.holds_work(photo.plane):
        saver.given(photo.plane, saved=False)
    notes = saver.notes.get(photo.plane, {})
    taken = [
        int(saver.upright(photo.plane).max()),
        *by_label(notes, REGION_REASONS),
        *by_label(notes, REGION_BOXES),
    ]
    saver.layer.selected_label = max(taken) + 1
    take_up_brush(viewer, photo, saver.layer)
    return saver.layer


def planes_without_regions(labels: Labels, photo: Photo, all_planes: bool) -> list[Plane]:
    """If these are automatic regions, the planes on which they are neither found nor painted yet."""
    wanted = photo.planes(all_planes) if role_of(labels) == _ROLE else []
    saver = saver_of(labels)
    return [plane for plane in wanted if saver and not saver.holds_work(plane)]


def region_finder(
    viewer: ViewerModel,
    photo: Photo,
    planes: list[Plane],
    by: By,
    use_work: bool,
    calibration: Calibration | None,
) -> Callable[[Progress], dict[Plane, Regions]]:
    """Make it on the main thread, and call it on any."""
    waiting = [
        (part, corrections_reader(viewer, part, AUTOMATIC, regions=True) if use_work else Corrections)
        for part in map(photo.at_plane, reversed(planes))
    ]

    def find(progress: Progress) -> dict[Plane, Regions]:
        found: dict[Plane, Regions] = {}
        while waiting:  # each plane's pixels are let go when it is done
            progress(len(found), len(planes))
            part, read = waiting.pop()
            found[part.plane] = find_regions(part.capture, by, read(), calibration)
        return found

    return find


def add_regions(viewer: ViewerModel, photo: Photo, found: dict[Plane, Regions]) -> Labels:
    """Edited regions give way to found ones as a step that napari can undo, and their saved file stays."""
    saver = _saver(viewer, photo)
    layer = saver.layer
    for plane, regions in found.items():
        layer.metadata["work"], part = regions.work, photo.at_plane(plane)
        if regions.work == EDITED_REGIONS:
            if not saver.is_edited(plane) and (saved := saver.work.saved(part).read(REGIONS)) is not None:
                restore_regions(viewer, part, saved)
            continue
        saver.save()
        old, new = layer.data[plane], np.ascontiguousarray(part.to_layer(regions.labels))
        with saver.paused():
            if saver.is_edited(plane):
                changed = np.nonzero(old != new)
                layer.data_setitem((*(np.full(len(changed[0]), at) for at in plane), *changed), new[changed])
            else:
                old[:] = new
            saver.given(plane, saved=False)
        saver.notes[plane] = saver.notes.get(plane, {}) | regions.notes()
    layer.visible = True
    layer.refresh()
    return layer


def restore_regions(viewer: ViewerModel, photo: Photo, saved: Array) -> Labels:
    saver = _saver(viewer, photo)
    with saver.paused():
        saver.upright(photo.plane)[:] = saved
        saver.given(photo.plane, saved=True)
    notes = saver.work.saved(photo).record.notes
    saver.notes[photo.plane] = {key: notes[key] for key in REGION_NOTES if key in notes}
    saver.layer.metadata["work"] = EDITED_REGIONS
    saver.layer.refresh()
    return saver.layer


def _saver(viewer: ViewerModel, photo: Photo) -> Autosaver:
    layer = find_result(viewer, photo.layer, _ROLE, Labels)
    if layer is not None and (saver := saver_of(layer)):
        if layer.data.shape == (*photo.stack_shape, *photo.layer_shape):
            return saver
        layer.metadata[RESULT_KEY]["role"] = f"earlier {_ROLE}"  # the photograph has new data
    layer = show_result(
        viewer,
        photo,
        _ROLE,
        Labels,
        empty_labels(photo, np.uint16),
        name=f"Tone regions: {photo.layer.name}",
        whole_stack=True,
        colormap=CyclicLabelColormap(colors=_COLOURS),
        opacity=0.45,
    )
    return Autosaver(unwrap(viewer), work_of(photo.layer), REGIONS, photo, layer)
