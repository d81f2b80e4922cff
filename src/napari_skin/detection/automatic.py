"""The automatic detector: it learns each photograph's own skin and background colours."""

import uuid
import warnings
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.monochrome import MONOCHROME, is_monochrome
from napari_skin.colorimetry.pixels import Array, Floats, as_dask, check_image
from napari_skin.detection.adaptation import Adaptation
from napari_skin.detection.clues import FAINTEST_FACE, Clues, general_clues, logistic, with_faces, with_labels
from napari_skin.detection.planes import Planes
from napari_skin.detection.scene import Scene
from napari_skin.detection.shades import density
from napari_skin.errors import SkinWarning
from napari_skin.faces.finding import faces_in_copy
from napari_skin.faces.settings import FACE_MODEL
from napari_skin.labelling.pairs import check_labels
from napari_skin.models.base import check_rho
from napari_skin.models.loading import load_model
from napari_skin.segments.pyramid import working_copy

_ROUNDS = 2
_SKIN_BLUR, _OTHER_BLUR = (1.6, 0.8), (0.8, 0.8)
_RAREST_SKIN, _RAREST_OTHER = 1e-7, 2e-5  # densities of a colour that was never seen
_MOST_BY_COLOUR = 5.0
_DETAIL = 0.6  # how much a pixel's own colour counts against that of its surroundings


def detect_skin(image: ArrayLike, *, labels: ArrayLike | None = None, rho: float = 1.0) -> Floats:
    """The probability that each pixel is skin, from colours learnt on the photograph itself.

    It learns from the faces that it finds, or else from the places most like the published ellipsoid.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
        Each plane of a stack is its own photograph. Dask or Zarr input gives a Dask array.
    labels : (..., H, W) or (H, W) array
        1 where there is skin, 2 where there is not, and 0 elsewhere. A few dabs steer the detector.
    rho
        Multiplies the odds of skin.

    Returns
    -------
    (..., H, W) float32 array in 0..1; skin from 0.5. Transparent pixels get 0, and so does a monochrome
    picture, with a `SkinWarning`.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> skin = detect_skin(astronaut()) >= 0.5
    >>> bool(skin[120, 205]), bool(skin[350, 150])
    (True, False)
    """
    planes = Planes(image, labels)
    source, stack = planes.image, planes.shape
    rho = check_rho(rho)

    def score(pixels: ArrayLike, plane: tuple[int, ...]) -> Floats:
        picture = check_image(pixels)
        if is_monochrome(picture):
            warnings.warn(MONOCHROME, SkinWarning, stacklevel=3)
            return np.zeros(picture.shape[:2], np.float32)
        return adapt(picture, labels=planes.labels_at(plane)).probability(picture, rho=rho)

    if getattr(source, "chunks", None):
        whole_planes = as_dask(source).rechunk((*(1 for _ in stack), -1, -1, -1))
        lazy = whole_planes.map_blocks(
            lambda block, block_id: score(block.reshape(block.shape[-3:]), block_id[: len(stack)]).reshape(
                block.shape[:-1]
            ),
            drop_axis=len(stack) + 2,
            meta=np.empty((0,) * (len(stack) + 2), np.float32),
            name=f"skin-{uuid.uuid4().hex}",
        )
        return cast(Floats, lazy)
    if not stack:
        return score(source, ())
    probability = np.empty(source.shape[:-1], np.float32)
    for plane in np.ndindex(stack):
        probability[plane] = score(source[plane], plane)
    return probability


def adapt(image: ArrayLike, *, labels: ArrayLike | None = None) -> Adaptation:
    """Study one colour photograph, which ``labels`` may steer as in `detect_skin`."""
    picture = check_image(image)
    marks = None if labels is None else check_labels(labels, picture.shape[:2], "Skin labels")
    copy = working_copy(picture)
    faces = faces_in_copy(copy, picture.shape, FAINTEST_FACE, load_model(FACE_MODEL))
    scene = Scene(picture, copy)
    clues = with_faces(general_clues(scene), scene, faces, picture.shape)
    steered = None if marks is None else scene.marks(marks)
    if steered is not None:
        clues = with_labels(clues, scene, *steered)
    by_colour, log_odds = _learn(scene, clues)
    by_place = log_odds - _DETAIL * scene.smoothed(by_colour[scene.cells])
    return Adaptation(_DETAIL * by_colour, by_place, tuple(faces), None if steered is None else marks)


def _learn(scene: Scene, clues: Clues) -> tuple[Floats, Array]:
    """In turn, count colours by the belief and renew the belief. Returns log odds by cell, and on the scene."""
    belief: Array = clues.belief
    for _ in range(_ROUNDS):
        belief = np.minimum(np.maximum(belief, clues.least), clues.most)
        skin: Array = density(scene.cells, belief, _SKIN_BLUR)
        skin = clues.skin + skin * ((1 - clues.skin.sum()) / max(skin.sum(), 1))
        # Squared, so that a doubtful limb does not count against its own colour.
        other: Array = density(scene.cells, np.square(1 - belief) * scene.visible, _OTHER_BLUR)
        other = clues.other + other / max(int(np.count_nonzero(scene.visible)), 1)
        by_colour = np.log((skin + _RAREST_SKIN) / (other + _RAREST_OTHER))
        by_colour = np.clip(by_colour, -_MOST_BY_COLOUR, _MOST_BY_COLOUR)
        log_odds = scene.in_context(by_colour[scene.cells]) + clues.prior
        belief = logistic(log_odds)
    return by_colour, log_odds
