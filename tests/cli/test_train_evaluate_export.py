import pandas as pd
import pytest
from labelled import masks_folder, save, scenes

import napari_skin as ns


def test_train_then_evaluate_then_export(run, tmp_path):
    data, saved, out = masks_folder(tmp_path / "data"), tmp_path / "mine.json", tmp_path / "out"
    status, printed, _ = run("train", data, "--kind", "multi-ellipse", "--coverage", 0.8, "--out", saved)
    assert (status, "4 photographs" in printed) == (0, True)
    assert ns.load_model(saved).slices == ns.train(scenes(4), "multi-ellipse", coverage=0.8).slices

    status, printed, _ = run("evaluate", data, "--model", saved, "--model", "ellipse", "--out", out)
    assert (status, "trained on all of these" in printed) == (0, True)
    expected = ns.evaluate(scenes(4), [saved, "ellipse"]).table()
    assert pd.read_csv(out / "scores.csv")["area"].tolist() == pytest.approx(expected["area"].tolist())
    assert ns.read_image(out / "roc.png").std() > 0
    assert (
        "cross-validated, 4 folds"
        in run("evaluate", data, "--model", saved, "--cross-validate", "--out", out)[1]
    )

    assert run("export", saved, "--size", 5, "--out", out / "skin.cube")[0] == 0
    assert len((out / "skin.cube").read_text().splitlines()) == 3 + 5**3


def test_a_bad_file_is_named_and_the_others_are_done(run, tmp_path):
    data = masks_folder(tmp_path / "data")
    (data / "masks/p1.png").unlink()
    for command, out in (("train", "m.json"), ("evaluate", "scores")):
        status, _, complaint = run(command, data, "--out", tmp_path / out)
        assert (status, "p1.png: it has no mask" in complaint, (tmp_path / out).exists()) == (1, True, True)


def test_when_every_file_fails_the_cause_is_named(run, tmp_path):
    data = masks_folder(tmp_path, 1)
    save(data / "masks/p0.png", scenes(1)[0][1])
    status, _, complaint = run("train", data, "--out", tmp_path / "m.json")
    assert (status, "p0.png: it holds the values 1, 2" in complaint) == (1, True)
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    "words",
    [
        ("train", "missing", "--out", "m.json"),
        ("train", ".", "--out", "m.json", "--kind", "cube"),
        ("train", ".", "--out", "m.json", "--coverage", "90"),
        ("train", ".", "--out", "images/p0.png"),
        ("evaluate", ".", "--out", "out", "--model", "missing"),
        ("export", "ellipse", "--out", "images/p0.png"),
        ("export", "ellipse", "--out", "a.cube", "--rho", "-1"),
    ],
)
def test_wrong_calls(run, tmp_path, monkeypatch, words):
    monkeypatch.chdir(masks_folder(tmp_path, 1))
    assert run(*words)[0] == 2
    assert ns.read_image("images/p0.png").shape == (80, 120, 3)
