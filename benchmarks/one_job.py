"""Do one feature twice for interfaces.py, and print the times: python one_job.py script|widget FEATURE FOLDER"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import napari_skin as ns

way, feature, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
images, dimmer = folder / "images", Path(f"{folder} dimmer")
paths = [folder / "chart.jpg"] if feature == "calibrate" else sorted(images.glob("*.*"))
single = len(paths) == 1
scratch = tempfile.TemporaryDirectory()


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def twice(work: Callable[[], object]) -> list[float]:
    first = timed(work)
    from harness import once  # only now, since it imports what the first call must pay for

    return [first, once(work)]


def by_script() -> list[float]:
    image = ns.read_image(paths[0])
    on_a_picture = {
        "model": lambda: ns.load_model("ellipsoid").probability(image),
        "detect": lambda: ns.detect_skin(image),
        "label": lambda: ns.grow_region(image, (image.shape[0] // 2, image.shape[1] // 2)),
        "segment": lambda: (ns.segment(image), ns.find_faces(image)),
        "measure": lambda: ns.measure(image),
        "calibrate": lambda: ns.calibrate(image),
        "correct": lambda: ns.fit_correction(image).apply(image),
        "matte": lambda: ns.skin_matte(image),
    }
    on_a_folder = {
        "train": lambda: ns.train(folder),
        "evaluate": lambda: ns.evaluate(folder, ["ellipsoid"]),
        "measure": lambda: ns.measure_files(images),
        "correct": lambda: ns.correct_files(images, tempfile.mkdtemp(dir=scratch.name)),
        "compare": lambda: ns.compare_files(images, dimmer, Path(scratch.name, "differences.csv")),
        "index": lambda: ns.Index.build(images, Path(tempfile.mkdtemp(dir=scratch.name), "index.sqlite")),
        "search": lambda: ns.Index.open(folder / "index.sqlite").search("a07e56"),
    }
    work = (on_a_folder | on_a_picture if single else on_a_folder).get(feature)
    return twice(work) if work else []


def by_widget() -> list[float]:
    """The third figure is the longest that the window went without handling events, warm."""
    if not single and feature in ("model", "detect", "segment", "matte"):
        return []

    import napari
    from qtpy.QtCore import QPoint, Qt
    from qtpy.QtGui import QDesktopServices
    from qtpy.QtTest import QTest
    from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

    QFileDialog.getExistingDirectory = lambda *_: str(folder if feature in ("train", "evaluate") else images)
    QFileDialog.getSaveFileName = lambda *_: (str(Path(tempfile.mkdtemp(dir=scratch.name), "a.csv")), "")
    QDesktopServices.openUrl = lambda _: True
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    if single:
        viewer.add_image(ns.read_image(paths[0]))
    titles = {
        "label": "Label skin",
        "step": "Label skin",
        "train": "Train model",
        "evaluate": "Evaluate",
        "segment": "Segments and faces",
    }
    titles |= {"measure": "Measure skin tone", "index": "Find faces", "search": "Find faces"}
    titles |= {"calibrate": "Measure skin tone"} | dict.fromkeys(
        ("correct", "matte", "compare"), "Correct skin colour"
    )
    widget = viewer.window.add_plugin_dock_widget("napari-skin", titles.get(feature, "Skin probability"))[1]
    pauses = []

    def finish(action: Callable[[], object] = QApplication.processEvents) -> None:
        pauses[:], quiet = [timed(action)], 0
        while quiet < 3:
            pauses.append(timed(lambda: (time.sleep(0.001), QApplication.processEvents())))
            quiet = quiet + 1 if widget.jobs.idle else 0

    def click_canvas() -> None:
        canvas = viewer.window._qt_viewer.canvas.native
        at = canvas.rect().center() + QPoint(0, 60 * (len(viewer.layers) - 1))
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, at)

    def index_anew() -> None:
        if widget.index is not None:
            widget.index.path.unlink()
        widget.folder.button.native.click()

    def calibrate_anew() -> None:
        """Another photograph, since a chart is found only once in each."""
        viewer.layers.selection.active = spare.pop()
        widget.calibrate_by.value = "chart"

    def correct_a_folder() -> None:
        answers = [tempfile.mkdtemp(dir=scratch.name), str(images)]
        QFileDialog.getExistingDirectory = lambda *_: answers.pop()
        widget.folder_button.native.click()

    if feature == "calibrate":
        spare = [viewer.layers[0], viewer.add_image(viewer.layers[0].data[:, ::-1][::-1].copy())]
    elif feature == "compare":
        widget.a.value, widget.b.value = images, dimmer
    elif feature in ("train", "evaluate"):
        widget.folder.button.native.click()
    elif feature in ("search", "step"):
        widget.folder.value = images
    QTest.qWait(300)
    finish()
    action = {
        "model": lambda: (
            widget.show_button.native.click()
            if len(viewer.layers) > 1
            else widget.model.native.setCurrentText("ellipsoid")
        ),
        "detect": lambda: widget.show_button.native.click(),
        "label": click_canvas,
        "train": lambda: widget.train_button.native.click(),
        "evaluate": lambda: widget.evaluate_button.native.click(),
        "segment": lambda: widget.segment_button.native.click(),
        "measure": lambda: (widget.find_button if single else widget.report_button).native.click(),
        "calibrate": calibrate_anew,
        "correct": (lambda: widget.correct_button.native.click()) if single else correct_a_folder,
        "matte": lambda: widget.matting.show_button.native.click(),
        "compare": lambda: widget.comparing.compare_button.native.click(),
        "step": lambda: next(b for b in widget.findChildren(QPushButton) if "Next" in b.text()).click(),
        "index": index_anew,
        "search": lambda: widget.faces.native.stepUp(),
    }[feature]
    times = twice(lambda: finish(action))
    viewer.close()
    return [*times, max(pauses)]


print(json.dumps(by_script() if way == "script" else by_widget()))
scratch.cleanup()
