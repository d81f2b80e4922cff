"""The measurement of any Labels layer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from napari_skin.arrays import Array
from napari_skin.calibration.calibration import CalibrationLike
from napari_skin.colorimetry import srgb
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import NOT_SKIN
from napari_skin.labelling.corrections import REGION_FLAGS, REGION_REASONS, by_label
from napari_skin.labelling.records import GREY
from napari_skin.layers.autosave import saver_of
from napari_skin.layers.labelling import is_skin_labelling
from napari_skin.layers.marks import photograph_of
from napari_skin.layers.photo import Photo, Plane, layer_named
from napari_skin.layers.results import role_of
from napari_skin.layers.tone_regions import add_regions, names_of, region_finder
from napari_skin.layers.work import warn_of, work_of
from napari_skin.tone.measuring import Meter, as_table, blank_rows, measure_labels, with_leading
from napari_skin.tone.palettes import PaletteLike
from napari_skin.tone.regions import Regions
from napari_skin.types import Progress, no_progress

if TYPE_CHECKING:
    import pandas as pd


NOTHING_LABELLED = "Nothing is labelled."


def show_tone(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    *,
    labels: Layer | str | None = None,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
    calibration: CalibrationLike | None = None,
    all_planes: bool = False,
    use_work: bool = True,
) -> Labels:
    """Measure a photograph under a Labels layer.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    labels : Labels layer or its name, optional
        By default, regions are found and added. Of skin labels, the not-skin class is left out.
    by, palette, calibration
        As for `measure`.
    all_planes : bool
        Cover the whole of a stack, not only the shown plane.
    use_work : bool
        Let edited regions stand, and skin labels and an edited mask shape those that are found.

    Returns
    -------
    Labels layer
        ``metadata["skin_tone"]`` is the table of `measure`, and ``metadata["work"]`` names the saved work
        that counted.

    Examples
    --------
    >>> len(ns.show_tone(viewer).metadata["skin_tone"])
    1
    """
    meter = Meter.of(palette, calibration)
    if labels is not None:
        labels = layer_named(viewer, labels, Labels)
        layer = photograph_of(viewer, labels) if layer is None else layer
    photo = Photo.of(viewer, layer)
    if labels is None:
        labels = add_regions(
            viewer,
            photo,
            region_finder(viewer, photo, photo.planes(all_planes), by, use_work, meter.calibration)(
                no_progress
            ),
        )
        if saved := work_of(photo.layer).known(photo.plane):
            warn_of(saved)
    labels.metadata["skin_tone"] = LabelledPhoto.of(photo, labels).table(meter, all_planes)
    return labels


def can_measure(viewer: ViewerModel, labels: Layer, image_layer: Layer | None) -> bool:
    """Whether ``labels`` is a Labels layer that belongs to this photograph, or to none."""
    return (
        isinstance(labels, Labels)
        and role_of(labels) != GREY
        and any(photograph_of(viewer, labels) is it for it in (None, image_layer))
    )


def label_colours(labels: Labels, values: Array) -> list[str]:
    """How the layer shows each value, as "#rrggbb"."""
    shown = labels.colormap.model_copy(update={"use_selection": False}).map(values.astype(labels.dtype))
    return srgb.to_hex(shown[:, :3])


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    """A photograph and its labels. Make one with `of` on the main thread; ask for its `table` on any."""

    photo: Photo
    data: Any
    is_labelling: bool
    notes: dict[Plane, dict[str, Any]]
    names: dict[Plane, dict[int, str]]

    @classmethod
    def of(cls, photo: Photo, labels: Labels) -> Self:
        levels = list(labels.data) if labels.multiscale else [labels.data]
        data = next((level for level in levels if level.shape[-2:] == photo.layer_shape), levels[0])
        expected = (*photo.stack_shape, *photo.layer_shape)
        one_plane = role_of(labels) is not None and data.shape == (
            *(1 for _ in photo.plane),
            *photo.layer_shape,
        )
        if data.shape not in (expected, photo.layer_shape) and not one_plane:
            raise SkinError(f"{labels.name} has shape {data.shape}, but {photo.layer.name} has {expected}.")
        if role_of(labels) is None:
            _check_lined_up(labels, levels[0].shape[-2:], photo)
        elif data.shape not in (expected, photo.layer_shape):
            own = photo.layer.world_to_data(labels.data_to_world((0,) * labels.ndim))[:-2]
            if tuple(np.rint(own)) != photo.plane:
                raise SkinError(f"{labels.name} lies on another plane.")
        notes = saver.notes if (saver := saver_of(labels)) else {}
        return cls(
            photo,
            data,
            is_skin_labelling(labels),
            dict(notes),
            {plane: names_of(labels, plane) for plane in {*notes, photo.plane}},
        )

    def table(self, meter: Meter, all_planes: bool, progress: Progress = no_progress) -> "pd.DataFrame":
        covers_stack = bool(self.photo.plane) and self.data.shape[:-2] in (self.photo.stack_shape, ())
        parts = []
        for number, photo in enumerate(self.photo.each_plane(all_planes and covers_stack, progress)):
            drawn, notes = photo.from_layer(self.data), self.notes.get(photo.plane, {})
            skin = drawn * (drawn != NOT_SKIN) if self.is_labelling else drawn
            reasons, names = (
                by_label(notes, REGION_REASONS),
                self.names.get(photo.plane, self.names[self.photo.plane]),
            )
            regions = Regions(skin, reasons=reasons, names=names, flags=by_label(notes, REGION_FLAGS))
            part = measure_labels(photo.capture, regions, meter)
            if not len(part["label"]):
                part = blank_rows({0: reasons.get(0, NOTHING_LABELLED)}, meter.palette)
            parts.append(with_leading(part, plane=number) if all_planes and covers_stack else part)
        return as_table(parts)


def _check_lined_up(labels: Labels, size: tuple[int, int], photo: Photo) -> None:
    """Otherwise the numbers would come from other pixels than those that the user sees covered."""
    full = np.array(photo.levels[0].shape[-3:-1])
    for corner in np.array([(0, 0), (0, 1), (1, 0)]):
        world = labels.data_to_world((*(0,) * (labels.ndim - 2), *(corner * size - 0.5)))
        world = (*(0,) * (photo.layer.ndim - labels.ndim), *world)
        apart = np.asarray(photo.layer.world_to_data(world))[-2:] - (corner * full - 0.5)
        if (np.abs(apart) > full / size).any():
            raise SkinError(
                f"{labels.name} does not line up with {photo.layer.name}. Give it the same scale, "
                "translation and rotation."
            )
