"""Five jobs in one viewer, by mouse and keyboard alone."""

import numpy as np
from driving import cell_centre
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtGui import QDesktopServices

ALT = Qt.KeyboardModifier.AltModifier
CHEEK, SUIT = (122, 103), (250, 40)


def test_five_jobs(screen, portrait, tmp_path, monkeypatch):
    (folder := tmp_path / "four").mkdir()
    for number in range(4):
        Image.fromarray(np.uint8(portrait[:300, 95:355] * (1 - number / 6))).save(folder / f"{number}.png")
    layers = screen.viewer.layers

    probability = screen.open("Skin probability")
    screen.answer_dialogs(folder / "0.png")
    screen.click(probability.photo.button)
    assert layers[-1].data[CHEEK] > 0.5

    labeller = screen.open("Label skin")
    screen.answer_dialogs(folder)
    screen.click(labeller.folder.button)
    for _ in range(4):
        for seed in (CHEEK, SUIT):
            screen.click_canvas(*seed)
            screen.press("X", ALT)
        screen.press("R", ALT)
    screen.open("Train model")
    screen.press("R", ALT)
    assert len(list(folder.glob("skin-labels/*.png"))) == 4
    evaluator = screen.open("Evaluate")
    screen.press("R", ALT)
    assert "trained ellipsoid" in evaluator.table.frame.to_string()

    segmenter = screen.open("Segments and faces")
    screen.press("R", ALT)
    screen.click_canvas(*CHEEK)
    assert segmenter.table.selected == layers["Segments"].data[CHEEK]
    assert segmenter.summary.value.endswith("1 face")

    finder = screen.open("Find faces")
    screen.press("O", ALT)
    screen.click_canvas(*CHEEK)
    assert finder.grid.cells.loaded[0][0].path.name == "3.png"
    for ranking in ("Skin colour", "Face size", "Number of faces"):
        screen.choose(finder.rank, ranking)
        assert finder.summary.value == "4 of 4 pictures"
        for place in range(2):
            screen.click(finder.grid.viewport(), cell_centre(finder.grid, place))

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    screen.open("Measure skin tone")
    screen.answer_dialogs(tmp_path / "tones.csv", folder=folder)
    screen.press("O", ALT)
    assert len((tmp_path / "tones.csv").read_text("utf-8").splitlines()) == 5
    assert opened[0].toLocalFile() == str(tmp_path / "tones.html")
    assert screen.notifications == []
