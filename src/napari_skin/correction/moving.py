"""Moving pixels in CIELAB, each as far as its weight says."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from napari_skin.arrays import Array, Doubles, Floats
from napari_skin.colorimetry.cielab import Cielab, FromCielab
from napari_skin.colorimetry.pixels import as_integers
from napari_skin.colorimetry.spaces import RUN
from napari_skin.correction.codec import STEPS, Codec
from napari_skin.detection.soft import FAINTEST, FULLEST
from napari_skin.runtime.compiled import apply, inline, kernel
from napari_skin.runtime.maths import Matrix, as_singles, clamp, lerp, multiply

_TINY = f32(1e-12)
_NEARLY_FULL = f32(0.975)  # two levels short of what counts as clipped


class _Move(NamedTuple):
    there: Cielab
    slopes: Matrix
    offsets: tuple[f32, ...]
    back: FromCielab


def move_pixels(pixels: Array, probability: Floats, move: Doubles, codec: Codec, out: Array) -> None:
    """Write the moved colours into ``out``, leaving it alone where there is no skin.

    ``pixels`` and ``out`` are rows x columns x channels, in any type; for floats the ``codec`` is that of uint16.
    ``move`` is 3 x 4: the change of L*, a* and b*, by L*, a*, b* and 1.
    """
    if pixels.dtype.kind == "f":
        colours = pixels[..., :3]
        probability = probability * ((colours >= 0) & (colours <= 1)).all(axis=2)  # headroom stays as it is
        moved = np.array(levels := as_integers(colours.clip(0, 1)))
        move_pixels(levels, probability, move, codec, moved)
        out[..., :3] = np.where(moved != levels, moved / f32(65535), colours)
        return
    source = as_integers(pixels)
    moved = np.array(source)
    step = _Move(
        Cielab(codec.to_shares),
        as_singles(move[:, :3]),
        as_singles(move[:, 3]),
        FromCielab(codec.from_shares),
    )
    scratch = np.zeros(4 * RUN, f32), np.zeros(RUN, u32)
    _move(
        source.ravel(),
        source.shape[2],
        probability.ravel(),
        codec.curves,
        codec.levels,
        step,
        *scratch,
        moved.reshape(-1),
    )
    out[:] = moved


@kernel
def _move(
    pixels: Array,
    channels: int,
    probability: Floats,
    curves: Floats,
    levels: Floats,
    move: _Move,
    planes: Floats,
    places: Array,
    out: Array,
) -> None:
    at = 0
    while at < len(probability):
        count = 0
        while count < RUN and at < len(probability):  # only the skin is gathered
            places[count], planes[3 * RUN + count] = at * channels, probability[at]
            count += probability[at] > FAINTEST
            at += 1
        for i in range(count):
            for channel in range(3):
                planes[channel * RUN + i] = curves[channel, pixels[u32(places[i] + channel)]]
        for i in range(count + 63 & 2 * RUN - 64):  # whole vectors, so that no result depends on its place
            weight = clamp((planes[3 * RUN + i] - FAINTEST) * (f32(1) / (FULLEST - FAINTEST)), f32(0), f32(1))
            planes[i], planes[RUN + i], planes[2 * RUN + i] = _moved(
                move, weight, planes[i], planes[RUN + i], planes[2 * RUN + i]
            )
        for channel in range(3):
            roots, table = planes[channel * RUN : channel * RUN + count], levels[channel]
            if curves.shape[1] == 256:  # the steps are far finer than the levels
                for i in range(count):
                    out[u32(places[i] + channel)] = np.int32(table[u32(np.int32(roots[i] + f32(0.5)))])
            else:
                for i in range(count):
                    below = u32(np.int32(roots[i]))
                    out[u32(places[i] + channel)] = np.int32(
                        lerp(table[below], table[u32(below + 1)], roots[i] - f32(below))
                    )


@inline
def _moved(move: _Move, weight: f32, red: f32, green: f32, blue: f32) -> tuple[f32, f32, f32]:
    """The roots of the moved light, in `STEPS`. It stops short at the gamut's edge, since clipping would change L*."""
    lightness, a, b = apply(move.there, red, green, blue)
    up, redder, yellower = multiply(move.slopes, lightness, a, b)
    offsets = move.offsets
    x, y, z = apply(
        move.back,
        lightness + weight * (up + offsets[0]),
        a + weight * (redder + offsets[1]),
        b + weight * (yellower + offsets[2]),
    )
    part = clamp(_room(blue, z), f32(0), clamp(_room(green, y), f32(0), _room(red, x)))
    return _root(lerp(red, x, part)), _root(lerp(green, y, part)), _root(lerp(blue, z, part))


@inline
def _room(start: f32, end: f32) -> f32:
    """The share of the way that stays between black and clipping."""
    return f32(
        clamp((_NEARLY_FULL - start if end > start else start) / (abs(end - start) + _TINY), f32(0), f32(1))
    )


@inline
def _root(light: f32) -> f32:
    return f32(np.sqrt(clamp(light, f32(0), f32(1))) * f32(STEPS))
