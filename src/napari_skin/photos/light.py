"""From a file's own numbers to linear sRGB that is not clipped: it may be negative, or above 1."""

from functools import lru_cache

import imagecodecs
import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.cielab import lab_to_linear
from napari_skin.colorimetry.pixels import as_integers, white_of
from napari_skin.colorimetry.quartiles import CLIPPED_FROM
from napari_skin.photos.profiles import SRGB, Profile, RgbSpace, Sensor
from napari_skin.photos.stored import Colours, Encoding
from napari_skin.runtime.compiled import kernel

_XYZ = imagecodecs.cms_profile("xyz")
_NARROW_WHITE, _SATURATED_FROM = 235 / 255, 0.95


def to_linear(colours: Array, encoding: Encoding) -> Floats:
    """N x 3 light from N x channels of stored colours, without alpha."""
    profile, kind = encoding.profile, encoding.colours
    if kind == "lab":
        return lab_to_linear(_lab_values(colours)).astype(f32)
    if kind == "cmyk" and profile is None:  # the inks are taken as ideal
        paper = 1 - colours / f32(white_of(colours.dtype))
        colours, kind = as_integers((paper[:, :3] * paper[:, 3:]).clip(0, 1)[None])[0], "rgb"
    if kind == "gray" and not isinstance(profile, bytes):
        colours, kind = colours.repeat(3, axis=1), "rgb"
    if kind == "gray" and colours.dtype.kind == "u":
        return _greys(profile, white_of(colours.dtype)).take(colours[:, 0], axis=0)
    is_whole = kind == "rgb" and colours.dtype.kind == "u"
    if is_whole and (table := light_table(profile, white_of(colours.dtype))) is not None:
        _add_channels(as_integers(colours[None])[0], table, light := np.empty(colours.shape, f32))
    else:
        light = np.ascontiguousarray(_worked_out(colours / f32(white_of(colours.dtype)), profile, kind), f32)
    if isinstance(profile, Sensor):  # white balance would turn a blown highlight pink
        blown = np.flatnonzero(is_saturated(colours, encoding))
        light[blown] = profile.to_linear(colours[blown] / white_of(colours.dtype), most=1)
    return profile.displayed(light) if isinstance(profile, RgbSpace) else light


def is_saturated(colours: Array, encoding: Encoding) -> Array:
    """Which of N stored colours have a channel at the top of what the file, or the sensor, can hold."""
    profile, white = encoding.profile, white_of(colours.dtype)
    if encoding.colours == "cmyk":
        return np.asarray(~colours.any(axis=1))
    ceilings = np.full(1 if encoding.colours == "lab" else colours.shape[1], CLIPPED_FROM)
    if isinstance(profile, Sensor):
        ceilings = np.multiply(profile.ceilings, _SATURATED_FROM)
    elif isinstance(profile, RgbSpace) and profile.narrow:
        ceilings *= _NARROW_WHITE
    if colours.dtype.kind == "u":
        ceilings = np.rint(ceilings * white).astype(colours.dtype)
    elif encoding.colours == "lab":
        ceilings *= 100
    return np.asarray(np.any([colours[:, i] >= top for i, top in enumerate(ceilings)], axis=0))


@lru_cache(maxsize=16)
def light_table(profile: Profile, white: int) -> Floats | None:
    """The light that each level of each channel adds; None if the profile's channels do not simply add."""
    ramps = np.linspace(0, 1, white + 1)[:, None] * np.eye(3)[:, None]
    alone = _worked_out(ramps.reshape(-1, 3), profile, "rgb").reshape(ramps.shape)
    alone -= 2 / 3 * alone[0, 0]  # or black would count three times
    probe = np.random.default_rng(0).integers(0, white + 1, (512, 3))
    together = _worked_out(probe / white, profile, "rgb")
    return (
        alone.astype(f32)
        if np.allclose(alone[np.arange(3), probe].sum(axis=1), together, atol=3e-4)
        else None
    )


@lru_cache(maxsize=4)
def _greys(profile: Profile, white: int) -> Floats:
    return _worked_out(np.linspace(0, 1, white + 1)[:, None], profile, "gray").astype(f32)


@kernel
def _add_channels(pixels: Array, table: Floats, light: Floats) -> None:
    for i in range(len(pixels)):
        red, green, blue = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        for channel in range(3):
            light[i, channel] = table[0, red, channel] + table[1, green, channel] + table[2, blue, channel]


def _worked_out(unit: Array, profile: Profile, kind: Colours) -> Array:
    if not isinstance(profile, bytes):
        return (profile or RgbSpace()).to_linear(unit)
    return np.asarray(np.einsum("ij,nj->ni", _from_xyz(), _xyz(unit, profile, kind)))


@lru_cache(maxsize=1)
def _from_xyz() -> Array:
    return np.linalg.inv(_xyz(np.eye(3), SRGB, "rgb").T)


def _xyz(unit: Array, profile: bytes, kind: Colours) -> Array:
    values = np.ascontiguousarray(unit[None, :, 0] if kind == "gray" else unit[None], f32)
    return np.asarray(
        imagecodecs.cms_transform(
            values * f32(100) if kind == "cmyk" else values,
            profile,
            _XYZ,
            colorspace=kind,
            planar=False,
            outcolorspace="xyz",
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION if kind == "cmyk" else 0,
        )[0]
    )


def _lab_values(stored: Array) -> Array:
    """TIFF's CIELAB: L* over the whole unsigned range, and signed a* and b*."""
    if stored.dtype.kind == "f":
        return stored
    chroma = stored[..., 1:].astype(f"i{stored.itemsize}") / 256 ** (stored.itemsize - 1)
    return np.concatenate([stored[..., :1] * (100 / white_of(stored.dtype)), chroma], axis=-1)
