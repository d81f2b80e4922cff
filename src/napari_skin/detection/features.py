"""Taking eyes, brows, lips, teeth, glasses and cloth masks out of a face's skin.

The landmarks say roughly where each may be. Within that zone, a pixel goes if it is unlike the face's own skin
nearby: a little unlike at the zone's middle, and very unlike at its rim.
"""

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry.pixels import Array, Floats, read_only
from napari_skin.colorimetry.ratios import LOG_LEVELS, log_ratios
from napari_skin.faces.complexion import CELLS, Complexion
from napari_skin.runtime.compiled import kernel

# Half height and width, in distances from eyes to mouth; the unlikeness allowed at the middle, and at the rim;
# then how much it counts to be darker, lighter, rosier, yellower and greyer. Shadow only deepens skin's colour.
_EYE = (0.16, 0.32, -0.3, 2.2, 3.0, 1.5, 0.5, 0.5, 0.9)
_BROW = (0.2, 0.45, 0.9, 2.0, 2.6, 0.0, 0.0, 0.0, 0.4)
_MOUTH = (0.31, 0.6, -0.15, 2.2, 1.8, 0.3, 1.6, 0.5, 0.9)
_GLASSES = (0.42, 1.15, 1.5, 2.0, 1.2, 0.0, 0.4, 0.4, 0.3)
_CLOTH = (0.85, 1.1, 1.5, 2.0, 0.0, 0.0, 0.4, 0.5, 0.4)
_SHAPES = np.array([_EYE, _EYE, _BROW, _BROW, _MOUTH, _GLASSES, _CLOTH])

_LOGITS_PER_UNLIKENESS = 8.0
_SMALLEST_UNIT = 12  # pixels from eyes to mouth; in a smaller face, the features blur into the skin
_LEAST_HUE_STEP, _HUE_STEP_BY_CHROMA = 0.05, 0.13
_EVEN_LIGHT = 0.17  # the spread of log brightness
_PALE = 0.1  # skin this near to grey has no hue of its own, and takes the usual one


def remove_features(picture: Array, face: Complexion, logits: Floats) -> None:
    """Lower ``logits``, which has the shape of ``picture``, in place."""
    unit = face.unit
    if abs(unit) < _SMALLEST_UNIT or not face.bare.any():
        return
    eyes, mouth = face.landmarks[:2], face.landmarks[3:].mean()
    brows = eyes - 0.3 + 0.1j * eyes.imag
    centres = np.array([*eyes, *brows, mouth + 0.03, 0, 0.9])
    shapes = _SHAPES.copy()
    shapes[:5, 1] *= np.clip(0.45 + 0.6 * abs(eyes[1] - eyes[0]), 0.6, 1.05)  # narrower as the head turns

    nearness = 1 / (np.abs(CELLS[face.bare] - centres[:, None]) ** 2 + 0.1) ** 3
    ratios = log_ratios(face.colours)
    skin = nearness @ ratios.T / nearness.sum(axis=1, keepdims=True)
    shapes[:, 4:6] /= max(ratios[0].std() / _EVEN_LIGHT, 1)  # a shiny or side-lit face varies more by itself
    shapes[:, 6:] /= _LEAST_HUE_STEP + _HUE_STEP_BY_CHROMA * np.hypot(skin[:, 1:2], skin[:, 2:])
    places = face.grid.centre + centres * unit
    zones = np.column_stack([places.real, places.imag, skin, shapes]).astype(np.float32)
    _lower(read_only(picture), LOG_LEVELS, zones, f32((1 / unit).real), f32((1 / unit).imag), logits)


@kernel
def _lower(picture: Array, logs: Floats, zones: Floats, cosine: f32, sine: f32, logits: Floats) -> None:
    for zone in zones:
        row, column, brightness, redness, yellowness, half_height, half_width, middle, rim = zone[:9]
        darker, lighter, rosier, yellower, greyer = zone[9:]
        hue = np.arctan2(yellowness + f32(_PALE / 2), redness + f32(_PALE))
        by_red, by_yellow = np.cos(hue), np.sin(hue)
        reach = max(half_height, half_width) / np.hypot(cosine, sine)
        for y in range(max(int(row - reach), 0), min(int(row + reach) + 1, logits.shape[0])):
            for x in range(max(int(column - reach), 0), min(int(column + reach) + 1, logits.shape[1])):
                down, across = f32(y + 0.5) - row, f32(x + 0.5) - column
                radius = ((down * cosine - across * sine) / half_height) ** 2
                radius += ((down * sine + across * cosine) / half_width) ** 2
                if radius >= 1:
                    continue
                red, green, blue = logs[picture[y, x, 0]], logs[picture[y, x, 1]], logs[picture[y, x, 2]]
                light = (red + green) * f32(0.5) - brightness
                reddish, yellowish = red - green - redness, green - blue - yellowness
                rosy, deep = (
                    reddish * by_yellow - yellowish * by_red,
                    reddish * by_red + yellowish * by_yellow,
                )
                unlike = max(
                    -light * darker, light * lighter, rosy * rosier, -rosy * yellower, -deep * greyer
                )
                allowed = middle + (rim - middle) * radius + f32(2) * radius**4
                logits[y, x] = min(logits[y, x], f32(_LOGITS_PER_UNLIKENESS) * (allowed - unlike))
