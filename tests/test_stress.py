"""The package in hard places. Each runs in a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import napari_skin as ns

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and paths")


def python(script, **environment):
    ended = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def test_threads_get_the_same_answers_under_the_workqueue_layer():
    script = """if True:
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, napari_skin as ns
        image = ns.read_image(ns.sample_path())
        large, labels = np.tile(image, (4, 3, 1)), ns.grow_region(image, (122, 198)).view(np.uint8)
        jobs = [
            lambda: ns.load_model("multi-ellipse").mask(large),
            lambda: ns.grow_region(image, (122, 198)),
            lambda: np.array(ns.train([(image, labels)]).u),
            lambda: ns.segment(image),
            lambda: np.array([face.bbox for face in ns.find_faces(image)]),
            lambda: ns.detect_skin(image),
            lambda: ns.measure(image, labels).L.to_numpy(),
        ]
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(lambda job: job(), [job for job in jobs for _ in range(4)]))
        print(all(np.array_equal(answer, jobs[i // 4]()) for i, answer in enumerate(together)))
        print({"napari", "qtpy"} & set(sys.modules))"""
    assert python(script, NUMBA_THREADING_LAYER="workqueue") == "True\nset()\n"


@on_linux
def test_an_install_with_nowhere_to_write(tmp_path, portrait):
    # Permissions do not bind root, so a file stands where each cache folder would go.
    package = shutil.copytree(
        Path(ns.__file__).parent, tmp_path / "napari_skin", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    script = """if True:
        import napari_skin as ns
        from napari_skin.runtime import first_use
        first_use.watchers.append(lambda: print("compiling") or first_use.watchers.clear())
        print(ns.__file__, ns.load_model("ellipsoid").mask(ns.read_image(ns.sample_path())).sum())"""
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), "/dev/null/home")
    assert (
        python(script, PYTHONPATH=str(tmp_path), **nowhere)
        == f"compiling\n{package / '__init__.py'} {ns.load_model('ellipsoid').mask(portrait).sum()}\n"
    )


@on_linux
def test_a_picture_too_large_for_the_memory_fails_alone(tmp_path, portrait):
    Image.new("1", (17000, 17000)).save(tmp_path / "vast.png")
    Image.fromarray(portrait).save(tmp_path / "small.png")
    script = f"""if True:
        import resource, sys, psutil, napari_skin as ns
        from napari_skin.cli import main
        def detect(path):
            try:
                main(["detect", path, "--out", {str(tmp_path / "out")!r}, "--model", "ellipse"])
            except SystemExit as end:
                print("status", end.code)
        sys.stderr = sys.stdout
        detect({str(tmp_path / "small.png")!r})
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 500_000_000, -1))
        detect({str(tmp_path)!r})"""
    printed = python(script)
    assert printed.count("for 1 photograph") == 2
    assert printed.endswith("vast.png: too large for this computer's free memory.\nstatus 1\n")
