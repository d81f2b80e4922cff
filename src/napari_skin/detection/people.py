"""Whose skin is whose, by where it lies. People are only numbered, from the left."""

import numpy as np

from napari_skin.annotations.pieces import slices
from napari_skin.arrays import Array
from napari_skin.defaults import BOUNDARY
from napari_skin.detection.detectors import Scorer
from napari_skin.errors import SkinError, check_number, counted
from napari_skin.faces.scan import scan
from napari_skin.photos.resizing import shrink
from napari_skin.types import BBox

_SIDE = 768
_BODY_LENGTH, _ABOVE_THE_HEAD = 4.0, 2.0  # face sizes; and how much further a place above the head counts


def people_in(image: Array) -> list[BBox]:
    """Their faces, in the order that `measure` numbers them."""
    return sorted(
        (face.bbox for face in scan(image).faces(BOUNDARY, image)), key=lambda box: (box[1], box[0])
    )


def territory(scorer: Scorer, person: int) -> Array:
    """A coarse mask of all that is nearer to that person's skin than to anyone else's."""
    from scipy import ndimage
    from skimage.segmentation import watershed

    faces = np.array(people_in(scorer.image), float)
    if not len(faces):
        raise SkinError("No face was found, so no person can be chosen.")
    check_number("The person", person, 1, whole=True)
    if person > len(faces):
        raise SkinError(f"There is no person {person}, since it shows only {counted(len(faces), 'face')}.")
    small = shrink(scorer.image, _SIDE)
    faces *= len(small) / len(scorer.image)
    skin, owners = scorer.probability(tile=small) >= BOUNDARY, np.zeros(small.shape[:2], np.int32)
    centres, sizes = (faces[:, :2] + faces[:, 2:]) / 2, (faces[:, 2:] - faces[:, :2]).mean(axis=1)
    for number, (centre, size) in enumerate(zip(centres, sizes, strict=True), 1):
        owners[slices(tuple(np.r_[centre - size / 4, centre + size / 4 + 1].clip(0).astype(int)))] = number
    # Where two touch, they part along the darkest line. A bare arm goes to the body that it is nearest.
    owners = watershed(255 - small[..., 1], owners, mask=skin | (owners > 0), compactness=0.5)
    parts, count = ndimage.label(skin & (owners == 0))
    middles = np.reshape(ndimage.center_of_mass(skin, parts, range(1, count + 1)), (-1, 1, 2))
    down, across = np.moveaxis((middles - centres) / sizes[:, None], 2, 0)
    off_the_body = np.maximum(down - _BODY_LENGTH, 0) + _ABOVE_THE_HEAD * np.maximum(-down, 0)
    owners += np.r_[0, 1 + np.hypot(across, off_the_body).argmin(axis=1)][parts]
    nearest_skin = ndimage.distance_transform_edt(owners == 0, return_distances=False, return_indices=True)
    return np.asarray(owners[tuple(nearest_skin)] == person)
