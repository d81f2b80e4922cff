"""Models' coefficients as a figure, like Zeng and Luo's Table I."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from napari_skin.models.loading import ModelLike, load_model
from napari_skin.plots.boundaries import short_name
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure
from napari_skin.training.coefficients import TABLE_I, coefficients


def plot_coefficients(models: Iterable[ModelLike], theme: Theme = LIGHT) -> Figure:
    """Draw the columns of Zeng and Luo's Table I. `coefficient_table` has these and more, as numbers.

    Parameters
    ----------
    models : list of SkinModel, built-in names, or saved models' paths
    theme : Theme
        The colours, from `napari_skin.plots.theme`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> ns.plot_coefficients(["ellipse", "ellipsoid"]).savefig("table.png")
    """
    lines = [["Model", "Space", *(title for title, *_ in TABLE_I.values())]]
    for model in map(load_model, models):
        row = coefficients(model)
        cells = [
            format(row[key], style) if key in row else "\N{EN DASH}" for key, (_, style, _) in TABLE_I.items()
        ]
        lines.append([short_name(model), model.space, *cells])
    figure = new_figure(theme, (6.0, 0.3 * len(lines) + 0.2))
    axes = figure.add_subplot()
    axes.set(xlim=(0, 1), ylim=(len(lines) - 0.5, -0.5))
    axes.set_axis_off()
    axes.axhline(0.5, color=theme.grid, linewidth=0.8)
    for height, line in enumerate(lines):
        for across, cell in zip((0, 0.34, 0.6, 0.7, 0.8, 0.9, 1), line, strict=True):
            side, weight = "left" if across < 0.5 else "right", "normal" if height else "bold"
            axes.text(
                across, height, cell, ha=side, va="center", color=theme.text, size=FONT_SIZE, weight=weight
            )
    return figure
