"""One pass of the network over a crop: its skin logits, and the faces that its face map points at."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.network.crops import Crop, Pyramid, Window, resample
from napari_skin.network.session import SIDE_MULTIPLE, run_network
from napari_skin.runtime.compiled import kernel

CANDIDATE = np.dtype(
    [
        ("logit", float),
        ("centre", complex),
        ("size", float),
        ("aspect", float),
        ("down", complex),
        ("landmarks", complex, 5),
    ]
)
"""A possible face, in the picture's pixels. ``size`` is the root of its box's area, ``aspect`` its height over
``size``, and ``down`` the unit step from its forehead towards its chin."""

FAINTEST_LOGIT = -4.6
"""A probability of 0.01."""
SAME_FACE = 0.45
"""The distance between centres, in face sizes."""

_STRIDE, _USUAL_FACE = 8, 48.0  # as in recipe/network.py
_SMALLEST_FACE = 10


@dataclass(frozen=True, eq=False)
class Prediction:
    crop: Crop
    skin: Floats
    face_map: Floats

    def skin_on(self, crop: Crop) -> Floats:
        return resample(self.skin, self.crop, crop)

    def shows(self, faces: Any) -> Any:
        """Whether each `CANDIDATE` lies whole in the crop, and is large enough there to be found."""
        crop = self.crop
        offsets, sizes = (faces["centre"] - crop.centre) / crop.step, faces["size"] / abs(crop.step)
        room = np.minimum(crop.shape[0] / 2 - np.abs(offsets.real), crop.shape[1] / 2 - np.abs(offsets.imag))
        return (room > 0.6 * sizes) & (sizes > _SMALLEST_FACE)

    def candidates(self) -> Array:
        """Most probable first. Cells that point at one place are one face: their weighted mean."""
        logits = self.face_map[0].ravel()
        cells = np.flatnonzero(logits >= FAINTEST_LOGIT)
        found = np.zeros(len(cells), CANDIDATE)
        origin, step = complex(self.crop.to_picture(0)), complex(self.crop.step)
        return found[
            : _decode(self.face_map, cells[np.argsort(-logits[cells], kind="stable")], origin, step, found)
        ]


def predict(pyramid: Pyramid, crop: Crop) -> Prediction:
    return Prediction(crop, *run_network(pyramid.sample(crop)))


def covering(window: Window, step: complex) -> Crop:
    """A crop over a window, in a shape that the network takes. ``step`` may hold quarter turns."""
    own = Crop.of(window)
    sides = own.shape if abs(step.real) > abs(step.imag) else own.shape[::-1]
    height, width = (SIDE_MULTIPLE * math.ceil(side / abs(step) / SIDE_MULTIPLE - 1e-6) for side in sides)
    shift = complex(own.shape[0] % 2, own.shape[1] % 2) / 2  # so that, unzoomed, pixels fall on pixels
    return Crop(own.centre + shift * (abs(step) == 1), step, (height, width))


@kernel
def _decode(face_map: Floats, cells: Array, origin: complex, step: complex, found: Array) -> int:
    """Fill ``found`` from ``cells``, which are most probable first, and return the number of faces."""
    leaders, reaches = np.empty(len(cells), np.complex128), np.empty(len(cells))
    totals, count = np.zeros(len(cells)), 0
    for cell in cells:
        row, column = cell // face_map.shape[2], cell % face_map.shape[2]
        values, here = face_map[:, row, column], origin + _STRIDE * complex(row + 0.5, column + 0.5) * step
        unit = _USUAL_FACE * math.exp((values[1] + values[2]) / 2) * step
        centre, owner = here + unit * complex(values[4], values[3]), 0
        while owner < count and abs(centre - leaders[owner]) > reaches[owner]:
            owner += 1
        face = found[owner]
        if owner == count:
            leaders[owner], reaches[owner], count = centre, SAME_FACE * abs(unit), count + 1
            face.logit, face.down = values[0], step / abs(step)
        weight = (1 + math.exp(-values[0])) ** -3
        totals[owner] += weight
        share = weight / totals[owner]
        face.centre += share * (centre - face.centre)
        face.size += share * (abs(unit) - face.size)
        face.aspect += share * (math.exp((values[2] - values[1]) / 2) - face.aspect)
        for point in range(5):
            place = here + unit * complex(values[6 + 2 * point], values[5 + 2 * point])
            face.landmarks[point] += share * (place - face.landmarks[point])
    return count
