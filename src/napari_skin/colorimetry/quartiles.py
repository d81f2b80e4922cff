"""The quartiles of L*, a* and b* under each label, in time proportional to the labelled pixels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles, Floats
from napari_skin.colorimetry.pixels import as_integers, packed
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands, map_threads

FEWEST_PIXELS = 16
TOO_FEW = f"The region has fewer than {FEWEST_PIXELS} pixels."
CLIPPED = "Half of the region or more is clipped, so its colour was not recorded."

_CODES_PER_UNIT, _LOWEST = 256, -128  # so that 16 bits hold any of the three coordinates
CLIPPED_FROM = 254 / 255  # JPEG leaves a clipped area a level short of the top


class Summary(NamedTuple):
    """One entry for each label, in rising order."""

    labels: Array
    pixels: Array
    clipped: Array
    """How many of the pixels are black, or have a channel at the top of its range."""
    quartiles: Doubles
    """Labels x (L*, a*, b* under D65) x (lower, median, upper). NaN for too few pixels."""


class _Runs(NamedTuple):
    """Labelled pixels in reading order, in runs of one label. Transparent pixels are left out."""

    labels: Array
    lengths: Array
    clipped: Array
    codes: Array
    """3 x pixels."""


class Reading(NamedTuple):
    """Of N pixels."""

    lab: Floats
    """Under D65."""
    clipped: Array
    visible: Array | None


def read_srgb(pixels: Array) -> Reading:
    colours = as_integers(pixels[None])[0]
    visible = colours[:, 3] > 0 if colours.shape[1] == 4 else None
    return Reading(convert_colours(colours, "cielab-d65"), is_clipped(colours), visible)


def summarise(picture: Array, labels: Array, read: Callable[[Array], Reading] = read_srgb) -> Summary:
    """Label 0 is left out, and so are the quartiles of a label with too few pixels."""
    bands = map_bands(lambda rows: _runs(picture[rows], labels[rows], read), *labels.shape)
    runs = _Runs(*(np.concatenate(parts, axis=-1) for parts in zip(*bands, strict=True)))
    names, owners = np.unique(runs.labels, return_inverse=True)
    pixels, clipped = (
        np.bincount(owners, counts).astype(np.int64) for counts in (runs.lengths, runs.clipped)
    )
    order = np.argsort(owners, kind="stable")
    starts, lengths = (np.cumsum(runs.lengths) - runs.lengths)[order], runs.lengths[order]
    edges = np.searchsorted(owners[order], np.arange(len(names) + 1))
    codes = np.full((3, len(names), 3), np.nan)

    def select(axis: int) -> None:
        tallies = np.zeros(256, np.int64), np.zeros((256, 256), np.int32)
        _select(runs.codes[axis], starts, lengths, edges, pixels, *tallies, codes[axis])

    map_threads(select, range(3))
    return Summary(names, pixels, clipped, codes.swapaxes(0, 1) / _CODES_PER_UNIT + _LOWEST)


def is_clipped(colours: Array) -> Array:
    """Which of N uint8 or uint16 colours are black, or have a channel at the top of its range."""
    brightest = np.maximum(np.maximum(colours[:, 0], colours[:, 1]), colours[:, 2])
    return np.asarray((brightest == 0) | (brightest >= round(CLIPPED_FROM * np.iinfo(colours.dtype).max)))


def _runs(band: Array, labels: Array, read: Callable[[Array], Reading]) -> _Runs:
    marked = labels != 0
    columns = np.flatnonzero(marked.any(axis=0))
    if not len(columns):
        none = np.empty(0, np.int64)
        return _Runs(np.empty(0, labels.dtype), none, none, np.empty((3, 0), np.uint16))
    span = np.s_[:, columns[0] : columns[-1] + 1]
    names = labels[span][marked[span]]
    lab, clipped, visible = read(
        packed(band[span]).reshape(-1, band.shape[2]).compress(marked[span].ravel(), axis=0)
    )
    starts = np.r_[0, np.flatnonzero(names[1:] != names[:-1]) + 1]
    lengths = np.diff(starts, append=len(names))
    if visible is not None:
        lab, clipped = lab.compress(visible, axis=0), clipped & visible
        lengths = np.add.reduceat(visible, starts, dtype=np.int64)
    lab *= _CODES_PER_UNIT
    lab += 0.5 - _LOWEST * _CODES_PER_UNIT
    codes = lab.clip(0, 65535, out=lab).T.astype(np.uint16, order="C")
    return _Runs(names[starts], lengths, np.add.reduceat(clipped, starts, dtype=np.int64), codes)


@kernel
def _select(
    codes: Array,
    starts: Array,
    lengths: Array,
    edges: Array,
    pixels: Array,
    pages: Array,
    lines: Array,
    out: Doubles,
) -> None:
    """Quartiles as `np.quantile` gives them, by counting: the high byte finds a page, the low byte a line."""
    for label in range(len(pixels)):
        if pixels[label] < FEWEST_PIXELS:
            continue
        for run in range(edges[label], edges[label + 1]):
            for code in codes[starts[run] : starts[run] + lengths[run]]:
                pages[code >> 8] += 1
                lines[code >> 8, code & 255] += 1
        page, before = 0, 0
        for quartile in range(3):
            position = (pixels[label] - 1) * (quartile + 1) / 4
            out[label, quartile] = 0
            for step in range(2):
                rank, line = int(position) + step, 0
                while before + pages[page] <= rank:
                    before += pages[page]
                    page += 1
                passed = before + lines[page, 0]
                while passed <= rank:
                    line += 1
                    passed += lines[page, line]
                out[label, quartile] += (256 * page + line) * (1 - abs(position - rank))
        for page in range(256):
            if pages[page]:
                pages[page] = 0
                for line in range(256):
                    lines[page, line] = 0
