"""Ways in from outside a widget: the command line, and the File menu."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import napari


def launch(paths: Sequence[Path]) -> napari.Viewer:
    """A viewer with "Skin probability" docked, which opens the photographs and shows their skin."""
    viewer = napari.Viewer(title="napari-skin")
    _probability_widget(viewer).photo.open(paths)
    return viewer


def open_photographs() -> None:
    """File > Open photographs."""
    _probability_widget(napari.current_viewer()).photo.button.native.click()


def _probability_widget(viewer: napari.Viewer | None) -> Any:
    assert viewer is not None
    return viewer.window.add_plugin_dock_widget("napari-skin", "Skin probability")[1]
