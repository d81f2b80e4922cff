"""Drawing skin colours, and any model's boundary, in a chroma plane."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import Space, convert_colours
from napari_skin.defaults import BOUNDARY
from napari_skin.detection.detectors import Detector
from napari_skin.errors import SkinError
from napari_skin.models.base import SkinModel
from napari_skin.models.ellipses import Ellipse, Ellipsoid, MultiEllipse
from napari_skin.plots.theme import FONT_SIZE, Theme, as_text

LINE_WIDTH = 1.4

Lines = list[Array]
"""Each is N x 2."""

_CELL, _SLAB = 2.0, 2.5  # of the grid on which a boundary without a formula is traced
_DASHES = ("-", "--", ":")


def line_style(theme: Theme, position: int) -> dict[str, Any]:
    """Once the colours that suit colour-blind readers run out, the dashes change too."""
    dashes = _DASHES[position // len(theme.series) % len(_DASHES)]
    return {"color": theme.colour(position), "linestyle": dashes, "linewidth": LINE_WIDTH}


def add_model_legend(figure: Figure, models: Mapping[int, SkinModel], theme: Theme) -> None:
    """``models`` are by their `line_style`'s position. Below the axes, the legend covers nothing."""
    figure.legend(
        [Line2D([], [], **line_style(theme, i)) for i in models],
        [short_name(model) for model in models.values()],
        loc="outside lower center",
        ncols=2,
        frameon=False,
        fontsize=FONT_SIZE - 0.5,
        labelcolor=theme.text,
        borderpad=0,
    )


def short_name(model: Detector) -> str:
    name = model.name
    return as_text(name if len(name) <= 28 else f"{name[:14]}…{name[-13:]}")


def plane_of(models: Sequence[SkinModel]) -> Space:
    """Everything is drawn in the first model's space."""
    if not models:
        raise SkinError("Choose at least one model to plot.")
    return models[0].space


def space_of(models: Sequence[SkinModel]) -> Space:
    """`plane_of` for plots that need a lightness, which YCrCb lacks."""
    return "cielab" if plane_of(models) == "ycrcb" else plane_of(models)


def boundary(model: SkinModel, space: Space, lightness: float | None = None) -> Lines:
    """The boundary in a slice of ``space``, or around all its slices."""
    one_ellipse = isinstance(model, Ellipse | Ellipsoid) or (
        isinstance(model, MultiEllipse) and lightness is not None
    )
    if model.space == space and one_ellipse:
        outline = model.outline(lightness)
        return [] if outline is None else [outline.points()]
    if model.space == space and isinstance(model, MultiEllipse):
        return _around_slices(model)
    return _traced(model, space, lightness)


def _around_slices(model: MultiEllipse) -> Lines:
    outlines = [o for at in np.linspace(*model.lightness_range, 46).tolist() if (o := model.outline(at))]
    points = np.concatenate([outline.points(16) for outline in outlines])
    margin = np.ptp(points, axis=0) / 10
    x, y = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 120).T
    phi = np.full((len(y), len(x)), np.inf)
    for outline in outlines:
        across, up, (u0, u1, u2) = x - outline.centre[0], y[:, None] - outline.centre[1], outline.u
        phi = np.minimum(phi, u0 * across**2 + u1 * across * up + u2 * up**2)
    return _contour(x, y, phi, 1)


@cache
def _gamut(space: Space) -> tuple[Array, Array]:
    levels = np.linspace(0, 255, 86).astype(np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    return colours, convert_colours(colours, space)


def _traced(model: SkinModel, space: Space, lightness: float | None) -> Lines:
    """Ask the model about a grid of sRGB colours, and see where they land."""
    from scipy.ndimage import gaussian_filter

    colours, points = _gamut(space)
    if lightness is not None:
        near = np.abs(points[:, 0] - lightness) < _SLAB
        colours, points = colours[near], points[near]
    scores = model.probability(colours[:, None])[:, 0]
    corner = points[:, 1:].min(axis=0) - 3 * _CELL
    columns, rows = np.rint((points[:, 1:] - corner) / _CELL).astype(np.intp).T
    totals, counts = np.zeros((2, rows.max() + 4, columns.max() + 4), np.float32)
    if lightness is None:
        np.maximum.at(totals, (rows, columns), scores)
        counts[rows, columns] = 1
    else:
        np.add.at(totals, (rows, columns), scores)
        np.add.at(counts, (rows, columns), np.float32(1))
    field = gaussian_filter(totals, 0.7) / np.maximum(gaussian_filter(counts, 0.7), 0.2)
    x, y = (corner[axis] + _CELL * np.arange(field.shape[1 - axis]) for axis in range(2))
    return _contour(x, y, field, BOUNDARY)


def _contour(x: Array, y: Array, field: Array, level: float) -> Lines:
    from skimage.measure import find_contours

    return [
        np.column_stack([np.interp(columns, range(len(x)), x), np.interp(rows, range(len(y)), y)])
        for rows, columns in (line.T for line in find_contours(field, level))
    ]


def view_limits(lines: Lines, points: Array | None, space: Space) -> Array:
    """A square, as rows of (low, high), that holds the neutral point, the lines and nearly all points."""
    parts = [np.full((1, 2), 128 if space == "ycrcb" else 0), *lines]
    if points is not None:
        parts.append(np.quantile(points[:: max(1, len(points) // 20_000), 1:], [0.002, 0.998], axis=0))
    everything = np.concatenate(parts)
    middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
    half = max(0.54 * np.ptp(everything, axis=0).max(), 5)
    return np.column_stack([middle - half, middle + half])


def draw_cloud(axes: Axes, points: Array, colours: Array, weights: Array, limits: Array, side: int) -> None:
    """Each of ``side`` x ``side`` cells takes the mean colour of its pixels, and is more opaque where they are many."""
    cells = np.floor((points[:, 1:] - limits[:, 0]) / np.ptp(limits, axis=1) * side).astype(np.intp)
    inside = ((cells >= 0) & (cells < side)).all(axis=1)
    if not inside.any():
        return
    flat, weights = cells[inside] @ [1, side], weights[inside]
    total = np.bincount(flat, weights, side**2)
    means = [
        np.bincount(flat, weights * level, len(total)) / (255 * total + 1e-9) for level in colours[inside].T
    ]
    opacity = np.where(total > 0, 0.15 + 0.85 * np.minimum(4 * total / total.max(), 1) ** 0.4, 0)
    picture = np.stack([*means, opacity], axis=-1).reshape(side, side, 4).clip(0, 1)
    axes.imshow(picture, origin="lower", extent=tuple(limits.flat), interpolation="nearest", zorder=1.6)
