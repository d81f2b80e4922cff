import numpy as np
import pandas as pd
import pytest
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtGui import QDesktopServices

import napari_skin as ns


@pytest.fixture
def widget(screen):
    return screen.open("Measure skin tone")


@pytest.fixture
def measured(screen, widget, portrait):
    screen.viewer.add_image(portrait)
    screen.click(widget.find_button)
    return widget


def test_it_says_what_to_do_when_empty(screen, widget, portrait):
    assert "Open a photograph" in widget.status.message.value
    assert not widget.find_button.enabled
    screen.viewer.add_image(portrait)
    assert "Find regions" in widget.status.message.value
    assert not widget.save_button.enabled
    screen.press(Qt.Key.Key_R, Qt.KeyboardModifier.AltModifier)
    assert len(widget.measurements) == 1


def test_numbers_follow_the_brush_and_undo(screen, measured, portrait):
    found = ns.measure(portrait)
    pd.testing.assert_frame_equal(measured.measurements, found)
    assert f"Monk {found.monk[0]:.0f}" in measured.card.value
    np.testing.assert_allclose(measured.plot.figure.axes[1].collections[0].get_offsets(), found[["hue", "L"]])
    regions = measured.labels.value
    regions.mode, regions.selected_label, regions.brush_size = "paint", 2, 15
    screen.click_canvas(350, 150)
    assert measured.measurements.label.tolist() == [1, 2]
    pd.testing.assert_frame_equal(measured.measurements, ns.measure(portrait, regions.data))
    regions.undo()
    screen.settle()
    pd.testing.assert_frame_equal(measured.measurements, found)


def test_choosing_a_row_picks_its_label(screen, widget, portrait):
    screen.viewer.add_image(portrait)
    labels = np.zeros((512, 512), np.uint8)
    labels[115:130, 195:212], labels[0, :3] = 3, 8
    layer = screen.viewer.add_labels(labels)
    screen.settle()
    screen.click((view := widget.table.native).viewport(), view.visualRect(view.model().index(1, 1)).center())
    assert layer.selected_label == 8
    assert "fewer than" in widget.card.value


def test_a_long_table_says_what_it_leaves_out_and_sorts_all_rows(screen, widget, portrait):
    screen.viewer.add_image(portrait)
    screen.viewer.add_labels(np.arange(1, 1025).reshape(32, 32).repeat(16, 0).repeat(16, 1))
    screen.settle()
    widget.table.header.setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert [widget.table.data[row, 0] for row in (0, 500, 501)] == ["1024", "1", "523 more"]


def test_a_palette_and_the_saved_table(screen, measured, tmp_path):
    (tmp_path / "mine.txt").write_text("<b>sand d7bd96\ncocoa 604134")
    screen.click(measured.options)
    screen.answer_dialogs(tmp_path / "mine.txt")
    screen.click(measured.palette_file.button)
    assert "&lt;b&gt;sand" in measured.card.value
    screen.answer_dialogs(tmp_path / "t.csv")
    screen.click(measured.save_button)
    saved = pd.read_csv(tmp_path / "t.csv")
    assert (saved.swatch[0], saved.ita[0]) == ("<b>sand", measured.measurements.ita[0])
    (tmp_path / "t.csv").write_text("d7bd96\nbrown")
    screen.click(measured.palette_file.button)
    assert "t.csv: line 2" in measured.status.message.value


def test_no_skin_and_wrong_labels_give_reasons(screen, measured):
    screen.viewer.add_image(np.full((50, 60, 3), (40, 90, 200), np.uint8), rgb=True)
    screen.settle()
    assert measured.measurements is None
    screen.click(measured.find_button)
    assert measured.status.message.value == "No skin was found."
    screen.viewer.add_labels(np.ones((9, 9), int))
    screen.settle()
    assert "has shape (9, 9)" in measured.status.message.value


def test_it_follows_the_plane_of_a_stack(screen, widget, portrait):
    stack = np.stack([portrait, portrait // 2, portrait // 3])
    screen.viewer.add_image(stack, rgb=True)
    screen.viewer.dims.set_current_step(0, 0)
    screen.click(widget.find_button)
    screen.viewer.dims.set_current_step(0, 1)
    screen.settle()
    pd.testing.assert_frame_equal(widget.measurements, ns.measure(stack[1]))
    screen.click(widget.all_planes)
    pd.testing.assert_frame_equal(widget.measurements, ns.measure(stack))


def test_a_folders_report(screen, widget, portrait, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    Image.fromarray(portrait).save(tmp_path / "a.png")
    screen.answer_dialogs(tmp_path / "t.csv")
    monkeypatch.setattr("napari_skin.widgets.kit.dialogs.ask_folder", lambda *_: tmp_path)
    screen.click(widget.report_button)
    assert pd.read_csv(tmp_path / "t.csv").ita.tolist() == ns.measure(portrait).ita.tolist()
    assert [url.fileName() for url in opened] == ["t.html"]


def test_removing_layers_during_a_job_leaves_no_error(screen, measured):
    screen.click(measured.find_button, wait=False)
    screen.viewer.layers.clear()
    screen.settle()
    assert (len(screen.viewer.layers), measured.measurements, screen.notifications) == (0, None, [])


def test_closing_leaves_no_callback(screen, measured):
    regions = measured.labels.value
    connected = len(regions.events.paint.callbacks)
    screen.viewer.window.remove_dock_widget(measured)
    assert len(regions.events.paint.callbacks) == connected - 1
