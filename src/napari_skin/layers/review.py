"""An audit's row in the viewer, to be painted again."""

from functools import partial

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels

from napari_skin.annotations.pieces import Piece, paint_pieces
from napari_skin.auditing.review import Review, RowKey, box_of
from napari_skin.errors import SkinError
from napari_skin.labelling.corrections import REGION_BOXES, REGION_KIND, REGION_KINDS, by_label
from napari_skin.labelling.records import REGIONS
from napari_skin.layers.autosave import save_all, saver_of
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import take_up_brush
from napari_skin.layers.stepping import Loaded, stepper_of, zoom_to
from napari_skin.layers.tone_regions import add_regions, regions_to_paint, restore_regions
from napari_skin.layers.work import savers_of, work_of
from napari_skin.tone.regions import Regions, suits
from napari_skin.tone.results import Details


def show_row(viewer: ViewerModel, review: Review, row: int) -> Labels:
    """Open a row's photograph with its regions, in place of the one that the last call opened.

    Edits are saved with the photograph. They reach the table and the report at the next ``review.save()``.

    Parameters
    ----------
    viewer : napari.Viewer
    review : Review
        From `open_review`.
    row : int
        A position in its table.

    Returns
    -------
    Labels layer
        With the brush set to the row's label.

    Examples
    --------
    >>> measured = ns.audit(ns.sample_path(), "tones.csv")
    >>> ns.show_row(viewer, ns.open_review("tones.csv"), 0).selected_label
    1
    """
    key = review.key_at(row)
    return open_row(viewer, review, key, Loaded.read(review.details(key[0]).task.file.path))


def open_row(viewer: ViewerModel, review: Review, key: RowKey, loaded: Loaded) -> Labels:
    file, label = key
    if (details := review.details(file)).shape != loaded.pixels.shape[:2]:
        raise SkinError(f"{loaded.path} has changed since it was measured. Measure again.")
    photo = Photo.of(viewer, stepper_of(viewer, "review").show(loaded))
    layer = _regions(viewer, photo, review, file, details)
    review.follow(file, work_of(photo.layer).listeners)
    review.flush = partial(save_all, savers_of(viewer, photo.layer))
    row = review.row(key)
    box = None if row is None or not label else box_of(row)
    zoom_to(viewer, photo, box)
    if box is None:
        return face_to_paint(viewer, photo)
    take_up_brush(viewer, photo, layer)
    layer.selected_label, layer.brush_size = label, max(2, round((box[3] - box[1]) / 6))
    return layer


def face_to_paint(viewer: ViewerModel, photo: Photo) -> Labels:
    """`regions_to_paint`, whose new label counts as a face."""
    layer = regions_to_paint(viewer, photo)
    if saver := saver_of(layer):
        notes = saver.notes.setdefault(photo.plane, {})
        notes[REGION_KINDS] = notes.get(REGION_KINDS, {}) | {str(layer.selected_label): "face"}
    return layer


def _regions(viewer: ViewerModel, photo: Photo, review: Review, file: str, details: Details) -> Labels:
    """Those that were measured, on top of any that are saved."""
    saved = work_of(photo.layer).saved(photo)
    for saver in savers_of(viewer, photo.layer, REGIONS):
        if saver.is_edited(photo.plane):
            return saver.layer
    notes = saved.record.notes
    labels = saved.read(REGIONS) if suits(str(notes.get(REGION_KIND, "")), review.run.by) else None
    is_edited, known = labels is not None, set[int]()
    if labels is None:
        labels = np.zeros(details.shape, np.uint16)
    else:
        known = {*by_label(notes, REGION_BOXES), *range(int(labels.max()) + 1)}
    added = [label for _, label in review.keys_of(file) if label not in known]
    crops = ((label, review.results.crop(file, label)) for label in added)
    paint_pieces(labels, {label: Piece.unpacked(crop.piece) for label, crop in crops if crop and crop.piece})
    layer = (
        restore_regions(viewer, photo, labels)
        if is_edited
        else add_regions(viewer, photo, {photo.plane: Regions(labels)})
    )
    if saver_now := saver_of(layer):
        own = saver_now.notes[photo.plane]
        for name, note in details.notes.items():
            if isinstance(note, dict):
                own[name] = own.get(name, {}) | {at: each for at, each in note.items() if int(at) in added}
            elif not is_edited:
                own[name] = note
    return layer
