"""A mouse tool that hears clicks on the canvas, and leaves drags to napari."""

import math
from collections.abc import Callable, Generator
from typing import Any

from napari.components import ViewerModel

from napari_skin.layers.marks import unwrap

_DRAG_PIXELS = 4
_LEFT_BUTTON = 1


class ClickTool:
    """Calls ``on_click(world_position, modifiers)`` while attached, with modifiers such as {"Shift"}.

    Clicks that the selected layer takes for itself, as with the brush or the eraser, are not heard.
    """

    def __init__(
        self, viewer: ViewerModel, on_click: Callable[[tuple[float, ...], frozenset[str]], None]
    ) -> None:
        self._viewer = unwrap(viewer)
        self._on_click = on_click

    def attach(self) -> None:
        if self._on_press not in self._viewer.mouse_drag_callbacks:
            self._viewer.mouse_drag_callbacks.append(self._on_press)

    def detach(self) -> None:
        if self._on_press in self._viewer.mouse_drag_callbacks:
            self._viewer.mouse_drag_callbacks.remove(self._on_press)

    def _on_press(self, viewer: ViewerModel, event: Any) -> Generator[None]:
        active = viewer.layers.selection.active
        if event.button != _LEFT_BUTTON or (active is not None and active.mode != "pan_zoom"):
            return
        pressed_at, position = tuple(event.pos), tuple(event.position)
        modifiers = frozenset(str(getattr(key, "name", key)) for key in event.modifiers)
        yield
        while event.type == "mouse_move":
            if math.dist(event.pos, pressed_at) > _DRAG_PIXELS:
                return
            yield
        self._on_click(position, modifiers)
