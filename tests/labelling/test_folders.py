import shutil

import numpy as np
import pytest
from labelled import masks_folder, save, save_work, scene

from napari_skin import SkinError
from napari_skin.labelling.folders import find_labelled, photographs_to_label

IMAGE, LABELS = scene(0)
MASK = (LABELS == 1).astype(np.uint8) * 255


def label(path):
    return save_work(save(path, IMAGE), IMAGE, LABELS)


def test_subfolders_are_subsets(tmp_path):
    masks_folder(tmp_path, 2, "indoor")
    masks_folder(tmp_path, 3, "outdoor")
    counts = {"": 5, "images": 5, "masks": 5, "images/outdoor": 3, "masks/indoor": 2}
    assert {below: len(find_labelled(tmp_path / below)) for below in counts} == counts


@pytest.mark.parametrize("name", ["a.png", "A.BMP", "a.jpg.png", "a_mask.png", "a.jpg.mask.png"])
def test_mask_names(tmp_path, name):
    save(tmp_path / "Images/a.jpg", IMAGE)
    save(tmp_path / "Masks" / name, MASK)
    (pair,) = find_labelled(tmp_path)
    assert np.array_equal(pair.arrays()[1], LABELS)


def test_saved_labels_are_found_after_the_folder_moves(tmp_path):
    label(tmp_path / "old/day 1/a.png")
    save(tmp_path / "old/day 1/unlabelled.png", IMAGE)
    moved = shutil.move(tmp_path / "old", tmp_path / "new")
    for folder in (moved, moved / "day 1/skin-labels"):
        (pair,) = find_labelled(folder)
        assert np.array_equal(pair.arrays()[1], LABELS)
    assert [path.name for path in photographs_to_label(moved)] == ["a.png", "unlabelled.png"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda root: (root / "masks/p0.png").unlink(), r"p0\.png: it has no mask"),
        (lambda root: save(root / "masks/p0.bmp", MASK), "could be its mask"),
        (lambda root: save(root / "images/p0.jpg", IMAGE), "could belong to another"),
        (lambda root: label(root / "images/p0.png"), "saved labels and a mask"),
        (lambda root: (label(root / "a.png"), (root / "a.png").unlink()), r"a\.png, is missing"),
        (lambda root: (label(root / "a.png"), save(root / "a.png", scene(3)[0])), "different picture"),
    ],
)
def test_faults_name_the_file(tmp_path, spoil, cause):
    spoil(masks_folder(tmp_path, 1))
    with pytest.raises(SkinError, match=cause):
        find_labelled(tmp_path)[0].arrays()


def test_a_folder_without_labels(tmp_path):
    save(tmp_path / "a.png", IMAGE)
    with pytest.raises(SkinError, match="no labelled photographs"):
        find_labelled(tmp_path)
    with pytest.raises(SkinError, match="no such folder"):
        find_labelled(tmp_path / "missing")
