"""Going through many photographs with one of them open at a time."""

import gc
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self, cast
from weakref import WeakKeyDictionary, WeakSet, ref

from napari.components import ViewerModel
from napari.layers import Image, Layer

from napari_skin.arrays import Array
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.current import current_of
from napari_skin.layers.marks import is_photo_layer, unwrap
from napari_skin.layers.opening import add_photograph
from napari_skin.layers.photo import PATH_KEY, Photo
from napari_skin.layers.results import remove_layers, results_of
from napari_skin.layers.work import work_of
from napari_skin.photos.reading import read_image
from napari_skin.types import BBox


class Loaded(NamedTuple):
    path: Path
    pixels: Array
    saved: SavedWork

    @classmethod
    def read(cls, path: Path) -> Self:
        """On any thread."""
        return cls(path, pixels := read_image(path), SavedWork(path, pixels))


class Stepper:
    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = ref(unwrap(viewer))
        self._opened: Layer | None = None
        """The layer that the last step added, and that the next one takes away."""

    def show(self, loaded: Loaded, *, clear: bool = True) -> Image:
        """Make it the current photograph. If the user has it open already, that layer is used, and later stays.

        Unless ``clear``, the one before it waits for `clear_left`.
        """
        viewer, old = cast(ViewerModel, self._viewer()), self._opened
        save_all(savers(viewer))  # if this fails, the photograph that is open stays open
        clear_left(viewer)
        photographs = filter(is_photo_layer, viewer.layers)
        layer = next((c for c in photographs if c.metadata.get(PATH_KEY) == str(loaded.path)), None)
        if old is not layer:
            self._opened = None
            if old is not None:
                leave(old)
        if layer is None:
            before_a_step(viewer)
            with current_of(viewer).frozen():
                layer = self._opened = add_photograph(viewer, loaded.path, loaded.pixels)
                work_of(layer).adopt(loaded.saved)
        current_of(viewer).choose(layer)
        if clear:
            clear_left(viewer)
        return layer


def before_a_step(viewer: ViewerModel) -> None:
    """napari collects all garbage at each removal, which is half of a step's time. So what is older than the
    steps is set aside, until a layer is removed by anything but `clear_left`."""
    viewer.layers.events.removing.connect(_thaw)
    _freeze()


def leave(layer: Layer) -> None:
    """It will go, and meanwhile the next may have its name."""
    _left.add(layer)
    layer.name += " (closing)"


def clear_left(viewer: ViewerModel) -> None:
    """Remove the photographs that steps have left, with their results."""
    layers = unwrap(viewer).layers
    if gone := [each for layer in layers if layer in _left for each in (*results_of(viewer, layer), layer)]:
        layers.events.removing.disconnect(_thaw)
        remove_layers(viewer, gone)
        layers.events.removing.connect(_thaw)


@cache
def _freeze() -> None:
    gc.freeze()


def _thaw() -> None:
    gc.unfreeze()
    _freeze.cache_clear()


_left: WeakSet[Layer] = WeakSet()
_steppers: WeakKeyDictionary[ViewerModel, dict[str, Stepper]] = WeakKeyDictionary()


def stepper_of(viewer: ViewerModel, purpose: str) -> Stepper:
    """One that a widget and a script share."""
    if purpose not in (own := _steppers.setdefault(unwrap(viewer), {})):
        own[purpose] = Stepper(viewer)
    return own[purpose]


def zoom_to(viewer: ViewerModel, photo: Photo, box: BBox | None) -> None:
    """Fit the photograph to the canvas, and then go closer to a box that is small in it."""
    (viewer := unwrap(viewer)).fit_to_view(layers=[photo.layer])
    if box is not None and (closer := min(photo.shape) / (3 * max(box[2] - box[0], box[3] - box[1]))) > 1:
        camera = viewer.scene.camera
        camera.center = tuple(photo.layer.data_to_world(photo.box_on_layer(box).mean(axis=0)))[-2:]
        camera.zoom *= closer
