"""Segments and faces as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import Array
from napari_skin.faces.colour_and_shape import face_probability, skin_probability
from napari_skin.faces.face import Face
from napari_skin.faces.settings import FACE_MODEL
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.segments.features import segment_features

if TYPE_CHECKING:
    import pandas as pd

_BOX_COLUMNS = ("min_row", "min_col", "max_row", "max_col")


def describe_segments(image: ArrayLike, labels: ArrayLike, model: ModelLike = FACE_MODEL) -> "pd.DataFrame":
    """A row for each label above 0: the features of `Segment`, and its skin and face probability.

    The face probability is the paper's, from the segment's colour under ``model`` and its outline.

    Examples
    --------
    >>> flag = np.repeat(np.eye(3)[None], 2, axis=1)
    >>> describe_segments(flag, [[1, 1, 2, 2, 3, 3]])["colour"].tolist()
    ['#ff0000', '#00ff00', '#0000ff']
    """
    return segment_table(segment_features(image, labels), load_model(model))


def segment_table(rows: Array, model: SkinModel) -> "pd.DataFrame":
    """`describe_segments`, from rows of `SEGMENT_DTYPE`."""
    import pandas as pd

    skin = skin_probability(rows["colour"], model)
    return pd.DataFrame(
        {
            "label": rows["label"],
            "face_probability": face_probability(skin, rows["ellipse_similarity"]),
            "skin_probability": skin,
            "ellipse_similarity": rows["ellipse_similarity"],
            "area_share": rows["area_share"],
            "colour": _as_hex(rows["colour"]),
            "texture": rows["texture"],
            **dict(zip(("row", "col"), rows["centroid"].T, strict=True)),
            **dict(zip(_BOX_COLUMNS, rows["bbox"].T, strict=True)),
        }
    )


def face_table(faces: Sequence[Face]) -> "pd.DataFrame":
    """A row for each face. One that is monochrome or covered has no colour."""
    import pandas as pd

    return pd.DataFrame(
        [
            (
                face.probability,
                face.area_share,
                "" if face.reason else _as_hex([face.colour])[0],
                *face.bbox,
            )
            for face in faces
        ],
        columns=["probability", "area_share", "colour", *_BOX_COLUMNS],
    )


def _as_hex(colours: ArrayLike) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in np.rint(np.multiply(colours, 255)).astype(np.uint8)]
