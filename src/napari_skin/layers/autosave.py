"""Saving a Labels layer as it is edited."""

import threading
import warnings
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from napari_skin.arrays import Array
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.labelling.records import LABELS, Growth, Seed
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.marks import RESULT_KEY, unwrap
from napari_skin.layers.photo import Photo, Plane

if TYPE_CHECKING:
    from napari_skin.layers.work import LayerWork

_SAVER = "napari_skin_saver"  # napari holds callbacks weakly, so the layer keeps its saver alive
_SECONDS_TO_GATHER_EDITS = 0.25


def saver_of(layer: Layer) -> "Autosaver | None":
    return getattr(unwrap(layer), _SAVER, None)


def savers(viewer: ViewerModel) -> list["Autosaver"]:
    """The viewer's savers, whose `save` any thread may then call."""
    return [saver for layer in unwrap(viewer).layers if (saver := saver_of(layer))]


def save_all(some: Iterable["Autosaver"], *, again: bool = False) -> None:
    for saver in some:
        saver.save(again=again)


class Autosaver:
    """Saves one layer as one part of its photograph's work: on a thread soon after each edit, and at once when
    the layer or the photograph is removed. What the user has not touched is never written."""

    def __init__(
        self, viewer: ViewerModel, work: "LayerWork", part: str, photo: Photo, layer: Labels
    ) -> None:
        self.work, self.part, self.layer = work, part, layer
        self.notes: dict[Plane, dict[str, Any]] = {}
        self.seeds: dict[Plane, list[Seed]] = {}
        self.growth = Growth()
        self.fault: SkinError | None = None
        """Why the last attempt to save failed."""
        self._photo = replace(photo)  # without its pixels
        self.planes = photo.planes(all_planes=layer.data.shape[:-2] == photo.stack_shape)
        self._as_given: dict[Plane, int] = {}
        self._untouched: dict[Plane, int] = {}
        self._written: dict[Plane, int] = {}
        self._displaced: dict[Plane, Path] = {}
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._edits, self._removals = EditWatcher(self.save_soon), viewer.layers.events.removed
        self._edits.watch(layer)
        self._removals.connect(self._on_removed)
        setattr(layer, _SAVER, self)
        layer.metadata[RESULT_KEY] |= {"part": part, "orientation": photo.orientation.exif}

    def given(self, plane: Plane, *, saved: bool) -> None:
        """Take the plane as it now is for a start: either the saved work, or a fresh result."""
        with self._lock:
            self._as_given[plane] = self._written[plane] = checksum = _checksum(self.upright(plane))
            self._displaced.pop(plane, None)
            if saved:
                self._untouched.pop(plane, None)
            else:
                self._untouched[plane] = checksum
                self.work.forget(plane, self.part)

    def keep(self, plane: Plane, notes: dict[str, Any]) -> None:
        """Add notes, which make the plane the user's work even if it is as it was found."""
        with self._lock:
            self.notes[plane] = self.notes.get(plane, {}) | notes
            if self.upright(plane).any():
                self._untouched.pop(plane, None)
                self._as_given.pop(plane, None)
                self._written[plane] = -1
                self.save_soon()

    def paused(self) -> AbstractContextManager[object]:
        """While the layer is changed by the program, which must not be saved as an edit."""
        return self._lock

    def covers(self, plane: Plane) -> bool:
        return plane in self.planes

    def upright(self, plane: Plane) -> Array:
        return replace(self._photo, plane=plane).from_layer(self.layer.data)

    def is_edited(self, plane: Plane) -> bool:
        """Whether the plane holds the user's work, and not a fresh result or nothing."""
        if plane in self._untouched:
            return _checksum(self.upright(plane)) != self._untouched[plane]
        return plane in self._written or (self.covers(plane) and bool(self.upright(plane).any()))

    def holds_work(self, plane: Plane) -> bool:
        return plane in self._as_given or self.is_edited(plane)

    def save_soon(self) -> None:
        if self._timer is None:
            # Not a daemon, so that Python waits for it before it exits.
            timer = self._timer = threading.Timer(_SECONDS_TO_GATHER_EDITS, self._save_unasked)
            timer.name, timer.daemon = "napari-skin-save", False
            timer.start()

    def save(self, *, again: bool = False) -> None:
        """Save what has changed, on any thread. ``again`` saves all of the user's work, as in a new place."""
        with self._lock:
            timer, self._timer = self._timer, None  # an edit from here on asks for another save
            if timer is not None:
                timer.cancel()
            try:
                wrote, self.fault = [self._save_plane(plane, again) for plane in self.planes], None
            except SkinError as error:
                wrote, self.fault = [True], SkinError(f"{self.layer.name} is not saved. {error}")
            if any(wrote):
                self.work.announce()
            if self.fault:
                raise self.fault

    def _save_unasked(self) -> None:
        try:
            self.save()
        except SkinError as error:
            if not self.work.listeners:
                warnings.warn(str(error), SkinWarning, stacklevel=1)

    def _save_plane(self, plane: Plane, again: bool) -> bool:
        if (plane not in self._written or again) and not self.is_edited(plane):
            return False
        values = np.array(self.upright(plane), order="C")  # the user may go on painting
        if (checksum := _checksum(values)) == self._written.get(plane) and not again:
            return False
        saved = self.work.home(replace(self._photo, plane=plane))  # a fresh Photo, which lets its pixels go
        is_as_given = checksum == self._as_given[plane] if plane in self._as_given else not values.any()
        if (
            is_as_given and plane in self._displaced
        ):  # all undone, so the other version is the latest real work
            saved.reinstate(self.part, self._displaced.pop(plane))
        elif checksum == self._untouched.get(plane):
            saved.remove(self.part)
        elif displaced := saved.write(
            self.part, values, self.notes.get(plane), **self._clicks(plane, values)
        ):
            self._displaced[plane] = displaced
        self._written[plane] = checksum
        return True

    def _clicks(self, plane: Plane, labels: Array) -> dict[str, Any]:
        """A click that was undone or painted over is no longer a seed."""
        height, width = labels.shape
        clicks = [s for s in self.seeds.get(plane, ()) if 0 <= s.row < height and 0 <= s.column < width]
        seeds = tuple(seed for seed in clicks if labels[seed.row, seed.column] == seed.value)
        return {"seeds": seeds, "growth": self.growth} if self.part == LABELS else {}

    def _on_removed(self, event: Any) -> None:
        if event.value is self.layer:
            self._edits.stop()
            self._removals.disconnect(self._on_removed)
        if event.value is self.layer or event.value is self._photo.layer:
            self._save_unasked()


def _checksum(values: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(values).data)
