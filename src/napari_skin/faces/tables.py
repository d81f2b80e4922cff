"""Segments and faces as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.defaults import FACE_MODEL
from napari_skin.faces.colour_and_shape import face_probability, skin_probability
from napari_skin.faces.face import Face
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.segments.features import segment_features
from napari_skin.types import BBOX_COLUMNS

if TYPE_CHECKING:
    import pandas as pd


def describe_segments(image: ArrayLike, labels: ArrayLike, model: ModelLike = FACE_MODEL) -> "pd.DataFrame":
    """Tabulate segments, with Avrithis et al.'s face probability from each one's colour and outline.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    labels : (H, W) array of whole numbers
        0 is left out.
    model : SkinModel, built-in name, or saved model's path

    Returns
    -------
    DataFrame
        A row for each label: the fields of `Segment`, ``skin_probability`` and ``face_probability``.

    Examples
    --------
    >>> flag = np.repeat(np.eye(3)[None], 2, axis=1)
    >>> ns.describe_segments(flag, [[1, 1, 2, 2, 3, 3]])["colour"].tolist()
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
            "colour": srgb.to_hex(rows["colour"]),
            "texture": rows["texture"],
            **dict(zip(("row", "col"), rows["centroid"].T, strict=True)),
            **dict(zip(BBOX_COLUMNS, rows["bbox"].T, strict=True)),
        }
    )


def face_table(faces: Sequence[Face]) -> "pd.DataFrame":
    """A row for each face. One that is monochrome or covered has no colour."""
    import pandas as pd

    colours = ("" if face.reason else srgb.to_hex([face.colour])[0] for face in faces)
    rows = [(f.probability, f.area_share, colour, *f.bbox) for f, colour in zip(faces, colours, strict=True)]
    return pd.DataFrame(rows, columns=["probability", "area_share", "colour", *BBOX_COLUMNS])
