"""Skin colours with models' boundaries: from above, and in slices of constant lightness."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import AXIS_NAMES, convert_colours
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.plots.boundaries import (
    Lines,
    add_model_legend,
    boundary,
    draw_cloud,
    line_style,
    plane_of,
    space_of,
    view_limits,
)
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure, style_axes
from napari_skin.training.counting import ColourCloud
from napari_skin.training.multi_ellipse_fit import BUCKET_WIDTH, BUCKETS, bucket_numbers


def plot_cloud(models: Iterable[ModelLike], cloud: ColourCloud | None = None, theme: Theme = LIGHT) -> Figure:
    """Plot each model's widest boundary in the first model's chroma plane.

    Parameters
    ----------
    models : list of SkinModel, built-in names, or saved models' paths
    cloud : ColourCloud, optional
        The counted skin colours to draw, as the Train model widget does.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> len(ns.plot_cloud(["multi-ellipse"]).axes)
    1
    """
    chosen = [load_model(model) for model in models]
    space = plane_of(chosen)
    figure = new_figure(theme, (5.0, 5.0))
    axes = figure.add_subplot()
    style_axes(axes, theme, *AXIS_NAMES[space][1:])
    points = None if cloud is None else convert_colours(cloud.colours, space)
    boundaries = [boundary(model, space) for model in chosen]
    limits = view_limits([line for lines in boundaries for line in lines], points, space)
    if cloud is not None and points is not None:
        draw_cloud(axes, points, cloud.colours, cloud.weights, limits, 90)
    _draw_boundaries(axes, boundaries, limits, theme)
    add_model_legend(figure, dict(enumerate(chosen)), theme)
    return figure


def plot_slices(
    models: Iterable[ModelLike], cloud: ColourCloud | None = None, theme: Theme = LIGHT
) -> Figure:
    """Plot each model's boundary at L* = 15, 25, ... 95.

    Parameters
    ----------
    models : list of SkinModel, built-in names, or saved models' paths
    cloud : ColourCloud, optional
        The counted skin colours to draw, as the Train model widget does.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> len(ns.plot_slices(["multi-ellipse"]).axes)
    9
    """
    chosen = [load_model(model) for model in models]
    space = space_of(chosen)
    names, buckets = AXIS_NAMES[space], range(1, BUCKETS)
    figure = new_figure(theme, (6.0, 6.5))
    points = None if cloud is None else convert_colours(cloud.colours, space)
    slices = [[boundary(model, space, (b + 0.5) * BUCKET_WIDTH) for model in chosen] for b in buckets]
    limits = view_limits([line for each in slices for lines in each for line in lines], points, space)
    numbers = np.empty(0) if points is None else bucket_numbers(points[:, 0])
    grid = figure.subplots(3, 3, sharex=True, sharey=True, gridspec_kw={"wspace": 0, "hspace": 0})
    for bucket, boundaries, axes in zip(buckets, slices, grid.flat, strict=True):
        style_axes(axes, theme, names[1] * (bucket == 8), names[2] * (bucket == 4))
        axes.locator_params(nbins=3)
        title = f"{names[0]} {(bucket + 0.5) * BUCKET_WIDTH:g}"
        axes.text(0.04, 0.97, title, transform=axes.transAxes, va="top", color=theme.text, size=FONT_SIZE - 1)
        if cloud is not None and points is not None:
            own = numbers == bucket
            draw_cloud(axes, points[own], cloud.colours[own], cloud.weights[own], limits, 40)
        _draw_boundaries(axes, boundaries, limits, theme)
    add_model_legend(figure, dict(enumerate(chosen)), theme)
    return figure


def _draw_boundaries(axes: Axes, boundaries: list[Lines], limits: Array, theme: Theme) -> None:
    for position, lines in enumerate(boundaries):
        for line in lines:
            axes.plot(*line.T, **line_style(theme, position))
    axes.set(xlim=limits[0], ylim=limits[1], aspect="equal")
