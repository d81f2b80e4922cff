"""From a file's own colour encoding to sRGB."""

from functools import lru_cache

import imagecodecs
import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.photos.matrix_profiles import light_table, through_table
from napari_skin.photos.profiles import SRGB
from napari_skin.photos.stored import CHANNELS, Colours, Encoding
from napari_skin.runtime.threads import map_bands


@lru_cache(maxsize=32)
def profile_works(profile: bytes, colours: Colours) -> bool:
    try:
        _through_profile(np.zeros((1, 1, CHANNELS[colours]), np.uint8), profile, colours)
    except (imagecodecs.CmsError, ValueError):
        return False
    return True


@lru_cache(maxsize=32)
def is_srgb(encoding: Encoding) -> bool:
    """Whether the stored numbers are sRGB already. The many sRGB profiles differ by a level at most."""
    if encoding.colours != "rgb" or encoding.premultiplied:
        return False
    if encoding.profile is None:
        return True
    steps = np.array([0, 8, 20, 60, 128, 200, 255], np.uint8)
    probe = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(1, -1, 3)
    moved = np.abs(_through_profile(probe, encoding.profile, "rgb").astype(int) - probe)
    # Beside a bright channel, rounding in a profile's matrix moves a dark one by several levels.
    return bool(
        moved[probe.max(axis=-1, keepdims=True) <= 4 * probe.astype(int)].max() <= 1 and moved.max() <= 6
    )


def to_srgb(pixels: Array, encoding: Encoding) -> Array:
    """H x W x 3, or x 4 with alpha, in the same type. Colours beyond sRGB are clipped."""
    if is_srgb(encoding) and pixels.dtype.kind == "u":
        return pixels
    count = CHANNELS[encoding.colours]
    has_alpha = pixels.shape[2] > count
    out = np.empty((*pixels.shape[:2], 3 + has_alpha), pixels.dtype)

    def fill(rows: slice) -> None:
        colours = pixels[rows, :, :count]
        if has_alpha:
            alpha = out[rows, :, 3:] = pixels[rows, :, count : count + 1]
            if encoding.premultiplied:
                colours = _in_type(colours / np.maximum(alpha, np.float32(1e-6)), pixels)
        out[rows, :, :3] = _convert(colours, encoding)
        if out.dtype.kind == "f":
            np.clip(out[rows], 0, 1, out=out[rows])

    map_bands(fill, *pixels.shape[:2])
    return out


def _convert(colours: Array, encoding: Encoding) -> Array:
    if encoding.colours == "lab":
        return _in_type(lab_to_srgb(_lab_values(colours)), colours)
    if encoding.profile is not None and not is_srgb(encoding):
        is_bytes = encoding.colours == "rgb" and colours.dtype == np.uint8
        if is_bytes and (table := light_table(encoding.profile)) is not None:
            return through_table(colours, table)
        return _through_profile(colours, encoding.profile, encoding.colours)
    if encoding.colours == "cmyk":  # with no profile, the inks are taken as ideal
        paper = 1 - colours / np.float32(_full_scale(colours))
        return _in_type(paper[..., :3] * paper[..., 3:], colours)
    return colours


def _lab_values(stored: Array) -> Array:
    """TIFF's CIELAB: L* over the whole unsigned range, and signed a* and b*."""
    if stored.dtype.kind == "f":
        return stored
    chroma = stored[..., 1:].astype(f"i{stored.itemsize}") / 256 ** (stored.itemsize - 1)
    return np.concatenate([stored[..., :1] * (100 / _full_scale(stored)), chroma], axis=-1)


def _through_profile(colours: Array, profile: bytes, space: Colours) -> Array:
    flags = imagecodecs.CMS.FLAGS
    exact = flags.NOOPTIMIZE if colours.dtype != np.uint8 and space != "cmyk" else 0
    return imagecodecs.cms_transform(
        np.ascontiguousarray(colours[..., 0] if space == "gray" else colours),
        profile,
        SRGB,
        colorspace=space,
        planar=False,
        outcolorspace="rgb",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=exact | (flags.BLACKPOINTCOMPENSATION if space == "cmyk" else 0),
    )


def _full_scale(like: Array) -> int:
    return 1 if like.dtype.kind == "f" else int(np.iinfo(like.dtype).max)


def _in_type(unit: Array, like: Array) -> Array:
    scaled = np.clip(unit, 0, 1) * _full_scale(like)
    return np.asarray(scaled if like.dtype.kind == "f" else np.rint(scaled), like.dtype)
