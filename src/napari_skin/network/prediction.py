"""One pass of the network over a crop: its skin logits, and the faces that its face map points at."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.network.crops import Crop, Pyramid, resample
from napari_skin.network.session import SIDE_MULTIPLE, run_network
from napari_skin.runtime.maths import logistic
from napari_skin.types import Window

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
        rows, columns = np.nonzero(self.face_map[0] >= FAINTEST_LOGIT)
        order = np.argsort(-self.face_map[0, rows, columns], kind="stable")
        rows, columns = rows[order], columns[order]
        values = self.face_map[:, rows, columns].astype(float)
        unit = _USUAL_FACE * np.exp((values[1] + values[2]) / 2) * self.crop.step
        here = self.crop.to_picture(_STRIDE * (rows + 0.5 + 1j * (columns + 0.5)))
        points = here + unit * (values[4::2] + 1j * values[3::2])  # the centre, then the landmarks
        leaders, owners = _leaders(points[0], SAME_FACE * np.abs(unit))
        fields = np.vstack([np.ones(len(unit)), np.abs(unit), np.exp((values[2] - values[1]) / 2), points])
        sums = np.zeros((len(leaders), len(fields)), complex)
        np.add.at(sums, owners, (fields * logistic(values[0]) ** 3).T)
        means, found = sums / sums[:, :1], np.zeros(len(leaders), CANDIDATE)
        found["logit"], found["down"] = values[0, leaders], self.crop.step / abs(self.crop.step)
        found["size"], found["aspect"] = means[:, 1:3].real.T
        found["centre"], found["landmarks"] = means[:, 3], means[:, 4:]
        return found


def predict(pyramid: Pyramid, crop: Crop) -> Prediction:
    return Prediction(crop, *run_network(pyramid.sample(crop)))


def covering(window: Window, step: complex) -> Crop:
    """A crop over a window, in a shape that the network takes. ``step`` may hold quarter turns."""
    own = Crop.of(window)
    sides = own.shape if abs(step.real) > abs(step.imag) else own.shape[::-1]
    height, width = (SIDE_MULTIPLE * math.ceil(side / abs(step) / SIDE_MULTIPLE - 1e-6) for side in sides)
    shift = complex(own.shape[0] % 2, own.shape[1] % 2) / 2  # so that, unzoomed, pixels fall on pixels
    return Crop(own.centre + shift * (abs(step) == 1), step, (height, width))


def _leaders(centres: Array, reaches: Array) -> tuple[Array, Array]:
    """Each cell joins the first leader that reaches it, or else leads. Return the leaders, and each cell's."""
    leaders: list[int] = []
    owners, waiting = np.empty(len(centres), np.intp), np.arange(len(centres))
    while len(waiting):
        near = np.abs(centres[waiting] - centres[waiting[0]]) <= reaches[waiting[0]]
        owners[waiting[near]] = len(leaders)
        leaders.append(waiting[0])
        waiting = waiting[~near]
    return np.array(leaders, np.intp), owners
