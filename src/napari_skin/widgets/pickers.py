"""Choosing the photograph and the model, from lists that follow the viewer."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import PushButton
from napari.layers import Image, Layer
from napari.utils.events import Event
from psygnal import Signal

from napari_skin.arrays import Array
from napari_skin.correction.cube import export_cube
from napari_skin.defaults import AUTOMATIC
from napari_skin.errors import SkinError
from napari_skin.layers.current import current_of
from napari_skin.layers.marks import is_photo_layer
from napari_skin.layers.opening import add_photograph, paths_to_open
from napari_skin.layers.photo import Photo, Plane
from napari_skin.layers.registry import add_model, models_of
from napari_skin.models.base import SkinModel
from napari_skin.photos.reading import read_image
from napari_skin.photos.suffixes import PHOTO_SUFFIXES
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import RHO, Choice, button
from napari_skin.widgets.kit.layout import row
from napari_skin.widgets.kit.panel import Panel

FACE_METHODS = {"The network": "appearance", "Colour and shape (Avrithis et al.)": "colour"}
REGION_CHOICES = {"Faces or skin": "auto", "Each face": "faces", "All the skin": "skin"}

PHOTOGRAPHS = f"Photographs ({' '.join(f'*{s} *{s.upper()}' for s in PHOTO_SUFFIXES)});;All files (*)"


class PhotoPicker(Choice):
    """Its value is the current photograph's layer. Its ``row`` has a button that opens more."""

    picked = Signal()
    """Another photograph, or none, is current."""
    opened = Signal()
    """The user has opened photographs, and the last is current."""
    altered = Signal()
    """The current photograph has new data, or the viewer shows another of its planes."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._current = panel, current_of(panel.viewer)
        self._watched: list[Image] = []
        self._plane: Plane = ()
        super().__init__(self._photographs, tooltip="The photograph to work on, in every widget.")
        self.native.setPlaceholderText("None open")
        self.button = button("Open…", "Open photographs, upright and in true colour.", self._ask, role="side")
        self.row = row(self, self.button, label="Photograph", stretch=0)
        self.changed.connect(self._current.choose)
        panel.on_layers(self.reset_choices)
        panel.listen(self._current.changed, self._on_current)
        panel.listen(panel.viewer.dims.events.point, self._on_step)
        panel.at_close(self._unwatch)
        self._on_current()

    @property
    def layer(self) -> Image | None:
        return self._current.layer

    @property
    def is_stack(self) -> bool:
        return self.layer is not None and self.layer.ndim > 2

    def photo(self) -> Photo:
        """The plane that is shown. Raises a `SkinError` that says what to do if nothing is open."""
        return Photo.of(self._panel.viewer, self.layer)

    def open(self, paths: Sequence[Path]) -> None:
        """Add each file that can be read as a layer, and report the others."""

        def read(progress: Progress) -> dict[Path, Array | Failure]:
            wanted, results = paths_to_open(paths), {}
            for outcome in run_batch(read_image, wanted):
                results[outcome.item] = outcome.result
                progress(len(results), len(wanted))
            return {path: results[path] for path in wanted}

        def add(results: dict[Path, Array | Failure]) -> None:
            pictures = {path: pixels for path, pixels in results.items() if not isinstance(pixels, Failure)}
            if [add_photograph(self._panel.viewer, path, pixels) for path, pixels in pictures.items()]:
                self.opened.emit()
            if faults := [result.reason for result in results.values() if isinstance(result, Failure)]:
                raise SkinError("\n".join(faults))

        self._panel.run(read, add, doing="Opening", lane="open")

    def reset_choices(self, *_: Any) -> None:
        with self.changed.blocked():
            super().reset_choices()
            self.native.setCurrentIndex(self.choices.index(self.layer) if self.layer in self.choices else -1)

    def _photographs(self) -> dict[str, Layer]:
        """By name, since choosing one changes the order of the layers."""
        return dict(
            sorted((layer.name, layer) for layer in self._panel.viewer.layers if is_photo_layer(layer))
        )

    def _ask(self) -> None:
        if paths := dialogs.ask_files(self._panel, "Open photographs", PHOTOGRAPHS):
            self.open(paths)

    def _on_current(self) -> None:
        self._unwatch()
        self.reset_choices()
        if self.layer is not None:
            self._watched, self._plane = [self.layer], ()
            self.layer.events.data.connect(self._on_data)
        self.picked.emit()

    def _unwatch(self) -> None:
        while self._watched:
            self._watched.pop().events.data.disconnect(self._on_data)

    def _on_data(self) -> None:
        self.altered.emit()

    def _on_step(self) -> None:
        layer, viewer = self.layer, self._panel.viewer
        is_shown = layer is not None and 2 < layer.ndim <= viewer.dims.ndim and layer in viewer.layers
        if is_shown and (plane := self.photo().plane) != self._plane:
            self._plane = plane
            self.altered.emit()


class ModelPicker(Choice):
    """Its value is the name of one of the viewer's models. Its ``row`` has a button that loads a saved one."""

    def __init__(self, panel: Panel, default: str) -> None:
        self._panel, self._models = panel, models_of(panel.viewer)
        first = {"Automatic": AUTOMATIC} if default == AUTOMATIC else {}
        tip = "The skin colour model. Models that you train or load appear here."
        super().__init__(
            lambda: first | {name: name for name in self._models.names}, value=default, tooltip=tip
        )
        self.button = load_button(panel, lambda name: setattr(self, "value", name))
        self.row = row(self, self.button, label="Model", stretch=0)
        panel.listen(self._models.changed, self._on_models)

    @property
    def model(self) -> SkinModel:
        return self._models.get(self.value)

    def _on_models(self, event: Event) -> None:
        self.reset_choices()
        if event.name == self.value:  # it was replaced
            self.changed.emit(self.value)


def load_button(panel: Panel, then: Callable[[str], object] = lambda _: None) -> PushButton:
    def load() -> None:
        if path := dialogs.ask_file(panel, "Load a model", "Models (*.json);;All files (*)"):
            then(add_model(panel.viewer, path).name)

    return button("Load…", "Load a saved model.", panel.guarded(load), role="side")


def save_model(panel: Panel, model: SkinModel, *, as_lut: bool = False) -> None:
    stem, note = re.sub(r"\W+", "-", model.name), f", with {RHO} = {model.rho:.3g}"
    if as_lut:
        export = partial(export_cube, model, overwrite=True)
        panel.save_as("Export the model as a LUT", f"{stem}.cube", "3D LUT (*.cube)", export, note)
    else:
        panel.save_as(
            "Save the model", f"{stem}.json", "Models (*.json)", partial(model.save, overwrite=True), note
        )
