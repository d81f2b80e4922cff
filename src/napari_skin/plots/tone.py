"""Measured regions on a*-b*, and on lightness against hue, each in its own colour."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_skin.colorimetry.pixels import Array
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure, style_axes

if TYPE_CHECKING:
    import pandas as pd

_MOST_NUMBERED, _MOST_DRAWN = 15, 5000


def plot_tones(table: "pd.DataFrame", theme: Theme = LIGHT, *, selected: object = None) -> Figure:
    """From a table of `measure`. Bars span the interquartile range; the row at index ``selected`` is ringed."""
    rows = table[table["hue"].notna()]
    rows = rows.iloc[:: len(rows) // _MOST_DRAWN + 1]
    figure = new_figure(theme, (8.0, 3.4))
    chroma, lightness = figure.subplots(1, 2)
    style_axes(chroma, theme, "a* (D65)", "b*")
    style_axes(lightness, theme, "Hue angle (°)", "L*")
    a, b, hue = rows["a"].to_numpy(), rows["b"].to_numpy(), rows["hue"].to_numpy()
    if len(rows) <= _MOST_NUMBERED:
        spread = {"xerr": rows["a_iqr"] / 2, "yerr": rows["b_iqr"] / 2}
        chroma.errorbar(a, b, **spread, fmt="none", ecolor=theme.text, elinewidth=0.6, alpha=0.6)
    _scatter(chroma, a, b, rows, theme, selected)
    # Pinks lie on both sides of 0 degrees, and belong together.
    _scatter(lightness, np.where(hue > 270, hue - 360, hue), rows["L"].to_numpy(), rows, theme, selected)
    for axes, usual in ((chroma, [(0, 0), (30, 35)]), (lightness, [(20, 15), (90, 90)])):
        axes.update_datalim(usual)
        axes.autoscale_view()
    return figure


def _scatter(axes: Axes, x: Array, y: Array, rows: "pd.DataFrame", theme: Theme, selected: object) -> None:
    few = len(rows) <= _MOST_NUMBERED
    axes.scatter(
        x,
        y,
        70 if few else 24,
        rows["srgb"].tolist(),
        edgecolors=theme.text,
        linewidths=0.7 if few else 0.2,
        zorder=3,
    )
    ringed = rows.index == selected
    axes.scatter(
        x[ringed], y[ringed], 170, facecolors="none", edgecolors=theme.colour(0), linewidths=1.5, zorder=4
    )
    if few and "file" not in rows:
        for label, across, up in zip(rows["label"], x, y, strict=True):
            axes.annotate(
                str(label),
                (across, up),
                (6, 5),
                textcoords="offset points",
                color=theme.text,
                fontsize=FONT_SIZE,
                zorder=5,
            )
