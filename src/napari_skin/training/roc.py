"""ROC curves from a fixed histogram of Phi, so that any number of pixels fits."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry.pixels import read_only
from napari_skin.detection.detectors import Detector
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.models.base import RHO_RANGE, SkinModel
from napari_skin.models.phi_codes import NEVER, last_code_within, phi_of_codes
from napari_skin.runtime.compiled import kernel

_CODES_PER_BIN = 8  # so that a curve's points are about 0.5% of rho apart
_BINS = NEVER // _CODES_PER_BIN + 3  # the last holds the colours that no rho makes skin
_BAND = 1 << 22  # pixels


class Rates(NamedTuple):
    """What a boundary gives. NaN where the labels cannot tell."""

    true_positive_rate: float
    false_positive_rate: float
    precision: float
    f1: float


@dataclass(frozen=True, eq=False)
class Curve:
    """How many pixels of each class lie within the boundary, as ``rho`` rises from 0 to infinity."""

    rho: Doubles
    skin: Array
    other: Array

    @property
    def has_roc(self) -> bool:
        """Whether both classes were labelled."""
        return bool(self.skin[-1] and self.other[-1])

    @property
    def true_positive_rate(self) -> Doubles:
        return _ratio(self.skin, self.skin[-1])

    @property
    def false_positive_rate(self) -> Doubles:
        return _ratio(self.other, self.other[-1])

    @property
    def f1(self) -> Doubles:
        return _ratio(2 * self.skin, (self.skin + self.other + self.skin[-1]) * self.has_roc)

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    @property
    def usable(self) -> Array:
        """The positions of the points whose rho a model can take."""
        return np.flatnonzero((self.rho >= RHO_RANGE[0]) & (self.rho <= RHO_RANGE[1]))

    @property
    def best_rho(self) -> float:
        """Where F1 is highest."""
        usable = self.usable
        return float(self.rho[usable[self.f1[usable].argmax()]]) if self.has_roc and len(usable) else math.nan

    def at(self, rho: float) -> Rates:
        """Exact at the evaluated model's rho and at the curve's points; else those of the point below."""
        i = int(np.searchsorted(self.rho, np.float32(rho), side="right")) - 1
        precision = _ratio(self.skin, (self.skin + self.other) * self.has_roc)
        columns = self.true_positive_rate, self.false_positive_rate, precision, self.f1
        return Rates(*(float(column[i]) for column in columns))


def _ratio(part: Array, whole: Array) -> Doubles:
    return np.asarray(np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0))


def tally(model: Detector, picture: Array, labels: Array) -> Array:
    """Counts of skin and of other pixels in each bin of Phi. One bin ends exactly at the model's rho."""
    counts, lead = np.zeros((3, _BINS), np.int64), _lead(model.rho)
    rows = max(1, _BAND // picture.shape[1]) if isinstance(model, SkinModel) else len(picture)
    for top in range(0, len(picture), rows):
        if (classes := labels[top : top + rows]).any():
            codes = model.phi_codes(picture[top : top + rows])
            _tally(read_only(codes.ravel()), read_only(classes.ravel()), lead, counts)
    return counts[[SKIN, NOT_SKIN]]


@kernel
def _tally(codes: Array, classes: Array, lead: int, counts: Array) -> None:
    for i in range(len(codes)):
        counts[
            classes[i], np.uint64(_BINS - 1 if codes[i] == NEVER else (codes[i] + lead) // _CODES_PER_BIN)
        ] += 1


def within_rho(counts: Array, rho: float) -> list[int]:
    """The skin and the other pixels that count as skin, from a `tally` for a model at ``rho``."""
    return [*map(int, counts[:, : (last_code_within(rho) + _lead(rho)) // _CODES_PER_BIN + 1].sum(axis=1))]


def curve_from(counts: Array, rho: float) -> Curve:
    """From a sum of `tally` results for models at ``rho``."""
    last_codes = np.arange(1, _BINS + 1) * _CODES_PER_BIN - 1 - _lead(rho)
    last_codes = np.minimum(last_codes, NEVER - 1).astype(np.uint16)
    last_codes[-1] = NEVER
    ends = phi_of_codes()[last_codes]
    used = counts.any(axis=0)
    skin, other = np.pad(np.cumsum(counts[:, used], axis=1), ((0, 0), (1, 0)))
    return Curve(np.pad(ends[used].astype(np.float64), (1, 0)), skin, other)


def _lead(rho: float) -> int:
    return _CODES_PER_BIN - 1 - last_code_within(rho) % _CODES_PER_BIN
