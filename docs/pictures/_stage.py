"""A laptop-sized viewer to photograph."""

import time
from pathlib import Path

import napari
from PIL import Image
from qtpy.QtWidgets import QApplication

IMAGES = Path(__file__).parents[1] / "images"


def new_viewer() -> napari.Viewer:
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    return viewer


def settle(*panels) -> None:
    for _ in range(10):
        while True:
            time.sleep(0.02)
            QApplication.processEvents()
            if all(panel.jobs.idle for panel in panels):
                break


def dock(viewer: napari.Viewer, name: str):
    docked, panel = viewer.window.add_plugin_dock_widget("napari-skin", name)
    docked.raise_()
    settle(panel)
    return panel


def shoot(
    viewer: napari.Viewer, panel, name: str, centre: tuple[int, int] | None = None, closer: float = 1
) -> None:
    viewer.reset_view()
    viewer.scene.camera.center = centre or viewer.scene.camera.center
    viewer.scene.camera.zoom *= closer
    settle(panel)
    Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)[..., :3]).save(
        IMAGES / name, quality=88
    )


def hide_scratch(panel) -> None:
    """Show a folder's name, and not the temporary folder that it lies in."""
    with panel.folder.line_edit.changed.blocked():
        panel.folder.line_edit.value = panel.folder.value.name
