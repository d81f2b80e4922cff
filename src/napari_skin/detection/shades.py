"""A grid over sRGB in which light and shadow on one skin differ along a single axis.

The axes are log brightness, log red/green and log green/blue. Ratios do not shrink as colours darken, so
the grid resolves dark skin as finely as light skin. Its cells are finest round the ratios of skin.
"""

from functools import cache

import numpy as np

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.models.published import built_in

GRID = (20, 56, 56)
CELLS = GRID[0] * GRID[1] * GRID[2]

_FLOOR = 16  # added to each level, since noise rules the ratios of the darkest few
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + _FLOOR)
_BRIGHTNESS_STEP = (_LOG_LEVELS[-1] - _LOG_LEVELS[0]) / GRID[0]
_SKIN_RATIO, _FINE_REACH, _RATIO_STEP = 0.2, 0.3, 0.07
_STANDARD_LUMINANCE, _DARKEST_LUMINANCE = 0.28, 0.01  # L* 60, the published ellipsoid's centre; L* 9
_EXPOSURE_CORRECTED = 0.8


def shades(colours: Array) -> Floats:
    """The three coordinates, first on the first axis, of (..., 3) sRGB colours in 0..255."""
    red, green, blue = np.log(np.moveaxis(colours, -1, 0).astype(np.float32, order="C") + _FLOOR)
    return np.stack([(red + green) / 2, red - green, green - blue])


@cache
def cell_tables() -> tuple[Array, Array]:
    """A colour's cell is the first table at 256 red + green, plus the second at 256 green + blue."""
    first, second = _LOG_LEVELS[:, None], _LOG_LEVELS
    steps = np.arcsinh((first - second - _SKIN_RATIO) / _FINE_REACH) / _RATIO_STEP
    ratio = np.clip(steps + GRID[1] / 2, 0, GRID[1] - 1).astype(np.uint16)
    brightness = np.clip(((first + second) / 2 - _LOG_LEVELS[0]) / _BRIGHTNESS_STEP, 0, GRID[0] - 1)
    return ((brightness.astype(np.uint16) * GRID[1] + ratio) * GRID[2]).ravel(), ratio.astype(
        np.uint8
    ).ravel()


def cells_of(colours: Array) -> Array:
    """The cell of each (..., 3 or 4) uint8 colour."""
    by_red_green, by_green_blue = cell_tables()
    red, green, blue = (colours[..., channel].astype(np.intp) for channel in range(3))
    return np.asarray(by_red_green[256 * red + green] + by_green_blue[256 * green + blue], np.intp)


def density(cells: Array, weights: Array, blur: tuple[float, float]) -> Floats:
    """The weight in each cell, spread by Gaussians of ``blur`` cells in brightness and in the ratios."""
    counts = np.bincount(cells.ravel(), weights.ravel(), CELLS).astype(np.float32).reshape(GRID)
    in_brightness, in_ratio = _blurring(GRID[0], blur[0]), _blurring(GRID[1], blur[1])
    spread = in_brightness @ (in_ratio @ counts @ in_ratio.T).swapaxes(0, 1)
    return np.asarray(spread.swapaxes(0, 1).ravel())


@cache
def _blurring(size: int, sigma: float) -> Floats:
    apart = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    weights = np.exp(-0.5 * apart**2) * (np.abs(apart) < 4)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@cache
def general_phi() -> Floats:
    """The published ellipsoid's Phi for each cell, once its colour is brought towards a middle lightness."""
    ratios = _SKIN_RATIO + _FINE_REACH * np.sinh((np.arange(GRID[1]) + 0.5 - GRID[1] / 2) * _RATIO_STEP)
    levels = _LOG_LEVELS[0] + (np.arange(GRID[0]) + 0.5) * _BRIGHTNESS_STEP
    brightness, redness, yellowness = np.meshgrid(levels, ratios, ratios, indexing="ij")
    green = brightness - redness / 2
    encoded = (np.exp(np.stack([green + redness, green, green - yellowness], axis=-1)) - _FLOOR) / 255
    light = srgb.decode(np.clip(encoded, 0, 1))
    luminance = np.maximum(light @ srgb.to_xyz_matrix(srgb.D65)[1], _DARKEST_LUMINANCE)
    exposed = srgb.encode(light * ((_STANDARD_LUMINANCE / luminance) ** _EXPOSURE_CORRECTED)[..., None])
    return built_in("ellipsoid").phi(np.rint(255 * exposed).astype(np.uint8).reshape(GRID[0], -1, 3)).ravel()
