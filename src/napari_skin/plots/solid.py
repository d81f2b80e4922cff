"""Models in three dimensions, as in Zeng and Luo's figures 11 and 16."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import AXIS_NAMES, Space, convert_colours
from napari_skin.models.base import SkinModel
from napari_skin.models.ellipses import Ellipsoid
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.plots.boundaries import add_model_legend, boundary, line_style, space_of
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure
from napari_skin.training.counting import ColourCloud

AZIMUTH = -60.0

_DOTS = 2500


def plot_solid(
    models: Iterable[ModelLike],
    cloud: ColourCloud | None = None,
    theme: Theme = LIGHT,
    *,
    azimuth: float = AZIMUTH,
) -> Figure:
    """Plot an ellipsoid as a wire frame, and other models as stacks of slices.

    Parameters
    ----------
    models : list of SkinModel, built-in names, or saved models' paths
    cloud : ColourCloud, optional
        The counted skin colours to draw, as the Train model widget does.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.
    azimuth : float
        The turn about the lightness axis, in degrees.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> ns.plot_solid(["ellipsoid"]).axes[0].name
    '3d'
    """
    chosen = [load_model(model) for model in models]
    space = space_of(chosen)
    figure = new_figure(theme, (5.0, 5.0))
    axes: Any = figure.add_subplot(projection="3d", facecolor=theme.background, computed_zorder=False)
    if cloud is not None:
        # Evenly along the pixels, so that the dots are as dense as the colours are common.
        reached = np.cumsum(cloud.weights)
        colours = cloud.colours[np.searchsorted(reached, (np.arange(_DOTS) + 0.5) / _DOTS * reached[-1])]
        lightness, x, y = convert_colours(colours, space).T
        axes.scatter(x, y, lightness, c=colours / 255, s=3, linewidths=0, depthshade=False)
    for position, model in enumerate(chosen):
        for wire in _wires(model, space):
            axes.plot(*wire.T[[1, 2, 0]], **line_style(theme, position) | {"linewidth": 0.6, "alpha": 0.8})
    names = AXIS_NAMES[space]
    for axis, name in zip((axes.zaxis, axes.xaxis, axes.yaxis), names, strict=True):
        axis.set_label_text(name, color=theme.text, fontsize=FONT_SIZE)
        axis.set_pane_color(theme.grid, 0.25)
        axis.line.set_color(theme.grid)
        axis.labelpad = -4
    axes.grid(False)
    axes.locator_params(nbins=4)
    axes.tick_params(colors=theme.grid, labelcolor=theme.text, labelsize=FONT_SIZE - 1, pad=-1)
    axes.view_init(elev=18, azim=azimuth)
    # True to scale, in a box that is wide enough for its labels.
    limits = np.array([axes.get_xlim(), axes.get_ylim(), axes.get_zlim()])
    sides = np.maximum(np.ptp(limits, axis=1), 0.7 * np.ptp(limits, axis=1).max())
    x_range, y_range, z_range = limits.mean(axis=1, keepdims=True) + sides[:, None] * [-0.5, 0.5]
    axes.set(xlim=x_range, ylim=y_range, zlim=z_range)
    axes.set_box_aspect(sides, zoom=0.92)
    add_model_legend(figure, dict(enumerate(chosen)), theme)
    return figure


def _wires(model: SkinModel, space: Space) -> list[Array]:
    """Lines of N x (lightness, x, y)."""
    if not isinstance(model, Ellipsoid) or model.space != space:
        return [
            np.insert(line, 0, at, axis=1) for at in range(5, 100, 5) for line in boundary(model, space, at)
        ]
    lengths, directions = model.principal_axes()
    polar, around = np.meshgrid(np.linspace(0, np.pi, 37), np.linspace(0, 2 * np.pi, 49))
    sphere = np.stack([np.cos(polar), np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)], -1)
    surface = sphere * lengths @ directions + model.centre
    return [*surface[:-1:4], *surface.swapaxes(0, 1)[4:-1:4]]
