"""Bringing a photograph's saved work back as layers."""

from dataclasses import dataclass

from napari.components import ViewerModel
from napari.layers import Labels, Layer

from napari_skin.arrays import Array
from napari_skin.labelling.records import GREY, LABELS, REGIONS
from napari_skin.layers.calibration import grey_card
from napari_skin.layers.labelling import add_skin_labels
from napari_skin.layers.masks import restore_mask
from napari_skin.layers.photo import Photo
from napari_skin.layers.tone_regions import restore_regions
from napari_skin.layers.work import savers_of, work_of


@dataclass(frozen=True)
class SavedParts:
    photo: Photo
    values: dict[str, Array]


def open_parts(viewer: ViewerModel, photo: Photo) -> set[str]:
    """Those whose layers already hold work on this plane."""
    return {saver.part for saver in savers_of(viewer, photo.layer) if saver.holds_work(photo.plane)}


def read_parts(photo: Photo, but: set[str], *, attach: bool = False) -> SavedParts:
    """On any thread."""
    saved = work_of(photo.layer).saved(photo)
    if attach:
        saved.attach()
    parts = {part: saved.read(part) for part in saved.parts if part not in but}
    return SavedParts(photo, {part: values for part, values in parts.items() if values is not None})


def restore(viewer: ViewerModel, parts: SavedParts) -> dict[str, Labels]:
    """Add each part as a layer that is saved from then on."""
    photo, layers, taken = parts.photo, {}, open_parts(viewer, parts.photo)
    for part in sorted(parts.values.keys() - taken):
        if part == LABELS:
            layers[part] = add_skin_labels(viewer, photo, parts.values[part])
        elif part == REGIONS:
            layers[part] = restore_regions(viewer, photo, parts.values[part])
        elif part == GREY:
            layers[part] = grey_card(viewer, photo, parts.values[part])
        else:
            layers[part] = restore_mask(viewer, photo, part, parts.values[part])
    return layers


def attach_work(viewer: ViewerModel, layer: Layer | str | None = None) -> list[Labels]:
    """Take up saved work that may be this photograph's, but is not surely so.

    That is work under the same name on a picture that has since been resized or much changed, or earlier work
    on a layer without a file. If there is none, it raises a `SkinError`.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.

    Returns
    -------
    list of Labels layers

    Examples
    --------
    >>> ns.label_region(viewer, (122, 198)).name
    'Skin labels: astronaut.png'
    >>> viewer.layers.clear()
    >>> reopened = ns.open_photographs(viewer, ns.sample_path())
    >>> len(ns.attach_work(viewer))
    1
    """
    photo = Photo.of(viewer, layer)
    return list(restore(viewer, read_parts(photo, set(), attach=True)).values())
