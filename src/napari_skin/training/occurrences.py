"""Zeng and Luo's table of occurrences over the 256^3 colours, kept as a sorted list of those that occur.

Sorting and merging read memory in order, which is several times as fast as counting into the full table.
"""

from dataclasses import dataclass

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64
from numpy.typing import NDArray

from napari_skin.colorimetry.pixels import Array, levels, read_only, to_uint8
from napari_skin.runtime.compiled import kernel

_CUBE_BITS = 9  # a key's low bits place a colour in a cube of 8 x 8 x 8, and the others name the cube
_BAND = 1 << 20  # pixels; bounds the scratch memory
_STRETCH = 64  # labels that are checked at once for being worth a look


@dataclass(frozen=True)
class Counts:
    """Distinct colours, as keys in rising order, and how often each occurs."""

    keys: NDArray[np.uint32]
    counts: NDArray[np.int64]

    def colours(self) -> NDArray[np.uint8]:
        """The colours as N x 3 RGB."""
        colours = np.empty((len(self.keys), 3), np.uint8)
        _write_colours(self.keys, colours)
        return colours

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
        ranks, kept = np.empty_like(self.counts), _room_for(len(self.keys))
        dropped = share * _rank(self.keys, self.counts, ranks)
        return kept._first(_keep(self.keys, ranks, np.sort(ranks), dropped, weight, kept.keys, kept.counts))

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
        pixels = levels(to_uint8(picture[top : top + rows])).reshape(-1, picture.shape[2])
        classes = read_only(labels[top : top + rows].reshape(-1))
        keys = scratch[: _gather(pixels, classes, np.uint8(value), dropped_bits, scratch)]
        if len(keys):
            keys.sort()
            ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), len(keys) - 1)
            counts = ends + 1
            counts[1:] = ends[1:] - ends[:-1]
            found.add(Counts(keys[ends], counts))
    return found.total()


@kernel
def _gather(pixels: Array, classes: Array, value: np.uint8, shift: int, keys: Array) -> int:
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
    for i in range(found):
        key, level = np.int64(keys[i]) >> shift, 255 >> shift
        r, g, b = key >> 16 & level, key >> 8 & level, key & level
        keys[i] = (
            ((r >> 3) << 10 | (g >> 3) << 5 | b >> 3) << _CUBE_BITS | (r & 7) << 6 | (g & 7) << 3 | b & 7
        )
    return found


@kernel
def _write_colours(keys: Array, colours: Array) -> None:
    for i in range(len(keys)):
        key = np.int64(keys[i])
        for channel in range(3):
            cube, place = key >> _CUBE_BITS + 10 - 5 * channel & 31, key >> 6 - 3 * channel & 7
            colours[i, channel] = cube << 3 | place


@kernel
def _merge(a: Array, a_counts: Array, b: Array, b_counts: Array, keys: Array, counts: Array) -> int:
    i = j = written = 0
    while i < len(a) and j < len(b):
        left, right = a[u64(i)], b[u64(j)]
        from_a, from_b = left <= right, right <= left
        keys[u64(written)] = min(left, right)
        counts[u64(written)] = a_counts[u64(i)] * from_a + b_counts[u64(j)] * from_b
        i, j, written = i + from_a, j + from_b, written + 1
    rest, rest_counts = (a[i:], a_counts[i:]) if i < len(a) else (b[j:], b_counts[j:])
    for k in range(len(rest)):
        keys[written + k], counts[written + k] = rest[k], rest_counts[k]
    return written + len(rest)


@kernel
def _rank(keys: Array, counts: Array, ranks: Array) -> int:
    """Write each colour's count above its cube's, and return the number of pixels."""
    cubes, pixels = np.zeros(1 << 24 - _CUBE_BITS, np.uint32), 0
    for i in range(len(keys)):
        cubes[u64(keys[i] >> _CUBE_BITS)] += counts[i]
        pixels += counts[i]
    for i in range(len(keys)):
        ranks[i] = counts[i] << 32 | np.int64(cubes[u64(keys[i] >> _CUBE_BITS)])
    return pixels


@kernel
def _keep(
    keys: Array, ranks: Array, ordered: Array, dropped: float, weight: int, kept: Array, counts: Array
) -> int:
    last = tied = reached = 0
    for rank in ordered:
        if rank != last:
            if reached > dropped:
                break
            last, tied = rank, 0
        tied += rank >> 32
        reached += rank >> 32
    spared, written = max(int(weight * (reached - dropped) / tied), 1), 0
    for i in range(len(keys)):
        if ranks[i] >= last:
            kept[u64(written)] = keys[i]
            counts[u64(written)] = (ranks[i] >> 32) * (spared if ranks[i] == last else weight)
            written += 1
    return written
