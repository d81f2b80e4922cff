"""How models' ellipses change with lightness, as in Zeng and Luo's figures 5 to 10."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from matplotlib.figure import Figure

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import AXIS_NAMES, convert_colours
from napari_skin.models.base import SkinModel
from napari_skin.models.ellipses import MultiEllipse
from napari_skin.models.geometry import Outline
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.plots.boundaries import add_model_legend, line_style, space_of
from napari_skin.plots.theme import LIGHT, Theme, new_figure, style_axes
from napari_skin.training.counting import ColourCloud
from napari_skin.training.fitting import recipe_of
from napari_skin.training.multi_ellipse_fit import Bucket, fit_buckets

_Panels = dict[str, Callable[[Outline], tuple[float, ...]]]

_SHAPE: _Panels = {
    "Centre chroma": lambda outline: (math.hypot(*outline.centre),),
    "Centre hue (°)": lambda outline: (math.degrees(math.atan2(outline.centre[1], outline.centre[0])),),
    "Angle (°)": lambda outline: (outline.angle,),
    "Semi-axes": lambda outline: outline.axes,
}
_PERIODS = {"Centre hue (°)": 360, "Angle (°)": 180}
_U: _Panels = {
    "u0": lambda outline: outline.u[:1],
    "u1": lambda outline: outline.u[1:2],
    "u2": lambda outline: outline.u[2:],
}
_TIP = 0.15  # of the longest minor axis; u grows without bound towards an ellipsoid's tips


def plot_shape(models: Iterable[ModelLike], cloud: ColourCloud | None = None, theme: Theme = LIGHT) -> Figure:
    """Plot each model's centre, angle and semi-axes against lightness.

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
    >>> len(ns.plot_shape(["multi-ellipse"]).axes)
    4
    """
    return _plot(_SHAPE, (2, 2), [load_model(model) for model in models], cloud, theme)


def plot_u(models: Iterable[ModelLike], cloud: ColourCloud | None = None, theme: Theme = LIGHT) -> Figure:
    """Plot each model's u coefficients against lightness.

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
    >>> len(ns.plot_u(["multi-ellipse"]).axes)
    3
    """
    return _plot(_U, (3, 1), [load_model(model) for model in models], cloud, theme)


def _plot(
    panels: _Panels, grid: tuple[int, int], models: list[SkinModel], cloud: ColourCloud | None, theme: Theme
) -> Figure:
    space = space_of(models)
    # Figures in different spaces cannot share axes, and a histogram has none.
    shown = {i: model for i, model in enumerate(models) if model.space == space and model.outline()}
    figure = new_figure(theme)
    if not shown:
        message = "Only ellipses and ellipsoids in CIELAB\nor CAM02-UCS have this plot."
        figure.text(0.5, 0.5, message, ha="center", va="center", color=theme.text)
        return figure
    curves = {position: _slices(model) for position, model in shown.items()}
    buckets = _buckets(models[0], cloud)
    for (title, read), axes in zip(panels.items(), figure.subplots(*grid, sharex=True).flat, strict=True):
        style_axes(axes, theme, AXIS_NAMES[space][0] * axes.get_subplotspec().is_last_row(), title)
        series = [*curves.values(), {bucket.lightness: bucket.outline for bucket in buckets}]
        values = [np.array([read(outline) for outline in outlines.values()]) for outlines in series]
        *lines, dots = _unwrapped(values, _PERIODS[title]) if title in _PERIODS else values
        for (position, slices), line in zip(curves.items(), lines, strict=True):
            axes.plot(list(slices), line, **line_style(theme, position))
        axes.plot(list(series[-1]), dots, "o", color=theme.colour(0), markersize=3)
        axes.set_xlim(0, 100)
        axes.ticklabel_format(axis="y", useOffset=False)
        low, high = axes.get_ylim()
        if panels is _SHAPE and high - low < 2:  # a constant would be magnified to its rounding error
            axes.set_ylim(low - 2, high + 2)
    add_model_legend(figure, shown, theme)
    return figure


def _unwrapped(series: list[Array], period: float) -> list[Array]:
    """Angles without a leap where they wrap, and all on the turn that is nearest to the first series."""
    smooth = [np.unwrap(angles, period=period, axis=0) for angles in series]
    middles = [float(np.median(angles)) if angles.size else 0 for angles in smooth]
    first = middles[0] % period
    return [
        angles - period * round((middle - first) / period)
        for angles, middle in zip(smooth, middles, strict=True)
    ]


def _slices(model: SkinModel) -> dict[float, Outline]:
    slices = {float(at): outline for at in range(101) if (outline := model.outline(at))}
    widest = max((outline.axes[1] for outline in slices.values()), default=0)
    return {at: outline for at, outline in slices.items() if outline.axes[1] > _TIP * widest}


def _buckets(model: SkinModel, cloud: ColourCloud | None) -> list[Bucket]:
    recipe = recipe_of(model)
    if cloud is None or recipe is None or recipe.share_inside is None or not isinstance(model, MultiEllipse):
        return []
    return fit_buckets(
        convert_colours(cloud.colours, model.space), cloud.weights, recipe.centre, recipe.share_inside
    )
