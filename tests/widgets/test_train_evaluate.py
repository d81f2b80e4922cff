from threading import Event

import pandas as pd
import pytest
from labelled import SKIN_AT, masks_folder, save, scene, scenes
from qtpy.QtCore import Qt

import napari_skin as ns
from napari_skin.layers.registry import add_model, models_of


def tick(screen, check_list, text):
    (item,) = check_list.findItems(text, Qt.MatchFlag.MatchContains)
    check_list.scrollToItem(item)
    screen.click(check_list.viewport(), check_list.visualItemRect(item).center())


def test_train_on_open_layers_then_plot_save_and_export(screen, tmp_path):
    panel = screen.open("Train model")
    screen.click(panel.train_button)
    assert "No open photograph has labels" in panel.status.message.value
    for number, (image, labels) in enumerate(scenes(3)):
        screen.viewer.add_image(image, rgb=True)
        screen.viewer.add_labels(labels, name=f"labels {number}")
    tick(screen, panel.sets.native, "labels 2")
    screen.choose(panel.kind, "Multi-ellipse")
    screen.choose(panel.space, "CAM02-UCS")
    screen.click(panel.train_button)
    model = panel.model.model
    assert model.slices == ns.train(scenes(2), "multi-ellipse", space="cam02-ucs").slices
    assert panel.plot.figure.axes[0].images

    screen.click(panel.comparison)
    tick(screen, panel.compare.native, "cbcr-box")
    for plot, axes in {"Lightness slices": 9, "Shape against L*": 4, "u against L*": 3, "In 3D": 1}.items():
        screen.choose(panel.view, plot)
        assert len(panel.plot.figure.axes) == axes
    screen.answer_dialogs(tmp_path / "plot.svg")
    screen.click(panel.plot_button)
    assert "<svg" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    screen.choose(panel.view, "Coefficients")
    assert panel.table.frame["model"].tolist() == [model.name, "cbcr-box"]

    screen.answer_dialogs(tmp_path / "model")
    screen.click(panel.save_button)
    screen.click(panel.export_button)
    assert ns.load_model(tmp_path / "model.json") == model
    assert "LUT_3D_SIZE 65" in (tmp_path / "model.cube").read_text()
    assert screen.open("Evaluate").models.value == [model.name]


def test_train_on_a_subfolder(screen, tmp_path):
    masks_folder(tmp_path, 3, "indoor")
    masks_folder(tmp_path, 4, "outdoor")
    (tmp_path / "masks/indoor/p2.png").unlink()
    panel = screen.open("Train model")
    screen.answer_dialogs(tmp_path)
    screen.click(panel.folder.button)
    tick(screen, panel.sets.native, "outdoor")
    screen.click(panel.train_button)
    model = panel.model.model
    assert (model.name, model.u) == ("trained ellipsoid indoor", ns.train(scenes(2)).u)
    assert model.trained_on.sources == (str(tmp_path / "images/indoor"),)
    assert "p2.png: it has no mask" in panel.status.message.value


def test_training_starts_on_the_folder_being_labelled(screen, tmp_path):
    for seed in range(2):
        save(tmp_path / f"{seed}.png", scene(seed)[0])
    labeller = screen.open("Label skin")
    screen.answer_dialogs(tmp_path)
    for control in (labeller.folder.button, labeller.browser.next_button):
        screen.click(control)
        screen.click_canvas(*SKIN_AT)
    panel = screen.open("Train model")
    screen.click(panel.train_button)
    assert len(panel.model.model.trained_on.fingerprints) == 2
    evaluator = screen.open("Evaluate")
    screen.click(evaluator.evaluate_button)
    assert "no ROC" in evaluator.status.message.value


def test_evaluate_cross_validate_and_adopt_a_rho(screen, tmp_path):
    add_model(screen.viewer, ns.train(scenes(4), "ellipse", name="mine"))
    panel = screen.open("Evaluate")
    screen.answer_dialogs(masks_folder(tmp_path / "data"))
    screen.click(panel.folder.button)
    screen.click(panel.evaluate_button)
    assert panel.table.frame["seen"].tolist() == [4]
    assert "flatters" in panel.status.message.value

    wanted = panel.evaluation.scores[0].curve.at(0.3)
    screen.click(panel.plot, panel.plot.position_of(0, wanted[1], wanted[0]).toPoint())
    adopted = ns.evaluate(scenes(4), models_of(screen.viewer).get("mine")).table().iloc[0]
    assert adopted["true_positive_rate"] == pytest.approx(wanted[0], abs=0.02)
    assert panel.table.frame["f1"].tolist() == [adopted["f1"]]

    screen.click(panel.cross_validate)
    screen.click(panel.evaluate_button)
    screen.choose(panel.subset, "Darkest skin")
    assert panel.table.frame[["basis", "photographs"]].to_numpy().tolist() == [
        ["cross-validated, 4 folds", 1]
    ]
    screen.answer_dialogs(tmp_path / "scores.csv")
    screen.click(panel.table_button)
    assert pd.read_csv(tmp_path / "scores.csv")["subset"].tolist() == ["all", "darkest"]


def test_training_can_be_cancelled(screen, tmp_path, monkeypatch):
    gate = Event()
    monkeypatch.setattr(
        "napari_skin.labelling.folders.read_image", lambda p: gate.wait(60) and ns.read_image(p)
    )
    panel = screen.open("Train model")
    screen.answer_dialogs(masks_folder(tmp_path))
    screen.click(panel.folder.button)
    screen.click(panel.train_button, wait=False)
    screen.qtbot.waitUntil(panel.status.cancel.native.isVisible)
    assert panel.status.doing.value == "Training 0 of 4"
    screen.click(panel.status.cancel, wait=False)
    gate.set()
    screen.settle()
    assert panel.model.value == "ellipsoid"


def test_the_worst_photograph_opens_with_its_errors(screen, tmp_path):
    panel = screen.open("Evaluate")
    screen.answer_dialogs(masks_folder(tmp_path / "data"))
    screen.click(panel.folder.button)
    screen.click(panel.evaluate_button)
    assert panel.table.frame["model"].tolist()[:2] == ["automatic", "ellipsoid"]
    screen.click(panel.tabs.tabBar(), panel.tabs.tabBar().tabRect(1).center())
    for table, row in ((panel.table, 1), (panel.photographs, 1), (panel.photographs, 0)):
        screen.click(
            table.native.viewport(), table.native.visualRect(table.native.model().index(row, 0)).center()
        )
    worst = panel.photographs.frame.iloc[0]
    assert (worst["model"], panel.photographs.frame["f1"].is_monotonic_increasing) == ("ellipsoid", True)
    photograph, errors = screen.viewer.layers
    assert photograph.name == worst["name"]
    assert [(errors.data == value).sum() for value in (1, 2)] == worst[
        ["false_pixels", "missed_pixels"]
    ].tolist()
