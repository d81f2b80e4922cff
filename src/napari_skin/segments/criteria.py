"""What makes two regions alike, and the graph of pixels that RSST starts from."""

from typing import NamedTuple

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.colorimetry.spaces import Space, convert
from napari_skin.runtime.compiled import kernel
from napari_skin.segments.merging import FEATURES, Graph, Weighing
from napari_skin.segments.settings import CriterionName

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
    links = np.empty((2 * height * width - height - width, 2), np.uint32)
    contrasts = np.empty(len(links), np.float32)
    _link_grid(means, width, links, contrasts)
    if criterion.texture:
        below = min(_TEXTURE_LEVELS, len(pyramid) - 1)
        roughness = np.zeros((height, width), np.float32)
        _add_roughness(pyramid[-1 - below], below, roughness)
        means[:, 3] = criterion.texture * np.log1p(roughness.reshape(-1))
    step = 1 << (len(pyramid) - 1)
    rows, columns = (
        np.minimum(step, side - np.arange(0, side, step)) / side for side in pyramid[0].shape[:2]
    )
    areas = np.outer(rows, columns).astype(np.float32).reshape(-1)
    return Graph(means, areas, links, contrasts, float(np.sqrt(areas[0])))


@kernel
def _link_grid(means: Floats, width: int, links: Array, contrasts: Floats) -> None:
    count = 0
    for y in range(len(means) // width):
        for x in range(width):
            here = y * width + x
            for there, exists in ((here - 1, x > 0), (here - width, y > 0)):
                if exists:
                    square = np.float32(0)
                    for axis in range(3):
                        square += (means[here, axis] - means[there, axis]) ** 2
                    links[count, 0], links[count, 1], contrasts[count] = here, there, np.sqrt(square)
                    count += 1


@kernel
def _add_roughness(fine: Array, below: int, roughness: Floats) -> None:
    """The mean step in green, on a scale of 100, from each pixel of a cell to the next across and down."""
    height, width = fine.shape[:2]
    scale = np.float32(100 / 255 / (1 << 2 * below))
    for y in range(height):
        row, next_row, cells = fine[y], fine[min(y + 1, height - 1)], roughness[y >> below]
        for x in range(width):
            green = np.int32(row[x, 1])
            steps = abs(green - row[min(x + 1, width - 1), 1]) + abs(green - next_row[x, 1])
            cells[x >> below] += scale * np.float32(steps)
