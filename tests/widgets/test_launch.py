import subprocess
import sys

from napari._app_model import get_app_model

import napari_skin as ns
from napari_skin.widgets import launch


def test_the_main_job_docks_the_widget_and_shows_the_overlay(screen, monkeypatch):
    monkeypatch.setattr(launch.napari, "Viewer", lambda **_: screen.viewer)
    launch.launch([ns.sample_path()])
    screen.panels += screen.viewer.window.dock_widgets.values()
    screen.settle()
    assert [layer.name for layer in screen.viewer.layers] == ["astronaut.png", "Skin: automatic"]


def test_the_file_menu_opens_photographs(screen):
    screen.answer_dialogs(ns.sample_path())
    get_app_model().commands.execute_command("napari-skin.open").result()
    screen.panels += screen.viewer.window.dock_widgets.values()
    screen.settle()
    assert screen.viewer.layers[0].name == "astronaut.png"


def test_the_plugins_menu_is_in_the_order_of_the_work(screen):
    menu = next(
        action.menu()
        for action in screen.viewer.window.plugins_menu.actions()
        if action.text() == "napari-skin"
    )
    first_words = [action.text().split()[0] for action in menu.actions() if action.text()]
    assert first_words[:7] == ["Skin", "Label", "Train", "Evaluate", "Segments", "Find", "Measure"]


def test_quitting_during_a_job_ends_quietly(tmp_path):
    script = f"""if True:
        import pathlib, time, napari, napari_skin as ns, platformdirs
        from qtpy.QtCore import QTimer
        from napari_skin.retrieval import building
        platformdirs.user_data_path = lambda *_, **__: pathlib.Path({str(tmp_path)!r})
        describe, begun = building.describe_file, []
        building.describe_file = lambda *file: begun.append(time.sleep(0.5)) or describe(*file)
        viewer = napari.Viewer()
        widget = viewer.window.add_plugin_dock_widget("napari-skin", "Find faces")[1]
        widget.folder.value = ns.sample_folder({str(tmp_path / "photos")!r})
        watch = QTimer()
        watch.timeout.connect(lambda: len(begun) > 4 and (watch.stop(), viewer.close()))
        watch.start(10)
        napari.run()"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert (ended.returncode, "Traceback" in ended.stderr, "Error" in ended.stderr) == (0, False, False)
    assert 0 < len(ns.Index.open(next(tmp_path.glob("indexes/*.sqlite")))) < 22
