"""Fitting the formula to a chart's patches, and again without each of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.calibration.chart import SKIN_PATCHES
from napari_skin.calibration.formula import KNOTS
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear, linear_to_lab
from napari_skin.colorimetry.science import colour_science

_SKIN_WEIGHT = 4.0
_ROBUST_FROM = 3.0  # CIEDE2000; larger errors pull no harder than this one
# What a step of 1 costs, in CIEDE2000 of one patch: in the first slope, each later bend, flare, a root's weight.
_FIRST_SLOPE, _BEND, _FLARE, _ROOT = 1.0, 8.0, 4.0, 1.0
_NUDGE = 1e-5


class Fit(NamedTuple):
    flare: Doubles
    knots: Doubles
    bends: Doubles
    matrix: Doubles
    """3 x 3, or 3 x 6 for the root polynomial."""
    predicted: Doubles
    """24 x 3 CIELAB of each patch, by a fit that left it out."""
    errors: Doubles


@dataclass(frozen=True, eq=False)
class Problem:
    """Its unknowns are a row: the logarithm of each slope of the curve, the flare, and the matrix."""

    light: Doubles
    """24 x 3 linear sRGB, as photographed."""
    wanted: Doubles
    """24 x 3 CIELAB, D65."""
    used: Array
    has_curve: bool
    has_roots: bool
    caution: float = 1
    """How firmly the curve is held plain. The less the patches scatter, the more they can be believed."""

    def solve(self) -> Fit:
        weights = self.used.astype(float)
        weights[SKIN_PATCHES] *= _SKIN_WEIGHT
        whole = self._descend(
            min(self._starts(), key=lambda row: self._cost(row, weights))[None], weights[None], 12
        )
        folds = self._descend(whole.repeat(24, axis=0), weights * (1 - np.eye(24)), 4)
        predicted = self._lab(folds)[np.arange(24), np.arange(24)]
        (flare,), (bends,), (matrix,) = self._unpacked(whole)
        errors = colour_science().delta_E(predicted, self.wanted, method="CIE 2000")
        return Fit(flare, self._knots, bends, matrix, predicted, errors)

    @cached_property
    def _knots(self) -> Doubles:
        values = self.light[self.used].clip(1e-6)
        darkest, brightest = (
            np.log2(max(np.quantile(values, 0.05), values.max() / 400)),
            np.log2(values.max()),
        )
        return np.linspace(darkest - 1, brightest, KNOTS + 1)[:-1]

    @cached_property
    def _scales(self) -> tuple[Doubles, float]:
        """A typical flare, which has the light's colour; and a value that the curve leaves as it is."""
        typical = np.median(self.light[self.used], axis=0).clip(1e-6)
        return 0.05 * typical, float(typical.mean())

    def _unpacked(self, rows: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        flare, pivot = self._scales
        bends = np.diff(np.exp(rows[:, :KNOTS].clip(-2, 2) * self.has_curve), prepend=1)
        gain = np.exp2(bends @ np.maximum(np.log2(pivot) - self._knots, 0)) * pivot
        matrix = rows[:, KNOTS + 1 :].reshape(len(rows), 3, -1) * (0.2 / gain[:, None, None])
        return rows[:, KNOTS, None] * flare, bends, matrix

    def _terms(self, flare: Doubles, bends: Doubles) -> Doubles:
        light = self.light - flare[:, None]
        above = np.maximum(np.log2(light.clip(1e-9))[..., None] - self._knots, 0)
        toned = light * np.exp2(np.einsum("npck,nk->npc", above, bends))
        if not self.has_roots:
            return np.asarray(toned)
        expand = colour_science().characterisation.polynomial_expansion_Finlayson2015
        return np.asarray(expand(toned.reshape(-1, 3), 2, True).reshape(len(toned), 24, -1))

    def _lab(self, rows: Doubles) -> Doubles:
        flare, bends, matrix = self._unpacked(rows)
        return linear_to_lab(self._terms(flare, bends) @ matrix.swapaxes(1, 2), white=srgb.D65)

    def _starts(self) -> Iterator[Doubles]:
        """Least squares in linear light: for true sRGB, for a camera's contrast, and for values stored linear."""
        for slope in (1, 0.75, 0.45) if self.has_curve else (1,):
            row = np.r_[np.full(KNOTS, np.log(slope)), 0, np.eye(3, 3 + 3 * self.has_roots).ravel()]
            flare, bends, scale = self._unpacked(row[None])
            terms, wanted = (
                self._terms(flare, bends)[0, self.used, :3],
                lab_to_linear(self.wanted[self.used], white=srgb.D65),
            )
            matrix = colour_science().matrix_colour_correction(
                terms * scale[0, 0, 0], wanted, method="Cheung 2004"
            )
            yield np.r_[row[: KNOTS + 1], np.pad(matrix, ((0, 0), (0, 3 * self.has_roots))).ravel()]

    @cached_property
    def _to_differences(self) -> Doubles:
        """For each patch, from a small step in CIELAB to about CIEDE2000's three terms."""
        lightness, a, b = self.wanted.T
        chroma, hue, zeros = np.hypot(a, b), np.arctan2(b, a), np.zeros(24)
        scales = [
            1 + 0.015 * np.square(lightness - 50) / np.hypot(4.5, lightness - 50),
            1 + 0.045 * chroma,
            1 + 0.015 * chroma,
        ]
        axes = [
            [zeros + 1, zeros, zeros],
            [zeros, np.cos(hue), np.sin(hue)],
            [zeros, -np.sin(hue), np.cos(hue)],
        ]
        return np.asarray(np.moveaxis(np.array(axes) / np.array(scales)[:, None], 2, 0))

    @cached_property
    def _prior(self) -> Doubles:
        """Times the unknowns, what they cost for being far from a plain matrix."""
        roots = np.tile([0, 0, 0, *[_ROOT] * 3 * self.has_roots], 3)
        prior = np.diag(np.r_[_FIRST_SLOPE, np.full(KNOTS - 1, _BEND), _FLARE, roots])
        prior[np.arange(1, KNOTS), np.arange(KNOTS - 1)] = -_BEND
        return np.asarray(prior * self.caution)

    def _differences(self, rows: Doubles) -> Doubles:
        return np.asarray(np.einsum("pij,npj->npi", self._to_differences, self._lab(rows) - self.wanted))

    def _cost(self, rows: Doubles, weights: Doubles) -> Any:
        rows = np.atleast_2d(rows)
        spans = np.sqrt(1 + np.square(self._differences(rows)).sum(axis=2) / _ROBUST_FROM**2)
        return 2 * _ROBUST_FROM**2 * (weights * spans).sum(axis=1) + np.square(rows @ self._prior.T).sum(
            axis=1
        )

    def _descend(self, rows: Doubles, weights: Doubles, steps: int) -> Doubles:
        """Levenberg and Marquardt's method on all the rows at once, which SciPy would take one by one."""
        count, stiffness = rows.shape[1], self._prior.T @ self._prior
        damping, cost = np.full(len(rows), 1e-4), self._cost(rows, weights)
        for _ in range(steps):
            nudged = rows[:, None] + _NUDGE * np.eye(count + 1, count, -1)
            differences = self._differences(nudged.reshape(-1, count)).reshape(len(rows), count + 1, -1)
            now, slopes = differences[:, 0], (differences[:, 1:] - differences[:, :1]) / _NUDGE
            pull = weights / np.sqrt(1 + np.square(now.reshape(-1, 24, 3)).sum(axis=2) / _ROBUST_FROM**2)
            weighted = slopes * pull.repeat(3, axis=1)[:, None]
            curvature = weighted @ slopes.swapaxes(1, 2) + stiffness
            curvature += np.eye(count) * (damping[:, None, None] * curvature + 1e-9)
            tried = (
                rows
                - np.linalg.solve(curvature, weighted @ now[..., None] + (rows @ stiffness)[..., None])[
                    ..., 0
                ]
            )
            is_better = (its_cost := self._cost(tried, weights)) < cost
            rows, cost = np.where(is_better[:, None], tried, rows), np.where(is_better, its_cost, cost)
            damping *= np.where(is_better, 0.3, 20)
        return rows
