"""The one pass that a folder's index makes over each picture."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array, check_image
from napari_skin.faces.colour_and_shape import face_probability
from napari_skin.faces.face import Face
from napari_skin.faces.finding import faces_in_copy
from napari_skin.faces.settings import FACE_MODEL
from napari_skin.models.loading import load_model
from napari_skin.segments.features import levels_of_copy
from napari_skin.segments.pyramid import working_copy

__all__ = ["ANALYSIS_VERSION", "FAINTEST_FACE", "Analysis", "analyse", "face_probability"]

ANALYSIS_VERSION = 1
"""Rises whenever `analyse` would answer differently, so that stored answers are made again."""

FAINTEST_FACE = 0.05


@dataclass(frozen=True, eq=False)
class Analysis:
    """Positions are in the pixels of the picture that was given."""

    faces: list[Face]
    """What `find_faces` gives from a probability of `FAINTEST_FACE`, most probable first."""
    segments: Array
    """Rows of `SEGMENT_DTYPE`, as `segment_levels` gives."""


def analyse(image: ArrayLike) -> Analysis:
    """Find a picture's faces, and measure its segments at several levels. The picture is shrunk once."""
    picture = check_image(image)
    copy = working_copy(picture)
    faces = faces_in_copy(copy, picture.shape, FAINTEST_FACE, load_model(FACE_MODEL))
    return Analysis(faces, levels_of_copy(copy, picture.shape))
