import re
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from photo_files import write_form
from PIL import Image

import napari_skin as ns


def test_same_names_stay_apart_and_a_bad_file_stops_nothing(run, tmp_path, portrait):
    photos = {"x/a.png": portrait[:200], "y/a.png": portrait[200:], "y/a.bmp": portrait[:, :99]}
    for name, pixels in (photos | {"y/grey.png": portrait[..., 0]}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
    (tmp_path / "x" / "[bold]bad.jpg").touch()
    for _ in range(2):  # the second run finds the first one's results inside the folder
        status, out, err = run(
            "detect", tmp_path, "--out", tmp_path / "out", "--model", "ellipse", "--rho", 0.8
        )
        assert status == 1
        assert "4 photographs" in out
    assert "grey.png: The picture is monochrome" in out
    assert "[bold]bad.jpg: the file is empty" in err
    for name, pixels in photos.items():
        mask = np.asarray(Image.open(tmp_path / "out" / f"{name}.mask.png"))
        np.testing.assert_array_equal(mask, 255 * ns.load_model("ellipse").mask(pixels, rho=0.8))
        assert ns.read_image(tmp_path / "out" / f"{name}.overlay.jpg").shape == pixels.shape


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--model", "nothing"], "nothing"),
        (["--rho", "-1"], "rho"),
        (["--scheduler", "nonsense://x"], "scheduler"),
    ],
)
def test_wrong_calls_exit_with_2(run, tmp_path, portrait, words, cause):
    status, _, err = run(
        "detect", write_form(tmp_path, "plain.bmp", portrait), "--out", tmp_path / "out", *words
    )
    assert (status, cause in err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_mistyped_command_is_a_wrong_call(run):
    assert run("detcet")[0] == 2


def test_with_no_display_the_main_job_writes_a_picture(run, tmp_path, monkeypatch, portrait):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.chdir(tmp_path)
    assert run()[0] == 0
    overlay = ns.read_image(tmp_path / "skin-overlay" / "astronaut.png.overlay.jpg").astype(int)
    assert overlay[122, 198, 2] > overlay[122, 198, 0]  # a cheek has turned blue
    assert abs(overlay[300, 480] - portrait[300, 480]).max() < 25  # the black backdrop has not


def test_a_warm_detect_loads_neither_the_compiler_nor_scipy(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "napari_skin",
        "detect",
        ns.sample_path(),
        "--out",
        tmp_path,
    ]
    _, warm = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert "% skin" in warm.stdout
    assert not re.findall(
        r" (numba.np.arraymath|scipy.linalg|scipy.ndimage|pandas|colour)$", warm.stderr, re.M
    )


def test_version(run):
    assert run("--version") == (0, f"napari-skin {version('napari-skin')}\n", "")


def test_help_and_import_load_nothing_heavy():
    script = "import sys, napari_skin.cli as c; c.build_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numpy", "numba", "napari", "qtpy", "pandas", "matplotlib", "pydantic"}
