"""All widgets work on one photograph, and bring its work back with it."""

import numpy as np
import pytest
from labelled import save, save_work
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDockWidget, QMessageBox

import napari_skin as ns
from napari_skin.labelling.work import SavedWork

CHEEK, WALL = (122, 72), (20, 235)


@pytest.fixture
def pair(screen, tmp_path, portrait):
    """Two photographs of one size, of which the lower has saved labels."""
    first, second = portrait[:256, 128:384], portrait[256:, :256]
    save_work(a := save(tmp_path / "a.png", first), first, 2 * np.eye(256))
    return ns.open_photographs(screen.viewer, [a, save(tmp_path / "b.png", second)])


def menu(name):
    from napari._app_model import get_app_model
    from napari._qt._qplugins._qnpe2 import _register_qt_actions
    from npe2 import PluginManager

    app, command = get_app_model(), f"napari-skin.{name}"
    if command not in app.commands:  # each test's viewer has a menu of its own
        _register_qt_actions(PluginManager.instance().get_manifest("napari-skin"))
    app.commands.execute_command(command).result()


def test_choosing_in_one_widget_moves_them_all(screen, pair, tmp_path):
    a, b = pair
    probability = screen.open("Skin probability")
    screen.click(probability.show_button)
    overlay_of_b, label = screen.viewer.layers[-1], screen.open("Label skin")
    screen.choose(label.photo, "a.png")
    assert (probability.photo.layer, label.photo.layer, overlay_of_b.visible) == (a, a, False)
    assert screen.viewer.layers.index(a) > screen.viewer.layers.index(overlay_of_b)
    screen.click_canvas(*CHEEK)
    ns.save_labels(screen.viewer)
    saved = SavedWork(tmp_path / "a.png", a.data).read("labels")
    assert (saved[CHEEK], saved[5, 5], SavedWork(tmp_path / "b.png", b.data).parts) == (1, 2, [])

    screen.viewer.layers.selection.active = b
    screen.settle()
    assert (label.photo.layer, overlay_of_b.visible, a.visible) == (b, True, False)
    assert not ns.skin_labels(screen.viewer, a).data[WALL]
    assert (label.photo.layer, a.visible) == (a, True)


def test_saved_work_is_said_to_be_used_and_can_be_turned_off(screen, pair):
    widget = screen.open("Skin probability")
    assert not widget.use_work.native.isVisible()
    screen.choose(widget.photo, "a.png")
    screen.click(widget.show_button)
    assert "Steered by your skin labels" in widget.status.message.value
    assert screen.viewer.layers["Skin: automatic"].data[110, 110] == 0
    screen.click(widget.use_work)
    np.testing.assert_array_equal(screen.viewer.layers["Skin: automatic"].data, ns.detect_skin(pair[0].data))


def test_doubtful_work_is_offered_with_a_button(screen, tmp_path, portrait):
    save_work(path := save(tmp_path / "a.png", portrait), portrait, np.ones((512, 512)))
    ns.open_photographs(screen.viewer, save(path, portrait[::2, ::2]))
    widget = screen.open("Label skin")
    assert "kept, but not used" in widget.work.note.value
    screen.click(widget.work.attach_button)
    assert screen.viewer.layers[-1].data.shape == (256, 256)
    assert screen.viewer.layers[-1].data.all()
    assert not widget.work.attach_button.native.isVisible()


def test_the_menu_raises_a_docked_widget_and_never_docks_it_twice(screen):
    first, second = screen.open("Skin probability"), screen.open("Label skin")
    menu("probability")
    screen.settle()
    assert (first.in_front, second.in_front) == (True, False)
    assert sum("Skin probability" in dock.windowTitle() or "Skin probability" in dock.name
               for dock in screen.window.findChildren(QDockWidget)) == 1  # fmt: skip
    for in_front in (False, True):
        menu("probability")
        screen.settle()
        assert first.in_front == in_front


def test_undo_reaches_the_click_after_a_tolerance_is_typed(screen, portrait):
    screen.viewer.add_image(portrait)
    widget = screen.open("Label skin")
    screen.click_canvas(122, 200)
    screen.type_value(widget.tolerance.box, 8)
    assert screen.viewer.layers[-1].data.any()
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert not screen.viewer.layers[-1].data.any()


def test_work_in_progress_moves_no_button(screen):
    import threading

    widget, finish = screen.open("Measure skin tone"), threading.Event()
    before = widget.save_button.native.mapTo(widget, QPoint())
    widget.run(lambda _: finish.wait(30), lambda _: None, doing="Drawing")
    screen.qtbot.waitUntil(widget.status.bar.isVisible)
    QTest.qWait(50)
    during = widget.save_button.native.mapTo(widget, QPoint())
    finish.set()
    assert during == before


def test_a_lut_carries_the_sliders_boundary(screen, portrait, tmp_path):
    screen.viewer.add_image(portrait)
    widget = screen.open("Skin probability")
    screen.choose(widget.model, "ellipsoid")
    screen.type_value(widget.rho.box, 3)
    (tmp_path / "tuned.cube").write_text("The dialog has asked whether to replace this.")
    screen.answer_dialogs(tmp_path / "tuned.cube")
    screen.click(widget.export_button)
    ns.export_cube(ns.load_model("ellipsoid").with_rho(3), tmp_path / "expected.cube")
    assert (tmp_path / "tuned.cube").read_bytes() == (tmp_path / "expected.cube").read_bytes()


def test_a_name_typed_without_its_suffix_replaces_nothing_unasked(screen, tmp_path, monkeypatch):
    screen.answer_dialogs(tmp_path / "model")
    widget, mine = screen.open("Skin probability"), tmp_path / "model.cube"
    screen.choose(widget.model, "ellipsoid")
    mine.write_text("mine")
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, answer=answer: answer)
        screen.click(widget.export_button)
        assert (mine.read_text() == "mine") == (answer == QMessageBox.StandardButton.No)


def test_a_small_photograph_is_shown_alone_and_fills_the_view(screen, portrait):
    small = screen.viewer.add_image(portrait[:64, :64], name="small")
    large = screen.viewer.add_image(portrait, name="large")
    widget = screen.open("Label skin")
    for chosen, centre in ((small, 31.5), (large, 255.5)):
        screen.choose(widget.photo, chosen.name)
        assert (chosen.visible, large.visible) == (True, chosen is large)
        assert screen.viewer.scene.camera.center[-2:] == pytest.approx((centre, centre))
