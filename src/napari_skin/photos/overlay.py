"""How skin probability is coloured over a photograph."""

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats, read_only
from napari_skin.photos.resizing import shrink
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

# Cool colours, which no skin has. Near misses are a faint violet; the jump to blue is the boundary.
RAMP_STOPS = (0.0, 0.2, 0.499, 0.5, 0.75, 1.0)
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
    [np.interp(np.arange(257) / 256, RAMP_STOPS, c) for c in zip(*RAMP_COLOURS, strict=True)]
)
_COVER = np.rint(_RAMP[:, 3:] * OPACITY * 256)
_BLEND = np.hstack([np.rint(_RAMP[:, :3] * 255) * _COVER + 128, 256 - _COVER]).astype(np.uint16)


def draw_overlay(image: Array, probability: Floats, longest: int | None = None) -> Array:
    """The photograph under its probability, as uint8 RGB, at most ``longest`` pixels a side."""
    picture = shrink(image, longest or max(image.shape))
    height, width = picture.shape[:2]
    if probability.shape != (height, width):
        rows, columns = (
            ((np.arange(small) + 0.5) * full / small).astype(np.intp)
            for small, full in zip((height, width), probability.shape, strict=True)
        )
        probability = probability[np.ix_(rows, columns)]
    scores, out = np.ascontiguousarray(probability, np.float32), np.empty((height, width, 3), np.uint8)
    map_bands(lambda rows: _blend(read_only(picture[rows]), scores[rows], _BLEND, out[rows]), height, width)
    return out


@kernel
def _blend(picture: Array, probability: Floats, blend: Array, out: Array) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            step = np.uint32(probability[y, x] * np.float32(256))
            hidden = picture.shape[2] == 4 and picture[y, x, 3] == 0
            for channel in range(3):
                under = 255 if hidden else picture[y, x, channel]
                out[y, x, channel] = (under * blend[step, 3] + blend[step, channel]) >> 8
