"""How long a feature's first-ever use waits for the compiler, and how long a small command takes in all."""

import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import report_limit, resized
from interfaces import ON_FOLDERS, WITHOUT_COMMANDS, command, labelled, process

import napari_skin as ns
from napari_skin.photos.writing import write_picture


def run(photographs: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_picture(Path(scratch, "one", "images", "a.jpg"), resized(ns.sample_path(), 640, 480))
        folder = labelled(Path(scratch, "one"))
        for feature in (name for name in ON_FOLDERS if name not in WITHOUT_COMMANDS):
            cache = str(Path(scratch, f"cache-{feature}"))
            cold, *warm = (process(*command(feature, folder), NUMBA_CACHE_DIR=cache)[0] for _ in range(4))
            report_limit(f"{feature}: first use, beyond a later one", cold - statistics.median(warm), 5)
            if feature == "detect":
                report_limit("detect: a later one, in all", statistics.median(warm), 0.8)
