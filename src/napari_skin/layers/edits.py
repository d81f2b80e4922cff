"""Hearing every edit of a Labels layer."""

from collections.abc import Callable
from functools import partial

from napari.layers import Layer

_EVENTS = ("paint", "labels_update", "set_data", "data")
_HISTORY = ("undo", "redo")
_WATCHERS = "napari_skin_watchers"


class EditWatcher:
    """Calls back after each stroke, fill, undo or new data on one layer at a time, shown or hidden."""

    def __init__(self, on_edit: Callable[[], object]) -> None:
        self._on_edit = on_edit
        self._layer: Layer | None = None

    def watch(self, layer: Layer | None) -> None:
        if layer is self._layer:
            return
        self.stop()
        self._layer = layer
        if layer is not None:
            _history_watchers(layer).append(self._notify)
            for name in _EVENTS:
                getattr(layer.events, name).connect(self._notify)

    def stop(self) -> None:
        layer, self._layer = self._layer, None
        if layer is not None:
            _history_watchers(layer).remove(self._notify)
            for name in _EVENTS:
                getattr(layer.events, name).disconnect(self._notify)

    def _notify(self) -> None:
        self._on_edit()


def _history_watchers(layer: Layer) -> list[Callable[[], None]]:
    """napari has no event for undo and redo, only a redraw that a hidden layer skips. So the two are wrapped."""
    if not hasattr(layer, _WATCHERS):
        setattr(layer, _WATCHERS, [])
        for name in _HISTORY:
            setattr(layer, name, partial(_step, getattr(layer, name), getattr(layer, _WATCHERS)))
    watchers: list[Callable[[], None]] = getattr(layer, _WATCHERS)
    return watchers


def _step(through_history: Callable[[], None], watchers: list[Callable[[], None]]) -> None:
    through_history()
    for notify in list(watchers):
        notify()
