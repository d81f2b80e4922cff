"""Which colours are skin in this photograph, counted on a grid of `log_ratios` that is finest round skin."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy import uint32 as u32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.colorimetry.ratios import LOG_LEVELS
from napari_skin.runtime.compiled import inline, kernel
from napari_skin.runtime.maths import blur_matrix, logistic
from napari_skin.runtime.threads import map_bands

_GRID = (16, 40, 40)
_BRIGHTNESS_STEP = (LOG_LEVELS[-1] - LOG_LEVELS[0]) / _GRID[0]
_SKIN_RATIO, _FINE_REACH, _RATIO_STEP = 0.2, 0.3, 0.08
_BLUR = (0.9, 0.75)  # in cells of brightness, and of each ratio

_SAMPLES = 10_000
_NEARBY_LOGIT = -4.0
_RAREST = 2e-5  # of the skin: the count that a colour is taken to have before it is seen
_MOST_FOR, _MOST_AGAINST = 4.0, 4.0
_USUAL_ON_A_FACE = 0.004  # the share of a face in one cell
_GAIN = 1.2


def colour_logits(picture: Array, logits: Floats, faces: Sequence[Floats]) -> Floats:
    """For each cell, how much more often its colour lies inside the mask than just outside it.

    ``faces`` are each face's 3 x N skin colours. Those never count against, however few pixels have them, or one
    person would be lost for being darker or smaller than the rest.
    """
    nearby = np.count_nonzero(logits[::8, ::8] > _NEARBY_LOGIT) * 64  # far from skin, colours tell no edge
    step = max(1, round((nearby / _SAMPLES) ** 0.5))
    rows, columns = (step * axis for axis in np.nonzero(logits[::step, ::step] > _NEARBY_LOGIT))
    cells, belief = cells_of(picture[rows, columns]), logistic(logits[rows, columns])
    skin, other = belief**2, (1 - belief) ** 2  # squared, so that a doubtful limb teaches neither side
    rarest = np.float32(_RAREST * skin.sum() + 1e-3)
    odds = (density(cells, skin) + 0.3 * rarest) / (density(cells, other) + rarest)
    evidence = _GAIN * np.log(odds).clip(-_MOST_AGAINST, _MOST_FOR)
    if known := [colours for colours in faces if colours.size]:
        weights = np.concatenate([np.full(colours.shape[1], 1 / colours.shape[1]) for colours in known])
        on_faces = density(cells_of((255 * np.hstack(known).T).astype(np.uint8)), weights)
        evidence = np.maximum(evidence, evidence * np.maximum(1 - on_faces / _USUAL_ON_A_FACE, 0))
    return np.asarray(evidence, np.float32)


def add_by_colour(picture: Array, by_colour: Floats, logits: Floats) -> None:
    tables = (*_cell_tables(), by_colour)
    map_bands(
        lambda rows: _add(read_only(picture[rows]).reshape(-1, 3), *tables, logits[rows].ravel()),
        *logits.shape,
    )


@kernel
def _add(pixels: Array, by_red_green: Array, by_green_blue: Array, by_colour: Floats, logits: Floats) -> None:
    for i in range(len(logits)):
        logits[i] += by_colour[_cell(by_red_green, by_green_blue, pixels[i, 0], pixels[i, 1], pixels[i, 2])]


@inline
def _cell(by_red_green: Array, by_green_blue: Array, red: Any, green: Any, blue: Any) -> Any:
    return u32(by_red_green[u32(u32(red) << 8 | green)] + by_green_blue[u32(u32(green) << 8 | blue)])


def cells_of(colours: Array) -> Array:
    """The cell of each (..., 3) uint8 colour."""
    return np.asarray(_cell(*_cell_tables(), *np.moveaxis(colours, -1, 0)), np.intp)


def density(cells: Array, weights: Array, widen: float = 1) -> Floats:
    """The weight in each cell, spread a little over its neighbours."""
    counts = np.bincount(cells.ravel(), weights.ravel(), np.prod(_GRID)).astype(np.float32).reshape(_GRID)
    in_brightness, in_ratio = blur_matrix(_GRID[0], widen * _BLUR[0]), blur_matrix(_GRID[1], widen * _BLUR[1])
    # As many small products, since a large one wakes BLAS threads that then spin and starve the network.
    spread = in_brightness @ (in_ratio @ counts @ in_ratio.T).swapaxes(0, 1)
    return np.asarray(spread.swapaxes(0, 1).ravel())


@cache
def _cell_tables() -> tuple[Array, Array]:
    """A colour's cell is the first table at 256 red + green, plus the second at 256 green + blue."""
    first, second = LOG_LEVELS[:, None], LOG_LEVELS
    steps = np.arcsinh((first - second - _SKIN_RATIO) / _FINE_REACH) / _RATIO_STEP
    ratio = np.clip(steps + _GRID[1] / 2, 0, _GRID[1] - 1).astype(np.uint16).ravel()
    brightness = np.clip(((first + second) / 2 - LOG_LEVELS[0]) / _BRIGHTNESS_STEP, 0, _GRID[0] - 1)
    return (brightness.astype(np.uint16).ravel() * _GRID[1] + ratio) * _GRID[2], ratio.astype(np.uint8)
