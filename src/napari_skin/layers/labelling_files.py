"""Saving a skin Labels layer as it is edited, and bringing it back."""

import re
import threading
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any
from weakref import ref

import numpy as np

from napari_skin.colorimetry.pixels import Array, to_uint8
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.labelling.saved import Growth, LabelFile, Labelling, Seed
from napari_skin.layers.handles import Layer, Viewer, unwrap
from napari_skin.layers.photo import Photo, Plane
from napari_skin.photos.sample import sample_path
from napari_skin.photos.writing import write_picture

FOLDER_KEY = "napari-skin folder"
"""In a photograph's metadata, the folder that is being labelled."""

_KEEPER = "napari_skin_keeper"  # napari holds callbacks weakly, so the layer keeps its keeper alive
_SECONDS_TO_GATHER_EDITS = 0.25


@dataclass(frozen=True)
class Restored:
    """Where a photograph's labels are saved, if anywhere, and what was there."""

    file: LabelFile | None = None
    labelling: Labelling | None = None


def restore(photo: Photo) -> Restored:
    """Read a photograph's saved labels, on any thread. Nothing is ever saved beside the sample."""
    if photo.path is None or photo.plane or photo.path.parent == sample_path().parent:
        return Restored()
    return restore_file(photo.path, photo.pixels)


def restore_file(path: Path, upright: Array) -> Restored:
    file = LabelFile(path, upright)
    return Restored(file, file.load())


def keeper_of(labels_layer: Layer) -> "Keeper":
    keeper = getattr(unwrap(labels_layer), _KEEPER, None)
    if not isinstance(keeper, Keeper):
        raise SkinError(f"{labels_layer.name} is not a layer of skin labels.")
    return keeper


def keepers(viewer: Viewer) -> list["Keeper"]:
    return [keeper_of(layer) for layer in unwrap(viewer).layers if hasattr(layer, _KEEPER)]


def browsed_folder(viewer: Viewer) -> Path | None:
    folders = (layer.metadata.get(FOLDER_KEY) for layer in reversed(unwrap(viewer).layers))
    return next((Path(folder) for folder in folders if folder), None)


class Keeper:
    """Saves one layer on a thread soon after each edit, and at once when the layer is removed."""

    def __init__(self, viewer: Viewer, photo: Photo, layer: Layer, restored: Restored) -> None:
        saved = restored.labelling
        self.growth = saved.growth if saved else Growth()
        self.seeds: dict[Plane, list[Seed]] = {(): list(saved.seeds)} if saved else {}
        self.files: dict[Plane, LabelFile] = {(): restored.file} if restored.file else {}
        self.fault: SkinError | None = None
        """Why the last attempt to save failed."""
        self.on_saved: Callable[[], object] | None = None
        """Called on the saving thread after each attempt that had something to save."""
        self._viewer, self._layer, self._photo = ref(viewer), layer, replace(photo)  # without its pixels
        self._copies: Path | None = None
        self._written: dict[Plane, object] = {(): self._state((), saved.labels)[1]} if saved else {}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        edits = (layer.events.paint, layer.events.labels_update, layer.events.set_data, layer.events.data)
        self._connections: list[tuple[Any, Any]] = [(emitter, self.save_soon) for emitter in edits]
        self._connections += [(layer.events.selected_label, self._keep_to_classes)]
        self._connections += [(viewer.layers.events.removed, self._on_removed)]
        for emitter, callback in self._connections:
            emitter.connect(callback)

    @classmethod
    def attach(cls, viewer: Viewer, photo: Photo, layer: Layer, restored: Restored) -> None:
        setattr(layer, _KEEPER, cls(viewer, photo, layer, restored))

    @property
    def has_home(self) -> bool:
        """Whether edits are saved."""
        return bool(self.files or self._copies)

    def shown_plane(self) -> Plane:
        return Photo.of(self._viewer(), self._photo.layer).plane

    def keep_in(self, folder: Path) -> None:
        """From now on, save in ``folder``, beside a copy of each labelled plane."""
        with self._lock:
            self._copies, self.files, self._written = folder, {}, {}

    def save_soon(self) -> None:
        if self.has_home and self._timer is None:
            # Not a daemon, so that Python waits for it before it exits.
            timer = self._timer = threading.Timer(_SECONDS_TO_GATHER_EDITS, self._save_unasked)
            timer.name, timer.daemon = "napari-skin-save", False
            timer.start()

    def save(self) -> list[Path]:
        """Save what has changed, on any thread, and return all of the layer's label files."""
        with self._lock:
            timer, self._timer = self._timer, None  # an edit from here on asks for another save
            if timer is not None:
                timer.cancel()
            planes = np.ndindex(self._photo.stack_shape) if self.has_home else ()
            try:
                wrote, self.fault = [self._save_plane(plane) for plane in planes], None
            except SkinError as error:
                wrote, self.fault = [True], SkinError(f"The labels are not saved. {error}")
            if any(wrote) and (listener := self.on_saved):
                listener()
            if self.fault:
                raise self.fault
            return [file.path for file in self.files.values() if file.path]

    def _save_unasked(self) -> None:
        try:
            self.save()
        except SkinError as error:
            if self.on_saved is None:
                warnings.warn(str(error), SkinWarning, stacklevel=1)

    def _save_plane(self, plane: Plane) -> bool:
        photo = replace(self._photo, plane=plane)  # a fresh one, which does not keep its pixels
        labels = photo.from_layer(self._layer.data)
        if plane not in self._written and not labels.any():
            return False
        labelling, state = self._state(plane, np.array(labels, order="C"))  # the user may go on painting
        if state == self._written.get(plane):
            return False
        if plane not in self.files:
            self.files[plane] = self._copy(photo)
        self.files[plane].save(labelling)
        self._written[plane] = state
        return True

    def _state(self, plane: Plane, labels: Array) -> tuple[Labelling, object]:
        """A click that was undone or painted over is no longer a seed."""
        height, width = labels.shape
        clicks = [s for s in self.seeds.get(plane, ()) if 0 <= s.row < height and 0 <= s.column < width]
        seeds = tuple(seed for seed in clicks if labels[seed.row, seed.column] == seed.value)
        return Labelling(labels, seeds, self.growth), (zlib.crc32(labels.data), seeds, self.growth)

    def _copy(self, photo: Photo) -> LabelFile:
        assert self._copies is not None
        stem = re.sub(r"[^\w -]", "_", photo.layer.name)[:100] + "".join(f"-{at:04}" for at in photo.plane)
        names = (f"{stem}{f' {number}' if number > 1 else ''}.png" for number in count(1))
        path = next(self._copies / name for name in names if not (self._copies / name).exists())
        write_picture(path, photo.pixels if photo.pixels.dtype.kind == "u" else to_uint8(photo.pixels))
        return LabelFile(path, photo.pixels)

    def _keep_to_classes(self) -> None:
        if self._layer.selected_label > NOT_SKIN:
            self._layer.selected_label = SKIN

    def _on_removed(self, event: Any) -> None:
        if event.value is self._layer:
            for emitter, callback in self._connections:
                emitter.disconnect(callback)
            self.on_saved = None
            self._save_unasked()
