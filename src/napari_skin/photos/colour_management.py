"""From a file's own colour encoding, through linear light, to sRGB."""

from functools import lru_cache

import imagecodecs
import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.transforms import write_srgb
from napari_skin.photos.light import to_linear
from napari_skin.photos.stored import CHANNELS, Encoding
from napari_skin.runtime.threads import map_bands


@lru_cache(maxsize=32)
def profile_works(encoding: Encoding) -> bool:
    try:
        with np.errstate(all="raise", under="ignore"):
            light = to_linear(np.full((1, CHANNELS[encoding.colours]), 0.5, f32), encoding)
    except (imagecodecs.CmsError, ValueError, ArithmeticError):
        return False
    return bool(np.isfinite(light).all())


@lru_cache(maxsize=32)
def is_srgb(encoding: Encoding) -> bool:
    """Whether the stored numbers are sRGB already. The many sRGB profiles differ by a level at most."""
    if encoding.colours != "rgb" or encoding.premultiplied:
        return False
    if encoding.profile is None:
        return True
    steps = np.array([0, 8, 20, 60, 128, 200, 255])
    probe = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    moved = np.abs(255 * srgb.encode(to_linear(probe / f32(255), encoding)) - probe)
    # Beside a bright channel, rounding in a profile's matrix moves a dark one by several levels.
    return bool(moved[probe.max(axis=-1, keepdims=True) <= 4 * probe].max() < 1.5 and moved.max() < 6.5)


def colours_of(pixels: Array, encoding: Encoding) -> Array:
    """N x channels of stored pixels, without their alpha."""
    count = CHANNELS[encoding.colours]
    if not encoding.premultiplied or pixels.shape[1] == count:
        return pixels[:, :count]
    straight = pixels[:, :count] / np.maximum(pixels[:, count : count + 1], f32(1e-6))
    return np.asarray(straight if pixels.dtype.kind == "f" else straight.clip(0, 1))


def to_srgb(pixels: Array, encoding: Encoding) -> Array:
    """H x W x 3, or x 4 with alpha, in the same type. Colours beyond sRGB are clipped."""
    if is_srgb(encoding) and pixels.dtype.kind == "u":
        return pixels
    count = CHANNELS[encoding.colours]
    out = np.empty((*pixels.shape[:2], 3 + (pixels.shape[2] > count)), pixels.dtype)

    def fill(rows: slice) -> None:
        band, written = pixels[rows].reshape(-1, pixels.shape[2]), out[rows].reshape(-1, out.shape[2])
        written[:, 3:] = band[:, count : count + 1]
        if is_srgb(encoding) or encoding == Encoding("gray"):
            written[:, :3] = band[:, :count]
        else:
            write_srgb(to_linear(colours_of(band, encoding), encoding), written[:, :3])
        if out.dtype.kind == "f":
            np.clip(written, 0, 1, out=written)

    map_bands(fill, *pixels.shape[:2])
    return out
