"""ROC curves, as in Zeng and Luo's figures 13 and 14."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_skin.arrays import Array
from napari_skin.plots.boundaries import line_style, short_name
from napari_skin.plots.theme import LIGHT, Theme, add_legend, new_figure, style_axes
from napari_skin.training.roc import Curve
from napari_skin.training.scores import SUBSETS, Evaluation, Subset

_SHOWN_RHO = (0.05, 20.0)


def plot_roc(evaluation: Evaluation, theme: Theme = LIGHT, subsets: Sequence[Subset] = SUBSETS) -> Figure:
    """Plot a curve for each model, with a dot at its rho. With only skin labelled, coverage against rho.

    Parameters
    ----------
    evaluation : Evaluation
    theme : Theme
        The colours, from `napari_skin.plots.theme`.
    subsets : list of "all" and "darkest"
        A panel for each.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> skin_and_sky = np.uint8([[[200, 150, 120], [90, 140, 230]]])
    >>> len(ns.plot_roc(ns.evaluate([(skin_and_sky, [[1, 2]])])).axes)
    2
    """
    figure = new_figure(theme, (4.6 * len(subsets), 4.4))
    for subset, axes in zip(subsets, figure.subplots(1, len(subsets), squeeze=False).flat, strict=True):
        _draw(axes, evaluation, subset, theme)
    return figure


def _draw(axes: Axes, evaluation: Evaluation, subset: Subset, theme: Theme) -> None:
    count = evaluation.photographs_in(subset)
    title = f"{count:,} photograph{'s' * (count != 1)}"
    if subset == "darkest":
        title = f"Darkest skin: {title}, median L* below {evaluation.darkest_lightness:g}"
    has_roc = evaluation.scores[0].of(subset).has_roc
    if has_roc:
        style_axes(axes, theme, "False positive rate", "True positive rate", title)
        axes.set_xlim(-0.01, 1)
    else:
        axes.set(xscale="log", xlim=_SHOWN_RHO)
        axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
        axes.minorticks_off()
        style_axes(axes, theme, "\N{GREEK SMALL LETTER RHO}", "Coverage of the skin", title)
    axes.set_ylim(0, 1.01)
    for position, score in enumerate(evaluation.scores):
        curve, rho = score.of(subset), score.model.rho
        label = short_name(score.model) + "*" * bool(score.seen_in(subset)) + "†" * bool(score.folds)
        label += f" {curve.area:.3f}" * has_roc
        points, rates = _points(curve), curve.at(rho)
        points = points if has_roc else points[curve.usable]
        axes.plot(*points.T, label=label, **line_style(theme, position))
        dot = rates.false_positive_rate if has_roc else rho, rates.true_positive_rate
        axes.plot(*dot, "o", color=theme.colour(position), markeredgecolor=theme.background, zorder=3)
    if any(score.seen_in(subset) for score in evaluation.scores):
        axes.plot([], [], " ", label="* trained on these photographs")
    if any(score.folds for score in evaluation.scores):
        axes.plot([], [], " ", label="† cross-validated")
    add_legend(axes, theme, "lower right" if has_roc else "best")


def _points(curve: Curve) -> Array:
    return np.column_stack(
        [curve.false_positive_rate if curve.has_roc else curve.rho, curve.true_positive_rate]
    )


def nearest_point(evaluation: Evaluation, subset: Subset, x: float, y: float) -> tuple[int, float] | None:
    """The position of the score whose curve passes by (x, y) in `plot_roc`, and its rho there."""
    best, reach = None, 0.05  # of the axes' side
    for position, score in enumerate(evaluation.scores):
        curve = score.of(subset)
        across, up = _points(curve)[curve.usable].T
        aside = across - x if curve.has_roc else np.log(across / x) / np.ptp(np.log(_SHOWN_RHO))
        distances = np.hypot(aside, up - y)
        if len(distances) and distances.min() < reach:
            best, reach = (position, float(curve.rho[curve.usable[distances.argmin()]])), distances.min()
    return best
