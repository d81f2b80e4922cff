"""Indexing against OpenCV decoding plus Haar, and searching indexes of up to a million pictures."""

import itertools
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import large, note, once, peak_megabytes, report, seconds

import napari_skin as ns
from napari_skin.retrieval.columns import write_pages
from napari_skin.retrieval.records import FACE_RECORD, Picture
from napari_skin.retrieval.store import FileState, open_store
from napari_skin.runtime.threads import CORES

_local = threading.local()


def opencv_faces(path: Path) -> object:
    if not hasattr(_local, "haar"):
        _local.haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    grey = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    zoom = min(1, 512 / max(grey.shape))
    return _local.haar.detectMultiScale(
        cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    )


def opencv_folder(folder: Path) -> None:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # a picture to a core is its fastest way
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(opencv_faces, folder.iterdir()))
    cv2.setNumThreads(threads)


def fill(folder: Path, photographs: Sequence[Path], count: int) -> Path:
    folder.mkdir()
    for number, path in zip(range(count), itertools.cycle(photographs)):
        shutil.copyfile(path, folder / f"{number}{path.suffix}")
    return folder


def build_anew(folder: Path) -> ns.Index:
    folder.with_suffix(".sqlite").unlink(missing_ok=True)
    return ns.Index.build(folder, folder.with_suffix(".sqlite"))


def list_folder(folder: Path) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            entry.stat()


def synthetic_index(real: ns.Index, path: Path, count: int, *, with_segments: bool) -> ns.Index:
    """Real pictures' features, drawn at random and with their faces' colours and sizes jittered."""
    with open_store(real.path) as store:
        query = "SELECT faces, segments, sketch, spreads FROM pictures JOIN segments USING (id) JOIN details USING (id)"
        rows = store.execute(query).fetchall()
    random = np.random.default_rng(0)
    with open_store(path, create=True) as store, store.transaction(writing=True):
        for number, drawn in enumerate(random.integers(len(rows), size=count).tolist()):
            faces = np.frombuffer(rows[drawn][0], FACE_RECORD).copy()
            faces["colour"] *= random.uniform(0.9, 1, 3)
            faces["area_share"] *= random.uniform(0.7, 1)
            picture = Picture(
                None,
                (3000, 4000),
                faces.tobytes(),
                rows[drawn][1] * with_segments,
                b"",
                number * 60.0,
                0.1,
                *rows[drawn][2:],
            )
            store.put_file(FileState(f"{number // 1000}/", f"{number}.jpg", 1, 1), [picture])
    with open_store(path) as store:
        write_pages(store)
    return ns.Index.open(path)


def time_searches(real: ns.Index, count: int) -> None:
    example, with_segments = real.search(rank="count", faces=1)[0], count <= 100_000
    index = synthetic_index(real, real.path.with_name(f"{count}.sqlite"), count, with_segments=with_segments)
    report(
        f"{count:,} synthetic: open and first search",
        seconds(lambda: ns.Index.open(index.path).search(example), 1),
    )
    for rank in ("similarity", "scale", "count"):
        report(
            f"  {rank}",
            seconds(partial(index.search, example, rank=rank, faces=2 if rank == "count" else None)),
        )
    if with_segments:
        report(
            "  Avrithis et al.'s method, first search", once(partial(index.search, example, method="colour"))
        )
        report("  Avrithis et al.'s method", seconds(partial(index.search, example, method="colour")))
    index.path.unlink()


def run(photographs: Sequence[Path]) -> None:
    big = large(photographs)
    small = [path for path in photographs if path not in big] or big
    with tempfile.TemporaryDirectory() as scratch:
        for name, chosen, count in (("large", big, 20), ("small", small[:: max(1, len(small) // 100)], 100)):
            folder = fill(Path(scratch, name), chosen, count)
            ours, theirs = seconds(partial(build_anew, folder), 3), seconds(partial(opencv_folder, folder), 1)
            report(f"indexing {count} {name} photographs", ours, "OpenCV with Haar", theirs, 3)
        note("memory, indexing 100 files", f"{peak_megabytes(partial(build_anew, folder)):.0f} MB")
        folder = fill(Path(scratch, "many"), small, 1000)
        note("memory, indexing 1,000 files", f"{peak_megabytes(partial(build_anew, folder)):.0f} MB")
        real = ns.Index.open(folder.with_suffix(".sqlite"))
        note("bytes a picture", f"{real.path.stat().st_size / len(real):,.0f}")
        again = seconds(partial(ns.Index.build, folder, real.path))
        report(
            "re-checking 1,000 unchanged files", again, "listing them", seconds(partial(list_folder, folder))
        )
        for count in (10_000, 100_000, 1_000_000):
            time_searches(real, count)
