"""What makes two regions alike, and the graph of pixels that RSST starts from."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.spaces import Space, convert
from napari_skin.defaults import CriterionName
from napari_skin.segments.merging import FEATURES, Graph, Weighing

_TEXTURE_LEVELS = 2  # texture is read this far below the coarsest level, so alike at every picture size


class Criterion(NamedTuple):
    """A colour space with a scale for each axis, the weight of texture, and how links are weighed."""

    space: Space
    scales: tuple[float, float, float]
    texture: float
    weighing: Weighing

    def means(self, pixels: Array) -> Floats:
        """The features of each pixel of a picture, as pixels x `FEATURES`, with no texture."""
        colours = convert(pixels, self.space).reshape(-1, 3)
        means = np.zeros((len(colours), FEATURES), np.float32)
        for axis, scale in enumerate(self.scales):
            np.multiply(colours[:, axis], scale, out=means[:, axis])
        return means


CRITERIA: dict[CriterionName, Criterion] = {
    "perceptual": Criterion("cielab", (0.6, 1.2, 1), 5, Weighing(tempered=True, contrast=1.2)),
    "paper": Criterion("ycrcb", (1, 1, 1), 0, Weighing()),
}


def pixel_graph(pyramid: list[Array], criterion: Criterion) -> Graph:
    """A region for each pixel of the coarsest level, linked to its four neighbours."""
    height, width = pyramid[-1].shape[:2]
    means = criterion.means(pyramid[-1])
    numbers = np.arange(height * width, dtype=u32).reshape(height, width)
    pairs = (numbers[:, 1:], numbers[:, :-1]), (numbers[1:], numbers[:-1])
    links = np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])
    gaps = means.take(links[:, 0], axis=0) - means.take(links[:, 1], axis=0)
    contrasts = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    if criterion.texture:
        below = min(_TEXTURE_LEVELS, len(pyramid) - 1)
        means[:, 3] = criterion.texture * np.log1p(_roughness(pyramid[-1 - below], below).ravel())
    step = 1 << (len(pyramid) - 1)
    rows, columns = (
        np.minimum(step, side - np.arange(0, side, step)) / side for side in pyramid[0].shape[:2]
    )
    areas = np.outer(rows, columns).astype(np.float32).reshape(-1)
    return Graph(means, areas, links, contrasts, float(np.sqrt(areas[0])))


def _roughness(fine: Array, below: int) -> Floats:
    """The mean step in green, on a scale of 100, from each pixel of a cell to the next across and down."""
    green = np.pad(fine[..., 1].astype(np.int16), (0, 1), mode="edge")
    steps = np.abs(green[:-1, 1:] - green[:-1, :-1]) + np.abs(green[1:, :-1] - green[:-1, :-1])
    side = 1 << below
    steps = np.pad(steps, [(0, -size % side) for size in steps.shape])
    rows = steps.reshape(-1, side, steps.shape[1]).sum(axis=1, dtype=f32)
    return np.asarray(rows.reshape(len(rows), -1, side) @ np.full(side, 100 / 255 / side**2, f32))
