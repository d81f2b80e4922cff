"""What all the widgets promise."""

import gc
import re
import threading
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from npe2 import PluginManifest
from qtpy.QtCore import QEvent, Qt
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QPushButton,
    QScrollArea,
)

import napari_skin as ns

MANIFEST = PluginManifest.from_file(Path(ns.__file__).with_name("napari.yaml"))
every_widget = pytest.mark.parametrize(
    "name", [widget.display_name for widget in MANIFEST.contributions.widgets]
)


def listeners(viewer):
    groups = (viewer.events, viewer.dims.events, viewer.layers.events, viewer.layers.selection.events)
    emitters = [emitter for group in groups for emitter in group.emitters.values()]
    emitters += [emitter for layer in viewer.layers for emitter in layer.events.emitters.values()]
    owners = [c[0]() if isinstance(c, tuple) else c for emitter in emitters for c in emitter.callbacks]
    owners += [getattr(callback, "__self__", callback) for callback in viewer.mouse_drag_callbacks]
    modules = [getattr(owner, "__module__", "") for owner in owners]
    return [
        module
        for module in modules
        if module.startswith(("napari_skin.widgets", "napari_skin.layers.clicks"))
    ]


def main_buttons(widget):
    return [
        b for b in widget.findChildren(QPushButton) if b.property("main") and b.isVisible() and b.isEnabled()
    ]


def test_only_the_tab_in_front_hears_keys_and_clicks(screen, portrait):
    screen.viewer.add_image(portrait)
    labeller = screen.open("Label skin")
    screen.open("Segments and faces")
    screen.open("Skin probability")
    screen.click_canvas(122, 198)
    screen.press("R", Qt.KeyboardModifier.AltModifier)
    assert [layer.name for layer in screen.viewer.layers[1:]] == ["Skin: automatic"]
    labeller.parent().raise_()
    screen.settle()
    screen.click_canvas(122, 198)
    assert screen.viewer.layers[-1].data[122, 198] == 1


def test_the_manifest_resolves():
    MANIFEST.validate_imports()
    in_menus = {item.command for items in MANIFEST.contributions.menus.values() for item in items}
    assert in_menus >= {widget.command for widget in MANIFEST.contributions.widgets}


@every_widget
def test_it_fits_a_small_dock_and_explains_its_controls(screen, portrait, name):
    screen.viewer.add_image(portrait, name="a very long name " * 9)
    widget = screen.open(name)
    scroller = widget.findChild(QScrollArea)
    assert widget.width() <= 400
    assert scroller.widget().minimumSizeHint().width() <= scroller.viewport().width()
    assert scroller.verticalScrollBar().maximum() == 0
    kinds = (QAbstractButton, QComboBox, QAbstractSpinBox, QAbstractSlider)
    for control in (control for kind in kinds for control in widget.findChildren(kind)):
        if control.isVisible() and not control.inherits("QScrollBar"):
            assert any(part.toolTip() for part in (control, control.parent(), control.parent().parent())), (
                control
            )
    keys = [key for button in widget.findChildren(QPushButton) if (key := button.shortcut().toString())]
    assert "Alt+R" in keys
    assert len(set(keys)) == len(keys)
    assert not set(keys) & {f"Alt+{letter}" for letter in "CFHLPSTVW"}


@every_widget
def test_closing_it_during_a_job_leaves_nothing_behind(screen, portrait, name):
    screen.viewer.add_image(portrait)
    ns.label_region(screen.viewer, (122, 198))
    widget = screen.open(name)
    assert listeners(screen.viewer)
    for button in main_buttons(widget)[:1]:
        screen.click(button, wait=False)
    layers = len(screen.viewer.layers)
    screen.viewer.window.remove_dock_widget(widget.parent())
    screen.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert (listeners(screen.viewer), len(screen.viewer.layers), screen.notifications) == ([], layers, [])
    screen.qtbot.waitUntil(lambda: not [t for t in threading.enumerate() if t.name == "napari-skin-job"])
    screen.viewer.layers.clear()


@every_widget
def test_a_script_reaches_every_control_by_the_name_in_the_reference(screen, portrait, name):
    screen.viewer.add_image(portrait)
    widget, reference = (
        screen.open(name),
        (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8"),
    )
    (line,) = (
        line for line in reference.split("## Controls")[1].splitlines() if line.startswith(f"| {name} |")
    )
    controls = [getattr(widget, control) for control in re.findall(r"`(\w+)`", line)]
    for kind in (QComboBox, QAbstractSpinBox, QCheckBox, QLineEdit, QListWidget):
        for part in widget.findChildren(kind):
            assert any(c.native is part or c.native.isAncestorOf(part) for c in controls), part
    for control in controls:
        if (value := control.value) is not None:
            control.value = value
            assert control.value == value
    screen.settle()
    assert screen.notifications == []


KINDS = {
    "rgba float": lambda p: {"data": np.dstack([p, np.full(p.shape[:2], 255)]) / 255},
    "turned uint16": lambda p: {
        "data": p * np.uint16(257),
        "rotate": 30,
        "scale": (2, 2),
        "translate": (9, 9),
    },
    "lazy stack": lambda p: {"data": da.from_array(np.stack([p, p[:, ::-1]]), chunks=(1, 128, 128, 3))},
    "pyramid": lambda p: {"data": [da.from_array(p), da.from_array(p[::2, ::2])]},
}


@pytest.mark.parametrize("kind", KINDS)
def test_all_of_them_on_each_kind_of_layer_then_renaming_and_deleting(screen, portrait, kind):
    viewer = screen.viewer
    layer = viewer.add_image(**KINDS[kind](portrait[:260, 95:355]), rgb=True)
    cheek = layer.data_to_world((0, 122, 103)[-layer.ndim :])[-2:]
    for name in ("Skin probability", "Segments and faces", "Measure skin tone", "Label skin", "Train model"):
        widget, before = screen.open(name), len(viewer.layers)
        if name == "Label skin":
            viewer.reset_view()
            screen.click_canvas(*cheek)
        else:
            screen.click(main_buttons(widget)[0])
        assert len(viewer.layers) > before or name == "Train model"
        assert screen.notifications == []
    assert screen.panels[0].model.native.count() == len(ns.BUILT_IN_MODELS) + 2
    for result in viewer.layers[1:]:
        if result.as_layer_data_tuple()[2] != "shapes":
            np.testing.assert_allclose(result.data_to_world((0, 122, 103)[-result.ndim :])[-2:], cheek)
    layer.name = "<i>renamed"
    screen.settle()
    while viewer.layers:  # from the bottom, which crashes Mesa without the canvas guard
        viewer.layers.pop(0)
        screen.settle()
    assert screen.notifications == []
