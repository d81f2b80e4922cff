"""Keeps napari from crashing when layers are removed.

napari 0.10 frees a layer's OpenGL objects in whichever context is current, which after a repaint is the window's
and not the canvas's. Mesa then crashes on a later draw. No public call reaches the canvas.
"""

from contextlib import suppress
from weakref import WeakSet, ref

from napari.components import ViewerModel

_guarded: WeakSet[ViewerModel] = WeakSet()


def guard_canvas(viewer: ViewerModel) -> None:
    """From now on, make the canvas's context current before any layer is removed."""
    if viewer in _guarded:
        return
    _guarded.add(viewer)
    weakly = ref(viewer)

    def make_current() -> None:
        with suppress(AttributeError, RuntimeError):  # it has no window, or no longer
            weakly().window._qt_viewer.canvas.native.makeCurrent()  # type: ignore[union-attr]

    viewer.layers.events.removing.connect(make_current)
