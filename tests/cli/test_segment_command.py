import numpy as np
import pandas as pd
import pytest
from PIL import Image

import napari_skin as ns


@pytest.fixture
def folder(tmp_path, portrait):
    Image.fromarray(portrait).save(tmp_path / "one.png")
    Image.fromarray(portrait[:1, :1]).save(tmp_path / "dot.png")
    return tmp_path


def test_labels_picture_and_tables(run, folder, portrait):
    for _ in range(2):  # the second run must not take the first one's results for photographs
        status, printed, _ = run("segment", folder, "--out", folder / "out", "--segments", 300)
        assert status == 0
        assert "one.png: 300 segments, 1 face" in printed
        assert "dot.png: 1 segment, 0 faces" in printed
        assert "2 photographs" in printed
    labels = np.asarray(Image.open(folder / "out/one.png.segments.png"))
    np.testing.assert_array_equal(labels, ns.segment(portrait, 300))
    table = pd.read_csv(folder / "out/one.png.segments.csv")
    np.testing.assert_allclose(table["area_share"], np.bincount(labels.ravel())[1:] / labels.size, rtol=1e-5)
    faces = pd.read_csv(folder / "out/one.png.faces.csv")
    assert tuple(faces.iloc[0, -4:]) == ns.find_faces(portrait)[0].bbox
    assert ns.read_image(folder / "out/one.png.outlines.jpg").shape == portrait.shape


def test_a_bad_file_fails_alone(run, folder):
    (folder / "bad.jpg").write_text("no")
    status, printed, complaints = run("segment", folder, "--out", folder / "out", "--criterion", "paper")
    assert status == 1
    assert "bad.jpg" in complaints
    assert "one.png: 20 segments" in printed


@pytest.mark.parametrize(
    "words",
    [("--segments", 0), ("--threshold", "nan"), ("--levels", -1), ("--model", "x"), ("--method", "x")],
)
def test_a_wrong_call_writes_nothing(run, folder, words):
    assert run("segment", folder, "--out", folder / "out", *words)[0] == 2
    assert not (folder / "out").exists()
