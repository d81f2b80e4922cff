import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import save, scene
from PIL import Image

import napari_skin as ns
from napari_skin.labelling.saved import Growth, LabelFile, Labelling, Seed

IMAGE, LABELS = scene(0)
OTHER_LABELS = 3 - LABELS


def reopened(path, image=IMAGE):
    return LabelFile(path, image).load()


@given(st.integers(0, 999), st.floats(0, 450), st.booleans())
def test_round_trip(tmp_path_factory, number, tolerance, connected):
    rng, path = np.random.default_rng(number), tmp_path_factory.mktemp("photos") / "写真 ~1 [a].jpg"
    image = rng.integers(0, 256, (*rng.integers(1, 40, 2), 3), np.uint8)
    growth = Growth(tolerance=tolerance, connected=connected, metric="rgb")
    labelling = Labelling(
        rng.integers(0, 3, image.shape[:2]), (Seed(row=0, column=0, value=2, growth=growth),), growth
    )
    png = LabelFile(path, image).save(labelling)
    back = reopened(path, image)
    assert (back.seeds, back.growth) == (labelling.seeds, growth)
    assert np.array_equal(back.labels, labelling.labels)
    assert np.array_equal(np.array(Image.open(png)), labelling.labels)
    assert json.loads(png.with_suffix(".json").read_bytes())["version"] == 1


def test_same_named_photographs_keep_their_own_labels(tmp_path):
    LabelFile(tmp_path / "a.jpg", IMAGE).save(Labelling(LABELS))
    assert reopened(tmp_path / "a.png") is None
    replacement = LabelFile(tmp_path / "a.jpg", scene(2)[0])
    assert replacement.load() is None
    assert "different picture" in replacement.passed_over[0]
    replacement.save(Labelling(OTHER_LABELS))
    assert np.array_equal(reopened(tmp_path / "a.jpg").labels, LABELS)
    assert np.array_equal(reopened(tmp_path / "a.jpg", scene(2)[0]).labels, OTHER_LABELS)


def test_labels_survive_the_photograph_being_saved_again(tmp_path, portrait):
    LabelFile(tmp_path / "a.jpg", portrait).save(Labelling(np.ones((512, 512), np.uint8)))
    again = ns.read_image(save(tmp_path / "a.jpg", portrait, quality=75))
    file = LabelFile(tmp_path / "a.jpg", again)
    assert file.load().labels.all()
    path = file.save(Labelling(np.zeros((512, 512), np.uint8)))
    assert np.array(Image.open(path.with_suffix(".kept-1.png"))).all()  # in case it was a look-alike


def test_two_windows_lose_nothing(tmp_path):
    LabelFile(tmp_path / "a.jpg", IMAGE).save(Labelling(LABELS * 0))
    first, second = LabelFile(tmp_path / "a.jpg", IMAGE), LabelFile(tmp_path / "a.jpg", IMAGE)
    first.load(), second.load()
    first.save(Labelling(LABELS))
    path = second.save(Labelling(OTHER_LABELS))
    assert np.array_equal(np.array(Image.open(path.with_suffix(".kept-1.png"))), LABELS)
    assert np.array_equal(reopened(tmp_path / "a.jpg").labels, OTHER_LABELS)


@pytest.mark.parametrize(
    ("suffix", "content", "cause"), [(".png", b"\x89PNG", "damaged"), (".json", b'{"version": 2}', "newer")]
)
def test_files_that_cannot_be_read_are_never_replaced(tmp_path, suffix, content, cause):
    spoilt = LabelFile(tmp_path / "a.jpg", IMAGE).save(Labelling(LABELS)).with_suffix(suffix)
    spoilt.write_bytes(content)
    file = LabelFile(tmp_path / "a.jpg", IMAGE)
    assert file.load() is None
    assert cause in file.passed_over[0]
    file.save(Labelling(OTHER_LABELS))
    assert spoilt.read_bytes() == content
    assert np.array_equal(reopened(tmp_path / "a.jpg").labels, OTHER_LABELS)


def test_labels_outlive_their_record_and_a_paint_program(tmp_path):
    path = LabelFile(tmp_path / "a.jpg", IMAGE).save(Labelling(LABELS))
    path.with_suffix(".json").write_text("{")
    with Image.open(path) as picture:
        picture.convert("RGB").save(path)
    assert np.array_equal(reopened(tmp_path / "a.jpg").labels, LABELS)


def test_a_failed_write_keeps_the_last_labels(tmp_path, monkeypatch):
    file = LabelFile(tmp_path / "a.jpg", IMAGE)
    file.save(Labelling(LABELS))

    def half_written(self, path, **_):
        Path(path).write_bytes(b"\x89PNG")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Image.Image, "save", half_written)
    with pytest.raises(ns.SkinError, match="No space"):
        file.save(Labelling(OTHER_LABELS))
    assert np.array_equal(reopened(tmp_path / "a.jpg").labels, LABELS)


def test_a_read_only_folder_has_its_labels_kept_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(tmp_path))
    photograph = save(tmp_path / "a.png", IMAGE)
    assert not LabelFile(photograph, IMAGE).save(Labelling(LABELS)).is_relative_to(tmp_path)
    assert ns.train(tmp_path).trained_on.skin_pixels == (LABELS == 1).sum()
