"""A quick way to sRGB for 8-bit pixels under a profile of curves and a matrix, as phones and cameras embed.

It takes a tenth of LittleCMS's time, which would otherwise be most of reading such a photograph.
"""

from functools import cache, lru_cache

import imagecodecs
import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.pixels import as_integers
from napari_skin.photos.profiles import SRGB
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import clamp

_STEPS = 1 << 14  # of linear light; the first is a fifth of a level


@lru_cache(maxsize=32)
def light_table(profile: bytes) -> Floats | None:
    """The linear sRGB that each level of each channel adds; None if the profile's channels do not simply add."""
    ramps = np.linspace(0, 1, 256)[:, None] * np.eye(3)[:, None]
    probe = np.random.default_rng(0).integers(0, 256, (1, 512, 3))
    alone, together = _xyz(ramps, profile), _xyz(probe / 255, profile)
    if not np.allclose(alone[np.arange(3), probe].sum(axis=2), together, atol=1e-4):
        return None
    return np.asarray((_STEPS - 1) * alone @ np.linalg.inv(_xyz(np.eye(3)[None], SRGB)[0]), np.float32)


def through_table(colours: Array, table: Floats) -> Array:
    out = np.empty(colours.shape, np.uint8)
    _convert(as_integers(colours).reshape(-1, 3), table, _encoded(), out.reshape(-1, 3))
    return out


def _xyz(colours: Array, profile: bytes) -> Array:
    return imagecodecs.cms_transform(
        colours.astype(np.float32),
        profile,
        imagecodecs.cms_profile("xyz"),
        colorspace="rgb",
        planar=False,
        outcolorspace="xyz",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
    )


@cache
def _encoded() -> Array:
    return np.rint(255 * srgb.encode(np.linspace(0, 1, _STEPS))).astype(np.uint8)


@kernel
def _convert(pixels: Array, table: Floats, encoded: Array, out: Array) -> None:
    for i in range(len(pixels)):
        red, green, blue = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        for channel in range(3):
            light = table[0, red, channel] + table[1, green, channel] + table[2, blue, channel]
            out[i, channel] = encoded[np.uint32(clamp(int(light + 0.5), 0, _STEPS - 1))]
