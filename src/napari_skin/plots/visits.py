"""Each named region's colour over capture time."""

from typing import TYPE_CHECKING

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, as_text, new_figure, style_axes

if TYPE_CHECKING:
    import pandas as pd

_CALIBRATED = {"ita": "ITA (°)", "melanin": "Melanin index", "erythema": "Erythema index"}
_APPARENT = {"ita": "Apparent ITA (°)", "L": "Apparent L*", "a": "Apparent a*"}
_MOST_NAMES = 24
_LEAST_SPAN = 5  # of an axis, so that noise does not look like change


def plot_visits(visits: "pd.DataFrame", theme: Theme = LIGHT) -> Figure:
    """Plot ITA, melanin and erythema over time, and beneath them their change from the first visit.

    Parameters
    ----------
    visits : DataFrame
        From `follow_visits`. Without a calibration, L* and a* are drawn in place of the indices.
        The first 24 names are drawn.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> table = ns.measure_files(ns.sample_path()).table.assign(name="cheeks", captured="2026-03-01")
    >>> len(ns.plot_visits(ns.follow_visits(table)).axes)
    6
    """
    timed, figure = visits[visits["days"].notna()], new_figure(theme, (9.0, 5.0))
    shown = _CALIBRATED if timed["melanin"].notna().any() else _APPARENT
    grid, series = figure.subplots(2, 3, sharex=True), list(timed.groupby("name", sort=False))[:_MOST_NAMES]
    for (column, title), (upper, lower) in zip(shown.items(), grid.T, strict=True):
        style_axes(upper, theme, title=title)
        style_axes(lower, theme, y_label="Change from the first visit" * (lower is grid[1, 0]))
        lower.axhline(0, color=theme.text, linewidth=0.6)
        for place, (name, rows) in enumerate(series):
            style = {"color": theme.colour(place), "marker": "o", "markersize": 4, "linewidth": 1.3}
            upper.plot(rows["captured"], rows[column], label=as_text(str(name)), **style)
            lower.plot(rows["captured"], rows[f"delta_{column}"], **style)
        for axes in (upper, lower):
            low, high = axes.get_ylim()
            spare = max(_LEAST_SPAN * (2 if column == "ita" else 1) - (high - low), 0) / 2
            axes.set_ylim(low - spare, high + spare)
        lower.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
        lower.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        lower.xaxis.get_offset_text().set(color=theme.text, fontsize=FONT_SIZE - 0.5)
    if series:
        lines = grid[0, 0].lines
        figure.legend(
            handles=list(lines),
            loc="outside upper center",
            ncols=4,
            frameon=False,
            fontsize=FONT_SIZE,
            labelcolor=theme.text,
        )
    return figure
