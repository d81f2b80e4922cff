import threading

import pandas as pd
import pytest
from audited import data_set
from driving import cell_centre
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

import napari_skin as ns

ALT = Qt.KeyboardModifier.AltModifier


@pytest.fixture
def widget(screen, tmp_path, portrait):
    screen.viewer.add_image(portrait)
    widget = screen.open("Audit a data set")
    screen.answer_dialogs(tmp_path / "t.csv", folder=data_set(tmp_path / "photos", portrait))
    screen.click(widget.folder.button)
    screen.click(widget.by_subfolder)
    screen.choose(widget.by, "Each face")
    screen.click(widget.measure_button)
    return widget


def wait_for(screen, table, column, values):
    screen.qtbot.waitUntil(
        lambda: pd.read_csv(table, keep_default_na=False)[column].tolist() == values, timeout=60_000
    )
    screen.settle()


def test_keys_judge_and_move_on_and_the_command_agrees(screen, widget, tmp_path, run):
    assert widget.reviewing.queue[0] == ("night/dim.png", 1)
    assert "Underexposed" in widget.reviewing.look.text.value
    QTest.keyClicks(widget.grid, "raru")
    wait_for(screen, tmp_path / "t.csv", "verdict", ["", "", "", "rejected", "accepted"])
    assert (widget.grid.places, widget.grid.cells.loaded[0].caption) == ([2], "rejected")
    run(
        "measure",
        tmp_path / "photos",
        "--out",
        tmp_path / "c/t.csv",
        "--by",
        "faces",
        "--groups",
        "subfolders",
    )
    for name in ("t.csv", "t.html"):
        assert (tmp_path / "c" / name).read_bytes() == (tmp_path / name).read_bytes()
    screen.choose(widget.shown, "Rejected")
    assert widget.reviewing.queue == [("night/dim.png", 1)]


def test_repainting_and_adding_a_face(screen, widget, tmp_path):
    review = widget.reviewing.review
    before = review.row(("night/dim.png", 1))["pixels"]
    QTest.keyClick(widget.grid, "e")
    screen.settle()
    screen.drag_canvas((100, 215), (125, 228))
    screen.qtbot.waitUntil(lambda: review.row(("night/dim.png", 1))["pixels"] > before, timeout=60_000)
    screen.press("A", ALT)
    QTest.keyClick(widget.grid, "n")
    screen.settle()
    assert [layer.name for layer in screen.viewer.layers][1:] == ["nobody.png", "Tone regions: nobody.png"]
    screen.drag_canvas((60, 100), (70, 140))
    wait_for(screen, tmp_path / "t.csv", "work", ["", "", "", "edited regions", "edited regions"])
    assert widget.reviewing.queue[widget.grid.places[0]] == ("night/nobody.png", 1)
    assert review.table["region"].tolist() == ["face"] * 5
    assert ns.measure_files(tmp_path / "photos", by="faces", groups="subfolders").table.equals(review.table)
    assert screen.notifications == []


def test_a_verdict_just_before_closing_is_saved(screen, widget, tmp_path):
    screen.click(widget.grid.viewport(), cell_centre(widget.grid, 1))
    screen.click(widget.reviewing.reject_button, wait=False)
    screen.viewer.window.remove_dock_widget(widget.parent())
    screen.qtbot.waitUntil(lambda: not [t for t in threading.enumerate() if t.name == "napari-skin-save"])
    assert pd.read_csv(tmp_path / "t.csv")["verdict"].iat[-1] == "rejected"
