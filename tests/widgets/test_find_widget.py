import shutil
import subprocess
import time

import numpy as np
from driving import LEFT, cell_centre
from qtpy.QtCore import Qt
from qtpy.QtGui import QDesktopServices
from qtpy.QtTest import QTest
from synthetic_index import face_records, write_index

import napari_skin as ns
from napari_skin.retrieval import building
from napari_skin.retrieval.sample_folder import sample_folder


def shown(widget):
    return list(widget.grid.results.hits().values())


def test_from_the_sample_folder_to_three_searches(screen, portrait, tmp_path):
    screen.viewer.add_image(portrait, name="<b>me")
    widget = screen.open("Find faces")
    grid = widget.grid
    screen.click(widget.sample_button)
    assert widget.summary.value.endswith("of 22 pictures")

    face = ns.find_faces(portrait)[0]
    screen.click_canvas(115, 225)
    assert widget.example_text.value == "Face in <b>me"
    assert shown(widget) == widget.index.search(face, limit=None)
    screen.click(widget.options)
    screen.click(widget.with_segments)
    screen.type_value(widget.memory.box, 0.8)
    assert shown(widget) == widget.index.search(face, memory=0.8, limit=None)
    screen.choose(widget.rank, "Face size")
    assert shown(widget) == widget.index.search(face, rank="scale", limit=None)
    screen.choose(widget.rank, "Number of faces")
    screen.type_value(widget.faces, 2)
    assert {hit.path.stem for hit in shown(widget)[:2]} == {"group of 2", "group of 2 mirrored"}

    screen.click(grid.viewport(), cell_centre(grid, 0))
    first = grid.selected
    np.testing.assert_array_equal(screen.viewer.layers[first.path.name].data, ns.read_image(first.path))
    assert len(screen.viewer.layers["Segments"].features) == 20
    layer_count = len(screen.viewer.layers)
    QTest.keyClick(grid, Qt.Key.Key_Right)
    screen.settle()
    assert (len(screen.viewer.layers), first.path.name in screen.viewer.layers) == (layer_count, False)
    second = grid.selected
    screen.click(widget.more_button)
    assert widget.example.colour == second.face.colour

    screen.answer_dialogs(tmp_path / "hits")
    screen.click(widget.export_button)
    assert len((tmp_path / "hits.csv").read_text("utf-8").splitlines()) == 1 + len(shown(widget))
    assert screen.notifications == []


def test_a_region_as_the_example_tone_filters_and_skipped_files(screen, portrait, tmp_path):
    folder = sample_folder(tmp_path / "photos")
    (folder / "bad.jpg").touch()
    screen.viewer.add_image(portrait)
    widget = screen.open("Find faces")
    screen.answer_dialogs(folder)
    screen.click(widget.folder.button)
    assert "bad.jpg: the file is empty" in widget.skipped.value
    screen.click_canvas(400, 60)
    assert widget.example_text.value.startswith("Region")
    screen.click(widget.options)
    widget.monk.value = 7, 10
    screen.settle()
    assert min(hit.monk for hit in shown(widget)) >= 7


def test_picks_last_across_searches_and_are_tagged_and_copied(screen, tmp_path, monkeypatch):
    folder, revealed = sample_folder(tmp_path / "photos"), []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: revealed.append(url.toLocalFile()))
    monkeypatch.setattr(subprocess, "run", lambda words, **_: revealed.append(words[-1].parent.as_posix()))
    widget = screen.open("Find faces")
    grid, picking = widget.grid, widget.picking
    screen.answer_dialogs(folder)
    screen.click(widget.folder.button)
    screen.click(grid.viewport(), cell_centre(grid, 1))
    QTest.mouseClick(grid.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, cell_centre(grid, 6))
    assert grid.places == [1, 2, 3, 4, 5, 6]
    screen.choose(widget.framing, "Close-up")
    screen.click(grid.viewport(), cell_centre(grid, 0))
    screen.click(picking.reveal_button)
    assert revealed == [folder.as_posix()]
    fitted = screen.viewer.scene.camera.zoom * np.array(grid.selected.shape) / screen.canvas.size
    assert (0.8 < fitted.max() <= 1, screen.viewer.layers["Matched face"].visible) == (True, True)
    QTest.mouseClick(grid.viewport(), LEFT, Qt.KeyboardModifier.ControlModifier, cell_centre(grid, 1))
    screen.click(picking.pick_button)
    wanted = shown(widget)[:2]
    screen.choose(widget.framing, "No people")
    screen.click(grid.viewport(), cell_centre(grid, 0))
    QTest.keyClick(grid, Qt.Key.Key_P)
    screen.settle()
    names = {hit.path.name for hit in (*wanted, grid.selected)}
    screen.click(picking.show_picks)
    assert (picking.show_picks.text, grid.cells.count) == ("Picks: 3", 3)

    screen.type_value(widget.keyword, "kept")
    screen.click(picking.tag_button)
    screen.answer_dialogs(tmp_path / "out")
    screen.click(picking.copy_button)
    assert {path.stem for path in folder.glob("*.xmp")} == names
    assert {path.name for path in (tmp_path / "out").iterdir()} == names | {f"{name}.xmp" for name in names}
    assert screen.notifications == []


def test_a_burst_unfolds_and_a_recent_folder_comes_back(screen, tmp_path):
    for name, count in (("burst", 3), ("other", 1)):
        (tmp_path / name).mkdir()
        for number in range(count):
            shutil.copy(ns.sample_path(), tmp_path / name / f"{number}.png")
    widget = screen.open("Find faces")
    for name in ("burst", "other"):
        screen.answer_dialogs(tmp_path / name)
        screen.click(widget.folder.button)
    screen.choose(widget.recent, str(tmp_path / "burst"))
    assert widget.summary.value == "3 of 3 pictures, folded into 1"
    screen.click(widget.grid.viewport(), cell_centre(widget.grid, 0))
    for count, offer in ((3, "Fold"), (1, "Unfold")):
        screen.click(widget.picking.unfold_button)
        assert (len(shown(widget)), widget.picking.unfold_button.text) == (count, offer)
    screen.click(widget.options)
    screen.type_value(widget.since, "2019")
    assert widget.summary.value == "0 of 3 pictures"


def test_cancelling_keeps_what_was_indexed(screen, portrait, tmp_path, monkeypatch):
    folder, describe = sample_folder(tmp_path / "slow"), building.describe_file
    monkeypatch.setattr(building, "describe_file", lambda *file: time.sleep(0.4) or describe(*file))
    widget = screen.open("Find faces")
    screen.answer_dialogs(folder)
    screen.click(widget.folder.button, wait=False)
    screen.qtbot.waitUntil(
        lambda: widget.status.bar.value() > 2 and widget.status.cancel.native.isVisible(), timeout=60_000
    )
    screen.click(widget.status.cancel)
    assert 2 < len(widget.index) < 22


def test_a_long_grid_loads_only_what_is_in_view(screen, tmp_path):
    faces = face_records(np.random.default_rng(0), 1)
    faces["probability"] = 0.9
    widget = screen.open("Find faces")
    widget.index = write_index(tmp_path / "index.sqlite", [faces] * 20_000)
    screen.choose(widget.count_rule, "Exactly")
    QTest.keyClick(widget.grid.bar, Qt.Key.Key_End)
    screen.settle()
    assert 19_999 in widget.grid.cells.loaded
    assert len(widget.grid.cells.loaded) < 100


def test_an_unplugged_subfolder_is_named(screen, tmp_path):
    drive = sample_folder(tmp_path / "photos" / "drive")
    sample_folder(tmp_path / "photos" / "disk")
    count = len(ns.Index.build(drive.parent))
    drive.rename(tmp_path / "unplugged")
    drive.mkdir()
    widget = screen.open("Find faces")
    screen.answer_dialogs(drive.parent)
    screen.click(widget.folder.button)
    assert widget.skipped.value.startswith(f"{drive}: empty or missing")
    assert len(widget.index) == count
