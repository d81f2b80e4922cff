"""Measured regions on a*-b*, and on lightness against hue, each in its own colour."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_skin.arrays import Array
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure, style_axes
from napari_skin.tone.scales import LIGHT_ABOVE, YELLOW_ABOVE, about_skin

if TYPE_CHECKING:
    import pandas as pd

_MOST_NUMBERED, _MOST_DRAWN = 15, 5000


def plot_tones(table: "pd.DataFrame", theme: Theme = LIGHT, *, selected: object = None) -> Figure:
    """Plot regions on a*-b*, and on lightness against hue. Bars span the interquartile range.

    Lines part the four quadrants.

    Parameters
    ----------
    table : DataFrame
        From `measure`.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.
    selected : optional
        The index value of a row to ring.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> len(ns.plot_tones(ns.measure(ns.read_image(ns.sample_path()))).axes)
    2
    """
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
    _scatter(lightness, about_skin(hue), rows["L"].to_numpy(), rows, theme, selected)
    for draw, at in ((lightness.axhline, LIGHT_ABOVE), (lightness.axvline, YELLOW_ABOVE)):
        draw(at, color=theme.text, linewidth=0.6, alpha=0.6)
    for axes, usual in ((chroma, [(0, 0), (30, 35)]), (lightness, [(20, 15), (90, 90)])):
        axes.update_datalim(usual)
        axes.autoscale_view()
    return figure


def _scatter(axes: Axes, x: Array, y: Array, rows: "pd.DataFrame", theme: Theme, selected: object) -> None:
    few, ringed = len(rows) <= _MOST_NUMBERED, rows.index == selected
    size, edge = (100, 0.6) if few else (24, 0.2)
    axes.scatter(x, y, size, rows["srgb"].tolist(), edgecolors=theme.text, linewidths=edge, zorder=3)
    axes.scatter(
        x[ringed], y[ringed], size + 110, "none", edgecolors=theme.colour(0), linewidths=1.5, zorder=4
    )
    if few and "file" not in rows:
        for label, lightness, across, up in zip(rows["label"], rows["L"], x, y, strict=True):
            ink = "black" if lightness > 55 else "white"
            axes.text(
                across, up, str(label), color=ink, fontsize=FONT_SIZE - 2, ha="center", va="center_baseline"
            )
