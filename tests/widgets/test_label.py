import numpy as np
import pytest
from labelled import SKIN_AT, SKY_AT, WOOD_AT, save, scene
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

import napari_skin as ns
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.labelling import is_skin_labelling

IMAGE, LABELS = scene(0)
ALT, SHIFT, CONTROL = (
    getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("Alt", "Shift", "Control")
)


def labels_in(screen):
    (layer,) = filter(is_skin_labelling, screen.viewer.layers)
    return layer


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["a.jpg", "a.png", "sub/a.png"]):
        save(tmp_path / name, scene(seed)[0])
    return tmp_path


def test_click_switch_subtract_and_undo(screen):
    screen.viewer.add_image(IMAGE, rgb=True)
    screen.open("Label skin")
    screen.click_canvas(40, -2)
    assert len(screen.viewer.layers) == 1
    skin, sky = ns.grow_region(IMAGE, SKIN_AT), ns.grow_region(IMAGE, SKY_AT)
    screen.click_canvas(*SKIN_AT)
    screen.press(Qt.Key.Key_X, ALT)
    screen.click_canvas(*SKY_AT)
    assert np.array_equal(labels_in(screen).data, skin + 2 * sky)
    screen.click_canvas(*SKIN_AT, SHIFT)
    assert np.array_equal(labels_in(screen).data, 2 * sky)
    for expected in (skin + 2 * sky, skin, 0 * skin):
        screen.press(Qt.Key.Key_Z, CONTROL)
        assert np.array_equal(labels_in(screen).data, expected)


def test_the_tolerance_regrows_only_the_last_click(screen):
    screen.viewer.add_image(IMAGE, rgb=True)
    panel = screen.open("Label skin")
    screen.click_canvas(*SKY_AT)
    sky = labels_in(screen).data > 0
    screen.click_canvas(*SKIN_AT)
    screen.click(panel.options)
    screen.click(panel.soft_mask)
    screen.type_value(panel.tolerance.box, 3)
    assert np.array_equal(labels_in(screen).data, sky | ns.grow_region(IMAGE, SKIN_AT, tolerance=3))
    screen.choose(panel.connected, "Whole picture")
    region = ns.grow_region(IMAGE, SKIN_AT, tolerance=3, connected=False)
    assert np.array_equal(labels_in(screen).data, sky | region)
    assert (screen.viewer.layers["Soft mask"].data[~region] == 255).all()
    screen.press(Qt.Key.Key_Z, CONTROL)
    screen.type_value(panel.tolerance.box, 20)
    assert np.array_equal(labels_in(screen).data, sky)


def test_a_script_sets_controls_and_a_typed_folder_counts_once_it_is_whole(screen, folder):
    panel = screen.open("Label skin")
    QTest.keyClicks(panel.folder.line_edit.native, str(folder))
    screen.settle()
    assert not screen.viewer.layers
    screen.type_value(panel.folder.line_edit, folder)
    panel.files.value = folder / "a.png"
    screen.settle()
    screen.click_canvas(*SKIN_AT)
    panel.tolerance.value = 3
    screen.settle()
    assert panel.photo.value.name == "a.png"
    assert np.array_equal(labels_in(screen).data, ns.grow_region(scene(1)[0], SKIN_AT, tolerance=3))


def test_quick_clicks_all_count_and_the_brush_still_works(screen):
    screen.viewer.add_image(IMAGE, rgb=True)
    panel = screen.open("Label skin")
    for at in (SKIN_AT, SKY_AT, WOOD_AT):
        QTest.mouseClick(screen.canvas.native, Qt.MouseButton.LeftButton, pos=screen.canvas_point(*at))
    screen.settle()
    layer = labels_in(screen)
    assert [layer.data[at] for at in (SKIN_AT, SKY_AT, WOOD_AT)] == [1, 1, 1]
    layer.mode, before = "paint", layer.data.copy()
    screen.press(Qt.Key.Key_X, ALT)
    screen.click_canvas(*SKY_AT)
    screen.type_value(panel.tolerance.box, 1)
    assert 0 < (layer.data != before).sum() == (layer.data == 2).sum() < 150


def test_stepping_through_a_folder_saves_and_restores(screen, folder):
    panel = screen.open("Label skin")
    assert "Open a photograph" in panel.status.message.value
    screen.answer_dialogs(folder)
    screen.click(panel.folder.button)
    screen.type_value(panel.tolerance.box, 7)
    screen.click_canvas(*SKIN_AT)
    first = labels_in(screen).data.copy()
    screen.press(Qt.Key.Key_R, ALT)
    assert (len(screen.viewer.layers), labels_in(screen).data.any()) == (2, False)
    assert panel.browser.tally.value == "Photograph 2 of 3; 1 labelled"
    screen.type_value(panel.tolerance.box, 15)
    screen.click_canvas(*SKY_AT)
    screen.qtbot.waitUntil(lambda: "2 labelled" in panel.browser.tally.value)
    assert SavedWork(folder / "a.png", scene(1)[0]).read("labels")[SKY_AT] == 1
    screen.click(panel.browser.previous_button)
    assert first.any()
    assert np.array_equal(labels_in(screen).data, first)
    assert panel.tolerance.value == 7

    screen.viewer.layers.clear()
    screen.viewer.open(str(folder / "a.jpg"), plugin="napari")
    screen.settle()
    assert np.array_equal(labels_in(screen).data, first)


def test_labels_that_cannot_be_saved_stay_open(screen, folder, monkeypatch):
    panel = screen.open("Label skin")
    screen.answer_dialogs(folder)
    screen.click(panel.folder.button)

    def full(*_, **__):
        raise ns.SkinError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(SavedWork, "write", full)
        screen.click_canvas(*SKIN_AT)
        screen.click(panel.browser.next_button)
        assert "not saved. The disk is full" in panel.status.message.value
        assert (labels_in(screen).data.any(), panel.work.keep_button.native.isVisible()) == (True, True)
    screen.click(panel.browser.next_button)
    assert SavedWork(folder / "a.jpg", ns.read_image(folder / "a.jpg")).read("labels").any()


def test_a_layer_without_a_file_and_a_clean_end(screen, tmp_path):
    screen.viewer.add_image(IMAGE, rgb=True, translate=(5, 10))
    callbacks = list(screen.viewer.mouse_drag_callbacks)
    panel = screen.open("Label skin")
    screen.click_canvas(45, 30)
    screen.qtbot.waitUntil(lambda: "has no file" in panel.work.note.value)
    screen.answer_dialogs(tmp_path)
    screen.click(panel.work.keep_button)
    assert ns.train(tmp_path).trained_on.skin_pixels == ns.grow_region(IMAGE, SKIN_AT).sum()
    screen.viewer.window.remove_dock_widget(panel)
    assert list(screen.viewer.mouse_drag_callbacks) == callbacks
    assert not screen.notifications
