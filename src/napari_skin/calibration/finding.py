"""Finding a chart: flat four-sided blobs, a lattice through them, and a chart's colours on 4 x 6 of its cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.calibration.chart import (
    CENTRES,
    LOG_STEPS,
    OUTER_CORNERS,
    Chart,
    homography,
    likeness,
    nearest_pixels,
    project,
)
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.photos.resizing import halved, visible_rgb

_COARSEST, _FINEST = 360, 13_000_000  # the longer side, and pixels
_FLAT_BELOW = (8, 3, 18)  # steps between neighbours: for dim, clean pictures, and for noisy ones
_BLOB_PIXELS = (4, 6000)
_NEIGHBOURS, _FEWEST_BLOBS, _MOST_SEEDS = 8, 6, 40
_FEWEST_EVEN = 12
_WORTH_CENTRING = 0.55
_REACH = 7  # cells from a seed to the edge of its lattice


class _Blobs(NamedTuple):
    centres: Doubles
    areas: Array
    to_square: Doubles
    """N x 2 x 2. Each turns its blob into a square of side 1."""


def find_chart(image: ImageLike) -> Chart | None:
    """Find a 24-patch colour chart, at any size, turn and slant. Patches must be 5 pixels wide or more.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array, Capture, or path

    Returns
    -------
    Chart or None
        Its ``corners`` are 4 x 2 (row, column): the grid's outer corners by the dark-skin, bluish-green, black
        and white patches. Of several charts, one of the largest is given.

    Examples
    --------
    >>> ns.find_chart(ns.sample_chart()).corners.round(-1).tolist()[0]
    [320.0, 240.0]
    """
    return search_for_chart(as_capture(image).srgb)


def search_for_chart(picture: Array, finest: int = _FINEST) -> Chart | None:
    """From coarse to fine, up to a level of ``finest`` pixels."""
    levels = [visible_rgb(picture)]
    while max(levels[-1].shape) > _COARSEST and min(levels[-1].shape[:2]) > 32:
        levels.append(halved(levels[-1]))
    for halvings, level in reversed(list(enumerate(levels))):
        if level.size <= 3 * finest and min(level.shape[:2]) >= 12:
            for corners in _candidates(level):
                if chart := _centred(Chart((corners + 0.5) * 2**halvings - 0.5), levels):
                    return chart
    return None


def _candidates(level: Array) -> Iterator[Doubles]:
    for mask, shift in _masks(LOG_STEPS[np.maximum(np.maximum(level[..., 0], level[..., 1]), level[..., 2])]):
        for to_picture, cells in _lattices(_blobs(mask)):
            if (corners := _best_window(level, to_picture, cells, shift)) is not None:
                yield corners


def _masks(brightness: Array) -> Iterator[tuple[Array, float]]:
    """Ways to tell patches from their frame, each with how far its pixels lie from the picture's."""
    from scipy.ndimage import uniform_filter

    most, least = np.maximum(brightness[1:], brightness[:-1]), np.minimum(brightness[1:], brightness[:-1])
    span = np.maximum(most[:, 1:], most[:, :-1]) - np.minimum(least[:, 1:], least[:, :-1])
    for limit in _FLAT_BELOW:
        yield span < limit, 0.5
    # Small or blurred patches are nowhere flat, but still brighter than what lies round them.
    yield brightness > uniform_filter(brightness, 7) + np.uint8(2), 0


def _centred(chart: Chart, levels: list[Array]) -> Chart | None:
    """With each patch moved to the middle of its own colour. None unless most are then even, and a chart's."""
    pitch = np.linalg.norm(chart.corners - np.roll(chart.corners, 1, axis=0), axis=1).min() / 6
    halvings = int(np.clip(np.log2(max(pitch, 1) / 8), 0, len(levels) - 1))
    chart, level = Chart((chart.corners + 0.5) / 2**halvings - 0.5), levels[halvings]
    offsets = np.moveaxis(np.indices((15, 15)), 0, -1).reshape(-1, 2) * 0.08 - 0.56
    core = abs(offsets).max(axis=1) < 0.2
    for _ in range(4):
        colours = np.sqrt(
            nearest_pixels(level, chart.place(CENTRES[:, None] + offsets))[0].astype(np.float32)
        )
        apart = np.abs(colours - np.median(colours[:, core], axis=1)[:, None]).sum(axis=2)
        contrast, noise = np.quantile(apart, 0.9, axis=1), np.quantile(apart[:, core], 0.75, axis=1)
        own = apart < contrast[:, None] / 2
        if (is_even := noise < 0.4 * contrast).sum() < _FEWEST_EVEN:
            return None
        middles = CENTRES[is_even] + 1.3 * (own @ offsets)[is_even] / own[is_even].sum(axis=1)[:, None]
        chart = Chart(project(homography(CENTRES[is_even], chart.place(middles)), OUTER_CORNERS))
    return Chart((chart.corners + 0.5) * 2**halvings - 0.5) if chart.is_in(level) else None


def _blobs(flat: Array) -> _Blobs:
    """The flat areas that are as full as a parallelogram, and not much longer than wide."""
    from scipy.ndimage import label

    # As runs along the rows, which are far fewer than the pixels.
    ends = np.flatnonzero(np.diff(flat, axis=1, prepend=False, append=False))
    (rows, starts), lengths = np.divmod(ends[::2], flat.shape[1] + 1), ends[1::2] - ends[::2]
    owners, middles = label(flat)[0][rows, starts], starts + (lengths - 1) / 2
    areas = np.bincount(owners, lengths)
    kept = np.flatnonzero((areas >= _BLOB_PIXELS[0]) & (areas <= _BLOB_PIXELS[1]))
    terms = rows, middles, rows * rows, rows * middles, middles * middles + (lengths * lengths - 1) / 12
    y, x, yy, yx, xx = (np.bincount(owners, lengths * term)[kept] / areas[kept] for term in terms)
    yy, yx, xx = 12 * (yy - y * y) + 1, 12 * (yx - y * x), 12 * (xx - x * x) + 1
    spanned = np.sqrt(yy * xx - yx * yx)
    good = (areas[kept] > 0.82 * spanned) & (yy + xx < 4.5 * spanned)
    # Cholesky's factor of the inverse.
    to_square = np.array([[np.sqrt(xx), -yx / np.sqrt(xx)], [0 * xx, spanned / np.sqrt(xx)]]) / spanned
    return _Blobs(np.column_stack([y, x])[good], areas[kept][good], np.moveaxis(to_square, 2, 0)[good])


def _lattices(blobs: _Blobs) -> Iterator[tuple[Doubles, Array]]:
    """Each one's homography from cells to pixels, and the cells that hold a blob."""
    from scipy.spatial import KDTree

    centres, areas, to_square = blobs
    if len(centres) <= _NEIGHBOURS:
        return
    tree = KDTree(centres)
    near = np.asarray(tree.query(centres, _NEIGHBOURS + 1)[1])[:, 1:]
    offsets = centres[near] - centres[:, None]
    square = np.einsum("nij,nkj->nki", to_square, offsets)
    # A patch's flat part is smaller than the patch by a pixel or two on each side.
    lengths, farthest = np.hypot(square[..., 0], square[..., 1]), 1.5 + 5 / np.sqrt(areas[:, None])
    beside = (abs(np.log(areas[near] / areas[:, None])) < 0.8) & (lengths > 1) & (lengths < farthest)
    lengths = np.where(beside, lengths, np.inf)
    each, first = np.arange(len(centres)), lengths.argmin(axis=1)
    directions = square / np.hypot(square[..., 0], square[..., 1])[..., None].clip(1e-9)
    across = np.where(
        abs(np.einsum("nki,ni->nk", directions, directions[each, first])) < 0.35, lengths, np.inf
    )
    is_seed = across.min(axis=1) < 1.35 * lengths.min(axis=1)
    support = (is_seed[near] & beside).sum(axis=1) * is_seed
    tries = np.zeros(len(centres), int)
    for seed in np.lexsort((-areas, -support))[:_MOST_SEEDS]:
        if support[seed] and tries[seed] < 2:
            basis = offsets[seed, [first[seed], across[seed].argmin()]].T
            local = np.array(tree.query_ball_point(centres[seed], _REACH * abs(basis).sum(axis=0).max()))
            local = local[abs(np.log(areas[local] / areas[seed])) < 1.5]
            to_picture, cells, on_it = _grown(
                np.vstack([np.c_[basis, centres[seed]], (0, 0, 1)]), centres[local]
            )
            tries[local[on_it]] += 1
            if len(cells) >= _FEWEST_BLOBS:
                yield to_picture, cells


def _grown(to_picture: Doubles, centres: Doubles) -> tuple[Doubles, Array, Array]:
    """Take in blobs ring by ring, so that perspective is known before it matters."""
    for reach, slack in ((1, 0.25), (2, 0.22), (3, 0.2), (5, 0.2), (_REACH, 0.12)):
        on_lattice = project(np.linalg.pinv(to_picture), centres)
        nearest = np.rint(on_lattice)
        on_it = (abs(on_lattice - nearest).max(axis=1) < slack) & (abs(nearest).max(axis=1) <= reach)
        cells = nearest[on_it]
        whole = np.c_[cells, np.ones(len(cells))]
        if len(cells) < 3 + (reach > 1) + (reach > 2) or np.linalg.det(whole.T @ whole) < 0.5:
            return to_picture, cells[:0], on_it
        if len(cells) >= 8 and min(len(set(axis)) for axis in cells.T) > 2:
            to_picture = homography(cells, centres[on_it])
        else:
            to_picture = np.vstack([np.linalg.lstsq(whole, centres[on_it])[0].T, (0, 0, 1)])
    return to_picture, cells, on_it


def _best_window(level: Array, to_picture: Doubles, cells: Array, shift: float) -> Doubles | None:
    """The corners of the 4 x 6 cells, turned or mirrored, whose colours are most like a chart's, if they are."""
    side = 2 * _REACH + 1
    grid = np.moveaxis(np.indices((side, side)), 0, -1) - _REACH
    spots = grid[:, :, None] + 0.15 * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    values, inside = nearest_pixels(level, project(to_picture, spots) + shift)
    colours, has_blob = LOG_STEPS[values].mean(axis=2).reshape(-1, 3), np.zeros((side, side), bool)
    has_blob[tuple(cells.astype(int).T + _REACH)] = True
    numbers = np.arange(side * side).reshape(side, side)
    ways = [np.rot90(each, turns) for each in (numbers, numbers.T) for turns in range(4)]
    windows = np.lib.stride_tricks.sliding_window_view(np.array(ways), (4, 6), axis=(1, 2)).reshape(-1, 24)
    is_seen = inside.all(axis=2).ravel()[windows].sum(axis=1) >= 20
    windows = windows[is_seen & (has_blob.ravel()[windows].sum(axis=1) >= _FEWEST_BLOBS)]
    scores = likeness(colours[windows])
    if scores.max(initial=0) < _WORTH_CENTRING:
        return None
    first, across, down = grid.reshape(-1, 2)[windows[scores.argmax(), [0, 1, 6]]]
    return project(to_picture, first + OUTER_CORNERS @ np.array([down - first, across - first])) + shift
