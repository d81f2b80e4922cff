"""Choosing a layer or a model, from lists that follow the viewer."""

from collections.abc import Callable
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QHBoxLayout, QWidget

from napari_skin.detection.detectors import Detector
from napari_skin.layers.current import current_of
from napari_skin.layers.handles import Layer
from napari_skin.layers.marks import is_photograph
from napari_skin.layers.photo import Photo
from napari_skin.layers.shelf import add_model, shelf_of
from napari_skin.models.names import AUTOMATIC
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import SIDE_BUTTON_WIDTH, Choice, button
from napari_skin.widgets.kit.opening import ask_and_open
from napari_skin.widgets.kit.panel import Panel


class LayerPicker(Choice):
    """The viewer's layers that pass ``accepts``, top first. It follows the selection in the layer list."""

    picked = Signal()
    """Another layer, or none, is now the value."""

    def __init__(
        self, panel: Panel, accepts: Callable[[Layer], bool], tip: str, *, empty: str = "None open"
    ) -> None:
        super().__init__({}, tip)
        self.setPlaceholderText(empty)
        self._viewer, self._accepts = panel.viewer, accepts
        self._announced: Layer | None = None
        events = panel.viewer.layers.events
        for emitter in (events.inserted, events.removed, events.reordered, events.renamed):
            panel.listen(emitter, self.refresh)
        panel.listen(panel.viewer.layers.selection.events.active, self._follow_selection)
        self.currentIndexChanged.connect(self._announce)
        self.refresh()
        self._follow_selection()

    def refresh(self) -> None:
        self.set_options(
            {layer.name: layer for layer in reversed(self._viewer.layers) if self._accepts(layer)}
        )
        if self.currentIndex() < 0 and self.count():
            self.setCurrentIndex(0)
        self._announce()

    def _follow_selection(self) -> None:
        active = self._viewer.layers.selection.active
        if active in self._values:
            self.value = active

    def _announce(self) -> None:
        if self.value is not self._announced:
            self._announced = self.value
            self.picked.emit()


class _WithButton(QWidget):
    def _lay_out(
        self, choice: Choice, text: str, tip: str, on_click: Callable[[], object], key: str = ""
    ) -> None:
        self.button = button(text, tip, on_click, key=key)
        self.button.setFixedWidth(SIDE_BUTTON_WIDTH)
        self.setToolTip(choice.toolTip())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(choice, 1)
        layout.addWidget(self.button)


class PhotoPicker(_WithButton):
    """The photograph to work on, and a button that opens more."""

    picked = Signal()
    """Another photograph, or none, is chosen."""
    opened = Signal()
    """The user has opened photographs with the button, and the last is chosen."""
    altered = Signal()
    """The chosen photograph has new data, or the viewer shows another of its planes."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._viewer = panel.viewer
        self._watched: list[Any] = []
        self._plane: tuple[int, ...] = ()
        self._current = current_of(panel.viewer)
        self.choice = Choice({}, "The photograph to work on, in every widget.")
        self.choice.setPlaceholderText("None open")
        self._lay_out(
            self.choice,
            "Open…",
            "Open photographs, upright and in true colour.",
            lambda: ask_and_open(panel, self.opened.emit),
        )
        self.choice.currentIndexChanged.connect(lambda: self._current.choose(self.choice.value))
        events = panel.viewer.layers.events
        for emitter in (events.inserted, events.removed, events.renamed):
            panel.listen(emitter, self._list)
        panel.listen(self._current.changed, self._on_picked)
        panel.listen(panel.viewer.dims.events.point, self._on_step)
        panel.at_close(self._unwatch)
        self._on_picked()

    @property
    def layer(self) -> Layer | None:
        return self._current.layer

    def photo(self) -> Photo:
        """The plane that is shown. Raises a `SkinError` that says what to do if nothing is open."""
        return Photo.of(self._viewer, self.layer)

    def _list(self) -> None:
        """By name, since choosing one changes the order of the layers."""
        photographs = sorted(filter(is_photograph, self._viewer.layers), key=lambda layer: layer.name)
        self.choice.set_options({layer.name: layer for layer in photographs})
        blocked = self.choice.blockSignals(True)
        self.choice.setCurrentIndex(photographs.index(self.layer) if self.layer in photographs else -1)
        self.choice.blockSignals(blocked)

    def _on_picked(self) -> None:
        self._unwatch()
        self._list()
        if self.layer is not None:
            self._watched.append(self.layer.events.data)
            self.layer.events.data.connect(self._on_data)
            self._plane = ()
        self.picked.emit()

    def _unwatch(self) -> None:
        while self._watched:
            self._watched.pop().disconnect(self._on_data)

    def _on_data(self) -> None:
        self.altered.emit()

    def _on_step(self) -> None:
        layer = self.layer
        if layer is None or not 2 < layer.ndim <= self._viewer.dims.ndim or layer not in self._viewer.layers:
            return
        if (plane := self.photo().plane) != self._plane:
            self._plane = plane
            self.altered.emit()


class ModelPicker(_WithButton):
    """The viewer's models, with "Automatic" first if asked for, and a button that loads a saved one."""

    picked = Signal()
    """Another model is chosen, or the chosen one was replaced."""

    def __init__(self, panel: Panel, default: str, *, automatic: bool = False) -> None:
        super().__init__()
        self._panel, self._automatic = panel, automatic
        self._shelf = shelf_of(panel.viewer)
        self.choice = Choice(
            self._options(), "The skin colour model. Models that you train or load appear here."
        )
        self.choice.value = default
        self._lay_out(self.choice, "Load…", "Load a saved model.", panel.guarded(self._load))
        self.choice.currentIndexChanged.connect(lambda: self.picked.emit())
        panel.listen(self._shelf.changed, self._on_shelf_changed)

    @property
    def name(self) -> str:
        return str(self.choice.value)

    @property
    def model(self) -> Detector:
        return self._shelf.detector(self.name)

    def _options(self) -> dict[str, str]:
        return ({"Automatic": AUTOMATIC} if self._automatic else {}) | {
            name: name for name in self._shelf.names
        }

    def _on_shelf_changed(self, event: Any) -> None:
        self.choice.set_options(self._options())
        if event.name == self.name:
            self.picked.emit()

    def _load(self) -> None:
        if path := dialogs.ask_file(self, "Load a model", "Models (*.json);;All files (*)"):
            self.choice.value = add_model(self._panel.viewer, path).name
