"""The picture of segments-and-faces.md, from scikit-image's astronaut."""

import time
from pathlib import Path

import napari
from PIL import Image
from qtpy.QtWidgets import QApplication

from napari_skin.layers.opening import add_photograph
from napari_skin.photos.sample import sample_path

CHEEK = (125, 200)


def draw(out: Path) -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1280, 760)
    add_photograph(viewer, sample_path())
    _, widget = viewer.window.add_plugin_dock_widget("napari-skin", "Segments and faces")

    def settle() -> None:
        for _ in range(10):
            while time.sleep(0.02) or QApplication.processEvents() or not widget.jobs.idle:
                pass

    widget.detail.value = 30
    settle()
    widget.table.selectRow(int(viewer.layers["Segments"].data[CHEEK]) - 1)
    viewer.reset_view()
    settle()
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)[..., :3])
    picture.save(out / "segments-and-faces.jpg", quality=88)
    viewer.close()


if __name__ == "__main__":
    draw(Path(__file__).parents[1] / "images")
