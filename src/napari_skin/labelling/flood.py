"""Flood fill on rows of bits, 64 pixels at a step."""

import numpy as np
from numpy import uint64 as u64

from napari_skin.arrays import Array
from napari_skin.runtime.compiled import inline, kernel

WORD = 64
"""Pixels in a word. The lowest bit is the leftmost."""


def flood(passable: Array, row: int, column: int) -> Array:
    """The bits of ``passable`` (rows x words, uint64) that are 8-connected to one of them."""
    padded = np.pad(passable, 1)  # so that no step needs a bounds check
    filled, queued = np.zeros_like(padded), np.zeros(padded.size, np.bool_)
    start = (row + 1) * padded.shape[1] + column // WORD + 1
    filled.flat[start] = padded.flat[start] & u64(1) << u64(column % WORD)
    _flood(padded.reshape(-1), filled.reshape(-1), padded.shape[1], start, queued, np.empty(padded.size, int))
    return filled[1:-1, 1:-1]


@inline
def _along_runs(bits: u64, passable: u64) -> u64:
    """Spread ``bits`` to both ends of the runs that they lie in, doubling the reach at each step."""
    rightwards = leftwards = passable
    for step in range(6):
        reach = u64(1 << step)
        bits |= (bits << reach) & rightwards | (bits >> reach) & leftwards
        rightwards &= rightwards << reach
        leftwards &= leftwards >> reach
    return bits


@kernel
def _flood(passable: Array, filled: Array, width: int, start: int, queued: Array, stack: Array) -> None:
    stack[0], waiting = start, 1
    while waiting:
        waiting -= 1
        at = stack[waiting]
        queued[at] = False
        bits = filled[at] = _along_runs(filled[at], passable[at])
        touched = (bits << u64(WORD - 1), bits | bits << u64(1) | bits >> u64(1), bits >> u64(WORD - 1))
        for row in (at - width, at + width, at):
            for side in range(3):
                word = row + side - 1
                reached = touched[side] & passable[word] & ~filled[word]
                if reached:
                    filled[word] |= reached
                    if not queued[word]:
                        queued[word], stack[waiting] = True, word
                        waiting += 1
