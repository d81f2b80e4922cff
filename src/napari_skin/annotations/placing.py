"""Laying annotations on the upright photograph, though they were drawn on a smaller copy or without its EXIF turn."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from napari_skin.annotations.annotation import Annotation
from napari_skin.annotations.mask_files import pieces_in
from napari_skin.annotations.outlines import decode_outline
from napari_skin.annotations.pieces import Piece, overlaps
from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.reading import open_image_file
from napari_skin.photos.resizing import resized_map
from napari_skin.photos.stored import MAX_PIXELS
from napari_skin.types import BBox

OUTSIDE = "It has no area inside the photograph."

_BETTER_TURNED = 0.25  # of one perfectly fitting box
_SAME_PROPORTIONS = 0.01


class Placed(NamedTuple):
    id: str
    is_skin: bool = False
    box: BBox | None = None
    outline: Piece | None = None
    reason: str = ""


class _Frame(NamedTuple):
    """The picture that an annotation was drawn on."""

    shape: tuple[int, ...]
    turn: Orientation
    upright: tuple[int, int]

    def box(self, annotation: Annotation) -> BBox | None:
        if annotation.box is None or min(annotation.box[2:]) <= 0:
            return None
        x, y, width, height = annotation.box
        return self._zoomed(self.turn.upright_box((y, x, y + height, x + width), self.shape))

    def piece(self, annotation: Annotation) -> Piece:
        piece = decode_outline(annotation.outline, self.shape).turned(self.turn, self.shape)
        if (box := self._zoomed(piece.box)) is None:
            raise SkinError(OUTSIDE)
        return Piece(box[0], box[1], resized_map(piece.mask, (box[2] - box[0], box[3] - box[1])))

    def _zoomed(self, box: Sequence[float]) -> BBox | None:
        zoom = np.tile(np.divide(self.upright, self.turn.upright_shape(self.shape)), 2)
        top, left, bottom, right = np.rint(zoom * box).clip(0, self.upright * 2).astype(int).tolist()
        return (top, left, bottom, right) if top < bottom and left < right else None


def place(annotations: Sequence[Annotation], path: Path, face_boxes: Callable[[], Array]) -> list[Placed]:
    """In their order. ``face_boxes`` settle whether they heed the turn, where their picture's size does not."""
    with open_image_file(path) as header:
        turn, stored = header.orientation, header.shape
    upright = turn.upright_shape(stored)
    frames = [_Frame(upright, Orientation(), upright), _Frame(stored, turn, upright)]
    if turn != Orientation():
        merits = [_merit(frame, annotations, face_boxes()) for frame in frames]
        frames = frames[::-1] if merits[1] > merits[0] + _BETTER_TURNED else frames
    placed = []
    for annotation in annotations:
        try:
            placed += _placed(annotation, frames, path)
        except SkinError as error:
            placed.append(Placed(annotation.id, reason=str(error)))
    return placed


def _merit(frame: _Frame, annotations: Sequence[Annotation], faces: Array) -> float:
    """How well the boxes lie on faces, less how many stick out of the picture."""
    ends = np.reshape([np.add(each.box[:2], each.box[2:])[::-1] for each in annotations if each.box], (-1, 2))
    boxes = np.array([box for each in annotations if (box := frame.box(each))])
    return float(
        overlaps(boxes, faces)[0].max(axis=1, initial=0).sum()
        - (ends > np.add(frame.shape, 2)).any(axis=1).sum()
    )


def _placed(annotation: Annotation, frames: list[_Frame], path: Path) -> list[Placed]:
    if annotation.reason:
        raise SkinError(annotation.reason)
    if annotation.mask_file:
        return [
            Placed(own, True, piece.box, piece)
            if piece.mask.size
            else Placed(own, reason="Its mask is empty.")
            for own, piece in pieces_in(annotation, path).items()
        ]
    frame = frames[0] if annotation.size is None else _of_size(annotation.size, frames)
    outline = None if annotation.outline is None else frame.piece(annotation)
    if (box := frame.box(annotation) or (outline.box if outline else None)) is None:
        raise SkinError(OUTSIDE)
    return [Placed(annotation.id, annotation.is_skin, box, outline)]


def _of_size(size: tuple[int, ...], frames: list[_Frame]) -> _Frame:
    for frame in frames:
        allowed = _SAME_PROPORTIONS + 1 / min(size)
        if (
            abs(size[0] * frame.shape[1] / (size[1] * frame.shape[0]) - 1) < allowed
            and size[0] * size[1] <= MAX_PIXELS
        ):
            return frame._replace(shape=size)
    height, width = frames[0].upright
    raise SkinError(
        f"It was drawn on a picture of {size[1]} x {size[0]}, but the photograph is {width} x {height}."
    )
