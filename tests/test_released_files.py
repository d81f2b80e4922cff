"""Files that release 0.1.0 wrote, in tests/released, keep opening whole."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import napari_skin as ns

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def photos(tmp_path, portrait):
    """The photographs that those files were made from."""
    (tmp_path / "photos" / "drive").mkdir(parents=True)
    parts = {"portrait": np.s_[:256, 128:384], "drive/half": np.s_[:300, 60:400], "nobody": np.s_[300:]}
    for name, part in parts.items():
        Image.fromarray(portrait[part]).save(path := tmp_path / "photos" / f"{name}.bmp")
        os.utime(path, (1e9, 1e9))
    return tmp_path / "photos"


def test_a_model(portrait):
    assert ns.load_model(RELEASED / "model-1.json").mask(portrait).sum() == pytest.approx(1393, abs=3)


def test_labels(photos, model_viewer):
    shutil.copytree(RELEASED / "labels-1", photos / "skin-labels")
    ns.open_photographs(model_viewer, photos / "portrait.bmp")
    assert np.bincount(ns.skin_labels(model_viewer).data.ravel()).tolist() == [46125, 566, 18845]


def test_an_index_answers_and_is_brought_up_to_date_without_loss(photos, tmp_path):
    def tones(index):
        return {hit.path.name: hit.ita for hit in index.search(rank="count", faces=1)}

    path = shutil.copy(RELEASED / "index-1.sqlite", tmp_path)
    before = tones(ns.Index.open(path))
    assert before == pytest.approx({"portrait.bmp": 56.05, "half.bmp": 55.91}, abs=0.01)

    (photos / "drive").rename(tmp_path / "away")
    (photos / "drive").symlink_to(tmp_path / "unplugged")
    index, fresh = ns.Index.build(photos, path), ns.measure(ns.read_image(photos / "portrait.bmp")).ita.item()
    assert len(index) == 3
    assert tones(index) == pytest.approx({"portrait.bmp": fresh, "half.bmp": before["half.bmp"]}, abs=0.05)

    (tmp_path / "away").rename(tmp_path / "unplugged")
    assert (
        tones(ns.Index.build(photos, path))
        == tones(ns.Index.build(photos, tmp_path / "new.sqlite"))
        != before
    )
