"""Zeng and Luo's table of occurrences over the 256^3 colours, kept as a sorted list of those that occur.

Sorting and merging read memory in order, which is several times as fast as counting into the full table.
"""

from dataclasses import dataclass

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64
from numpy.typing import NDArray

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import as_integers, read_only, to_uint8
from napari_skin.runtime.compiled import kernel

_BAND = 1 << 20  # pixels; bounds the scratch memory
_STRETCH = 64  # labels that are checked at once for being worth a look


@dataclass(frozen=True)
class Counts:
    """Distinct colours, as keys (0xRRGGBB) in rising order, and how often each occurs."""

    keys: NDArray[np.uint32]
    counts: NDArray[np.int64]

    def colours(self) -> NDArray[np.uint8]:
        """The colours as N x 3 RGB."""
        return self.keys.astype("<u4").view(np.uint8).reshape(-1, 4)[:, 2::-1].copy()

    def __add__(self, other: "Counts") -> "Counts":
        both = _room_for(len(self.keys) + len(other.keys))
        return both._first(_merge(self.keys, self.counts, other.keys, other.counts, both.keys, both.counts))

    def without_rarest(self, share: float, weight: int) -> "Counts":
        """Drop the rarest colours, to exactly ``share`` of the pixels, and multiply the rest by ``weight``.

        Of equally rare colours, those with the fewest pixels in their cube go first, so that strays leave
        even a small label. Colours that still tie all lose the same fraction.
        """
        if not share or not len(self.keys):
            return Counts(self.keys, self.counts * weight)
        cubes = (
            self.keys >> 9 & 0x7C00 | self.keys >> 6 & 0x3E0 | self.keys >> 3 & 0x1F
        )  # of 8 x 8 x 8 colours
        ranks = self.counts << 32 | np.bincount(cubes, self.counts).astype(np.int64).take(cubes)
        ordered = np.sort(ranks)
        reached = np.cumsum(ordered >> 32)
        dropped = share * reached[-1]
        last = ordered[np.searchsorted(reached, int(dropped), side="right")]
        first, end = np.searchsorted(ordered, (last, last + 1))
        of_a_tie = max(int(weight * (reached[end - 1] - dropped) / ((end - first) * (last >> 32))), 1)
        kept = np.flatnonzero(ranks >= last)
        return Counts(
            self.keys.take(kept),
            self.counts.take(kept) * np.where(ranks.take(kept) == last, of_a_tie, weight),
        )

    def _first(self, length: int) -> "Counts":
        return Counts(self.keys[:length], self.counts[:length])


def _room_for(length: int) -> Counts:
    return Counts(np.empty(length, np.uint32), np.empty(length, np.int64))


NO_COUNTS = _room_for(0)


class Occurrences:
    """A running sum of `Counts`. Lists of like length are merged first, so each colour moves few times."""

    def __init__(self) -> None:
        self._parts: list[Counts] = []

    def add(self, more: Counts) -> None:
        while self._parts and len(self._parts[-1].keys) <= 2 * len(more.keys):
            more += self._parts.pop()
        self._parts.append(more)

    def total(self) -> Counts:
        while len(self._parts) > 1:
            self._parts.append(self._parts.pop() + self._parts.pop())
        return self._parts[0] if self._parts else NO_COUNTS


def count_pixels(picture: Array, labels: Array, value: int, dropped_bits: int = 0) -> Counts:
    """Count the opaque pixels that are labelled ``value``, each level less its lowest ``dropped_bits``."""
    found, rows = Occurrences(), max(1, _BAND // picture.shape[1])
    scratch = np.empty(min(rows, len(picture)) * picture.shape[1], np.uint32)
    for top in range(0, len(picture), rows):
        pixels = as_integers(to_uint8(picture[top : top + rows])).reshape(-1, picture.shape[2])
        classes = read_only(labels[top : top + rows].reshape(-1))
        keys = scratch[: _gather(pixels, classes, np.uint8(value), scratch)]
        if dropped_bits:
            keys = keys >> dropped_bits & 0x010101 * (255 >> dropped_bits)
        if len(keys):
            keys.sort()
            ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), len(keys) - 1)
            counts = ends + 1
            counts[1:] = ends[1:] - ends[:-1]
            found.add(Counts(keys[ends], counts))
    return found.total()


@kernel
def _gather(pixels: Array, classes: Array, value: np.uint8, keys: Array) -> int:
    found, opaque = 0, pixels.shape[1] == 3
    for start in range(0, len(classes), _STRETCH):
        stretch, run, wanted = classes[start : start + _STRETCH], pixels[start:], False
        for i in range(len(stretch)):
            wanted |= stretch[i] == value
        if wanted:
            for i in range(len(stretch)):
                if stretch[i] == value and (opaque or run[i, 3]):
                    keys[u64(found)] = u32(run[i, 0]) << 16 | u32(run[i, 1]) << 8 | u32(run[i, 2])
                    found += 1
    return found


@kernel
def _merge(a: Array, a_counts: Array, b: Array, b_counts: Array, keys: Array, counts: Array) -> int:
    i = j = written = 0
    while i < len(a) and j < len(b):
        left, right = a[u64(i)], b[u64(j)]
        from_a, from_b = left <= right, right <= left
        keys[u64(written)] = left if from_a else right
        counts[u64(written)] = a_counts[u64(i)] * from_a + b_counts[u64(j)] * from_b
        i, j, written = i + from_a, j + from_b, written + 1
    rest, rest_counts = (a[i:], a_counts[i:]) if i < len(a) else (b[j:], b_counts[j:])
    for k in range(len(rest)):
        keys[written + k], counts[written + k] = rest[k], rest_counts[k]
    return written + len(rest)
