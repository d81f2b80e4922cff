"""Labelling by seeds: each click grows a region, and the last can be grown again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from pydantic import ValidationError

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import SKIN
from napari_skin.labelling.growing import METRIC, TOLERANCE, Metric, grow_window, seed_pixel, soft_mask
from napari_skin.labelling.records import LABELS, Growth, Seed
from napari_skin.layers.autosave import save_all
from napari_skin.layers.labelling import labels_saver, paint, skin_labels
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import on_plane, show_result
from napari_skin.layers.work import savers_of
from napari_skin.types import PathLike

SOFT_MASK_ROLE = "soft mask"


@dataclass(frozen=True)
class Grown:
    """A seed's region, as it lies on the layer."""

    photo: Photo
    seed: Seed
    corner: tuple[int, int]
    mask: Array


def grow(photo: Photo, seed: Seed) -> Grown:
    """On any thread."""
    region = grow_window(photo.pixels, (seed.row, seed.column), **seed.growth.model_dump())
    rows, columns = region.window
    ends = (rows.start, columns.start), (rows.stop - 1, columns.stop - 1)
    top, left = np.min([photo.orientation.stored_point(*end, photo.layer_shape) for end in ends], axis=0)
    return Grown(photo, seed, (int(top), int(left)), photo.to_layer(region.mask))


def soften(photo: Photo, seed: Seed) -> Array:
    """A seed's soft mask, on any thread."""
    return soft_mask(photo.pixels, (seed.row, seed.column), **seed.growth.model_dump())


class SeedPainter:
    """Paints regions into one skin Labels layer, each as one step of napari's undo."""

    def __init__(self, labels_layer: Labels) -> None:
        self.layer = labels_layer
        self._saver = labels_saver(labels_layer)
        self._last: Grown | None = None
        self._left_behind = np.empty(0)
        self._has_step = False
        labels_layer.events.paint.connect(self._forget)

    def close(self) -> None:
        self.layer.events.paint.disconnect(self._forget)

    @property
    def last(self) -> Grown | None:
        """The last region, unless it was undone or another edit came after it."""
        intact = self._last and np.array_equal(self._under(self._last), self._left_behind)
        return self._last if intact else None

    def add(self, grown: Grown) -> int:
        """Return how many pixels changed."""
        plane = grown.photo.plane
        self._saver.seeds.setdefault(plane, []).append(grown.seed)
        self._saver.growth = grown.seed.growth
        changed = paint(self.layer, grown.mask, grown.seed.value, plane, grown.corner)
        self._last, self._left_behind, self._has_step = grown, self._under(grown).copy(), changed > 0
        return changed

    def regrow(self, grown: Grown) -> None:
        """Put ``grown`` in place of the `last` region, if that is still the same click's."""
        last = self.last
        if last and grown.photo is last.photo and _click(grown.seed) == _click(last.seed):
            if self._has_step:
                self.layer.undo()
            self._saver.seeds[last.photo.plane].pop()
            self.add(grown)

    def _under(self, grown: Grown) -> Array:
        (top, left), (height, width) = grown.corner, grown.mask.shape
        return np.asarray(self.layer.data[grown.photo.plane][top : top + height, left : left + width])

    def _forget(self) -> None:
        self._last = None


def _click(seed: Seed) -> tuple[int, int, int]:
    return seed.row, seed.column, seed.value


def add_soft_mask(viewer: ViewerModel, photo: Photo, soft: Array) -> Image:
    style: dict[str, Any] = {"colormap": "gray", "contrast_limits": (0, 255), "opacity": 0.85, "rgb": False}
    return show_result(viewer, photo, SOFT_MASK_ROLE, Image, on_plane(photo, soft), name="Soft mask", **style)


def label_region(
    viewer: ViewerModel,
    seed: tuple[float, float],
    layer: Layer | str | None = None,
    *,
    value: int = SKIN,
    tolerance: float = TOLERANCE,
    connected: bool = True,
    metric: Metric = METRIC,
) -> Labels:
    """Do what a click in Label skin does: label the region about a seed.

    Parameters
    ----------
    viewer : napari.Viewer
    seed : (row, column)
        In the upright photograph's pixels.
    layer : Image layer or its name, optional
        By default, the current photograph.
    value : int
        1 for skin, 2 for not skin, or 0 to take labels away.
    tolerance, connected, metric
        As for `grow_region`.

    Returns
    -------
    Labels layer
        The skin labels.

    Examples
    --------
    >>> int(ns.label_region(viewer, (122, 198)).data[123, 199])
    1
    """
    photo = Photo.of(viewer, layer)
    grown = grow(
        photo, _checked_seed(photo, seed, value, tolerance=tolerance, connected=connected, metric=metric)
    )
    painter = SeedPainter(skin_labels(viewer, photo.layer))
    painter.add(grown)
    painter.close()
    return painter.layer


def show_soft_mask(
    viewer: ViewerModel,
    seed: tuple[float, float],
    layer: Layer | str | None = None,
    *,
    tolerance: float = TOLERANCE,
    connected: bool = True,
    metric: Metric = METRIC,
) -> Image:
    """Add the `soft_mask` of a seed as a layer.

    Parameters
    ----------
    viewer : napari.Viewer
    seed : (row, column)
        In the upright photograph's pixels.
    layer : Image layer or its name, optional
        By default, the current photograph.
    tolerance, connected, metric
        As for `grow_region`.

    Returns
    -------
    Image layer
        0 at the seed's colour, and 255 at the tolerance.

    Examples
    --------
    >>> int(ns.show_soft_mask(viewer, (122, 198)).data[122, 198])
    0
    """
    photo = Photo.of(viewer, layer)
    soft = soft_mask(photo.pixels, seed, tolerance=tolerance, connected=connected, metric=metric)
    return add_soft_mask(viewer, photo, soft)


def save_labels(
    viewer: ViewerModel, layer: Layer | str | None = None, folder: PathLike | None = None
) -> list[Path]:
    """Save the work on a photograph now.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    folder : path, optional
        Needed for a stack, or a photograph without a file. It gets a copy of each labelled plane, and
        later edits are saved there too.

    Returns
    -------
    list of Path
        The files of the skin labels.

    Examples
    --------
    >>> labels = ns.label_region(viewer, (122, 198))
    >>> len(ns.save_labels(viewer, folder="labelled"))
    1
    """
    photo = Photo.of(viewer, layer)
    work = labels_saver(skin_labels(viewer, photo.layer)).work
    if folder is not None:
        work.keep_in(Path(folder).expanduser().absolute())
    elif not work.has_home(photo):
        raise SkinError("This photograph has no file of its own, so name a folder to save its labels in.")
    save_all(savers_of(viewer, photo.layer), again=folder is not None)
    return work.files(LABELS)


def _checked_seed(photo: Photo, position: tuple[float, float], value: Any, **growth: Any) -> Seed:
    row, column = seed_pixel(position, photo.shape)
    try:
        return Seed(row=row, column=column, value=value, growth=Growth(**growth))
    except ValidationError as error:
        first = error.errors()[0]
        raise SkinError(f"Bad {first['loc'][-1]} {first['input']!r}: {first['msg']}.") from None
