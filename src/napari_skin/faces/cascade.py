"""A compiled evaluator of the frontal-face cascade that scikit-image ships.

The cascade is OpenCV's: boosted stages of multi-block local binary patterns (Liao et al. 2007) in a
window of 24 x 24 pixels. It is read from scikit-image's own folder.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy import float32 as f32
from numpy import uint8 as u8
from numpy import uint64 as u64

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.faces.patterns import RUN, pattern_codes
from napari_skin.runtime.compiled import kernel

WINDOW = 24


class Cascade(NamedTuple):
    """Each pattern compares 8 blocks with the one that they surround, and votes by the 8 answers."""

    blocks: Array
    """Patterns x (column, row, width, height) of the top left block."""
    votes: Floats
    """Patterns x 256."""
    stage_ends: Array
    stage_thresholds: Floats


@cache
def face_cascade() -> Cascade:
    # Importing skimage.data for the path alone would take longer than finding the faces.
    package = Path(getattr(find_spec("skimage"), "origin", "")).parent
    root = ElementTree.parse(package / "data" / "lbpcascade_frontalface_opencv.xml")

    def numbers(tag: str, dtype: type) -> Array:
        return np.array([(node.text or "").split() for node in root.iter(tag)], dtype)

    nodes, leaves = numbers("internalNodes", np.int64), numbers("leafValues", f32)
    codes = np.arange(256)
    listed = nodes[:, 3 + (codes >> 5)] >> (codes & 31) & 1
    return Cascade(
        numbers("rect", np.int64)[nodes[:, 2]],
        np.ascontiguousarray(np.where(listed, leaves[:, :1], leaves[:, 1:])),
        np.cumsum([len(stage) for stage in root.iter("weakClassifiers")]),
        numbers("stageThreshold", f32).reshape(-1) - f32(1e-5),
    )


@kernel
def stages_passed(sums: Array, pitch: int, corners: Array, stride: int, cascade: Cascade) -> Array:
    """How many stages each window passes, as runs x `RUN`.

    ``sums`` is a flat integral image, ``pitch`` to a row, with 2 x `RUN` values to spare at its end.
    A run of windows starts at each of ``corners``, and they are ``stride`` (1 or 2) columns apart.
    """
    blocks, votes, stage_ends, thresholds = cascade
    passed = np.zeros((len(corners), RUN), np.int32)
    for run in range(len(corners)):
        first = 0
        for stage in range(len(stage_ends)):
            t0 = t1 = t2 = t3 = t4 = t5 = t6 = t7 = f32(0)  # named, so that they stay in registers
            for number in range(first, stage_ends[stage]):
                at = u64(number)
                corner = corners[run] + blocks[at, 1] * pitch + blocks[at, 0]
                codes = pattern_codes(sums, corner, blocks[at, 2], blocks[at, 3] * pitch, stride == 2)
                t0, t1 = t0 + votes[at, u8(codes)], t1 + votes[at, u8(codes >> 8)]
                t2, t3 = t2 + votes[at, u8(codes >> 16)], t3 + votes[at, u8(codes >> 24)]
                t4, t5 = t4 + votes[at, u8(codes >> 32)], t5 + votes[at, u8(codes >> 40)]
                t6, t7 = t6 + votes[at, u8(codes >> 48)], t7 + votes[at, u8(codes >> 56)]
            alive, totals, threshold = False, (t0, t1, t2, t3, t4, t5, t6, t7), thresholds[stage]
            for window in range(RUN):
                passes = (passed[run, window] == stage) & (totals[window] >= threshold)
                passed[run, window] += passes
                alive |= passes
            if not alive:
                break
            first = stage_ends[stage]
    return passed
