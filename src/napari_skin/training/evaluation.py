"""Scoring models on labelled photographs."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.detection.detectors import Detector, DetectorLike, load_detector
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.classes import SKIN
from napari_skin.labelling.identity import fingerprint
from napari_skin.labelling.pairs import Pair
from napari_skin.training.cross_validation import train_by_fold
from napari_skin.training.fitting import recipe_of
from napari_skin.training.recipe import DARKEST_SHARE, EVALUATED_MODELS, FOLDS, MOST_FOLDS, Recipe
from napari_skin.training.roc import Curve, curve_from, tally, within_rho
from napari_skin.training.scores import Evaluation, PhotoScore, Score
from napari_skin.training.sources import Labelled, OnFailure, as_pairs, map_pairs
from napari_skin.types import Progress, no_progress

_LIGHTNESS_SAMPLES = 4096
_NO_SKIN = 1000  # the lightness under which photographs without skin are filed


def evaluate(
    pairs: Labelled,
    models: DetectorLike | Recipe | Iterable[DetectorLike | Recipe] = EVALUATED_MODELS,
    *,
    cross_validate: bool = False,
    folds: int = FOLDS,
    progress: Progress = no_progress,
    on_failure: OnFailure | None = None,
) -> Evaluation:
    """ROC curves of models on labelled photographs, all together and those with the darkest skin apart.

    Parameters
    ----------
    pairs, progress, on_failure
        As for `train`.
    models : one or several models, built-in names, "automatic", model files or `Recipe` objects
        A recipe is always cross-validated.
    cross_validate : bool
        Score each trained model by its recipe: trained again on ``pairs`` for each of ``folds`` parts,
        without that part. Built-in models are scored as they are. This reads the photographs twice, so
        a generator's are held in memory; a folder's are not.
    folds : int
        2 to 20.

    Returns
    -------
    Evaluation
        Print it, take its ``table()`` or ``by_photograph()``, or read ``scores[i].curve``.

    Examples
    --------
    >>> image = np.array([[[200, 150, 120], [90, 140, 230]]], np.uint8)
    >>> ns.evaluate([(image, np.array([[1, 2]]))], "ellipsoid").scores[0].curve.area
    1.0
    """
    several = [models] if isinstance(models, Detector | Recipe | str | os.PathLike) else models
    given = [model if isinstance(model, Recipe) else load_detector(model) for model in several]
    if not given:
        raise SkinError("Choose at least one model to evaluate.")
    check_number("The number of folds", folds, 2, MOST_FOLDS, whole=True)
    recipes = [m if isinstance(m, Recipe) else recipe_of(m) if cross_validate else None for m in given]
    if not any(recipes):
        candidates = [_Candidate(model) for model in given if isinstance(model, Detector)]
        return _score(as_pairs(pairs), candidates, {}, progress, on_failure)

    listed = list(pairs) if isinstance(pairs, Iterator) else pairs
    first_reading = as_pairs(listed)
    count = len(first_reading) if isinstance(first_reading, Sized) else 0
    fold_of, trained = train_by_fold(
        first_reading,
        [recipe for recipe in recipes if recipe],
        folds,
        lambda done, total: progress(count * done // max(total, 1), 2 * count),
        on_failure,
    )
    candidates, waiting = [], iter(trained)
    for model, recipe in zip(given, recipes, strict=True):
        if recipe is None:
            assert isinstance(model, Detector)
            candidates.append(_Candidate(model))
        else:
            folded = next(waiting)
            shown = model if isinstance(model, Detector) else folded.whole
            candidates.append(_Candidate(shown, [each.with_rho(shown.rho) for each in folded.without_fold]))
    told_already: Callable[[str], None] | None = on_failure and (lambda reason: None)
    return _score(
        first_reading if count else as_pairs(listed),
        candidates,
        fold_of,
        lambda done, total: progress(total + done, 2 * total),
        told_already,
    )


@dataclass
class _Candidate:
    model: Detector
    without_fold: list[Detector] = field(default_factory=list)
    tallies: dict[int, Array] = field(default_factory=dict)
    """Summed by the photographs' skin lightness, so that the darkest can be chosen at the end."""
    photographs: list[PhotoScore] = field(default_factory=list)

    def score(self, photographs: list[tuple[str, int]], darkest: int) -> Score:
        record = None if self.without_fold else self.model.trained_on
        known = set(record.fingerprints if record else ())
        seen = [lightness for mark, lightness in photographs if mark in known]

        def curve(up_to: int) -> Curve:
            counts = [counts for lightness, counts in self.tallies.items() if lightness <= up_to]
            return curve_from(reduce(np.add, counts), self.model.rho)

        return Score(
            self.model,
            curve(_NO_SKIN),
            curve(darkest),
            seen=len(seen),
            darkest_seen=sum(lightness <= darkest for lightness in seen),
            folds=len(self.without_fold),
            photographs=tuple(self.photographs),
        )


def _score(
    pairs: Iterable[Pair],
    candidates: list[_Candidate],
    fold_of: dict[str, int],
    progress: Progress,
    on_failure: OnFailure | None,
) -> Evaluation:
    def scored(model: Detector, pair: Pair, picture: Array, labels: Array) -> tuple[Array, PhotoScore]:
        counts = tally(model, picture, labels)
        (found, false), (skin, other) = within_rho(counts, model.rho), counts.sum(axis=1).tolist()
        # A stream's pairs hold their pictures, which must be let go.
        again = pair if isinstance(pairs, Sized) else None
        return counts, PhotoScore(pair.name, model, found, skin - found, false, other > 0, again)

    def work(pair: Pair) -> tuple[str, int, list[tuple[Array, PhotoScore]]] | None:
        picture, labels = pair.arrays()
        if picture.shape[2] == 4:
            labels = labels * (picture[..., 3] > 0)
        if not labels.any():
            return None
        mark = fingerprint(picture)
        models = [e.without_fold[fold_of.get(mark, 0)] if e.without_fold else e.model for e in candidates]
        return (
            mark,
            _skin_lightness(picture, labels),
            [scored(model, pair, picture, labels) for model in models],
        )

    photographs = []
    for _, result in map_pairs(work, pairs, progress, on_failure):
        if result:
            mark, lightness, tallies = result
            photographs.append((mark, lightness))
            for candidate, (counts, own) in zip(candidates, tallies, strict=True):
                candidate.photographs.append(own)
                candidate.tallies[lightness] = candidate.tallies.get(lightness, 0) + counts

    with_skin = sorted(lightness for _, lightness in photographs if lightness != _NO_SKIN)
    if not with_skin:
        raise SkinError(
            "No pixel is labelled as skin (1) in these photographs, so there is nothing to score."
        )
    darkest = with_skin[max(math.floor(DARKEST_SHARE * len(with_skin)), 1) - 1]
    return Evaluation(
        tuple(candidate.score(photographs, darkest) for candidate in candidates),
        photographs=len(photographs),
        darkest_photographs=sum(lightness <= darkest for lightness in with_skin),
        darkest_lightness=darkest + 1,
    )


def _skin_lightness(picture: Array, labels: Array) -> int:
    """The median L* of the labelled skin, rounded down."""
    step = max(1, math.isqrt(labels.size // (16 * _LIGHTNESS_SAMPLES)))
    if np.count_nonzero(labels[::step, ::step] == SKIN) < _LIGHTNESS_SAMPLES // 16:
        step = 1
    places = np.flatnonzero(labels[::step, ::step] == SKIN)
    if not len(places):
        return _NO_SKIN
    sparse = picture[::step, ::step]
    sample = sparse[np.divmod(places[:: max(1, len(places) // _LIGHTNESS_SAMPLES)], sparse.shape[1])]
    return int(np.median(convert_colours(sample, "cielab")[:, 0]))
