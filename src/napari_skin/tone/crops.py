"""A small picture of each row, for the report and the review."""

from dataclasses import replace
from typing import NamedTuple

import imagecodecs
import numpy as np

from napari_skin.annotations.pieces import Piece, slices, widened
from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration
from napari_skin.photos.capture import Capture
from napari_skin.photos.resizing import resized_map, shrink
from napari_skin.photos.writing import encode_jpeg
from napari_skin.tone.regions import as_seen
from napari_skin.types import BBox

_TINT = np.array([0, 108, 121], np.uint8)
_SIDE, _REACH, _QUALITY = 160, 0.75, 80


class RowCrop(NamedTuple):
    jpeg: bytes
    top: int
    left: int
    bottom: int
    right: int
    piece: bytes
    """The measured pixels, packed; empty if there are none."""

    def picture(self, *, tinted: bool = False) -> Array:
        crop = imagecodecs.jpeg8_decode(self.jpeg)
        if not (tinted and self.piece):
            return crop
        inside = Piece.unpacked(self.piece).within((self.top, self.left, self.bottom, self.right))
        return np.where(resized_map(inside, crop.shape)[..., None], crop // 2 + _TINT, crop)


def crop_of(capture: Capture, calibration: Calibration | None, box: BBox, piece: Piece | None) -> RowCrop:
    around = widened(box, _REACH, capture.shape)
    if calibration is None:
        picture = capture.srgb[slices(around)]
    else:
        picture = as_seen(replace(capture, pixels=capture.pixels[slices(around)]), calibration)
    crop = shrink(picture, _SIDE)
    if crop.shape[2] == 4:  # what transparency hides must not come back in a JPEG
        crop = np.where(crop[..., 3:] == 255, crop[..., :3], np.uint8(255))
    return RowCrop(encode_jpeg(crop, _QUALITY), *around, b"" if piece is None else piece.packed())
