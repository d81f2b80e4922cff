"""Picking a search's example out of a photograph."""

from dataclasses import replace

import numpy as np

from napari_skin.arrays import Array
from napari_skin.defaults import FAINT
from napari_skin.faces.face import Face
from napari_skin.faces.finding import find_faces
from napari_skin.photos.resizing import shrink
from napari_skin.segments.features import Segment, segment_features
from napari_skin.segments.segmentation import segment

_SEGMENTED_SIDE, _SEGMENTS = 512, 40


def example_at(image: Array, point: tuple[int, int]) -> Face | Segment:
    """Pick a search's example out of a photograph.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    point : (row, column)

    Returns
    -------
    Face or Segment
        The face there, even a doubtful one; failing that, the segment.

    Examples
    --------
    >>> type(ns.example_at(ns.read_image(ns.sample_path()), (115, 225))).__name__
    'Face'
    """
    row, column = point
    for face in find_faces(image, FAINT):
        top, left, bottom, right = face.bbox
        if top <= row < bottom and left <= column < right:
            return face
    small = shrink(image, _SEGMENTED_SIDE)
    labels, zoom = segment(small, n_segments=_SEGMENTS), np.divide(image.shape[:2], small.shape[:2])
    there = labels == labels[int(row / zoom[0]), int(column / zoom[1])]
    picked = Segment.from_row(segment_features(small, there)[0])
    return replace(
        picked,
        bbox=tuple(np.rint(picked.bbox * np.tile(zoom, 2)).astype(int).tolist()),
        centroid=tuple((zoom * picked.centroid).tolist()),
    )
