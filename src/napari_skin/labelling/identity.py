"""Telling one photograph from another, and knowing it again after it is saved anew, brightened or turned."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.resizing import shrink

_SKETCH_SIDE, _THUMBNAIL_SIDE, _FINGERPRINT_SIDE = 12, 24, 32
# The mean and the largest change in levels that saving a JPEG again can make: to single pixels, and to means.
_IN_A_SKETCH, _IN_A_THUMBNAIL = (6, 60), (3, 14)
# Brightening clips single channels, which no curve of greys explains, so those limits grow with it.
_FOR_EACH_LEVEL = (0.07, 0.8)
_LEAST_CONTRAST, _SAME_SHAPES, _SIMILAR_SHAPES = 8, 0.97, 0.9
_SAME_PROPORTIONS = 0.01


def _grid(picture: Array, side: int) -> Array:
    rows, columns = ((np.arange(1, 2 * side, 2) * length) // (2 * side) for length in picture.shape[:2])
    return to_uint8(picture[rows[:, None], columns, :3])


def fingerprint(picture: Array) -> str:
    """Equal for the same pixels, whatever the file's name or the array's type."""
    content = str(picture.shape[:2]).encode() + _grid(picture, _FINGERPRINT_SIDE).tobytes()
    return hashlib.blake2b(content, digest_size=8).hexdigest()


class Match(NamedTuple):
    """How work that was drawn on an earlier picture would lie on the present one."""

    turn: Orientation
    is_sure: bool
    correlation: float

    @property
    def is_similar(self) -> bool:
        return self.is_sure or self.correlation > _SIMILAR_SHAPES


@dataclass(frozen=True)
class Signature:
    """A few hundred bytes of a picture."""

    shape: tuple[int, int]
    sketch: bytes
    """A grid of single RGB pixels."""
    thumbnail: bytes = b""
    """A grid of mean greys. Format 1 has none."""

    @classmethod
    def of(cls, picture: Array) -> Self:
        small = Image.fromarray(shrink(picture, 8 * _THUMBNAIL_SIDE)[..., :3]).convert("L")
        thumbnail = small.resize((_THUMBNAIL_SIDE,) * 2, Image.Resampling.BOX).tobytes()
        return cls((picture.shape[0], picture.shape[1]), _grid(picture, _SKETCH_SIDE).tobytes(), thumbnail)

    def match(self, earlier: "Signature") -> Match | None:
        """The best of the turns that fit; None if none does. A resized picture is never a sure match."""
        by_thumbnail = len(earlier.thumbnail) == _THUMBNAIL_SIDE**2
        if not by_thumbnail and len(earlier.sketch) != len(self.sketch):
            return None
        now, then = (signature._greys(by_thumbnail) for signature in (self, earlier))
        tinted = np.abs(self._mean_colour() - earlier._mean_colour()).max() > _IN_A_SKETCH[0]
        matches = []
        for turn in map(Orientation.from_exif, range(1, 9)):
            height, width = turn.upright_shape(earlier.shape)
            if abs(height * self.shape[1] / (width * self.shape[0]) - 1) < _SAME_PROPORTIONS:
                limits = _IN_A_THUMBNAIL if by_thumbnail else _IN_A_SKETCH
                same, correlation = _compare(turn.upright(then).ravel(), now.ravel(), limits, tinted)
                matches.append(Match(turn, same and (height, width) == self.shape, correlation))
                if turn == Orientation() and matches[0].is_sure:  # however symmetric the picture is
                    break
        return max(matches, key=lambda match: (match.is_sure, match.correlation), default=None)

    def _greys(self, by_thumbnail: bool) -> Array:
        if by_thumbnail:
            return np.frombuffer(self.thumbnail, np.uint8).reshape(_THUMBNAIL_SIDE, -1).astype(float)
        return np.asarray(np.frombuffer(self.sketch, np.uint8).reshape(_SKETCH_SIDE, -1, 3).mean(axis=2))

    def _mean_colour(self) -> Array:
        return np.asarray(np.frombuffer(self.sketch, np.uint8).reshape(-1, 3).mean(axis=0))


def _compare(then: Array, now: Array, limits: tuple[float, float], tinted: bool) -> tuple[bool, float]:
    """Whether two grids are one picture's, as they are or under some tone curve; and their correlation."""

    def is_slight(change: Array, brightening: float = 0) -> bool:
        allowed = np.add(limits, np.multiply(_FOR_EACH_LEVEL, brightening))
        return bool(np.abs(change).mean() <= allowed[0] and np.abs(change).max() <= allowed[1])

    if min(then.std(), now.std()) < _LEAST_CONTRAST:  # a curve turns any flat picture into any other
        return is_slight(now - then) and not tinted, 0.0
    correlation, powers = float(np.corrcoef(then, now)[0, 1]), np.vander(then / 255, 4)
    unexplained = now - powers @ np.linalg.lstsq(powers, now)[0]
    return correlation > _SAME_SHAPES and is_slight(unexplained, abs(now.mean() - then.mean())), correlation
