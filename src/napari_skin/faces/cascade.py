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
from numpy import uint16 as u16
from numpy import uint64 as u64

from napari_skin.colorimetry.pixels import Array, Floats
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
    package = find_spec("skimage")
    assert package and package.origin
    root = ElementTree.parse(Path(package.origin).parent / "data" / "lbpcascade_frontalface_opencv.xml")

    def numbers(tag: str, dtype: type) -> Array:
        return np.array([(node.text or "").split() for node in root.iter(tag)], dtype)

    nodes, leaves = numbers("internalNodes", np.int64), numbers("leafValues", f32)
    codes = np.arange(256)
    listed = nodes[:, 3 + (codes >> 5)] >> (codes & 31) & 1
    return Cascade(
        numbers("rect", u64)[nodes[:, 2]],
        np.ascontiguousarray(np.where(listed, leaves[:, :1], leaves[:, 1:])),
        np.cumsum([len(stage) for stage in root.iter("weakClassifiers")]),
        numbers("stageThreshold", f32).reshape(-1) - f32(1e-5),
    )


@kernel
def stages_passed(sums: Array, pitch: int, corners: Array, cascade: Cascade, passed: Array) -> None:
    """Write how many stages each window passes.

    ``sums`` is a flat integral image, ``pitch`` to a row, and ``corners`` holds where in it each window
    starts. It is uint16 and wraps round, which does no harm since no block sums to more.
    """
    alive, totals = np.arange(len(corners)).astype(np.uint32), np.zeros(len(corners), f32)
    count, first = len(corners), 0
    for stage, end in enumerate(cascade.stage_ends):
        # One pattern at a time over all the windows still alive: no branch depends on the picture.
        for pattern in range(first, end):
            column, row, across, height = cascade.blocks[pattern]
            start, down, votes = row * u64(pitch) + column, height * u64(pitch), cascade.votes[pattern]
            x2, x3 = across + across, across + across + across
            for i in range(count):
                r0 = corners[alive[i]] + start
                r1 = r0 + down
                r2 = r1 + down
                r3 = r2 + down
                a0, a1 = sums[r1] - sums[r0], sums[r1 + across] - sums[r0 + across]
                a2, a3 = sums[r1 + x2] - sums[r0 + x2], sums[r1 + x3] - sums[r0 + x3]
                b0, b1 = sums[r2] - sums[r1], sums[r2 + across] - sums[r1 + across]
                b2, b3 = sums[r2 + x2] - sums[r1 + x2], sums[r2 + x3] - sums[r1 + x3]
                c0, c1 = sums[r3] - sums[r2], sums[r3 + across] - sums[r2 + across]
                c2, c3 = sums[r3 + x2] - sums[r2 + x2], sums[r3 + x3] - sums[r2 + x3]
                centre = u16(b2 - b1)
                code = (
                    (u16(a1 - a0) >= centre) << 7
                    | (u16(a2 - a1) >= centre) << 6
                    | (u16(a3 - a2) >= centre) << 5
                    | (u16(b3 - b2) >= centre) << 4
                    | (u16(c3 - c2) >= centre) << 3
                    | (u16(c2 - c1) >= centre) << 2
                    | (u16(c1 - c0) >= centre) << 1
                    | (u16(b1 - b0) >= centre)
                )
                totals[i] += votes[u64(code)]
        survivors = u64(0)
        for i in range(count):
            passes = totals[i] >= cascade.stage_thresholds[stage]
            passed[alive[i]] = stage + passes
            alive[survivors], totals[i] = alive[i], 0
            survivors += u64(passes)
        count, first = int(survivors), end
        if not count:
            break
