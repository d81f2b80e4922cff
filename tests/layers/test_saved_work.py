"""Masks and regions are saved as labels are, and saved work is heeded wherever its photograph is."""

import numpy as np
import pandas as pd
import pytest
from labelled import save, turned
from napari.components import ViewerModel
from PIL import Image

import napari_skin as ns
from napari_skin.labelling.work import SavedWork

CHEEK, WALL = (122, 72), (20, 235)


@pytest.fixture
def path(tmp_path, portrait):
    (tmp_path / "photos").mkdir()
    return save(tmp_path / "photos" / "a.png", portrait[:256, 128:384])


def reopen(viewer, path):
    viewer.layers.clear()
    return ns.open_photographs(viewer, path)[0]


def test_an_edited_mask_comes_back_and_is_the_answer_everywhere(model_viewer, path, run, tmp_path):
    reopen(model_viewer, path)
    fresh = ns.show_mask(model_viewer).data.copy()
    reopen(model_viewer, path)
    assert not (path.parent / "skin-labels").exists()
    (mask := ns.show_mask(model_viewer)).paint(WALL, 1)
    edited = mask.data.copy()
    reopen(model_viewer, path)
    overlay = ns.show_probability(model_viewer)
    assert (overlay.metadata["work"], np.array_equal(overlay.data, edited)) == ("edited mask", True)
    assert np.array_equal(ns.show_mask(model_viewer).data, edited)
    assert np.array_equal(ns.show_probability(model_viewer, use_work=False).data >= 0.5, fresh)
    assert not ns.show_mask(model_viewer, model="ellipsoid").metadata["work"]
    for words, expected in (([], edited), (["--no-work"], fresh)):
        status, printed, _ = run("detect", path, "--out", tmp_path / "out", *words)
        assert (status, "by your edited mask" in printed) == (0, not words)
        assert np.array_equal(np.array(Image.open(tmp_path / "out" / "a.png.mask.png")) > 0, expected)


def test_editing_a_fresh_mask_keeps_the_earlier_edit_and_other_models_masks(model_viewer, path):
    reopen(model_viewer, path)
    ns.show_mask(model_viewer).paint(WALL, 1)
    ns.show_mask(model_viewer, model="ellipsoid").paint((240, 10), 1)
    (second := ns.show_mask(model_viewer, use_work=False)).paint((240, 240), 1)
    reopen(model_viewer, path)
    with pytest.warns(ns.SkinWarning, match="Another version"):
        assert np.array_equal(ns.show_mask(model_viewer).data, second.data)
    with pytest.warns(ns.SkinWarning):
        assert ns.show_mask(model_viewer, model="ellipsoid").data[240, 10]
    assert np.array(Image.open(path.parent / "skin-labels" / "a.png.mask.kept-1.png"))[WALL]


def test_edited_regions_come_back_and_are_measured(model_viewer, path, run, tmp_path):
    reopen(model_viewer, path)
    (regions := ns.show_tone(model_viewer)).paint(WALL, 7)
    expected = ns.measure(ns.read_image(path), regions.data)
    reopen(model_viewer, path)
    pd.testing.assert_frame_equal(ns.show_tone(model_viewer).metadata["skin_tone"], expected)
    assert "saved work shaped 1 photograph" in run("measure", path.parent, "--out", tmp_path / "t.csv")[1]
    table = pd.read_csv(tmp_path / "t.csv")
    assert (table.label.tolist(), table.L.tolist()) == ([1, 7], expected.L.tolist())
    assert set(table.work) == {"edited regions"}
    assert ns.measure_files(path, use_work=False).table.label.tolist() == [1]
    assert ns.show_tone(model_viewer, use_work=False).metadata["skin_tone"].label.tolist() == [1]
    reopen(model_viewer, path)
    assert ns.show_tone(model_viewer).data[WALL] == 7


def test_saved_labels_shape_the_overlay_the_regions_and_the_command(model_viewer, path, run, tmp_path):
    reopen(model_viewer, path)
    assert ns.show_tone(model_viewer).data[CHEEK]
    ns.skin_labels(model_viewer).paint(CHEEK, 2)
    reopen(model_viewer, path)
    assert ns.show_probability(model_viewer).data[CHEEK] == ns.show_tone(model_viewer).data[CHEEK] == 0
    assert "by your skin labels" in run("detect", path, "--out", tmp_path / "out")[1]
    assert not np.array(Image.open(tmp_path / "out" / "a.png.mask.png"))[CHEEK]
    assert ns.measure_files(path).table.work.item() == "skin labels"


def test_an_undo_on_a_hidden_layer_is_saved_unasked(model_viewer, path, qtbot):
    reopen(model_viewer, path)
    (labels := ns.skin_labels(model_viewer)).paint(CHEEK, 1)
    labels.visible = False
    ns.save_labels(model_viewer)
    labels.undo()
    qtbot.waitUntil(lambda: not SavedWork(path, ns.read_image(path)).read("labels").any())


def test_a_viewer_that_did_no_real_work_never_hides_anothers(model_viewer, path):
    idle = ViewerModel()
    reopen(idle, path)
    reopen(model_viewer, path)
    stale = ns.skin_labels(idle)
    drawn = ns.label_region(model_viewer, CHEEK).data.copy()
    model_viewer.layers.clear()
    stale.paint(WALL, 2)
    ns.save_labels(idle)
    stale.undo()
    idle.layers.clear()
    reopen(model_viewer, path)
    assert np.array_equal(ns.skin_labels(model_viewer).data, drawn)


def test_a_script_is_told_of_work_that_it_can_attach(model_viewer, path, portrait):
    reopen(model_viewer, path)
    ns.skin_labels(model_viewer).paint(CHEEK, 1)
    model_viewer.layers.clear()
    reopen(model_viewer, save(path, portrait[:256:2, 128:384:2]))
    with pytest.warns(ns.SkinWarning, match="attach_work"):
        labels = ns.skin_labels(model_viewer)
    assert not labels.data.any()
    assert ns.attach_work(model_viewer) == [labels]
    assert labels.data[61, 36] == 1


def test_work_on_a_layer_without_a_file_is_kept_but_only_offered(model_viewer, portrait):
    model_viewer.add_image(portrait)
    drawn = ns.label_region(model_viewer, (122, 200)).data.copy()
    model_viewer.layers.clear()
    model_viewer.add_image(portrait)
    assert not ns.skin_labels(model_viewer).data.any()
    assert np.array_equal(ns.attach_work(model_viewer)[0].data, drawn)


@pytest.mark.parametrize("code", [1, 3, 6])
def test_napari_saves_a_mask_as_a_png_that_reads_back(model_viewer, tmp_path, portrait, code):
    path = save(tmp_path / "a.jpg", portrait[:256, 128:328], **turned(code))
    model_viewer.open(str(path), plugin="napari")
    (mask := ns.show_mask(model_viewer)).save(str(tmp_path / "x.png"))
    assert np.array_equal(np.array(Image.open(tmp_path / "x.png")), 255 * mask.data)
    assert np.array_equal(
        ns.read_mask(tmp_path / "x.png", path) == 1, ns.detect_skin(ns.read_image(path)) >= 0.5
    )
    for top in (3, 3000):
        model_viewer.add_labels(top * np.eye(9, dtype=int)).save(str(tmp_path / "own.png"))
        assert np.array_equal(np.array(Image.open(tmp_path / "own.png")), top * np.eye(9))
