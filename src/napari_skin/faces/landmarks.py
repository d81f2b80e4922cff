"""Tilting a face's landmarks onto its eyes and mouth.

The network follows a head that turns to the side, but always answers with level eyes.
"""

from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.network.crops import Crop, Pyramid
from napari_skin.runtime.maths import blur_matrix

_FACE, _SIDE = 36, 52  # pixels
_TILTS = np.radians(np.arange(-48, 49, 4))
_SHIFTS = np.add.outer(np.arange(-2, 3), 1j * np.arange(-1, 2)).ravel() * 0.03  # in face sizes
_POSE_COSTS = np.add.outer(2 * _TILTS**2, 140 * np.abs(_SHIFTS) ** 2)
_ASYMMETRY_COST = 0.3

# Points as mixtures of the landmarks (eye, other eye, nose, mouth corner, other corner), and how dark each is.
_ON_ONE_SIDE = np.array(
    [
        (1, 0, 0, 0, 0, 1.5),  # the eye, and its two corners
        (1.13, -0.13, 0, 0, 0, 0.7),
        (0.87, 0.13, 0, 0, 0, 0.7),
        (1.135, 0.135, 0, -0.135, -0.135, 0.5),  # the brow
        (1.2, 0.4, 0, -0.3, -0.3, -0.5),  # the forehead
        (0.8, -0.2, 0, 0.2, 0.2, -1.5),  # the cheek, twice
        (0.825, -0.375, 0, 0.275, 0.275, -0.7),
        (0, 0, 0, 0.85, 0.15, 1.0),  # the mouth's corner
    ]
)
_DOWN_THE_MIDDLE = np.array(
    [
        (0.425, 0.425, 0.15, 0, 0, -1.5),  # the nose: between the eyes, its ridge, and its shadow
        (0.25, 0.25, 0.5, 0, 0, -1.0),
        (0, 0, 0.7, 0.15, 0.15, 0.5),
        (0, 0, 0, 0.5, 0.5, 0.5),  # the mouth
        (-0.2, -0.2, 0, 0.7, 0.7, -0.3),  # the chin
    ]
)
_PAIRS = len(_ON_ONE_SIDE)
_TEMPLATE = np.vstack([_ON_ONE_SIDE, _ON_ONE_SIDE[:, [1, 0, 2, 4, 3, 5]], _DOWN_THE_MIDDLE])

USUAL_LANDMARKS = np.array([-0.13 - 0.2j, -0.13 + 0.2j, 0.1, 0.27 - 0.17j, 0.27 + 0.17j])
"""Of an upright face that looks ahead, from its centre and in units of its size."""


class Pose(NamedTuple):
    landmarks: Array
    tilt: float
    """In radians, from how the network placed them."""
    fit: float
    """About 7 on a clear face, and under 5 on one that lies on its side."""


def tilted(pyramid: Pyramid, face: np.void) -> Pose:
    """A `CANDIDATE`'s landmarks, turned and nudged to where they fit the picture best."""
    crop = Crop(complex(face["centre"]), complex(face["down"] * face["size"] / _FACE), (_SIDE, _SIDE))
    landmarks = crop.from_picture(face["landmarks"])
    pivot = (landmarks.mean() + complex(_SIDE, _SIDE) / 2) / 2
    points = (_TEMPLATE[:, :5] * landmarks).sum(axis=1) - pivot
    places = pivot + _FACE * _SHIFTS
    at = (points[:, None] * np.exp(1j * _TILTS))[..., None] + places  # points x tilts x shifts
    rows, columns = (axis.astype(np.intp).clip(0, _SIDE - 1) for axis in (at.real, at.imag))
    seen = _darkness(pyramid.sample(crop)[1]).take(rows * _SIDE + columns)
    fits = np.einsum("p,pts->ts", _TEMPLATE[:, 5], seen) - _POSE_COSTS
    fits -= _ASYMMETRY_COST * np.abs(seen[:_PAIRS] - seen[_PAIRS : 2 * _PAIRS]).sum(axis=0)
    best, shift = np.unravel_index(fits.argmax(), fits.shape)
    posed = (landmarks - pivot) * np.exp(1j * _TILTS[best]) + places[shift]
    return Pose(crop.to_picture(posed), float(_TILTS[best]), float(fits.max()))


def _darkness(green: Floats) -> Floats:
    """How much darker each place is than its surroundings, in -1..1, whatever the tone and the exposure."""
    fine, coarse, logs = blur_matrix(_SIDE, 1.0), blur_matrix(_SIDE, 4.0), np.log(green + 1 / 16)
    darker = coarse @ logs @ coarse.T - fine @ logs @ fine.T
    middle = slice(_SIDE // 2 - _FACE // 3, _SIDE // 2 + _FACE // 3)
    return np.asarray(np.tanh(darker / (2 * darker[middle, middle].std() + 1e-3)))
