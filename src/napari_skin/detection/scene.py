"""A photograph at the small size on which the detector studies it: colours, edges, segments and texture."""

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats, to_uint8
from napari_skin.detection.shades import cells_of, shades
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.photos.resizing import shrink
from napari_skin.runtime.compiled import kernel
from napari_skin.segments.segmentation import segment

SIDE = 256

_SEGMENTS = 100
_SEGMENT_SAY = 0.3
_FADING, _EDGE_STOPPING = 0.12, 12.0  # per pixel travelled; per unit of shade crossed
_AXIS_WEIGHTS = np.array([0.3, 1, 1], np.float32)[:, None, None]  # shading is less of an edge than hue
_LOG_GREEN = np.log(np.arange(256, dtype=np.float32) + 32)
_SMOOTHEST = 0.01


class Scene:
    """Of a ``picture`` and its `working_copy`. Every map has the scene's `shape`."""

    def __init__(self, picture: Array, copy: Array) -> None:
        small = shrink(copy, SIDE)
        self.shape: tuple[int, int] = small.shape[:2]
        self.shades = shades(small)
        self.mean_cells = cells_of(small)
        # Single pixels, not means, so that what is learnt from them allows for the picture's noise.
        samples = to_uint8(self._sampled(picture))
        self.cells = cells_of(samples)
        self.visible = samples[..., 3] > 0 if samples.shape[2] == 4 else np.ones(self.shape, np.bool_)
        self._down, self._across = (self._links(axis) for axis in (1, 2))
        self._segments = segment(small, _SEGMENTS).astype(np.intp)
        self._areas = np.maximum(np.bincount(self._segments.ravel()), 1)
        self.roughness = self.segment_means(np.log(self._finest_steps(copy) + _SMOOTHEST))
        """The logarithm of each segment's typical step in log green between neighbouring pixels."""

    def segment_means(self, values: Array) -> Floats:
        means = np.bincount(self._segments.ravel(), values.ravel()) / self._areas
        return np.asarray(means.astype(np.float32)[self._segments])

    def smoothed(self, values: Array) -> Floats:
        """Averaged over each pixel's surroundings, but not across edges."""
        smooth = values.astype(np.float32, order="C")
        _smooth(smooth, self._down, self._across)
        return smooth

    def in_context(self, values: Array) -> Floats:
        """A blend of `smoothed` and `segment_means`."""
        return (1 - _SEGMENT_SAY) * self.smoothed(values) + _SEGMENT_SAY * self.segment_means(values)

    def marks(self, labels: Array) -> tuple[Array, Array] | None:
        """Where any pixel is labelled skin, and where any is labelled not skin. None if there are neither."""
        row_edges, column_edges = (
            np.arange(side + 1) * full // side for side, full in zip(self.shape, labels.shape, strict=True)
        )
        is_skin, is_other = np.zeros((2, *self.shape), np.bool_)
        for row in range(self.shape[0]):
            band = labels[row_edges[row] : row_edges[row + 1]]
            if band.any():
                for value, marks in ((SKIN, is_skin), (NOT_SKIN, is_other)):
                    marks[row] = np.logical_or.reduceat((band == value).any(axis=0), column_edges[:-1])
        return (is_skin, is_other) if is_skin.any() or is_other.any() else None

    def _sampled(self, larger: Array) -> Array:
        rows, columns = (
            ((np.arange(side) + 0.5) * full / side).astype(np.intp)
            for side, full in zip(self.shape, larger.shape, strict=False)
        )
        return np.asarray(larger[rows[:, None], columns])

    def _links(self, axis: int) -> Floats:
        steps = np.diff(self.shades, axis=axis) * _AXIS_WEIGHTS
        return np.asarray(np.exp(-_FADING - _EDGE_STOPPING * np.sqrt(np.square(steps).sum(axis=0))))

    def _finest_steps(self, copy: Array) -> Floats:
        """The least roughness near each pixel. Texture is rough all over, but an outline only along a line."""
        steps, counts = np.zeros((2, *self.shape), np.float32)
        _sum_steps(_LOG_GREEN[copy[..., 1]], steps, counts)
        wide = np.pad(steps / counts, 1, mode="edge")
        wide = np.minimum(np.minimum(wide[:-2], wide[1:-1]), wide[2:])
        return np.asarray(np.minimum(np.minimum(wide[:, :-2], wide[:, 1:-1]), wide[:, 2:]))


@kernel
def _sum_steps(green: Floats, steps: Floats, counts: Floats) -> None:
    height, width = green.shape
    zoom = steps.shape[1] / width
    for y in range(height):
        row, below = (2 * y + 1) * len(steps) // (2 * height), min(y + 1, height - 1)
        for x in range(width):
            here, column = green[y, x], int((x + 0.5) * zoom)
            steps[row, column] += abs(here - green[below, x]) + abs(here - green[y, min(x + 1, width - 1)])
            counts[row, column] += 1


@kernel
def _smooth(values: Floats, down: Floats, across: Floats) -> None:
    """Each value takes on a share of its neighbour's, in sweeps in all four directions."""
    height, width = values.shape
    for _ in range(2):
        for x in range(1, width):  # rows innermost, since they do not wait for each other
            for y in range(height):
                values[y, x] += across[y, x - 1] * (values[y, x - 1] - values[y, x])
        for x in range(width - 2, -1, -1):
            for y in range(height):
                values[y, x] += across[y, x] * (values[y, x + 1] - values[y, x])
        for y in range(1, height):
            for x in range(width):
                values[y, x] += down[y - 1, x] * (values[y - 1, x] - values[y, x])
        for y in range(height - 2, -1, -1):
            for x in range(width):
                values[y, x] += down[y, x] * (values[y + 1, x] - values[y, x])
