"""The pictures of the widgets that need no labels, from scikit-image's bundled photographs."""

import tempfile
from pathlib import Path

import numpy as np
import platformdirs
from _stage import dock, hide_scratch, new_viewer, settle, shoot

import napari_skin as ns
from napari_skin.colorimetry import srgb

CHEEK = (125, 200)
EXPOSURES = (1.0, 0.55, 0.28, 0.12)


def probability(viewer) -> None:
    ns.open_photographs(viewer, ns.sample_path())
    widget = dock(viewer, "Skin probability")
    widget.show_button.native.click()
    shoot(viewer, widget, "probability.jpg")


def mask(viewer) -> None:
    ns.open_photographs(viewer, ns.sample_path())
    widget = dock(viewer, "Skin probability")
    for button in (widget.show_button, widget.mask_button):
        button.native.click()
        settle(widget)
    shoot(viewer, widget, "mask.jpg", centre=(140, 228), closer=1.9)


def segments(viewer) -> None:
    ns.open_photographs(viewer, ns.sample_path())
    widget = dock(viewer, "Segments and faces")
    widget.detail.value = 30
    settle(widget)
    widget.table.selected = viewer.layers["Segments"].data[CHEEK]
    shoot(viewer, widget, "segments-and-faces.jpg")


def find(viewer) -> None:
    widget = dock(viewer, "Find faces")
    widget.sample_button.native.click()
    settle(widget)
    example = ns.find_faces(ns.read_image(ns.sample_path()))[0]
    widget.set_example(example, "Face in astronaut.png")
    for place in (2, 0):
        settle(widget)
        widget.grid.select(place)
        widget.picking.pick_button.native.click()
    hide_scratch(widget)
    shoot(viewer, widget, "find-faces.jpg")


def tone(viewer) -> None:
    light = srgb.decode(ns.read_image(ns.sample_path())[:256, 100:356] / 255)
    heads = [np.rint(srgb.encode(light * exposure) * 255).astype(np.uint8) for exposure in EXPOSURES]
    viewer.add_image(np.vstack([np.hstack(heads[:2]), np.hstack(heads[2:])]), name="four exposures")
    widget = dock(viewer, "Measure skin tone")
    widget.find_button.native.click()
    settle(widget)
    shoot(viewer, widget, "skin-tone.jpg")


def calibration(viewer) -> None:
    viewer.add_image(ns.sample_chart(), name="warm light")
    widget = dock(viewer, "Measure skin tone")
    widget.calibrate_by.value = "chart"
    for _ in range(4):
        settle(widget)
    shoot(viewer, widget, "calibration.jpg")


def audit(viewer) -> None:
    folder = ns.sample_folder(Path(scratch, "photographs"))
    ns.audit(folder, Path(scratch, "tones.csv"), by="faces")
    widget = dock(viewer, "Audit a data set")
    widget.result.value = Path(scratch, "tones.csv")
    for button in ("reject_button", "accept_button", "repaint_button"):
        settle(widget)
        getattr(widget.reviewing, button).native.click()
    settle(widget)
    with widget.result.line_edit.changed.blocked():
        widget.result.line_edit.value = "tones.csv"
    shoot(viewer, widget, "audit.jpg")


def correct(viewer) -> None:
    viewer.add_image(
        np.uint8(ns.read_image(ns.sample_path())[10:270, 90:360] * (0.97, 0.98, 0.8)), name="green cast"
    )
    widget = dock(viewer, "Correct skin colour")
    widget.correct_button.native.click()
    settle(widget)
    widget.wipe.value, viewer.cursor.position = 0.5, (115, 165)
    shoot(viewer, widget, "correct.jpg")


with tempfile.TemporaryDirectory() as scratch:
    platformdirs.user_data_path = platformdirs.user_cache_path = lambda *_, **__: Path(scratch)
    for draw in (probability, mask, segments, find, tone, calibration, audit, correct):
        draw(viewer := new_viewer())
        viewer.close()
