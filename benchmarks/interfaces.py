"""Each feature by script, widget and command, cold and warm, with peak memory.

Every row is a process of its own. "Cold" is a script's or widget's first call in it, imports included, with
the kernels compiled already; for a command it is a run that must compile them. Widgets need a display.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
from harness import large, resized
from PIL import Image, ImageOps
from retrieval import fill

import napari_skin as ns
from napari_skin.photos.writing import write_picture

SIZES = {"0.3 MP": (640, 480), "12 MP": (4000, 3000), "100 MP": (12000, 8400)}
ON_PICTURES = (
    "model",
    "detect",
    "label",
    "train",
    "evaluate",
    "segment",
    "measure",
    "calibrate",
    "correct",
    "matte",
    "compare",
)
ON_FOLDERS = (
    *(name for name in ON_PICTURES if name not in ("label", "calibrate")),
    "index",
    "search",
    "step",
)
WITHOUT_COMMANDS = ("label", "step")


def process(*words: object, **environment: str) -> tuple[float, float, str]:
    """Its seconds, its peak resident megabytes, and what it printed."""
    with tempfile.TemporaryFile("w+") as printed:
        start, peak = time.perf_counter(), 0
        child = psutil.Popen(
            [sys.executable, *map(str, words)], stdout=printed, stderr=printed, env=os.environ | environment
        )
        while child.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
        taken = time.perf_counter() - start
        printed.seek(0)
        if child.returncode:
            raise subprocess.SubprocessError(f"{words}:\n{printed.read()}")
        return taken, peak / 1e6, printed.read()


def command(feature: str, folder: Path) -> list[object]:
    images, out = folder / "images", folder.with_name("out")
    shutil.rmtree(out, ignore_errors=True)
    words = {
        "model": ["detect", images, "--out", out, "--model", "ellipsoid"],
        "detect": ["detect", images, "--out", out],
        "train": ["train", folder, "--out", out / "model.json"],
        "evaluate": ["evaluate", folder, "--model", "ellipsoid", "--out", out],
        "segment": ["segment", images, "--out", out],
        "measure": ["measure", images, "--out", out / "tones.csv"],
        "calibrate": ["calibrate", folder / "chart.jpg", "--out", out / "sitting.json"],
        "correct": ["correct", images, "--out", out],
        "matte": ["detect", images, "--out", out, "--matte"],
        "compare": ["compare", images, f"{folder} dimmer", "--out", out / "differences.csv"],
        "index": ["index", images, "--index", out / "index.sqlite"],
        "search": ["search", images, "--index", folder / "index.sqlite", "--colour", "a07e56"],
    }
    return ["-m", "napari_skin", *words[feature]]


def labelled(folder: Path) -> Path:
    """Give each of ``folder``/images the classic rule's mask to train on, and a dimmer twin to compare with."""
    for path in (folder / "images").iterdir():
        image = ns.read_image(path)
        write_picture(folder / "masks" / f"{path.stem}.png", ns.load_model("cbcr-box").mask(image))
        write_picture(Path(f"{folder} dimmer", f"{path.stem}.jpg"), image - image // 16)
    ns.Index.build(folder / "images", folder / "index.sqlite")
    return folder


def row(
    feature: str, size: str, way: str, cold: float | None, warm: float, peak: float, pause: float = 0
) -> None:
    cells = (
        f"{cold:.2f} s" if cold else "",
        f"{warm:.3f} s",
        f"{peak:.0f} MB",
        f"{pause * 1e3:.0f} ms" if pause else "",
    )
    print(f"{feature:<10}{size:<12}{way:<9}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def time_input(size: str, folder: Path, features: Sequence[str], compile_too: bool) -> None:
    ways = ["script"] + ["widget"] * bool(os.environ.get("DISPLAY") or sys.platform != "linux")
    for feature in features:
        for way in ways:
            _, peak, printed = process(Path(__file__).with_name("one_job.py"), way, feature, folder)
            if times := json.loads(printed.splitlines()[-1]):
                row(feature, size, way, times[0], times[1], peak, *times[2:])
        if feature not in WITHOUT_COMMANDS:
            with tempfile.TemporaryDirectory() as empty:
                cold = process(*command(feature, folder), NUMBA_CACHE_DIR=empty)[0] if compile_too else None
            row(feature, size, "command", cold, *process(*command(feature, folder))[:2])


def run(photographs: Sequence[Path]) -> None:
    big = large(photographs)
    small = [path for path in photographs if path not in big] or big
    print(f"{'':<31}" + "".join(f"{title:>11}" for title in ("cold", "warm", "peak", "pause")))
    print(f"--help answers in {process('-m', 'napari_skin', '--help')[0]:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        person = next((path for path in small if ns.find_faces(ns.read_image(path))), small[0])
        for size, (width, height) in SIZES.items():
            write_picture(Path(scratch, size, "images", "a.jpg"), resized(person, width, height))
            chart = Image.fromarray(ns.sample_chart())
            ImageOps.pad(chart, (width, height)).save(Path(scratch, size, "chart.jpg"), quality=92)
            time_input(size, labelled(Path(scratch, size)), ON_PICTURES, compile_too=size == "0.3 MP")
        varied = small[:: max(1, len(small) // 100)]
        for name, chosen, count in (("large", big, 20), ("small", varied, 100), ("small", varied, 1000)):
            (folder := Path(scratch, str(count))).mkdir()
            fill(folder / "images", chosen, count)
            time_input(f"{count:,} {name}", labelled(folder), ON_FOLDERS, compile_too=False)
