import numpy as np
import pytest
from driving import groove
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtGui import QDesktopServices
from qtpy.QtTest import QTest

import napari_skin as ns

CHEEK = (122, 200)


@pytest.fixture
def path(portrait, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.fromarray(portrait).save(path := tmp_path / "photos/a.png")
    return path


def seen(screen, row, column):
    screen.qtbot.wait(100)
    screen.settle()
    at, ratio = screen.canvas_point(row, column), screen.window.devicePixelRatioF()
    return screen.viewer.screenshot(flash=False)[round(at.y() * ratio), round(at.x() * ratio), :3].astype(int)


def tab(screen, widget, at):
    screen.click(widget.tabs.tabBar(), widget.tabs.tabBar().tabRect(at).center())


@pytest.mark.parametrize("is_turned", [False, True])
def test_the_canvas_follows_strength_and_wipe_and_shows_what_a_script_gives(
    screen, portrait, path, is_turned
):
    corrected, cheek = ns.fit_correction(portrait, (70, 22, 8)).apply(portrait), CHEEK
    if is_turned:  # napari's own reader leaves it as it is stored
        (exif := Image.Exif())[0x0112] = 6
        Image.fromarray(np.rot90(portrait)).save(path, exif=exif)
        cheek = (511 - CHEEK[1], CHEEK[0])
    screen.viewer.open(path, plugin="napari")
    widget = screen.open("Correct skin colour")
    screen.choose(widget.target, "A chosen colour")
    screen.type_value(widget.colour, "70, 22, 8")
    screen.click(widget.correct_button)
    screen.viewer.scene.camera.update({"center": cheek, "zoom": 8})
    assert seen(screen, *cheek) == pytest.approx(corrected[CHEEK], abs=1)
    QTest.keyClick(groove(widget.strength), Qt.Key.Key_Home)
    assert seen(screen, *cheek).tolist() == portrait[CHEEK].tolist()
    widget.strength.value, widget.wipe.value = 1, 0.8
    assert seen(screen, *cheek).tolist() == portrait[CHEEK].tolist()
    screen.viewer.cursor.position = cheek
    assert "skin 0.99" in widget.preview.probe.value
    assert screen.notifications == []


def test_picking_saving_a_matte_a_folder_and_comparing(screen, portrait, path, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    ns.open_photographs(screen.viewer, path)
    widget = screen.open("Correct skin colour")
    screen.choose(widget.target, "A chosen colour")
    screen.click(widget.pick)
    screen.click_canvas(128, 248)
    screen.click(widget.correct_button)
    expected = ns.fit_correction(portrait, widget.colour.value).apply(portrait)
    assert not np.array_equal(expected, portrait)
    for name in (path, tmp_path / "copy.png"):
        screen.answer_dialogs(name)
        screen.click(widget.save_button)
    assert "never replaced" in screen.notifications.pop().message
    assert np.array_equal(ns.read_image(path), portrait)
    assert np.array_equal(ns.read_image(tmp_path / "copy.png"), expected)

    tab(screen, widget, 1)
    widget.grow.value = 3
    screen.answer_dialogs(tmp_path / "matte.png")
    screen.click(widget.matting.save_button)
    assert np.array_equal(screen.viewer.layers[-1].data, ns.skin_matte(portrait, grow=3))
    assert np.array_equal(
        ns.read_image(tmp_path / "matte.png")[..., 0], np.uint8(screen.viewer.layers[-1].data * 255 + 0.5)
    )

    tab(screen, widget, 0)
    folders = [path.parent, tmp_path / "out"]
    monkeypatch.setattr("napari_skin.widgets.kit.dialogs.ask_folder", lambda *_: folders.pop(0))
    screen.click(widget.folder_button)
    assert np.array_equal(ns.read_image(tmp_path / "out/a.png"), expected)
    tab(screen, widget, 2)
    screen.answer_dialogs(tmp_path / "c.csv")
    screen.click(widget.comparing.compare_button)
    assert (
        widget.comparing.table.frame["delta_E"].tolist()
        == ns.compare_skin(portrait, expected)["delta_E"].tolist()
    )


def test_a_photograph_without_skin_says_so_and_shows_no_other_ones_preview(screen, portrait):
    screen.viewer.add_image(portrait)
    widget = screen.open("Correct skin colour")
    screen.click(widget.correct_button)
    screen.viewer.add_image(np.full((512, 512, 3), (40, 90, 200), np.uint8))
    screen.settle()
    assert ("No skin" in widget.status.message.value, widget.save_button.enabled) == (True, False)
    assert seen(screen, *CHEEK).tolist() == [40, 90, 200]
