"""A region as a small mask and its place, which costs what the region does and not what the picture does."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from napari_skin.arrays import Array
from napari_skin.photos.orientation import Orientation
from napari_skin.types import BBox, Window


def slices(box: BBox) -> Window:
    return slice(box[0], box[2]), slice(box[1], box[3])


def widened(box: BBox, reach: float, shape: tuple[int, ...]) -> BBox:
    """The square that reaches that many of the box's longer sides from its middle, cut to the picture."""
    half = round(max(box[2] - box[0], box[3] - box[1]) * reach)
    row, column = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    return max(row - half, 0), max(column - half, 0), min(row + half, shape[0]), min(column + half, shape[1])


def overlaps(boxes: Array, others: Array) -> tuple[Array, Array]:
    """For each box and each other: their intersection over their union, and the share of the other inside."""
    one, two = np.reshape(boxes, (-1, 1, 4)).astype(float), np.reshape(others, (1, -1, 4)).astype(float)
    sides = np.minimum(one[..., 2:], two[..., 2:]) - np.maximum(one[..., :2], two[..., :2])
    shared = sides.clip(0).prod(axis=2)
    first, second = ((each[..., 2:] - each[..., :2]).prod(axis=2).clip(1e-9) for each in (one, two))
    return shared / (first + second - shared), shared / second


class Piece(NamedTuple):
    top: int
    left: int
    mask: Array

    @classmethod
    def trimmed(cls, mask: Array, top: int = 0, left: int = 0) -> Self:
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return cls(top, left, np.zeros((0, 0), np.bool_))
        return cls(
            top + rows[0], left + columns[0], mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        )

    @property
    def box(self) -> BBox:
        return self.top, self.left, self.top + self.mask.shape[0], self.left + self.mask.shape[1]

    @property
    def window(self) -> Window:
        return slices(self.box)

    def within(self, box: BBox) -> Array:
        """As a mask of that box."""
        out, (top, left, bottom, right) = np.zeros((box[2] - box[0], box[3] - box[1]), np.bool_), self.box
        top, left, bottom, right = (
            max(top, box[0]),
            max(left, box[1]),
            min(bottom, box[2]),
            min(right, box[3]),
        )
        if top < bottom and left < right:
            part = self.mask[top - self.top : bottom - self.top, left - self.left : right - self.left]
            out[top - box[0] : bottom - box[0], left - box[1] : right - box[1]] = part
        return out

    def turned(self, turn: Orientation, stored: tuple[int, ...]) -> "Piece":
        top, left, *_ = map(round, turn.upright_box(self.box, stored))
        return Piece(top, left, turn.upright(self.mask))

    def packed(self) -> bytes:
        return np.array(self.box, "<i4").tobytes() + zlib.compress(np.packbits(self.mask).tobytes(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        top, left, bottom, right = np.frombuffer(packed[:16], "<i4").tolist()
        bits, shape = np.frombuffer(zlib.decompress(packed[16:]), np.uint8), (bottom - top, right - left)
        return cls(top, left, np.unpackbits(bits, count=shape[0] * shape[1]).view(np.bool_).reshape(shape))


def paint_pieces(labels: Array, pieces: Mapping[int, Piece]) -> None:
    """Where pieces overlap, the smaller shows."""
    for label, piece in sorted(pieces.items(), key=lambda item: -item[1].mask.size):
        labels[piece.window][piece.mask] = label
