"""COCO's polygons and run lengths, to and from a `Piece`."""

from typing import Any

import numpy as np

from napari_skin.annotations.pieces import Piece
from napari_skin.arrays import Array
from napari_skin.errors import SkinError

# Compressed run lengths are characters from "0": five bits each, and a sixth to say that more follow.
_FIRST_CHARACTER, _BITS, _MORE, _SIGN = 48, 5, 0x20, 0x10


def decode_outline(outline: Any, shape: tuple[int, ...]) -> Piece:
    """On a picture of ``shape``. Raises a `SkinError` that gives the reason."""
    try:
        if isinstance(outline, dict):
            return _from_runs(outline["counts"], shape)
        return _from_polygons(outline if isinstance(outline[0], list) else [outline], shape)
    except (LookupError, TypeError, ValueError, OverflowError):
        raise SkinError(
            "Its segmentation is neither polygons nor run lengths that fit the photograph."
        ) from None


def _from_polygons(polygons: list[Any], shape: tuple[int, ...]) -> Piece:
    """A pixel is inside if its centre is."""
    corners = [np.array(polygon, float).reshape(-1, 2)[:, ::-1] - 0.5 for polygon in polygons]
    if not np.isfinite(every := np.concatenate(corners)).all():
        raise ValueError
    start, stop = (np.ceil(ends).clip(0, shape[:2]).astype(int) for ends in (every.min(0), every.max(0)))
    mask = np.zeros(stop - start, np.bool_)
    for points in corners:
        mask |= _filled(points - start, mask.shape)
    return Piece.trimmed(mask, *start.tolist())


def _filled(points: Array, shape: tuple[int, ...]) -> Array:
    """Each edge flips all that lies to its right. scikit-image tests every pixel against every edge."""
    (y, x), (next_y, next_x) = points.T, np.roll(points, -1, axis=0).T
    first, last = (np.ceil(ends).clip(0, shape[0]).astype(int) for ends in np.sort([y, next_y], axis=0))
    edges = np.repeat(np.arange(len(y)), last - first)
    rows = np.arange(len(edges)) + (last - np.cumsum(last - first))[edges]
    across = x[edges] + (rows - y[edges]) * (next_x - x)[edges] / (next_y - y)[edges]
    flips = np.zeros((shape[0], shape[1] + 1), np.bool_)
    np.logical_xor.at(flips, (rows, np.ceil(across).clip(0, shape[1]).astype(int)), True)
    return np.asarray(np.logical_xor.accumulate(flips, axis=1)[:, :-1])


def _from_runs(counts: Any, shape: tuple[int, ...]) -> Piece:
    """They run down the columns, and begin with what is outside."""
    runs, height = np.array(_expanded(counts) if isinstance(counts, str) else counts, np.int64), shape[0]
    if runs.ndim != 1 or not 0 <= runs.min() <= runs.max() <= runs.sum() == height * shape[1]:
        raise ValueError
    left = int(runs[0]) // height
    runs[0] -= left * height
    if len(runs) % 2:
        runs[-1] %= height
    return Piece.trimmed(np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(-1, height).T, 0, left)


def _expanded(text: str) -> list[int]:
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - _FIRST_CHARACTER for character in text):
        value, shift = value | (code & (_MORE - 1)) << shift, shift + _BITS
        if not code & _MORE:
            runs.append(value - (bool(code & _SIGN) << shift) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
        elif shift > 64:
            raise ValueError
    return runs


def encode_runs(piece: Piece, shape: tuple[int, ...]) -> dict[str, Any]:
    """As COCO's compressed run lengths."""
    height, width = shape[:2]
    columns, rows = np.nonzero(np.diff(piece.mask.T, axis=1, prepend=False, append=False))
    places, times = np.unique((columns + piece.left) * height + rows + piece.top, return_counts=True)
    places = places[(times == 1) & (places < height * width)]  # a run may go on into the next column
    runs, text = np.diff(places, prepend=0, append=height * width), []
    runs[3:] = runs[3:] - runs[1:-2]
    for value in runs.tolist():
        rest, more = value, True
        while more:
            code, rest = rest & (_MORE - 1), rest >> _BITS
            more = rest != -bool(code & _SIGN)
            text.append(chr(_FIRST_CHARACTER + code + _MORE * more))
    return {"size": [height, width], "counts": "".join(text)}
