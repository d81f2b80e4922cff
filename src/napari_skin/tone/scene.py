"""The light on each region, judged from what lies around it.

Skin is left out: what is labelled, and what has the region's own colour ratios. So how dark it is plays no part.
"""

import math
from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.colorimetry.ratios import log_ratios, skin_hue_margin

_WHOLE_SIDE, _NEAR_SIDE = 64, 24  # samples
_MOST_JUDGED_APART, _LOCATING_SAMPLES = 2048, 100_000
_OWN, _NEAR = 1.3, 3.0  # roots of a region's area: its face, and its surroundings
_SAME_RATIOS, _SHEEN = 0.45, 1.5  # stops; what is brighter than that shows the light, not the skin
_LEAST_SCENE, _LEAST_REDNESS = 0.1, 0.12
# Levels between a region's halves. In stops, cameras' curves would deepen the shade on dark skin.
_UNEVEN, _UNEVEN_DOWNWARDS = 54, 75  # good light, too, comes from above

# Levels of a pixel's brightest channel.
_DIM, _DIM_IF_PLAIN, _BLOWN, _WASHED_OUT = 176, 100, 250, 110
_SHADE, _FEWEST_SHADES = 10, 7  # a plain backdrop may be of any grey, so it says less
_HIGHLIGHTS, _SHADOWS, _MOSTLY_BLOWN = 0.97, 0.03, 0.25

_BRIGHTEST, _NEUTRALS = 0.8, 0.1
_CAST = 0.55  # stops between the strongest and the weakest channel
_NEARLY_SKIN, _DEEPEST_SKIN = -0.08, 2.8

_STOPS = np.log2(srgb.decode(np.arange(256) / 255) + 0.002).astype(np.float32)


class Light(NamedTuple):
    """For each region."""

    dim: Array
    washed_out: Array
    cast: Array
    uneven: Array


def light_on(picture: Array, labels: Array, names: Array, pixels: Array, colours: Doubles) -> Light:
    """For the labels ``names``, in rising order, with their numbers of pixels and their linear sRGB colours."""
    skins, (height, width) = np.log2(colours.clip(0) + 0.002).astype(np.float32), labels.shape
    levels, free = _sampled(picture, labels, _grid(np.array([[0, 0, height, width]]), _WHOLE_SIDE))
    free &= ~_is_like(levels, np.average(skins, axis=0, weights=pixels)[None])
    whole = _Exposure.of(levels, free)
    dim, washed_out = (np.repeat(each, len(names)) for each in (whole.is_dim, whole.is_washed_out))
    uneven, has_scene = np.zeros(len(names), np.bool_), free.mean() >= _LEAST_SCENE
    if len(names) <= _MOST_JUDGED_APART:
        centres = _centres(labels, names)
        placed = np.flatnonzero(~np.isnan(centres[:, 0]))
        centres, sides = centres[placed], np.sqrt(pixels[placed, None])
        uneven[placed] = _is_uneven(picture, labels, names[placed], centres, sides)
        near = _surroundings(picture, labels, centres, sides, skins[placed])
        dim[placed] |= near.is_dim & near.is_varied & has_scene
    return Light(dim, washed_out, _is_cast(levels[free], skins) & has_scene, uneven)


def _is_uneven(picture: Array, labels: Array, names: Array, centres: Doubles, sides: Doubles) -> Array:
    places = _grid(_round(centres, _OWN * sides, labels.shape), _NEAR_SIDE)
    own, reds = labels[places] == names[:, None], _sampled(picture, labels, places)[0][..., 0]
    above, left = (axis < centres[:, at, None] for at, axis in enumerate(places))
    down = is_unevenly_lit(reds, own & above, own & ~above, _UNEVEN_DOWNWARDS)
    return np.asarray(down | is_unevenly_lit(reds, own & left, own & ~left))


def is_unevenly_lit(reds: Array, one: Array, other: Array, most: int = _UNEVEN) -> Array:
    """For each row of red levels, between two of its parts.

    Sheen stands out more on dark skin, and least in red and in a part's darker pixels. So those are compared.
    """
    counts = np.array([part.sum(axis=1) for part in (one, other)])
    ordered = np.sort(np.where([one, other], reds, 255), axis=2)
    first, second = np.take_along_axis(ordered, counts[..., None] // 3, axis=2)[..., 0].astype(int)
    is_known = counts.min(axis=0) > np.maximum(0.2 * counts.sum(axis=0), 8)
    return np.asarray(is_known & (np.abs(first - second) > most))


def _round(centres: Doubles, reach: Doubles, shape: tuple[int, ...]) -> Doubles:
    return np.hstack([centres - reach, centres + reach]).clip(0, shape * 2)


class _Exposure(NamedTuple):
    is_dim: Array
    is_washed_out: Array
    is_varied: Array

    @classmethod
    def of(cls, levels: Array, free: Array) -> "_Exposure":
        """Of each row of samples. It is neither dim nor washed out where too few are ``free``."""
        brightest = np.maximum(np.maximum(levels[..., 0], levels[..., 1]), levels[..., 2])
        rows = np.arange(len(free))[:, None]
        counts = np.bincount((256 * rows + brightest)[free], minlength=256 * len(free)).reshape(-1, 256)
        shares = counts.cumsum(axis=1) / np.maximum(free.sum(axis=1, keepdims=True), 1)
        shadows, highlights = ((shares < share).sum(axis=1) for share in (_SHADOWS, _HIGHLIGHTS))
        is_varied = (np.add.reduceat(counts, range(0, 256, _SHADE), axis=1) > 0).sum(axis=1) >= _FEWEST_SHADES
        is_known, is_blown = free.mean(axis=1) >= _LEAST_SCENE, 1 - shares[:, _BLOWN] > _MOSTLY_BLOWN
        is_dim = highlights < np.where(is_varied, _DIM, _DIM_IF_PLAIN)
        return cls(is_known & is_dim, is_known & is_varied & is_blown & (shadows > _WASHED_OUT), is_varied)


def _surroundings(picture: Array, labels: Array, centres: Doubles, sides: Doubles, skins: Array) -> _Exposure:
    rows, columns = places = _grid(_round(centres, _NEAR * sides, labels.shape), _NEAR_SIDE)
    levels, free = _sampled(picture, labels, places)
    free &= np.hypot(rows - centres[:, :1], columns - centres[:, 1:]) > _OWN * sides
    return _Exposure.of(levels, free & ~_is_like(levels, skins, any_skin=True))


def _grid(boxes: Array, side: int) -> tuple[Array, Array]:
    """The rows and the columns of each box's samples."""
    down, across = ((np.indices((side, side)) + 0.5) / side).reshape(2, -1)
    top, left, bottom, right = boxes.T[..., None]
    return (top + down * (bottom - top)).astype(np.intp), (left + across * (right - left)).astype(np.intp)


def _sampled(picture: Array, labels: Array, places: tuple[Array, Array]) -> tuple[Array, Array]:
    """Pure black is a cut-out or a border more often than a shadow."""
    levels = to_uint8(picture[places]) if places[0].size else np.zeros((*places[0].shape, 3), np.uint8)
    free = (labels[places] == 0) & ((levels[..., 0] | levels[..., 1] | levels[..., 2]) > 0)
    return levels[..., :3], free & (levels[..., 3] > 0) if levels.shape[2] == 4 else free


def _is_like(levels: Array, skins: Array, any_skin: bool = False) -> Array:
    """A neighbour's light skin must not pass for a bright scene, so near a region ``any_skin`` is left out."""
    red, green, blue = (_STOPS[levels[..., channel]] - skins[:, channel, None] for channel in range(3))
    is_own = (np.hypot(red - green, green - blue) < _SAME_RATIOS) & (green < _SHEEN)
    if not any_skin:
        return np.asarray(is_own)
    ratios = log_ratios(np.moveaxis(levels, -1, 0) / np.float32(255))
    return np.asarray(is_own | ((skin_hue_margin(ratios) > 0) & (ratios[1] > _LEAST_REDNESS)))


def _centres(labels: Array, names: Array) -> Doubles:
    """NaN for a label too small to be met by a coarse grid."""
    step = max(1, math.isqrt(labels.size // _LOCATING_SAMPLES))
    coarse = labels[step // 2 :: step, step // 2 :: step]
    places = np.nonzero(coarse)
    owners = np.searchsorted(names, met := coarse[places]).clip(max=len(names) - 1)
    is_named = names[owners] == met
    counts, rows, columns = (np.bincount(owners, is_named * by, len(names)) for by in (1, *places))
    return np.asarray(
        np.column_stack([rows, columns]) / np.where(counts, counts, np.nan)[:, None] * step + step // 2
    )


def _is_cast(levels: Array, skins: Array) -> Array:
    """Nothing bright is neutral, and taking the tint away leaves a possible skin, as a backdrop's would not."""
    stops = _STOPS[levels[levels.min(axis=1) < _BLOWN]]
    if 2 * len(stops) <= len(levels):
        return np.zeros(len(skins), np.bool_)
    bright = stops[stops[:, 1] >= np.quantile(stops[:, 1], _BRIGHTEST)]
    tints = np.ptp(bright, axis=1)
    if np.quantile(tints, _NEUTRALS) < _CAST:
        return np.zeros(len(skins), np.bool_)
    greyest = bright[tints <= np.quantile(tints, 2 * _NEUTRALS)]
    untinted = skins - np.median(greyest - greyest[:, 1:2], axis=0)
    at_one_brightness = srgb.encode(0.4 * 2 ** (untinted - untinted.max(axis=1, keepdims=True)))
    is_possible = skin_hue_margin(log_ratios(at_one_brightness.T)) > _NEARLY_SKIN
    return np.asarray(is_possible & (np.ptp(untinted, axis=1) < _DEEPEST_SKIN))
