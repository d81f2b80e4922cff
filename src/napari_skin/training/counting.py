"""Counting the labelled colours of many photographs, as Zeng and Luo do."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.errors import SkinWarning
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.labelling.identity import fingerprint
from napari_skin.labelling.pairs import Pair
from napari_skin.training.occurrences import NO_COUNTS, Counts, Occurrences, count_pixels
from napari_skin.training.sources import Labelled, OnFailure, Origin, as_pairs, map_pairs
from napari_skin.types import Progress, no_progress

PIXEL_CAP = 2_000_000
"""A larger photograph counts as this many pixels."""

_UNIT = 1 << 20  # of a pixel; whole-number sums do not depend on the order in which photographs finish
_COARSE_BITS = 2  # dropped from each level of what is not skin, which is only ever used smoothed


@dataclass(frozen=True)
class ColourCloud:
    """Distinct sRGB colours (N x 3, uint8), and the weight of each in pixels."""

    colours: Array
    weights: Doubles


@dataclass(frozen=True)
class PhotoCounts:
    """One photograph's share of a `ColourCounts`."""

    fingerprint: str
    skin: Counts
    other: Counts
    skin_pixels: int
    other_pixels: int
    monochrome: bool


def count_photograph(picture: Array, labels: Array, drop_rarest: float, with_other: bool) -> PhotoCounts:
    """``with_other`` also counts what is not skin, which only the histogram needs."""
    skin = count_pixels(picture, labels, SKIN)
    other = count_pixels(picture, labels, NOT_SKIN, _COARSE_BITS) if with_other else NO_COUNTS
    weight = round(_UNIT * min(1, PIXEL_CAP / labels.size))
    return PhotoCounts(
        fingerprint(picture),
        skin.without_rarest(drop_rarest, weight),
        other.without_rarest(0, weight),
        int(skin.counts.sum()),
        int(other.counts.sum()),
        monochrome=0 < len(skin.keys) <= 256 and not np.ptp(skin.colours(), axis=1).any(),
    )


@dataclass
class ColourCounts:
    """The labelled colours of a set of photographs. Any kind of model can be fitted to it."""

    fingerprints: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    skin_pixels: int = 0
    other_pixels: int = 0
    _skin: Occurrences = field(default_factory=Occurrences, repr=False)
    _other: Occurrences = field(default_factory=Occurrences, repr=False)

    def add(self, origin: Origin, counts: PhotoCounts) -> None:
        if counts.monochrome:
            message = f"{origin.name}: its skin is monochrome, so it is left out of training."
            warnings.warn(message, SkinWarning, stacklevel=2)
        elif counts.skin_pixels or counts.other_pixels:
            self._skin.add(counts.skin)
            self._other.add(counts.other)
            self.fingerprints.add(counts.fingerprint)
            self.sources.update(filter(None, [origin.source]))
            self.skin_pixels += counts.skin_pixels
            self.other_pixels += counts.other_pixels

    @classmethod
    def joined(cls, parts: Iterable["ColourCounts"]) -> "ColourCounts":
        whole = cls()
        for part in parts:
            whole._skin.add(part._skin.total())
            whole._other.add(part._other.total())
            whole.fingerprints |= part.fingerprints
            whole.sources |= part.sources
            whole.skin_pixels += part.skin_pixels
            whole.other_pixels += part.other_pixels
        return whole

    @cached_property
    def skin(self) -> ColourCloud:
        """The skin colours that remain after the rarest are dropped. Read it once counting is over."""
        counts = self._skin.total()
        return ColourCloud(counts.colours(), counts.counts / _UNIT)

    @cached_property
    def other(self) -> ColourCloud:
        counts = self._other.total()
        return ColourCloud(counts.colours() << _COARSE_BITS | 1 << _COARSE_BITS - 1, counts.counts / _UNIT)


def count_colours(
    pairs: Labelled,
    *,
    drop_rarest: float,
    with_other: bool,
    progress: Progress = no_progress,
    on_failure: OnFailure | None = None,
) -> ColourCounts:
    """Read each photograph once."""

    def count(pair: Pair) -> PhotoCounts:
        return count_photograph(*pair.arrays(), drop_rarest, with_other)

    total = ColourCounts()
    for origin, counts in map_pairs(count, as_pairs(pairs), progress, on_failure):
        total.add(origin, counts)
    return total
