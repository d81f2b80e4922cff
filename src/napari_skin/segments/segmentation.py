"""Colour segmentation by RSST and its multiresolution form, M-RSST."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image
from napari_skin.defaults import DEFAULT_CRITERION, DEFAULT_SEGMENTS, CriterionName
from napari_skin.errors import SkinError, check_choice, check_number
from napari_skin.photos.resizing import halved, pixels_at, visible_rgb
from napari_skin.segments.criteria import CRITERIA, pixel_graph
from napari_skin.segments.merging import Merges, merge, owners
from napari_skin.segments.refining import refine

MOST_STARTING_PIXELS = 1 << 24
"""RSST starts from no more pixels than this. Each takes about 200 bytes."""

_COARSEST_PIXELS = 12_000
_PIXELS_PER_SEGMENT = 16


def segment(
    image: ArrayLike,
    n_segments: int | None = None,
    *,
    threshold: float | None = None,
    levels: int | None = None,
    criterion: CriterionName = DEFAULT_CRITERION,
) -> NDArray[np.int32]:
    """Divide a picture into connected segments of like colour, by M-RSST (Avrithis et al. 2000, section 3).

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    n_segments : int, optional
        Stop merging at this many segments; 20 if there is no ``threshold`` either.
    threshold : float, optional
        Stop merging when the lightest link weighs more than this. Areas count as shares of the picture,
        so a threshold means the same at every size. Try 8, or 0.5 with the other criterion.
    levels : int, optional
        How many times the picture is halved before merging starts; 0 is plain RSST. It is chosen from
        the picture's size, and lowered where the coarsest level would have fewer pixels than segments.
    criterion : "perceptual" or "paper"
        ``"perceptual"`` weighs CIELAB colour, texture and the shared border; ``"paper"`` is Avrithis et al.'s eq. 1.

    Returns
    -------
    (H, W) int32 array of labels from 1, with no gaps.

    Examples
    --------
    >>> flag = np.repeat(np.eye(3)[None], 2, axis=1)
    >>> ns.segment(flag, n_segments=3).tolist()
    [[1, 1, 2, 2, 3, 3]]
    """
    check_settings(n_segments, threshold, levels, criterion)
    picture = check_image(image)
    count = int(n_segments or (DEFAULT_SEGMENTS if threshold is None else 1))
    depth = _depth(picture.shape, count, levels)
    pyramid, rule = build_pyramid(visible_rgb(picture), depth), CRITERIA[criterion]
    graph = pixel_graph(pyramid, rule)
    merges = merge(graph, rule.weighing, until=count, threshold=math.inf if threshold is None else threshold)
    labels = _labels(merges, pyramid[-1].shape[:2])
    if depth:
        cells = labels.reshape(-1)
        areas = np.bincount(cells, graph.areas)
        areas[0] = 1  # no pixel has this label
        means = np.zeros((len(areas), graph.means.shape[1]), np.float32)
        for axis in range(3):  # a single pixel has no texture to compare
            means[:, axis] = np.bincount(cells, graph.areas * graph.means[:, axis]) / areas
        for finer in reversed(pyramid[:-1]):
            labels = refine(labels, finer, means, areas.astype(np.float32), rule)
    return labels


def coarse_segmentations(
    picture: Array, counts: Sequence[int], criterion: CriterionName = DEFAULT_CRITERION
) -> tuple[Array, list[NDArray[np.int32]]]:
    """The coarsest level of a `visible_rgb` picture, and its labels at each count, from one run of RSST."""
    pyramid, rule = build_pyramid(picture, _depth(picture.shape, max(counts), None)), CRITERIA[criterion]
    graph = pixel_graph(pyramid, rule)
    merges, shape = merge(graph, rule.weighing, until=min(counts)), pyramid[-1].shape[:2]
    return pyramid[-1], [_labels(merges, shape, max(len(graph.areas) - count, 0)) for count in counts]


def _depth(shape: tuple[int, ...], count: int, levels: int | None) -> int:
    def worth_halving(depth: int) -> bool:
        halved = pixels_at(shape, depth + 1)
        if levels is None:
            return pixels_at(shape, depth) > _COARSEST_PIXELS and halved >= _PIXELS_PER_SEGMENT * count
        return depth < levels and count <= halved < pixels_at(shape, depth)

    depth = 0
    while worth_halving(depth):
        depth += 1
    if pixels_at(shape, depth) > MOST_STARTING_PIXELS:
        raise SkinError(
            f"Merging would start from {pixels_at(shape, depth):,} pixels, over the limit of "
            f"{MOST_STARTING_PIXELS:,}. Ask for more levels or fewer segments."
        )
    return depth


def _labels(merges: Merges, shape: tuple[int, ...], steps: int | None = None) -> NDArray[np.int32]:
    """Number the regions from 1, in the order in which their first pixels come."""
    owner = owners(merges, math.prod(shape), steps)
    pixels = np.arange(len(owner), dtype=np.int32)
    first = np.full_like(owner, len(owner))
    np.minimum.at(first, owner, pixels)
    first = first[owner]
    return np.cumsum(first == pixels, dtype=np.int32)[first].reshape(shape)


def check_settings(n_segments: object, threshold: object, levels: object, criterion: object) -> None:
    """Raise a `SkinError` if `segment` would refuse these."""
    check_number("n_segments", n_segments, 1, whole=True, optional=True)
    check_number("levels", levels, 0, whole=True, optional=True)
    check_number("threshold", threshold, 0, optional=True)
    check_choice("criterion", criterion, CriterionName)


def build_pyramid(picture: Array, depth: int) -> list[Array]:
    """The truncated pyramid of M-RSST: a `visible_rgb` picture, and ``depth`` halvings of it."""
    pyramid = [picture]
    for _ in range(depth):
        pyramid.append(halved(pyramid[-1]))
    return pyramid
