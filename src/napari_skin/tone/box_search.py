"""What there is to measure in a box that the user has drawn."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from napari_skin.annotations.pieces import Piece, overlaps, slices, widened
from napari_skin.annotations.placing import Placed
from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.defaults import BOUNDARY, By
from napari_skin.detection.detectors import Automatic, Scorer
from napari_skin.faces.bare_skin import NO_BARE_SKIN, BareSkin, bare_skin
from napari_skin.faces.face import Face
from napari_skin.faces.scan import Scan, scan
from napari_skin.labelling.corrections import Corrections
from napari_skin.network.crops import Crop, Pyramid
from napari_skin.network.prediction import predict
from napari_skin.photos.capture import Capture
from napari_skin.photos.resizing import visible_rgb
from napari_skin.tone.flags import flags_of_face
from napari_skin.tone.regions import NO_FACE, as_seen, chart_in, drop_highlights, face_piece, plain_skin
from napari_skin.types import BBox

SAME_BOX = 0.3
"""The intersection over union from which two boxes are one face's."""
NOTHING_IN_THE_BOX = "Neither a face nor skin was found in it."

_SURELY_THE_SAME, _INSIDE, _LEAST_OF_THE_WIDTH = 0.5, 0.8, 0.1
_CLOSE_SIDE, _CLOSE_FACE = 96, 44  # pixels that the network sees
_ANY_FACE = -2.5  # logit: the box says that something is there


class Found(NamedTuple):
    box: BBox | None
    kind: str = ""
    piece: Piece | None = None
    flags: str = ""
    reason: str = ""


@dataclass
class BoxSearch:
    """Masks that are measured as drawn cost no pass of the network."""

    capture: Capture
    by: By
    corrections: Corrections
    calibration: Calibration | None

    @cached_property
    def _picture(self) -> Array:
        return as_seen(self.capture, self.calibration)

    @cached_property
    def _scan(self) -> Scan:
        return scan(self._picture)

    @cached_property
    def _faces(self) -> list[Face]:
        return self._scan.faces(BOUNDARY, self._picture)

    @cached_property
    def face_boxes(self) -> Array:
        return np.array([face.bbox for face in self._faces]).reshape(-1, 4)

    @cached_property
    def _skin(self) -> Array:
        probability = Scorer(self._picture, Automatic(), self.corrections).probability()
        skin = plain_skin(self._picture, probability, chart_in(self._picture, self.calibration))
        drop_highlights(self._picture, skin)
        return skin

    def faces_of(self, placed: list[Placed]) -> dict[int, int]:
        """By position, the face of each box: the one that it fits, or else the foremost one inside it."""
        wanted = [at for at, each in enumerate(placed) if each.box and not each.is_skin]
        if not wanted or not len(faces := self.face_boxes):
            return {}
        fits, inside = overlaps(np.array([placed[at].box for at in wanted]), faces)
        # In a crowd, the box of a hidden face overlaps its neighbour's.
        fits[(fits < SAME_BOX) | (fits < np.minimum(fits.max(axis=0), _SURELY_THE_SAME))] = 0
        (rows, columns), widths = (faces[:, :2] + faces[:, 2:]).T // 2, faces[:, 3] - faces[:, 1]
        claimed = {}
        for at, fit, share in zip(wanted, fits, inside, strict=True):
            top, left, bottom, right = box = placed[at].box or (0, 0, 1, 1)
            held = (share >= _INSIDE) & (widths >= _LEAST_OF_THE_WIDTH * (right - left))
            if (outline := placed[at].outline) is not None and held.any():
                held[held] = outline.within(box)[rows[held] - top, columns[held] - left]
            merit = (
                held
                * widths
                / (1 + np.hypot((rows - top) / (bottom - top), 2 * (columns - left) / (right - left) - 1))
            )
            if fit.any() or merit.any():
                claimed[at] = int((fit if fit.any() else merit).argmax())
        return claimed

    def within(self, placed: Placed, face: int | None) -> Found:
        if (box := placed.box) is None or placed.is_skin:
            return Found(box, "mask" * bool(box), placed.outline, reason=placed.reason)
        if self._scan.monochrome:
            return Found(box, "face" * (face is not None), reason=MONOCHROME)
        if face is not None:
            bare, shape = self._scan.bare_skins[face], self._picture.shape
            return self._face(box, bare, face_piece(bare, shape, self._scan.zoom_to(shape), self.corrections))
        if self.by != "skin" and (close := self._look_closely(box)):
            return close
        if self.by == "faces":
            return Found(box, reason=NO_FACE)
        skin = self._skin[slices(box)] & (True if placed.outline is None else placed.outline.within(box))
        return Found(box, "skin" * bool(skin.any()), Piece.trimmed(skin, *box[:2]), reason=NOTHING_IN_THE_BOX)

    def _face(self, box: BBox, bare: BareSkin, piece: Piece) -> Found:
        return Found(box, "face", None if bare.is_covered else piece, flags_of_face(bare), NO_BARE_SKIN)

    def _look_closely(self, box: BBox) -> Found | None:
        """For a face that was too small or too faint in the whole picture."""
        top, left, bottom, right = around = widened(box, _CLOSE_SIDE / _CLOSE_FACE / 2, self._picture.shape)
        pyramid = Pyramid(visible_rgb(self._picture[slices(around)]))
        centre = complex((box[0] + box[2]) / 2 - top, (box[1] + box[3]) / 2 - left)
        size = math.sqrt((box[2] - box[0]) * (box[3] - box[1]))
        prediction = predict(pyramid, Crop(centre, size / _CLOSE_FACE, (_CLOSE_SIDE,) * 2))
        for face in prediction.candidates():
            if (
                face["logit"] > _ANY_FACE
                and abs(face["centre"] - centre) < 0.3 * size
                and 0.6 < face["size"] / size < 1.5
            ):
                bare = bare_skin(pyramid, face["landmarks"], prediction)
                piece = face_piece(bare, (bottom - top, right - left), 1, self.corrections, (top, left))
                return self._face(box, bare, piece)
        return None
