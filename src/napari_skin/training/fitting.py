"""Training a skin model from labelled photographs."""

from typing import Any

import numpy as np

from napari_skin.colorimetry.spaces import Space, convert_colours
from napari_skin.detection.detectors import Detector
from napari_skin.errors import SkinError
from napari_skin.models.base import RHO_RANGE, SkinModel, TrainingRecord
from napari_skin.models.ellipses import Ellipse, Ellipsoid, MultiEllipse
from napari_skin.models.geometry import u_from_matrix
from napari_skin.models.histogram import Histogram
from napari_skin.runtime.maths import weighted_quantile
from napari_skin.training.counting import ColourCloud, ColourCounts, count_colours
from napari_skin.training.ellipse_fit import fit_ellipse
from napari_skin.training.histogram_fit import fit_grid, with_odds_times
from napari_skin.training.multi_ellipse_fit import fit_slices
from napari_skin.training.recipe import Centre, FitSpace, Kind, Recipe, Smoothing
from napari_skin.training.sources import Labelled, OnFailure
from napari_skin.types import Progress, no_progress

_ROUNDING_OF_PHI = 1 + 2**-9


def train(
    pairs: Labelled,
    kind: Kind = Recipe.kind,
    *,
    space: FitSpace = Recipe.space,
    coverage: float | None = Recipe.coverage,
    drop_rarest: float = Recipe.drop_rarest,
    centre: Centre = Recipe.centre,
    smoothing: Smoothing = Recipe.smoothing,
    taper: bool = Recipe.taper,
    name: str | None = None,
    progress: Progress = no_progress,
    on_failure: OnFailure | None = None,
) -> SkinModel:
    """Fit a skin model as Zeng and Luo (2011) do. Photographs are read once, a few at a time.

    Parameters
    ----------
    pairs : iterable of (image, labels), or a folder
        Labels are 0 (unlabelled, ignored), 1 (skin) or 2 (not skin). A folder holds saved labels, or
        ``images/`` beside ``masks/``. A list may hold several folders.
    kind : "ellipse", "multi-ellipse", "ellipsoid", "gaussian" or "histogram"
        Only the histogram needs pixels that are labelled not skin.
    space : "cielab" or "cam02-ucs"
        The Gaussian is always in Cr-Cb.
    coverage : float, optional
        The share of the counted skin pixels inside the boundary. By default 0.95 for the ellipse and 0.9
        for the others; the histogram's boundary is at even odds.
    drop_rarest : float
        The share of each photograph's skin pixels, those of its rarest colours, that is not counted.
    centre : "distinct" or "weighted"
        The mean of the distinct colours (eq. 2), or of the pixels. The Gaussian's is always the latter.
    smoothing : "axes" or "u"
        Whether a multi-ellipse is smoothed by its axes and angle, or by its u coefficients.
    taper : bool
        Shrink a multi-ellipse at lightnesses where little skin was labelled.
    name : str, optional
        By default, such as "trained ellipsoid".
    progress : callable, optional
        Called with (done, total); total is 0 for a stream. An exception raised in it stops the work.
    on_failure : callable, optional
        Hears of each photograph that cannot be used, which is then left out. By default that is an error.

    Returns
    -------
    SkinModel

    Examples
    --------
    >>> image = np.random.default_rng(0).normal((200, 150, 120), 6, (64, 64, 3)).astype(np.uint8)
    >>> model = ns.train([(image, np.ones((64, 64), np.uint8))], kind="ellipse")
    >>> model.mask(np.array([[[200, 150, 120], [90, 140, 230]]], np.uint8)).tolist()
    [[True, False]]
    """
    recipe = Recipe(kind, space, coverage, drop_rarest, centre, smoothing, bool(taper))
    return train_recipe(pairs, recipe, name, progress, on_failure)[0]


def train_recipe(
    pairs: Labelled,
    recipe: Recipe,
    name: str | None = None,
    progress: Progress = no_progress,
    on_failure: OnFailure | None = None,
) -> tuple[SkinModel, ColourCloud]:
    """`train`, which also gives the skin colours that were counted, for plots."""
    counts = count_colours(
        pairs,
        drop_rarest=recipe.drop_rarest,
        with_other=recipe.kind == "histogram",
        progress=progress,
        on_failure=on_failure,
    )
    return fit(counts, recipe, name), counts.skin


def fit(counts: ColourCounts, recipe: Recipe, name: str | None = None) -> SkinModel:
    """Fit a model to colours that are counted already."""
    if not counts.skin_pixels:
        where = ", ".join(sorted(counts.sources)) or "these photographs"
        raise SkinError(f"No pixel is labelled as skin (1) in {where}, so there is nothing to train on.")
    space: Space = "ycrcb" if recipe.kind == "gaussian" else recipe.space
    skin, coverage = counts.skin, recipe.share_inside
    points = convert_colours(skin.colours, space)
    shared: dict[str, Any] = {"name": name or recipe.name, "space": space} | _provenance(counts, recipe)

    if recipe.kind == "histogram":
        if not counts.other_pixels:
            raise SkinError("A histogram needs pixels that are labelled not skin (2), and there are none.")
        other = convert_colours(counts.other.colours, space)
        histogram = Histogram(**fit_grid(points, skin.weights, other, counts.other.weights, space), **shared)
        return (
            histogram
            if coverage is None
            else with_odds_times(histogram, _covering_rho(histogram, skin, coverage))
        )

    assert coverage is not None
    if recipe.kind == "multi-ellipse":
        slices = fit_slices(points, skin.weights, recipe, coverage)
        unscaled = MultiEllipse(slices=tuple(map(tuple, slices.tolist())), **shared)
        slices[:, 3:] /= _covering_rho(unscaled, skin, coverage)
        return unscaled.model_copy(update={"slices": tuple(map(tuple, slices.tolist()))})

    if recipe.kind == "ellipsoid":
        middle, matrix = fit_ellipse(points, skin.weights, recipe.centre, coverage)
        return Ellipsoid(centre=tuple(middle.tolist()), u=u_from_matrix(matrix), **shared)
    centre = "weighted" if recipe.kind == "gaussian" else recipe.centre
    middle, matrix = fit_ellipse(points[:, 1:], skin.weights, centre, coverage)
    return Ellipse(kind=recipe.kind, centre=tuple(middle.tolist()), u=u_from_matrix(matrix), **shared)


def recipe_of(model: Detector) -> Recipe | None:
    """How a model was trained; None for a built-in one."""
    settings: dict[str, Any] = dict(model.trained_on.settings) if model.trained_on else {}
    known = {key: value for key, value in settings.items() if key in Recipe.__dataclass_fields__}
    return Recipe(**known) if "kind" in known else None


def _provenance(counts: ColourCounts, recipe: Recipe) -> dict[str, Any]:
    photographs = len(counts.fingerprints)
    return {
        "description": f"Trained on {counts.skin_pixels:,} skin pixels "
        f"of {photographs:,} photograph{'s' * (photographs != 1)}.",
        "trained_on": TrainingRecord(
            sources=tuple(sorted(s.encode(errors="backslashreplace").decode() for s in counts.sources)),
            fingerprints=tuple(sorted(counts.fingerprints)),
            skin_pixels=counts.skin_pixels,
            other_pixels=counts.other_pixels,
            settings=recipe.recorded(),
        ),
    }


def _covering_rho(model: SkinModel, skin: ColourCloud, coverage: float) -> float:
    boundary = weighted_quantile(model.phi(skin.colours[:, None])[:, 0], skin.weights, coverage)
    return float(np.clip(boundary * _ROUNDING_OF_PHI, 1e-5, RHO_RANGE[1]))
