"""Means with 95% intervals that resample photographs, since the faces in one share its light."""

from typing import NamedTuple, Self

import numpy as np

from napari_skin.arrays import Array, Doubles

RESAMPLES, FEWEST_PHOTOGRAPHS = 2000, 5

_MOST_BAGS, _SEED, _TAIL, _Z = 1000, 0, 0.025, 1.96


class Means(NamedTuple):
    """Of several measures."""

    values: Doubles
    draws: Doubles
    """Resamples x measures; NaN where a resample holds none of the rows."""
    rows: Array
    photographs: Array
    least: Doubles
    most: Doubles
    """How far the interval reaches at any rate, below and above the value."""

    def minus(self, other: Self) -> "Means":
        return Means(
            self.values - other.values,
            self.draws - other.draws,
            self.rows + other.rows,
            np.minimum(self.photographs, other.photographs),
            np.hypot(self.least, other.most),
            np.hypot(self.most, other.least),
        )

    def intervals(self) -> Doubles:
        """Measures x 2. The percentiles are widened by Student's t, or they would be too narrow for few photographs."""
        from scipy.special import ndtr, stdtrit

        ends = np.full((len(self.values), 2), np.nan)
        for at in np.flatnonzero(self.photographs >= FEWEST_PHOTOGRAPHS):
            count, value = self.photographs[at], self.values[at]
            tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, _TAIL))
            low, high = np.nanquantile(self.draws[:, at], [tail, 1 - tail])
            ends[at] = min(low, value - self.least[at]), max(high, value + self.most[at])
        return ends


class Bootstrap:
    """All means share its resamples, so a difference is right even where one photograph holds both groups.

    Many photographs are first dealt into bags at random, which leaves the variance as it is and bounds the work.
    """

    def __init__(self, photographs: Array) -> None:
        """Each row's photograph, numbered from 0."""
        random, count = np.random.default_rng(_SEED), int(photographs.max(initial=0)) + 1
        self._photographs, self._count = photographs, min(count, _MOST_BAGS)
        self._bags = random.permutation(count)[photographs] % self._count
        drawn = random.integers(self._count, size=(RESAMPLES, self._count))
        drawn += self._count * np.arange(RESAMPLES)[:, None]
        self._weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)

    def means(self, rows: Array, values: Doubles, are_shares: Array) -> Means:
        """Of ``values[rows]``, which is rows x measures and NaN where unknown."""
        known, bags = ~np.isnan(own := values[rows]), self._bags[rows]
        sums, counts = (
            np.column_stack([np.bincount(bags, column, self._count) for column in each.T])
            for each in (np.where(known, own, 0), known)
        )
        photographs = np.array(
            [np.count_nonzero(np.bincount(self._photographs[rows][column])) for column in known.T]
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            total = known.sum(axis=0)
            means, draws = sums.sum(axis=0) / total, (self._weights @ sums) / (self._weights @ counts)
            # No resample of a share of 0 differs from it, so a share's interval is at least Wilson's.
            middle = (means + _Z**2 / 2 / total) / (1 + _Z**2 / total)
            half = _Z * np.sqrt(means * (1 - means) / total + (_Z / 2 / total) ** 2) / (1 + _Z**2 / total)
        least, most = np.where(are_shares, [means - middle + half, middle + half - means], 0)
        return Means(means, draws, total, photographs, least, most)
