"""Where a 24-patch chart lies in a picture, and whether the colours there are a chart's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.errors import SkinError
from napari_skin.types import Window

PATCH_NAMES = (
    *("dark skin", "light skin", "blue sky", "foliage", "blue flower", "bluish green"),
    *("orange", "purplish blue", "moderate red", "purple", "yellow green", "orange yellow"),
    *("blue", "green", "red", "yellow", "magenta", "cyan"),
    *("white", "neutral 8", "neutral 6.5", "neutral 5", "neutral 3.5", "black"),
)
SKIN_PATCHES, GREYS = slice(0, 2), slice(18, 24)

# On the chart, positions count patches down and across from the centre of the first.
CENTRES = np.argwhere(np.ones((4, 6))).astype(float)
_ROUND = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
OUTER_CORNERS = CENTRES[[0, 5, 23, 18]] + 0.425 * _ROUND
_SAMPLED, _FRAME = 0.24, 0.35

LOG_STEPS = np.rint(80 * np.log1p(np.arange(256) / 12)).astype(np.uint8)
"""In these, a step between two patches is about the same in dim light as in bright."""

# Enough to know the chart by. Calibration uses measured values.
_ROUGH_COLOURS = (
    "754 c98 68a 564 88b 6ba d73 55a c56 546 9b4 ea3 339 494 b33 ec2 b59 08a fff ccc aaa 777 555 333"
)
_LEAST_LIKENESS = 0.7
PLAUSIBLE = 0.4
"""The `likeness` that is enough where the user says that a chart is."""


@dataclass(frozen=True, eq=False)
class Chart:
    corners: Doubles
    """4 x 2 (row, column): the grid's outer corners by the dark-skin, bluish-green, black and white patches."""

    def place(self, on_chart: ArrayLike) -> Doubles:
        """(..., 2) positions on the chart, as (row, column) in the picture."""
        return project(self._to_picture, np.asarray(on_chart, float))

    def sampled_squares(self) -> Doubles:
        """24 x 4 x 2: the corners of the part of each patch that is measured."""
        return self.place(CENTRES[:, None] + _SAMPLED * _ROUND)

    def samples(self, pixels: Array, side: int) -> tuple[Array, Array]:
        """24 x ``side`` x ``side`` pixels of the patches, and which patches lie in the picture."""
        steps = np.linspace(-_SAMPLED, _SAMPLED, side)
        offsets = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
        values, inside = nearest_pixels(pixels, self.place(CENTRES[:, None, None] + offsets))
        return values, np.asarray(inside.all(axis=(1, 2)))

    def covered(self, shape: tuple[int, ...]) -> tuple[Window, Array]:
        """A window of a picture, and the mask in it of the patches with their frame."""
        outline = self.place(OUTER_CORNERS + _FRAME * _ROUND)
        first, last = (np.clip(end, 0, shape[:2]).astype(int) for end in (outline.min(0), outline.max(0) + 1))
        window = slice(first[0], last[0]), slice(first[1], last[1])
        rows, columns = np.ogrid[window]
        mask = np.ones((rows.size, columns.size), bool)
        for start, side in zip(outline, np.roll(outline, -1, axis=0) - outline, strict=True):
            inward = np.array([side[1], -side[0]])
            inward *= np.sign(inward @ (outline.mean(axis=0) - start))
            mask &= (rows - start[0]) * inward[0] >= (start[1] - columns) * inward[1]
        return window, mask

    def likeness(self, picture: Array) -> float:
        """Of the colours that an sRGB picture has there, to a chart's."""
        values, _ = self.samples(picture, 3)
        return float(likeness(LOG_STEPS[to_uint8(values.reshape(24, 9, -1))[..., :3]].mean(axis=1)))

    def is_in(self, picture: Array) -> bool:
        return is_chart(self.likeness(picture))

    @cached_property
    def _to_picture(self) -> Doubles:
        return homography(OUTER_CORNERS, self.corners)


def chart_through(corners: ArrayLike, picture: Array) -> Chart:
    """The chart whose four corners these are, in whatever order they were given."""
    try:
        points = np.array(corners, float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape != (4, 2) or not (abs(points) < 1e6).all():
        raise SkinError("A chart's corners are four (row, column) positions.")
    points = points[np.argsort(np.arctan2(*(points - points.mean(axis=0)).T))]
    sides = np.roll(points, -1, axis=0) - points
    turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
    if not (turns < -24).all():  # twice a triangle's area: a pixel for each patch at least
        raise SkinError(
            "The chart's corners do not enclose a grid. Put one at each outer corner of the patches."
        )
    ways = [Chart(np.roll(points[::way], start, axis=0)) for way in (1, -1) for start in range(4)]
    return max(ways, key=lambda chart: chart.likeness(picture))


def is_chart(likeness: float) -> bool:
    return likeness >= _LEAST_LIKENESS


def likeness(levels: Array) -> Array:
    """For each (..., 24, 3) `LOG_STEPS`: 1 for a chart under any light, and about 0 for anything else."""
    digits = np.array([[int(digit, 16) for digit in colour] for colour in _ROUGH_COLOURS.split()])
    agreement = (_contrasts(levels) * _contrasts(LOG_STEPS[17 * digits])).mean(axis=-2)
    return np.asarray((agreement.mean(axis=-1) + agreement.min(axis=-1)) / 2)


def _contrasts(levels: Array) -> Array:
    """Brightness, red against green and green against blue, each with a mean of 0 and a spread of 1."""

    def standard(values: Array) -> Array:
        return np.asarray((values - values.mean(-2, keepdims=True)) / (values.std(-2, keepdims=True) + 0.01))

    return standard(standard(levels) @ np.array([[1, 1, 0], [1, -1, 1], [1, 0, -1]]))


def homography(source: Array, target: Array) -> Doubles:
    """By least squares, from four N x 2 points or more."""
    origin, size = target.mean(axis=0), np.ptp(target)
    near, whole = (target - origin) / size, np.column_stack([source, np.ones(len(source))])
    rows = [
        np.hstack([whole * (axis == 0), whole * (axis == 1), -source * near[:, axis, None]])
        for axis in (0, 1)
    ]
    solved = np.append(np.linalg.lstsq(np.vstack(rows), near.T.ravel())[0], 1).reshape(3, 3)
    return np.asarray(np.array([[size, 0, origin[0]], [0, size, origin[1]], [0, 0, 1]]) @ solved)


def project(matrix: Array, points: Array) -> Doubles:
    whole = np.einsum("ij,...j->...i", matrix[:, :2], points) + matrix[:, 2]
    return np.asarray(whole[..., :2] / np.where(abs(whole[..., 2:]) < 1e-9, 1e-9, whole[..., 2:]))


def nearest_pixels(picture: Array, points: Array) -> tuple[Array, Array]:
    """The nearest pixel to each of (..., 2) points, and whether the point lies in the picture."""
    nearest = np.rint(points).clip(0, np.subtract(picture.shape[:2], 1)).astype(np.intp)
    return picture[nearest[..., 0], nearest[..., 1]], np.asarray((abs(nearest - points) <= 0.5).all(axis=-1))
