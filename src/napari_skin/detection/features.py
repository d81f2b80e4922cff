"""Taking eyes, brows, lips, teeth, glasses and cloth masks out of a face's skin.

The landmarks say roughly where each may be. Within that zone, a pixel goes if it is unlike the face's own skin
nearby: a little unlike at the zone's middle, and very unlike at its rim.
"""

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.colorimetry.ratios import LOG_LEVELS, log_ratios
from napari_skin.faces.bare_skin import CELLS, BareSkin
from napari_skin.network.crops import Crop
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import as_singles

# Half height and width, in distances from eyes to mouth; the unlikeness allowed at the middle, and at the rim;
# then how much it counts to be darker, lighter, rosier, yellower and greyer. Shadow only deepens skin's colour.
_EYE = (0.16, 0.32, -0.3, 2.2, 3.0, 1.5, 0.5, 0.5, 0.9)
_BROW = (0.2, 0.45, 0.9, 2.0, 2.6, 0.0, 0.0, 0.0, 0.4)
_LIPS = (0.31, 0.6, -0.15, 2.2, 1.8, 0.0, 1.6, 0.0, 0.0)
_TEETH = (0.2, 0.52, -0.3, 2.2, 1.8, 0.3, 1.6, 0.5, 0.9)
_GLASSES = (0.42, 1.15, 1.5, 2.0, 1.2, 0.0, 0.4, 0.4, 0.3)
_CLOTH = (0.85, 1.1, 1.5, 2.0, 0.0, 0.0, 0.4, 0.5, 0.4)
_SHAPES = np.array([_EYE, _EYE, _BROW, _BROW, _LIPS, _TEETH, _GLASSES, _CLOTH])

_LOGITS_PER_UNLIKENESS = 8.0
_SMALLEST_UNIT = 12  # pixels from eyes to mouth; in a smaller face, the features blur into the skin
_LEAST_HUE_STEP, _HUE_STEP_BY_CHROMA = 0.05, 0.13
_EVEN_LIGHT = 0.17  # the spread of log brightness
_PALE = 0.1  # skin this near to grey has no hue of its own, and takes the usual one


def remove_features(picture: Array, face: BareSkin, logits: Floats) -> None:
    """Lower ``logits``, which has the shape of ``picture``, in place."""
    unit = face.unit
    if abs(unit) < _SMALLEST_UNIT or not face.bare.any():
        return
    eyes, mouth = face.landmarks[:2], face.landmarks[3:].mean()
    brows = eyes - 0.3 + 0.1j * eyes.imag
    centres = np.array([*eyes, *brows, mouth + 0.03, mouth, 0, 0.9])
    shapes = _SHAPES.copy()
    shapes[:6, 1] *= np.clip(0.45 + 0.6 * abs(eyes[1] - eyes[0]), 0.6, 1.05)  # narrower as the head turns

    nearness = 1 / (np.abs(CELLS[face.bare] - centres[:, None]) ** 2 + 0.1) ** 3
    ratios = log_ratios(face.colours)
    skin = nearness @ ratios.T / nearness.sum(axis=1, keepdims=True)
    shapes[:, 4:6] /= max(ratios[0].std() / _EVEN_LIGHT, 1)  # a shiny or side-lit face varies more by itself
    shapes[:, 6:] /= _LEAST_HUE_STEP + _HUE_STEP_BY_CHROMA * np.hypot(skin[:, 1:2], skin[:, 2:])
    places = face.grid.centre + centres * unit
    hues, turn = np.arctan2(skin[:, 2] + _PALE / 2, skin[:, 1] + _PALE), 1 / unit
    zones = np.column_stack([places.real, places.imag, skin, np.cos(hues), np.sin(hues), shapes])
    for zone, place, reach in zip(zones, places, shapes[:, :2].max(axis=1) * abs(unit), strict=True):
        rows, columns = Crop(place, 2 * reach, (1, 1)).window(logits.shape)
        window = rows.start, rows.stop, columns.start, columns.stop
        _lower(
            read_only(picture),
            window,
            as_singles(zone[:9]),
            as_singles([*zone[9:], turn.real, turn.imag]),
            logits,
        )


@kernel
def _lower(
    picture: Array, window: tuple[int, ...], zone: tuple[f32, ...], limits: tuple[f32, ...], logits: Floats
) -> None:
    row, column, brightness, redness, yellowness, by_red, by_yellow, half_height, half_width = zone
    middle, rim, darker, lighter, rosier, yellower, greyer, cosine, sine = limits
    for y in range(window[0], window[1]):
        for x in range(window[2], window[3]):
            down, across = f32(y + 0.5) - row, f32(x + 0.5) - column
            v, u = (down * cosine - across * sine) / half_height, (down * sine + across * cosine) / half_width
            radius = v * v + u * u
            if radius >= 1:
                continue
            red = LOG_LEVELS[picture[y, x, 0]]
            green = LOG_LEVELS[picture[y, x, 1]]
            blue = LOG_LEVELS[picture[y, x, 2]]
            light = (red + green) * f32(0.5) - brightness
            reddish, yellowish = red - green - redness, green - blue - yellowness
            rosy, deep = reddish * by_yellow - yellowish * by_red, reddish * by_red + yellowish * by_yellow
            allowed = middle + (rim - middle) * radius + f32(2) * (radius * radius) * (radius * radius)
            for unlike in (-light * darker, light * lighter, rosy * rosier, -rosy * yellower, -deep * greyer):
                logits[y, x] = min(logits[y, x], f32(_LOGITS_PER_UNLIKENESS) * (allowed - unlike))
