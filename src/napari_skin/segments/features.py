"""What is measured of each segment, apart from any skin model."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image, read_only
from napari_skin.errors import SkinError
from napari_skin.photos.resizing import shrink, visible_rgb, working_copy
from napari_skin.runtime.compiled import kernel
from napari_skin.segments.segmentation import coarse_segmentations
from napari_skin.segments.shape import ellipse_similarity
from napari_skin.types import BBox

SEGMENT_DTYPE = np.dtype(
    [
        ("level", np.uint8),
        ("label", np.int32),
        ("colour", np.float32, 3),
        ("area_share", np.float32),
        ("centroid", np.float32, 2),
        ("bbox", np.int32, 4),
        ("ellipse_similarity", np.float32),
        ("texture", np.float32),
    ]
)
"""A row of features. `Segment` says what each means."""

LEVEL_COUNTS = (72, 24, 8)
"""The segments at each level of `segment_levels`, finest first."""

_LEVELS_SIDE = 192
_PIXELS, _RED, _ROWS, _STEPS, _STEP_SUM, _SUMS = 0, 1, 4, 6, 7, 8


@dataclass(frozen=True)
class Segment:
    """One segment of a picture. Like a `Face`, it can be the example of a search."""

    bbox: BBox
    """(min_row, min_col, max_row, max_col); the last two are one past the end."""
    colour: tuple[float, float, float]
    """Mean sRGB, in 0..1."""
    area_share: float
    """The share of the picture's pixels."""
    centroid: tuple[float, float] = (0.0, 0.0)
    ellipse_similarity: float = 0.0
    """1 for an ellipse of a face's proportions, whatever its holes; towards 0 for other shapes."""
    texture: float = 0.0
    """The mean step in green between neighbouring pixels, in 0..1."""
    label: int = 0

    @classmethod
    def from_row(cls, row: np.void) -> Self:
        """From a row of `SEGMENT_DTYPE`."""
        values = {name: row[name].tolist() for name in cls.__dataclass_fields__}
        return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in values.items()})  # type: ignore[arg-type]


def segment_features(image: ArrayLike, labels: ArrayLike) -> Array:
    """Measure the colour, size and shape of segments.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    labels : (H, W) array of whole numbers
        0 is left out.

    Returns
    -------
    (N,) structured array
        A row for each label, in rising order, with the fields of `Segment`.

    Examples
    --------
    >>> flag = np.repeat(np.eye(3)[None], 2, axis=1)
    >>> ns.segment_features(flag, [[1, 1, 1, 2, 2, 2]])["area_share"].tolist()
    [0.5, 0.5]
    """
    picture, given = visible_rgb(image), np.asarray(labels)
    if given.shape != picture.shape[:2] or given.dtype.kind not in "biu" or given.min() < 0:
        raise SkinError(
            f"Labels must be whole numbers, 0 or more, in the picture's shape {picture.shape[:2]}; "
            f"these are {given.dtype} of shape {given.shape}."
        )
    if given.max() > np.iinfo(np.int32).max:
        raise SkinError(f"Labels must be below 2^31, but these reach {given.max()}.")
    if given.max() <= given.size:
        return _features(picture, np.ascontiguousarray(given, np.int32))
    names = np.union1d(given, np.zeros(1, given.dtype))  # memory follows the pixels, not the largest label
    rows = _features(picture, np.searchsorted(names, given).astype(np.int32))
    rows["label"] = names[rows["label"]]
    return rows


def segment_levels(image: ArrayLike) -> Array:
    """Measure three nested segmentations of a small copy of a picture, as the index does.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1

    Returns
    -------
    (N,) structured array
        As from `segment_features`, with ``level`` from 0, the finest. Positions are in the picture's own
        pixels. Texture is that of the copy, so it compares across sizes.

    Examples
    --------
    >>> np.bincount(ns.segment_levels(ns.read_image(ns.sample_path()))["level"]).tolist()
    [72, 24, 8]
    """
    picture = check_image(image)
    return levels_of_copy(working_copy(picture), picture.shape)


def levels_of_copy(copy: Array, shape: tuple[int, ...]) -> Array:
    """`segment_levels` of a picture of ``shape``, from its `working_copy`."""
    coarsest, labellings = coarse_segmentations(read_only(shrink(copy, _LEVELS_SIDE)), LEVEL_COUNTS)
    levels = [_features(coarsest, labels) for labels in labellings]
    for level, rows in enumerate(levels):
        rows["level"] = level
    rows = np.concatenate(levels)
    scale = np.divide(shape[:2], coarsest.shape[:2])
    rows["centroid"] = (rows["centroid"] + 0.5) * scale - 0.5
    rows["bbox"] = np.rint(rows["bbox"] * np.tile(scale, 2))
    return rows


def _features(picture: Array, labels: Array) -> Array:
    labels, count = read_only(labels), int(labels.max()) + 1
    sums, boxes = np.zeros((count, _SUMS)), np.tile(np.array([*labels.shape, 0, 0], np.int32), (count, 1))
    _add_up(picture, labels, sums, boxes)
    present = np.flatnonzero(sums[1:, _PIXELS]) + 1
    sums, pixels = sums[present], sums[present, :1]
    rows = np.zeros(len(present), SEGMENT_DTYPE)
    rows["label"], rows["bbox"] = present, boxes[present]
    rows["colour"] = sums[:, _RED : _RED + 3] / pixels / 255
    rows["area_share"] = pixels[:, 0] / labels.size
    rows["centroid"] = sums[:, _ROWS : _ROWS + 2] / pixels
    rows["texture"] = sums[:, _STEP_SUM] / np.maximum(sums[:, _STEPS], 1) / 255
    rows["ellipse_similarity"] = ellipse_similarity(labels, present, boxes)
    return rows


@kernel
def _add_up(picture: Array, labels: Array, sums: Array, boxes: Array) -> None:
    height, width = labels.shape
    for y in range(height):
        above = y - (y > 0)
        pixels, row, pixels_above, row_above = picture[y], labels[y], picture[above], labels[above]
        start = red = green = blue = steps = step_sum = 0
        for x in range(width):
            label, level = row[x], int(np.int64(pixels[x, 1]))
            red, green, blue = red + pixels[x, 0], green + level, blue + pixels[x, 2]
            if y and row_above[x] == label:
                steps, step_sum = steps + 1, step_sum + abs(level - pixels_above[x, 1])
            if x + 1 < width and row[x + 1] == label:
                steps, step_sum = steps + 1, step_sum + abs(level - pixels[x + 1, 1])
                continue
            run = x + 1 - start
            for i, value in enumerate(
                (run, red, green, blue, run * y, run * (start + x) // 2, steps, step_sum)
            ):
                sums[label, i] += value
            boxes[label, 0], boxes[label, 1] = min(boxes[label, 0], y), min(boxes[label, 1], start)
            boxes[label, 2], boxes[label, 3] = y + 1, max(boxes[label, 3], x + 1)
            start = x + 1
            red = green = blue = steps = step_sum = 0
