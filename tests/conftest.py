import gc
import os
import tempfile

# Before anything reads them: no test may touch the user's own settings or data.
_home = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = _home.name
os.environ["NAPARI_CONFIG"] = ""

import platformdirs  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

import napari_skin as ns  # noqa: E402
from napari_skin.photos.sample import sample_path  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:  # one worker gets every window, since two would take the keyboard from each other
        if "screen" in item.fixturenames or item.path.parent.name == "widgets":
            item.add_marker(pytest.mark.xdist_group("windows"))


def pytest_unconfigure():
    _home.cleanup()


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: home / "data")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: home / "cache")


@pytest.fixture(scope="session")
def portrait():
    """scikit-image's astronaut, read-only. The face is near row 115, column 225."""
    image = ns.read_image(sample_path())
    image.flags.writeable = False
    return image


@pytest.fixture
def model_viewer():
    """A viewer without a window, for the scripted calls."""
    from napari.components import ViewerModel
    from napari.plugins import _initialize_plugins

    _initialize_plugins()
    return ViewerModel()


@pytest.fixture
def screen(qtbot, monkeypatch):
    """A real viewer on the display, with a user's hands."""
    from driving import Screen

    made = Screen(qtbot, monkeypatch)
    gc.freeze()  # napari collects garbage at each removal of a layer, and need not walk all this again
    yield made
    made.close()
    gc.unfreeze()
    gc.collect()


@pytest.fixture
def run(capsys):
    """Run the command line, and return its exit status with everything that it printed."""
    from napari_skin.cli import main

    def run_command(*words):
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        printed = capsys.readouterr()
        return ended.value.code, printed.out, printed.err

    return run_command
