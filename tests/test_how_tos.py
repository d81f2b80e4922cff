"""Runs the manual's code and commands as they are printed, among files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import napari
import numpy as np
import pytest
from camera_files import exif_of, write_dng
from heic_files import write_heic
from PIL import Image

import napari_skin as ns
from napari_skin.colorimetry import srgb

ROOT = Path(__file__).parents[1]
HOW_TOS = re.findall(
    r"(?m)^\| [^|[]+ \| \[[^]]+]\((docs/[\w-]+\.md)\) \| \[", (ROOT / "README.md").read_text("utf-8")
)


def save(path, pixels, time="2020:01:01 10:00:00"):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=92, exif=exif_of(time))


@pytest.fixture(scope="module")
def files(portrait, tmp_path_factory):
    home, chart = tmp_path_factory.mktemp("files"), ns.sample_chart()
    warm, pair = np.uint8(portrait * (1, 0.92, 0.8)), np.hstack([portrait, portrait[:, 100:350]])
    skin = np.uint8(ns.detect_skin(portrait) >= 0.5) * 255
    for name in ("portrait", "example", "reference", "camera-a/a", "faces/a", "archive/a"):
        save(home / f"{name}.jpg", portrait)
    for name in ("camera-b/a", "faces/b"):
        save(home / f"{name}.jpg", warm)
    for name in ("group", "archive/pair"):
        save(home / f"{name}.jpg", pair)
    save(home / "archive/close.jpg", portrait[15:235, 115:335])
    for place, pixels in {"indoor": warm, "outdoor": portrait}.items():
        for name, columns in {"a": np.s_[:], "b": np.s_[::-1]}.items():
            save(home / f"photos/{place}/images/{name}.jpg", pixels[:, columns])
            save(home / f"photos/{place}/masks/{name}.png", skin[:, columns])
    write_heic(home / "portrait.heic", portrait)
    for name in ("chart", "arm", "sitting/a"):
        (home / name).parent.mkdir(exist_ok=True)
        write_dng(home / f"{name}.dng", 0.6 * srgb.decode(chart / 255))
    for month in (1, 2):
        save(home / f"visits/{month}.jpg", chart, f"2020:0{month}:01 10:00:00")
        ns.open_photographs(viewer := napari.components.ViewerModel(), home / f"visits/{month}.jpg")
        ns.show_tone(viewer)
        ns.name_region(viewer, 1, "cheeks")
        viewer.layers.clear()
    texts = {
        "swatches.txt": "Sand,#D7BD96\nCocoa,#604134",
        "boxes.csv": "image,x,y,width,height\na.jpg,175,70,95,100\nb.jpg,175,70,95,100",
        "groups.csv": "image,group\na.jpg,A\nb.jpg,B",
        "errors.csv": "image,error\na.jpg,0.1\nb.jpg,0.3",
    }
    for name, text in texts.items():
        (home / name).write_text(text)
    return home


def test_the_readme_lists_a_how_to_for_each_example():
    texts = "".join((ROOT / page).read_text("utf-8") for page in HOW_TOS)
    assert set(re.findall(r"examples/(\w+\.py)", texts)) == {path.name for path in ROOT.glob("examples/*.py")}


@pytest.mark.parametrize("page", ["README.md", *HOW_TOS])
def test_a_how_to_works_as_printed(page, files, run, model_viewer, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "home"))
    monkeypatch.setattr(napari, "Viewer", lambda: model_viewer)
    text, names = (ROOT / page).read_text("utf-8"), {}
    commands, scripts = (
        re.findall(r"(?m)^napari-skin (.+ --.+)", text),
        re.findall(r"(?s)```python\n(.+?)```", text),
    )
    assert commands and scripts  # noqa: PT018
    for command in commands:
        status, _, complaints = run(*shlex.split(command))
        assert status == 0, f"{command}\n{complaints}"
    for script in scripts:
        exec(script, names)
