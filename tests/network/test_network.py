import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

import napari_skin as ns
from napari_skin.network import prediction
from napari_skin.network.crops import Crop, resample, whole


@given(
    st.tuples(st.integers(1, 30), st.integers(1, 30)),
    st.sampled_from([1, 1j, -1, 0.5, 1.7, 0.6 - 0.9j]),
    st.sampled_from([10 + 10j, 3.25 + 20.5j, -9 + 50j]),
)
def test_resampling_agrees_with_scipy(shape, step, centre):
    values, crop = np.random.default_rng(0).random(shape, np.float32), Crop(centre, step, (12, 18))
    places = crop.to_picture(np.add.outer(np.arange(12), 1j * np.arange(18)) + (0.5 + 0.5j)) - (0.5 + 0.5j)
    expected = map_coordinates(values, [places.real, places.imag], order=1, mode="nearest")
    np.testing.assert_allclose(resample(values, Crop.of(whole(shape)), crop), expected, atol=1e-5)


def test_skin_faces_and_tone_share_one_study_of_the_picture(portrait, monkeypatch):
    passes, run, picture = [], prediction.run_network, portrait[:300, 7:407]
    monkeypatch.setattr(prediction, "run_network", lambda rgb: passes.append(rgb.shape) or run(rgb))
    ns.detect_skin(picture)
    before = len(passes)
    assert len(ns.find_faces(picture)) == len(ns.measure(picture)) == 1
    assert len(passes) == before > 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's scheduler states")
def test_the_runtime_keeps_no_identifier_and_its_threads_sleep(tmp_path):
    script = """if True:
        import os, pathlib, time, napari_skin as ns
        ns.find_faces(ns.read_image(ns.sample_path()))
        def running():
            tasks = [task for task in pathlib.Path("/proc/self/task").iterdir() if task.name != str(os.getpid())]
            return any((task / "stat").read_text().rpartition(")")[2].split()[0] == "R" for task in tasks)
        print(any(time.sleep(0.05) or not running() for _ in range(100)))"""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))
    }
    ended = subprocess.run(
        [sys.executable, "-c", script],
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (ended.stdout, ended.stderr, list(tmp_path.iterdir())) == ("True\n", "", [])
