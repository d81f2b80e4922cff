"""The one photograph that all of a viewer's widgets work on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, ref

from napari.components import ViewerModel
from napari.layers import Image, Layer
from napari.utils.events import EventEmitter

from napari_skin.layers.marks import is_photo_layer, meant_photograph, photograph_of, unwrap


class CurrentPhoto:
    """It follows the selection in the layer list. Only the current photograph's results are on show."""

    def __init__(self, viewer: ViewerModel) -> None:
        self.layer: Image | None = None
        self.changed = EventEmitter(type_name="changed")
        self.uses_work = True
        """Whether saved work shapes what the widgets find."""
        self.uses_work_changed = EventEmitter(type_name="uses_work")
        self._viewer, self._busy = ref(viewer), False
        self._put_away: WeakSet[Layer] = WeakSet()
        viewer.layers.selection.events.active.connect(self._follow)
        viewer.layers.events.removed.connect(self._follow)
        viewer.layers.events.inserted.connect(self._follow)
        self._follow()

    def choose(self, layer: Image) -> None:
        """Make a photograph current, select it, and move it with its results to the top."""
        if layer is self.layer:
            return
        viewer: Any = self._viewer()
        layers = viewer.layers
        own = [
            at for at, other in enumerate(layers) if other is layer or photograph_of(viewer, other) is layer
        ]
        above = range(layers.index(layer) + 1, len(layers))
        with self.frozen():
            if any(at not in own and self._overlaps(layers[at], layer) for at in above):
                users = [
                    at
                    for at in _until_a_photograph(layers, above)
                    if photograph_of(viewer, layers[at]) is None
                ]
                layers.move_multiple(sorted({*own, *users}), len(layers))
            layers.selection.active = layer
        self._become(layer)

    def use_work(self, used: bool) -> None:
        if used != self.uses_work:
            self.uses_work = used
            self.uses_work_changed()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """While the selection moves for reasons that are not the user's."""
        before, self._busy = self._busy, True
        try:
            yield
        finally:
            self._busy = before

    def tidy(self) -> None:
        """Hide what would be mistaken for the current photograph or its results, and bring back what was hidden."""
        viewer: Any = self._viewer()
        is_above = False
        for layer in list(viewer.layers):
            owner = photograph_of(viewer, layer)
            is_others = owner is not None and owner is not self.layer
            is_in_the_way = self._overlaps(layer, self.layer) and (is_above or _sticks_out(layer, self.layer))
            if (is_others and not viewer.canvas.grid.enabled) or is_in_the_way:
                if layer.visible:
                    self._put_away.add(layer)
                    layer.visible = False
            elif layer in self._put_away:
                self._put_away.discard(layer)
                layer.visible = True
            is_above |= layer is self.layer

    def _overlaps(self, other: Layer, layer: Any) -> bool:
        """Photographs that the user has laid side by side stay in view."""
        viewer: Any = self._viewer()
        if layer is None or not is_photo_layer(other) or viewer.canvas.grid.enabled:
            return False
        one, two = (each.extent.world[:, -2:] for each in (other, layer))
        return bool((one[0] < two[1]).all() and (two[0] < one[1]).all())

    def _frame(self, layer: Layer, before: Layer) -> None:
        """Between photographs of one size the view stays, for comparing a detail."""
        viewer: Any = self._viewer()
        if _sticks_out(before, layer) or _sticks_out(layer, before):
            viewer.fit_to_view(layers=[layer])

    def _follow(self) -> None:
        viewer: Any = self._viewer()
        if self._busy or viewer is None:
            return
        self._become(meant_photograph(viewer, self.layer))

    def _become(self, layer: Image | None) -> None:
        if layer is not self.layer:
            before, self.layer = self.layer, layer
            if layer is not None and not layer.visible:
                layer.visible = True
            self.tidy()
            if layer is not None and before is not None and self._overlaps(before, layer):
                self._frame(layer, before)
            self.changed()


def _sticks_out(layer: Layer, beneath: Any) -> bool:
    one, two = (each.extent.world[:, -2:] for each in (layer, beneath))
    return bool((one[0] < two[0]).any() or (one[1] > two[1]).any())


def _until_a_photograph(layers: Any, positions: range) -> Iterator[int]:
    for at in positions:
        if is_photo_layer(layers[at]):
            return
        yield at


_current: WeakKeyDictionary[ViewerModel, CurrentPhoto] = WeakKeyDictionary()


def current_of(viewer: ViewerModel) -> CurrentPhoto:
    if (viewer := unwrap(viewer)) not in _current:
        _current[viewer] = CurrentPhoto(viewer)
    return _current[viewer]


def current_if_any(viewer: ViewerModel) -> CurrentPhoto | None:
    """None until a widget has asked for one: a plain script's layers are left as it arranges them."""
    return _current.get(unwrap(viewer))
