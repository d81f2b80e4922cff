"""Finding the faces in a picture."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.monochrome import MONOCHROME, is_monochrome
from napari_skin.colorimetry.pixels import check_image
from napari_skin.colorimetry.ratios import log_ratios, skin_hue_margin
from napari_skin.defaults import BOUNDARY, DEFAULT_METHOD, FACE_MODEL, Method
from napari_skin.errors import SkinError, check_choice, check_number
from napari_skin.faces.bare_skin import bare_skin, skin_colours
from napari_skin.faces.colour_and_shape import face_probability, skin_probability
from napari_skin.faces.face import Face
from napari_skin.faces.landmarks import USUAL_LANDMARKS
from napari_skin.faces.overlap import keep_distinct
from napari_skin.faces.scan import scan
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.network.crops import Pyramid
from napari_skin.photos.resizing import working_copy
from napari_skin.segments.features import levels_of_copy

FaceDetector = Callable[[Array, Array], tuple[ArrayLike, ArrayLike]]
"""From an H x W x 3 uint8 picture and an H x W mask of where its colour allows a face, to N boxes
(min_row, min_col, max_row, max_col) and N probabilities."""

_UNDER_COLOURED_LIGHT = -0.1  # how far outside the hues of skin a face is still allowed


def find_faces(
    image: ArrayLike,
    min_probability: float = BOUNDARY,
    *,
    method: Method = DEFAULT_METHOD,
    model: ModelLike = FACE_MODEL,
    detector: FaceDetector | None = None,
) -> list[Face]:
    """Find the faces in a picture.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    min_probability : float
        Leave out less probable faces. 0.5 is the cut for counting them; the network gives none below 0.01.
    method : "appearance" or "colour"
        The network, or Avrithis et al.'s probability from a segment's colour and outline alone.
    model : SkinModel, built-in name, or saved model's path
        For ``method="colour"``. `SkinModel.adapted` gives the adaptive one.
    detector : callable, optional
        Takes the network's place: see `FaceDetector`. Its probabilities are left as given.

    Returns
    -------
    list of Face
        Most probable first, with positions in the picture's pixels.

    Examples
    --------
    >>> (face,) = ns.find_faces(ns.read_image(ns.sample_path()))
    >>> face.landmarks.shape
    (5, 2)
    """
    check_number("min_probability", min_probability, 0, 1)
    check_choice("method", method, Method)
    picture, skin_model = check_image(image), load_model(model)
    if method == "colour":
        return faces_by_colour(working_copy(picture), picture.shape, min_probability, skin_model)
    if detector is not None:
        return _faces_by(detector, working_copy(picture), picture.shape, min_probability)
    return scan(picture).faces(min_probability, picture)


def faces_by_colour(
    copy: Array, shape: tuple[int, ...], min_probability: float, model: SkinModel
) -> list[Face]:
    """`find_faces` by ``method="colour"`` for a picture of ``shape``, from its `working_copy`."""
    if is_monochrome(copy):
        return []
    rows = levels_of_copy(copy, shape)
    chances = face_probability(skin_probability(rows["colour"], model), rows["ellipse_similarity"])
    return [
        Face.placed(rows["bbox"][i].tolist(), shape, float(chances[i]), tuple(rows["colour"][i].tolist()))
        for i in _distinct(rows["bbox"], chances, min_probability)
    ]


def _faces_by(
    detector: FaceDetector, copy: Array, shape: tuple[int, ...], min_probability: float
) -> list[Face]:
    monochrome, pyramid = is_monochrome(copy), Pyramid(copy)
    allowed = skin_hue_margin(log_ratios(copy.transpose(2, 0, 1) / np.float32(255))) > _UNDER_COLOURED_LIGHT
    boxes, chances = _checked(*detector(copy, allowed | monochrome))
    kept = _distinct(boxes.clip(0, np.tile(copy.shape[:2], 2)), chances, min_probability)
    centres, sides = (boxes[kept, :2] + boxes[kept, 2:]) @ [0.5, 0.5j], boxes[kept, 2:] - boxes[kept, :2]
    landmarks = centres[:, None] + np.sqrt(sides.prod(axis=1))[:, None] * USUAL_LANDMARKS
    colours = skin_colours(copy, [bare_skin(pyramid, points, None) for points in landmarks])
    zoom = np.tile(np.divide(shape[:2], copy.shape[:2]), 2)
    return [
        Face.placed(
            (boxes[i] * zoom).tolist(), shape, float(chances[i]), colour, MONOCHROME if monochrome else reason
        )
        for i, (colour, reason) in zip(kept, colours, strict=True)
    ]


def _distinct(boxes: Array, chances: Array, min_probability: float) -> Array:
    """The positions of the boxes that count, most probable first."""
    wanted = np.flatnonzero(
        (chances >= min_probability) & (chances > 0) & (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    )
    wanted = wanted[np.argsort(-chances[wanted], kind="stable")]
    return wanted[: keep_distinct(boxes.astype(float), wanted)]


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
