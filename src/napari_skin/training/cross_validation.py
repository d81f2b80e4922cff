"""Training once for each fold of the photographs, on the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from napari_skin.errors import SkinError
from napari_skin.labelling.pairs import Pair
from napari_skin.models.base import SkinModel
from napari_skin.training.counting import ColourCounts, PhotoCounts, count_photograph
from napari_skin.training.fitting import fit
from napari_skin.training.recipe import Recipe
from napari_skin.training.sources import OnFailure, map_pairs
from napari_skin.types import Progress


@dataclass(frozen=True)
class FoldModels:
    """One recipe's models."""

    whole: SkinModel
    """Trained on every photograph."""
    without_fold: list[SkinModel]


def train_by_fold(
    pairs: Iterable[Pair],
    recipes: Sequence[Recipe],
    folds: int,
    progress: Progress,
    on_failure: OnFailure | None,
) -> tuple[dict[str, int], list[FoldModels]]:
    """Each fingerprint's fold, and each recipe's models, from one reading of the photographs.

    Photographs are dealt to the folds in turn, and copies of one share a fold.
    """
    drops = list({recipe.drop_rarest for recipe in recipes})
    with_other = any(recipe.kind == "histogram" for recipe in recipes)
    parts = {drop: [ColourCounts() for _ in range(folds)] for drop in drops}
    fold_of: dict[str, int] = {}

    def count(pair: Pair) -> list[PhotoCounts]:
        picture, labels = pair.arrays()
        return [count_photograph(picture, labels, drop, with_other) for drop in drops]

    for origin, counts in map_pairs(count, pairs, progress, on_failure):
        if counts[0].skin_pixels or counts[0].other_pixels:
            fold = fold_of.setdefault(counts[0].fingerprint, len(fold_of) % folds)
            for drop, counted in zip(drops, counts, strict=True):
                parts[drop][fold].add(origin, counted)
    if len(fold_of) < 2:
        raise SkinError(f"Cross-validation needs two labelled photographs or more, not {len(fold_of)}.")

    def fit_all(left_out: int | None) -> list[SkinModel]:
        progress(1, 1)  # a chance to stop
        rest = {
            d: ColourCounts.joined(p for fold, p in enumerate(parts[d]) if fold != left_out) for d in drops
        }
        try:
            return [fit(rest[recipe.drop_rarest], recipe) for recipe in recipes]
        except SkinError as error:
            raise SkinError(f"{'' if left_out is None else 'With one fold left out: '}{error}") from None

    whole, by_fold = fit_all(None), [fit_all(fold) for fold in range(min(folds, len(fold_of)))]
    return fold_of, [FoldModels(model, [models[i] for models in by_fold]) for i, model in enumerate(whole)]
