"""The result of an evaluation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from napari_skin.detection.detectors import Detector
from napari_skin.labelling.pairs import Pair
from napari_skin.training.roc import Curve

if TYPE_CHECKING:
    import pandas as pd

Subset = Literal["all", "darkest"]
SUBSETS: tuple[Subset, ...] = ("all", "darkest")

NO_ROC = (
    "Only skin is labelled, so there is no ROC curve: false positives need “not skin” labels. "
    "Coverage is given instead."
)


class PhotoScore(NamedTuple):
    """One photograph under one model, in pixels."""

    name: str
    model: Detector
    """The very one that scored it, at the rho that it had."""
    found: int
    missed: int
    false: int
    has_other: bool
    """Whether anything is labelled as not skin."""
    pair: Pair | None
    """None unless it can be read again."""


@dataclass(frozen=True)
class Score:
    """One model's curves."""

    model: Detector
    curve: Curve
    darkest: Curve
    """On only the photographs with the darkest skin."""
    seen: int
    """How many of the photographs were scored by a model that was trained on them."""
    darkest_seen: int
    folds: int = 0
    """If not 0, each photograph was scored by a model of the same recipe, trained on the other folds."""
    photographs: tuple[PhotoScore, ...] = ()

    def of(self, subset: Subset) -> Curve:
        return self.darkest if subset == "darkest" else self.curve

    def seen_in(self, subset: Subset) -> int:
        return self.darkest_seen if subset == "darkest" else self.seen


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A `Score` for each model, with the pixels of all photographs pooled."""

    scores: tuple[Score, ...]
    photographs: int
    darkest_photographs: int
    darkest_lightness: float
    """The darkest photographs are those whose labelled skin has a median L* below this."""

    @property
    def has_roc(self) -> bool:
        return self.scores[0].curve.has_roc

    def photographs_in(self, subset: Subset) -> int:
        return self.darkest_photographs if subset == "darkest" else self.photographs

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures must know."""
        notes = [] if self.has_roc else [NO_ROC]
        if seen := [score.model.name for score in self.scores if score.seen]:
            who = f"“{seen[0]}” was" if len(seen) == 1 else f"{len(seen)} models were"
            notes.append(f"{who} trained on photographs scored here, which flatters. Cross-validate instead.")
        return notes

    @property
    def darkest_note(self) -> str:
        return (
            f"“Darkest” is the {self.darkest_photographs} of {self.photographs} photographs whose skin has a "
            f"median L* below {self.darkest_lightness:g}. That mixes skin tone with exposure."
        )

    def table(self) -> "pd.DataFrame":
        """A row for each model on all photographs, then on the darkest. Coverage is the true positive rate."""
        import pandas as pd

        rows = [(subset, score, score.of(subset)) for subset in SUBSETS for score in self.scores]
        return pd.DataFrame(
            {
                "model": score.model.name,
                "subset": subset,
                "basis": self._basis(score, subset),
                "seen": score.seen_in(subset),
                "photographs": self.photographs_in(subset),
                "area": curve.area,
                "rho": score.model.rho,
                **curve.at(score.model.rho)._asdict(),
                "best_rho": curve.best_rho,
                "skin_pixels": int(curve.skin[-1]),
                "other_pixels": int(curve.other[-1]),
            }
            for subset, score, curve in rows
        )

    def by_photograph(self) -> "pd.DataFrame":
        """A row for each model and photograph, each model's worst F1 first.

        Where no skin is labelled, F1 is 0 if any is found. It is NaN where the labels cannot tell.
        """
        import pandas as pd

        rows = [
            (at, score.model.name, each) for at, score in enumerate(self.scores) for each in score.photographs
        ]
        found, missed, false = (
            np.array([(each.found, each.missed, each.false) for *_, each in rows]).reshape(-1, 3).T
        )
        has_other = np.array([each.has_other for *_, each in rows], np.bool_)
        with np.errstate(invalid="ignore"):
            f1, precision = np.where(
                has_other, [2 * found / (2 * found + missed + false), found / (found + false)], np.nan
            )
            recall = found / (found + missed)
        table = pd.DataFrame(
            {
                "model": [name for _, name, _ in rows],
                "photograph": [each.name for *_, each in rows],
                "f1": f1,
                "precision": precision,
                "true_positive_rate": recall,
                "missed_pixels": missed,
                "false_pixels": false,
                "rho": [each.model.rho for *_, each in rows],
            }
        )
        return table.iloc[np.lexsort((-false, np.nan_to_num(recall), f1, [at for at, *_ in rows]))]

    @property
    def photo_scores(self) -> list[PhotoScore]:
        """The index of `by_photograph` gives positions in this."""
        return [each for score in self.scores for each in score.photographs]

    def _basis(self, score: Score, subset: Subset) -> str:
        """Whether a score can be trusted for new photographs, in a few words."""
        if score.folds:
            return f"cross-validated, {score.folds} folds"
        if seen := score.seen_in(subset):
            return f"trained on {'all' if seen == self.photographs_in(subset) else seen} of these"
        return "not trained on these"

    def __repr__(self) -> str:
        shown = self.table().drop(columns=["seen", "skin_pixels", "other_pixels"]).dropna(axis=1, how="all")
        return "\n".join([shown.to_string(index=False, float_format="{:.3f}".format), *self.notes])
