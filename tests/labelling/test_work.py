import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import save, save_work, scene, turned
from PIL import Image

import napari_skin as ns
from napari_skin.labelling.records import Growth, Seed
from napari_skin.labelling.work import SavedWork

IMAGE, LABELS = scene(0)
OTHER_LABELS = 3 - LABELS


@pytest.fixture
def path(tmp_path):
    (tmp_path / "shoot").mkdir()
    return save(tmp_path / "shoot" / "a.png", IMAGE)


def reopened(path, part="labels"):
    return SavedWork(path, ns.read_image(path)).read(part)


@given(st.integers(0, 999), st.floats(0, 450), st.booleans())
def test_round_trip(tmp_path_factory, number, tolerance, connected):
    rng, path = np.random.default_rng(number), tmp_path_factory.mktemp("photos") / "写真 ~1 [a].png"
    image = ns.read_image(save(path, rng.integers(0, 256, (*rng.integers(1, 40, 2), 3), np.uint8)))
    growth = Growth(tolerance=tolerance, connected=connected, metric="rgb")
    seeds, work = (Seed(row=0, column=0, value=2, growth=growth),), SavedWork(path, image)
    parts = {
        part: rng.integers(0, top, image.shape[:2])
        for part, top in {"labels": 3, "mask": 4, "regions": 999}.items()
    }
    work.write("labels", parts["labels"], seeds=seeds, growth=growth)
    work.write("mask", parts["mask"], {"later": [1.5, {"verdict": "yes"}]})
    work.write("regions", parts["regions"])
    back = SavedWork(path, image)
    assert (back.record.seeds, back.record.growth, back.remarks) == (seeds, growth, [])
    assert back.record.notes == {"later": [1.5, {"verdict": "yes"}]}
    assert all(np.array_equal(back.read(part), values) for part, values in parts.items())
    assert np.array_equal(np.array(Image.open(work.path_of("labels"))), parts["labels"])
    assert json.loads(work.path_of("labels").with_suffix(".json").read_bytes())["version"] == 2


def test_same_named_photographs_keep_their_own_labels(path, portrait):
    save_work(path, IMAGE, LABELS)
    assert SavedWork(path.with_suffix(".jpg"), IMAGE).read("labels") is None
    other = ns.read_image(save(path, portrait[: len(IMAGE), : IMAGE.shape[1]]))
    replacement = SavedWork(path, other)
    assert (replacement.read("labels"), replacement.has_offer) == (None, True)
    assert "different picture" in replacement.remarks[0]
    replacement.write("labels", OTHER_LABELS)
    assert np.array_equal(SavedWork(path, IMAGE).read("labels"), LABELS)
    assert np.array_equal(reopened(path), OTHER_LABELS)


@pytest.mark.parametrize("change", ["quality 10", "brightened", "clipped", "darkened", *range(2, 9)])
def test_work_follows_a_retouched_photograph(tmp_path, portrait, change):
    picture, labels = portrait[:256, 128:328], np.zeros((256, 200), np.uint8)
    labels[20:90, 30:50] = 1
    path = save(tmp_path / "a.jpg", picture, quality=95)
    save_work(path, ns.read_image(path), labels)
    save_work(path, ns.read_image(path), labels, "mask")
    if isinstance(change, int):
        save(path, picture, quality=95, **turned(change))
        labels = ns.read_image(save(tmp_path / "labels.png", labels, **turned(change)))[..., 0]
    else:
        gain = {"brightened": 1.25, "clipped": 1.5, "darkened": 0.6}.get(change, 1)
        save(path, np.minimum(picture * float(gain), 255).astype(np.uint8), quality=10 if gain == 1 else 95)
    assert np.array_equal(reopened(path), labels)
    save_work(path, ns.read_image(path), 2 * labels)
    assert np.array_equal([reopened(path), reopened(path, "mask")], [2 * labels, labels])
    assert SavedWork(path, ns.read_image(path)).remarks == []


@pytest.mark.parametrize("other", ["the next frame", "halved", "flat"])
def test_doubtful_work_is_only_offered(tmp_path, portrait, other):
    first = np.full((256, 256, 3), (160, 126, 86), np.uint8) if other == "flat" else portrait[:256, 128:384]
    second = {"the next frame": portrait[:256, 136:392], "halved": first[::2, ::2], "flat": first[..., ::-1]}[
        other
    ]
    labels = np.tril(np.ones((256, 256), np.uint8))
    save_work(path := save(tmp_path / "a.png", first), first, labels)
    work = SavedWork(save(path, second), second)
    assert (work.read("labels"), work.has_offer) == (None, True)
    work.attach()
    assert np.array_equal(reopened(path), labels[1::2, 1::2] if other == "halved" else labels)
    assert np.array_equal(SavedWork(path, first).read("labels"), labels)


def test_two_windows_lose_nothing_and_the_next_opening_is_told(path):
    first, second = SavedWork(path, IMAGE), SavedWork(path, IMAGE)
    first.write("labels", LABELS)
    second.write("mask", LABELS & 1)
    assert SavedWork(path, IMAGE).remarks == []
    kept = second.write("labels", OTHER_LABELS)
    assert np.array_equal(np.array(Image.open(kept)), LABELS)
    assert np.array_equal([reopened(path), reopened(path, "mask")], [OTHER_LABELS, LABELS & 1])
    assert kept.name in SavedWork(path, IMAGE).remarks[0]


@pytest.mark.parametrize(
    ("suffix", "content", "cause"), [(".png", b"\x89PNG", "damaged"), (".json", b'{"version": 3}', "newer")]
)
def test_files_that_cannot_be_read_are_never_replaced(path, suffix, content, cause):
    spoilt = save_work(path, IMAGE, LABELS).with_suffix(suffix)
    spoilt.write_bytes(content)
    work = SavedWork(path, IMAGE)
    assert work.read("labels") is None
    assert cause in work.remarks[0]
    work.write("labels", OTHER_LABELS)
    assert spoilt.read_bytes() == content
    assert np.array_equal(reopened(path), OTHER_LABELS)


def test_labels_outlive_their_record_and_a_paint_program(path):
    png = save_work(path, IMAGE, LABELS)
    png.with_suffix(".json").write_text("{")
    with Image.open(png) as picture:
        picture.convert("RGB").save(png)
    assert np.array_equal(reopened(path), LABELS)


def test_a_failed_write_keeps_the_last_labels(path, monkeypatch):
    work = SavedWork(path, IMAGE)
    work.write("labels", LABELS)

    def half_written(self, path, **_):
        Path(path).write_bytes(b"\x89PNG")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Image.Image, "save", half_written)
        with pytest.raises(ns.SkinError, match="No space"):
            work.write("labels", OTHER_LABELS)
    assert np.array_equal(reopened(path), LABELS)


def test_the_work_of_a_read_only_folder_follows_it(path, tmp_path, monkeypatch, portrait):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(tmp_path))
        assert not save_work(path, IMAGE, LABELS).is_relative_to(tmp_path)
    holiday = path.parent.rename(tmp_path / "holiday")
    assert np.array_equal(reopened(holiday / "a.png"), LABELS)
    assert ns.train(holiday).trained_on.skin_pixels == (LABELS == 1).sum()
    stranger = SavedWork(tmp_path / "a.png", portrait[: len(IMAGE), : IMAGE.shape[1]])
    assert (stranger.parts, stranger.has_offer, stranger.remarks) == ([], False, [])
    assert save_work(holiday / "a.png", IMAGE, OTHER_LABELS).is_relative_to(holiday)
    assert SavedWork(holiday / "a.png", IMAGE).remarks == []


def test_work_follows_a_folder_that_is_renamed_while_it_is_open(path, tmp_path):
    work = SavedWork(path, IMAGE)
    work.write("mask", LABELS & 1)
    work.write("labels", LABELS)
    renamed = path.parent.rename(tmp_path / "shoot 2026") / "a.png"
    work.write("labels", OTHER_LABELS)
    assert not path.parent.exists()
    assert np.array_equal([reopened(renamed), reopened(renamed, "mask")], [OTHER_LABELS, LABELS & 1])
    assert SavedWork(renamed, IMAGE).remarks == []
