"""The picture of skin-tone.md, from scikit-image's astronaut at four exposures."""

from pathlib import Path

import napari
import numpy as np
from PIL import Image
from training import dock, settle

import napari_skin as ns
from napari_skin.colorimetry import srgb

EXPOSURES = (1.0, 0.55, 0.28, 0.12)


def draw(path: Path, theme: str = "dark") -> None:
    light = srgb.decode(ns.read_image(ns.sample_path())[:256, 100:356] / 255)
    heads = [np.rint(srgb.encode(light * exposure) * 255).astype(np.uint8) for exposure in EXPOSURES]
    viewer = napari.Viewer()
    viewer.theme = theme
    viewer.window.resize(1366, 768)
    viewer.add_image(np.vstack([np.hstack(heads[:2]), np.hstack(heads[2:])]), name="four exposures")
    widget = dock(viewer, "Measure skin tone")
    widget.find_button.click()
    settle(widget)
    viewer.reset_view()
    settle(widget)
    Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB").save(path, quality=90)
    viewer.close()


if __name__ == "__main__":
    draw(Path(__file__).parents[1] / "images" / "skin-tone.jpg")
