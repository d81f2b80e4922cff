"""What colour says about a possible face, judged so that how dark the skin or the light is does not count."""

from typing import NamedTuple

import numpy as np

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.pixels import Array
from napari_skin.models.base import SkinModel
from napari_skin.runtime.compiled import kernel

_FLOOR = 4  # added to each level before taking ratios, since noise rules the darkest few
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + _FLOOR)
_LINEAR_LEVELS = srgb.decode(np.arange(256) / 255).astype(np.float32)
_ENCODED_STEPS = 4095
_ENCODED = np.rint(srgb.encode(np.linspace(0, 1, _ENCODED_STEPS + 1)) * 255).astype(np.uint8)
_LUMINANCE = srgb.to_xyz_matrix(srgb.D65)[1].astype(np.float32)
_WASHED_OUT = 215  # a green level from which skin has little colour left
_STANDARD_LUMINANCE = 0.28  # L* 60, the middle of the published models

# Samples on a grid round a box, in box heights down and box widths across from its centre.
_DOWN, _ACROSS = (
    axis.ravel() for axis in np.meshgrid(np.linspace(-0.9, 0.9, 25), np.linspace(-1.2, 1.2, 25))
)
_CHEEKS = (np.abs(_DOWN - 0.04) < 0.22) & (np.abs(_ACROSS) < 0.31)
_OVAL = np.hypot(_DOWN / 0.42, _ACROSS / 0.42) < 1
_SURROUND = (_DOWN < -0.7) | (np.abs(_ACROSS) > 0.95)


class Complexion(NamedTuple):
    """Of each box."""

    colours: Array
    """Mean sRGB of the skin pixels, in 0..1."""
    skin: Array
    """Mean skin probability of the cheeks and nose, brought to a standard luminance."""
    spill: Array
    """The share of the surroundings, above and to the sides, that has the cheeks' colour."""


@kernel
def may_be_skin(picture: Array) -> Array:
    """Where the hue is between pink and yellow. Only ratios of levels count, so dark skin passes too."""
    height, width, _ = picture.shape
    warm = np.empty((height, width), np.bool_)
    for y in range(height):
        for x in range(width):
            green = _LOG_LEVELS[picture[y, x, 1]]
            redness, yellowness = _LOG_LEVELS[picture[y, x, 0]] - green, green - _LOG_LEVELS[picture[y, x, 2]]
            least = 0.04 if picture[y, x, 1] < _WASHED_OUT else 0.01
            warm[y, x] = (
                (least < redness)
                & (redness < 1.2)
                & (-redness < yellowness)
                & (yellowness < 3 * redness + 0.1)
            )
    return warm


def at_standard_luminance(colours: Array) -> Array:
    """uint8 sRGB colours as they would be with the exposure that makes each a mid tone."""
    light = _LINEAR_LEVELS.take(colours)
    gains = _STANDARD_LUMINANCE * _ENCODED_STEPS / (light @ _LUMINANCE + 1e-4)
    return np.asarray(_ENCODED.take((light * gains[..., None] + 0.5).astype(np.intp), mode="clip"))


def complexion(picture: Array, boxes: Array, model: SkinModel) -> Complexion:
    """Sample the colours in and round N ``boxes`` of a uint8 RGB picture."""
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    rows = np.clip(centres[:, :1] + sizes[:, :1] * _DOWN, 0, picture.shape[0] - 1).astype(np.intp)
    columns = np.clip(centres[:, 1:] + sizes[:, 1:] * _ACROSS, 0, picture.shape[1] - 1).astype(np.intp)
    samples = picture.reshape(-1, 3).take(rows * picture.shape[1] + columns, axis=0)

    red, green, blue = _LOG_LEVELS.take(samples.transpose(2, 0, 1))
    shades = np.stack([red - green, green - blue, green])
    gaps = np.square(shades - np.sort(shades[..., _CHEEKS])[..., _CHEEKS.sum() // 2, None])
    in_chroma, in_lightness = gaps[0] + gaps[1], gaps[2]

    # The nearer half of the oval is skin: eyes, brows, lips, hair and background are the further half.
    inner = in_chroma[:, _OVAL] + 0.5**2 * in_lightness[:, _OVAL]
    is_skin = inner <= np.sort(inner)[:, inner.shape[1] // 2, None]
    colours = (samples[:, _OVAL] * is_skin[..., None]).sum(axis=1) / is_skin.sum(axis=1, keepdims=True) / 255

    skin = model.probability(at_standard_luminance(samples[:, _CHEEKS])).mean(axis=1)
    alike = in_chroma[:, _SURROUND] + 0.15**2 * in_lightness[:, _SURROUND] < 0.12**2
    return Complexion(colours, skin, alike.mean(axis=1))
