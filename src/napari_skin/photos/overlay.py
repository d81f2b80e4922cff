"""How skin probability is coloured over a photograph."""

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.defaults import BOUNDARY
from napari_skin.photos.resizing import resized_map, shrink
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import clamp
from napari_skin.runtime.threads import map_bands

# Cool colours, which no skin has. Near misses are a faint violet; the jump to blue is the boundary.
RAMP_STOPS = (0.0, 0.2, BOUNDARY - 0.001, BOUNDARY, 0.75, 1.0)
RAMP_COLOURS = (
    (0.45, 0.2, 0.9, 0.0),
    (0.45, 0.2, 0.9, 0.0),
    (0.45, 0.2, 0.9, 0.35),
    (0.05, 0.45, 1.0, 0.95),
    (0.0, 0.85, 0.95, 0.95),
    (0.45, 1.0, 0.65, 0.95),
)
OPACITY = 0.7

_RAMP = np.column_stack(
    [np.interp(np.arange(256) / 256, RAMP_STOPS, c) for c in zip(*RAMP_COLOURS, strict=True)]
)
_TINTS, _FAINTEST = np.rint(_RAMP * [255, 255, 255, 256 * OPACITY]).astype(np.int32), RAMP_STOPS[1]


def draw_overlay(image: Array, probability: Floats, longest: int | None = None) -> Array:
    """The photograph under its probability, as uint8 RGB, at most ``longest`` pixels a side."""
    picture = shrink(image, longest or max(image.shape))
    scores = resized_map(probability, picture.shape)
    out = (
        np.where(picture[..., 3:], picture[..., :3], np.uint8(255)).copy()
        if picture.shape[2] == 4
        else picture.copy()
    )

    map_bands(
        lambda rows: _tint(read_only(scores[rows].ravel()), _TINTS, out[rows].reshape(-1, 3)), *scores.shape
    )
    return out


@kernel
def _tint(scores: Floats, tints: Array, pixels: Array) -> None:
    for i in range(len(scores)):
        if scores[i] > _FAINTEST:
            step = np.uint8(clamp(scores[i] * 256, 0, 255))
            for channel in range(3):
                under = np.int32(pixels[i, channel])
                pixels[i, channel] = under + ((tints[step, channel] - under) * tints[step, 3] + 128 >> 8)
