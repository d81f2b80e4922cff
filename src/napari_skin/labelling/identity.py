"""Telling one photograph from another by a grid of its pixels."""

import hashlib

import numpy as np

from napari_skin.colorimetry.pixels import Array, to_uint8

_SKETCH_SIDE, _FINGERPRINT_SIDE = 12, 32
_MEAN_CHANGE, _LARGEST_CHANGE = 6, 60  # levels; saving a JPEG again moves them by less


def _grid(picture: Array, side: int) -> Array:
    rows, columns = ((np.arange(1, 2 * side, 2) * length) // (2 * side) for length in picture.shape[:2])
    return to_uint8(picture[rows[:, None], columns, :3])


def fingerprint(picture: Array) -> str:
    """Equal for the same pixels, whatever the file's name or the array's type."""
    content = str(picture.shape[:2]).encode() + _grid(picture, _FINGERPRINT_SIDE).tobytes()
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def sketch(picture: Array) -> bytes:
    """A few colours that `resemble` those of the same photograph after it is saved again."""
    return _grid(picture, _SKETCH_SIDE).tobytes()


def resemble(first: bytes, second: bytes) -> bool:
    one, other = (np.frombuffer(colours, np.uint8).astype(int) for colours in (first, second))
    if len(one) != len(other):
        return False
    change = np.abs(one - other)
    return bool(change.mean() <= _MEAN_CHANGE and change.max() <= _LARGEST_CHANGE)
