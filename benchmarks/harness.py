"""Timing and reporting that the benchmarks share.

Each benchmark module has ``run(photographs)``, which prints its rows. ``python benchmarks`` runs them all.
"""

import statistics
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import napari_skin as ns
from napari_skin.faces import scan
from napari_skin.photos.reading import open_image_file

missed: list[str] = []
"""The jobs that missed their targets."""


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time, after one call that is not counted."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def forget_scan() -> None:
    """The package keeps its study of the latest picture, which would flatter a repeated call."""
    scan._last.clear()


def once(work: Callable[[], object]) -> float:
    forget_scan()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python, numpy and numba hold at once during a call, beyond what they held before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _verdict(job: str, is_met: bool) -> str:
    if not is_met:
        missed.append(job.strip())
    return "met" if is_met else "MISSED"


def report_limit(job: str, taken: float, limit: float) -> None:
    """One row for a wait that has no peer."""
    print(f"{job:<52}{taken:>11.2f} s  at most {limit:g} s: {_verdict(job, taken <= limit)}", flush=True)


def report(job: str, ours: float, peer: str = "", theirs: float = 0, target: float = 0) -> None:
    """One row: our time, and how many times as long the peer takes."""
    line = f"{job:<52}{ours * 1e3:>10.1f} ms"
    if peer:
        line += f"  {theirs / ours:>7.1f}x {peer} ({theirs * 1e3:.1f} ms)"
    if target:
        line += f"  target {target:g}x: {_verdict(job, theirs / ours >= target)}"
    print(line, flush=True)


def note(job: str, text: str) -> None:
    """A row that is not a time."""
    print(f"{job:<52}{text:>13}", flush=True)


def megapixels(image: np.ndarray) -> str:
    count = image.shape[0] * image.shape[1] / 1e6
    return f"{count:.0f} MP" if count >= 1 else f"{count:.1f} MP"


def large(photographs: Sequence[Path]) -> list[Path]:
    """The photographs of 10 megapixels or more, smallest first."""
    areas = {}
    for path in photographs:
        with open_image_file(path) as header:
            areas[path] = header.shape[0] * header.shape[1]
    return sorted((path for path, area in areas.items() if area >= 10e6), key=areas.__getitem__)


def resized(path: Path, width: int, height: int) -> np.ndarray:
    return np.array(
        Image.fromarray(ns.read_image(path)[..., :3]).resize((width, height), Image.Resampling.LANCZOS)
    )
