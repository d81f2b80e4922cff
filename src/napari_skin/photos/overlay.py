"""How skin probability is coloured over a photograph."""

import numpy as np
from PIL import Image

from napari_skin.arrays import Array, Floats
from napari_skin.defaults import BOUNDARY
from napari_skin.photos.resizing import resized_map, shrink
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
_PALETTE = np.rint(_RAMP * [255, 255, 255, 255 * OPACITY]).astype(np.uint8).tobytes()


def draw_overlay(image: Array, probability: Floats, longest: int | None = None) -> Array:
    """The photograph under its probability, as uint8 RGB, at most ``longest`` pixels a side."""
    picture = shrink(image, longest or max(image.shape))
    scores = resized_map(probability, picture.shape)
    out = (
        np.where(picture[..., 3:], picture[..., :3], np.uint8(255))
        if picture.shape[2] == 4
        else picture.copy()
    )

    def tint(rows: slice) -> None:
        if len(columns := np.flatnonzero(scores[rows].max(axis=0) > RAMP_STOPS[1])):
            window = rows, slice(columns[0], columns[-1] + 1)
            under = Image.fromarray(out[window])
            steps = Image.fromarray(np.minimum(scores[window] * 256, 255).astype(np.uint8))
            steps.putpalette(_PALETTE, "RGBA")
            under.paste(colours := steps.convert("RGBA"), mask=colours)
            out[window] = np.asarray(under)

    map_bands(tint, *scores.shape)
    return out
