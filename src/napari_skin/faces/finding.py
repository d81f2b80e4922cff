"""Finding the faces in a picture."""

from numbers import Real
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.monochrome import is_monochrome
from napari_skin.colorimetry.pixels import Array, check_image
from napari_skin.errors import SkinError
from napari_skin.faces.appearance import Detector, cascade_detector
from napari_skin.faces.colour_and_shape import face_probability, skin_probability
from napari_skin.faces.complexion import complexion, may_be_skin
from napari_skin.faces.face import Face
from napari_skin.faces.overlap import keep_distinct
from napari_skin.faces.settings import DEFAULT_METHOD, FACE_MODEL, LIKELY, Method
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.segments.features import levels_of_copy
from napari_skin.segments.pyramid import working_copy

_LOG_ODDS = (-1.45, 0.7, 5.7, -7.4)  # constant; by those of appearance; by skin probability; by spill's root
_MOST_SPILL = 0.3
_MOST_DOUBT = 2.0  # log odds that colour can take away, or a clear face before a wall of its tone is lost


def find_faces(
    image: ArrayLike,
    min_probability: float = LIKELY,
    *,
    method: Method = DEFAULT_METHOD,
    model: ModelLike = FACE_MODEL,
    detector: Detector = cascade_detector,
) -> list[Face]:
    """Find faces that look towards the camera, most probable first.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    min_probability
        Leave out less probable faces. 0.5 is the cut for counting them.
    method
        ``"appearance"`` checks how skin-coloured places look, and every place in a monochrome picture.
        ``"colour"`` is that of Avrithis et al. 2000: a segment's colour and outline alone.
    model
        The skin model, by name, path or value. `SkinModel.adapted` gives the paper's adaptive one.
    detector
        Replaces the check of appearance; see `Detector`.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> len(find_faces(astronaut()))
    1
    """
    if not isinstance(min_probability, Real) or not 0 <= float(min_probability) <= 1:
        raise SkinError(f"min_probability must lie in 0 to 1, not {min_probability!r}.")
    if method not in get_args(Method):
        raise SkinError(f"Unknown method {method!r}. Choose from {', '.join(get_args(Method))}.")
    picture = check_image(image)
    return faces_in_copy(
        working_copy(picture), picture.shape, min_probability, load_model(model), method, detector
    )


def faces_in_copy(
    copy: Array,
    shape: tuple[int, ...],
    min_probability: float,
    model: SkinModel,
    method: Method = DEFAULT_METHOD,
    detector: Detector = cascade_detector,
) -> list[Face]:
    """`find_faces` for a picture of ``shape``, from its `working_copy`."""
    monochrome = is_monochrome(copy)
    if method == "appearance":
        boxes, probabilities, colours = _by_appearance(copy, monochrome, model, detector)
    elif monochrome:
        return []
    else:
        rows = levels_of_copy(copy, copy.shape)
        boxes, colours = rows["bbox"], rows["colour"]
        probabilities = face_probability(skin_probability(colours, model), rows["ellipse_similarity"])

    size = np.tile(shape[:2], 2)
    placed = np.clip(np.rint(boxes * size / np.tile(copy.shape[:2], 2)), 0, size).astype(int)
    areas = (placed[:, 2:] - placed[:, :2]).prod(axis=1)
    wanted = np.flatnonzero((probabilities >= min_probability) & (probabilities > 0) & (areas > 0))
    wanted = wanted[np.argsort(-probabilities[wanted], kind="stable")]
    return [
        Face(
            tuple(placed[i].tolist()),
            float(probabilities[i]),
            tuple(colours[i].tolist()),
            float(areas[i] / size[:2].prod()),
            monochrome,
        )
        for i in wanted[: keep_distinct(placed, wanted)]
    ]


def _by_appearance(
    copy: Array, monochrome: bool, model: SkinModel, detector: Detector
) -> tuple[Array, Array, Array]:
    allowed = np.ones(copy.shape[:2], np.bool_) if monochrome else may_be_skin(copy)
    boxes, probabilities = _checked(*detector(copy, allowed))
    if not len(boxes):
        return boxes, probabilities, np.empty((0, 3))
    colours, skin, spill = complexion(copy, boxes, model)
    if not monochrome:
        constant, by_appearance, by_skin, by_spill = _LOG_ODDS
        by_colour = constant + by_skin * skin + by_spill * np.sqrt(np.minimum(spill, _MOST_SPILL))
        with np.errstate(divide="ignore"):  # a detector may be certain
            looks = np.log(probabilities) - np.log1p(-probabilities)
        probabilities = 1 / (1 + np.exp(-np.maximum(by_appearance * looks + by_colour, looks - _MOST_DOUBT)))
    return boxes, probabilities, colours


def _checked(boxes: ArrayLike, probabilities: ArrayLike) -> tuple[Array, Array]:
    corners, chances = np.asarray(boxes, float), np.asarray(probabilities, float)
    if not corners.size and not chances.size:
        return np.empty((0, 4)), np.empty(0)
    if (
        chances.ndim != 1
        or corners.shape != (len(chances), 4)
        or not np.isfinite(corners).all()
        or not (corners[:, 2:] > corners[:, :2]).all()
        or not ((chances >= 0) & (chances <= 1)).all()
    ):
        raise SkinError(
            "A detector must return N boxes (min_row, min_col, max_row, max_col) and N probabilities in 0 to 1."
        )
    return corners, chances
