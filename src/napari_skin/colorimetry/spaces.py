"""From sRGB pixels to a lightness and two chroma coordinates.

Kernels convert a short run of pixels at a time, into planes that stay in the nearest cache.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy.typing import ArrayLike, DTypeLike

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cam02 import cam02_ucs
from napari_skin.colorimetry.cielab import cielab
from napari_skin.colorimetry.pixels import map_pixels
from napari_skin.runtime.compiled import ColourStep, apply, inline, kernel
from napari_skin.runtime.maths import Matrix, as_singles, multiply

Space = Literal["cielab", "cielab-d65", "cam02-ucs", "ycrcb"]
"""CIELAB under D50 or D65; CAM02-UCS; and JPEG's Y, Cr, Cb in 0..255."""

AXIS_NAMES: dict[Space, tuple[str, str, str]] = {
    "cielab": ("L*", "a*", "b*"),
    "cielab-d65": ("L*", "a*", "b*"),
    "cam02-ucs": ("J'", "a'", "b'"),
    "ycrcb": ("Y", "Cr", "Cb"),
}

RUN = 512
"""Pixels converted at a time."""

_LUMA = np.array([0.299, 0.587, 0.114])
TO_YCRCB = 255 * np.array([_LUMA, ([1, 0, 0] - _LUMA) / 1.402, ([0, 0, 1] - _LUMA) / 1.772])
"""From sRGB in 0..1, before 128 is added to Cr and Cb."""


class Linear(NamedTuple):
    matrix: Matrix
    chroma_offset: f32

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        x, y, z = multiply(self.matrix, x, y, z)
        return x, y + self.chroma_offset, z + self.chroma_offset


class Conversion(NamedTuple):
    """A space as kernels take it: a curve on each level, and a formula on the three results."""

    curve: Floats
    formula: ColourStep


_FORMULAS: dict[str, Callable[[], ColourStep]] = {
    "cielab": partial(cielab, srgb.D50),
    "cielab-d65": partial(cielab, srgb.D65),
    "cam02-ucs": cam02_ucs,
    "ycrcb": lambda: Linear(as_singles(TO_YCRCB), f32(128)),
    "rgb": lambda: Linear(as_singles(255 * np.eye(3)), f32(0)),
}


@cache
def conversion(space: Space | Literal["rgb"], dtype: DTypeLike) -> Conversion:
    """For uint8 or uint16 pixels. "rgb" is in 8-bit levels."""
    formula, ramp = _FORMULAS[space](), np.linspace(0, 1, 256 ** np.dtype(dtype).itemsize)
    return Conversion((ramp if isinstance(formula, Linear) else srgb.decode(ramp)).astype(f32), formula)


def new_planes() -> Floats:
    """Scratch memory for `convert_run`."""
    return np.zeros(3 * RUN, f32)


@inline
def convert_run(pixels: Array, curve: Floats, formula: ColourStep, planes: Floats) -> int:
    """Convert up to `RUN` pixels into ``planes``: `RUN` values of each coordinate in turn.

    ``pixels`` has a row of bytes for each, so that one kernel serves both depths.
    """
    if len(curve) == 256:
        for i in range(len(pixels)):
            for channel in range(3):
                planes[channel * RUN + i] = curve[pixels[i, channel]]
    else:
        for i in range(len(pixels)):
            for channel in range(3):
                planes[channel * RUN + i] = curve[
                    u32(pixels[i, 2 * channel] | pixels[i, 2 * channel + 1] << 8)
                ]
    return apply_to_planes(formula, planes, len(pixels))


@inline
def apply_to_planes(formula: ColourStep, planes: Floats, colours: int) -> int:
    """Return the number of colours rounded up to whole vectors, so that no result depends on its place."""
    count = colours + 63 & 2 * RUN - 64
    for i in range(count):
        planes[i], planes[RUN + i], planes[2 * RUN + i] = apply(
            formula, planes[i], planes[RUN + i], planes[2 * RUN + i]
        )
    return count


@kernel
def _convert(pixels: Array, curve: Floats, formula: ColourStep, planes: Floats, out: Floats) -> None:
    for start in range(0, len(pixels), RUN):
        run, written = pixels[start : start + RUN], out[3 * start :]
        convert_run(run, curve, formula, planes)
        for i in range(len(run)):
            written[3 * i] = planes[i]
            written[3 * i + 1] = planes[RUN + i]
            written[3 * i + 2] = planes[2 * RUN + i]


def convert(image: ArrayLike, space: Space) -> Floats:
    """The float32 coordinates in ``space`` of a picture or stack, without its alpha."""

    def fill(pixels: Array, out: Floats) -> None:
        _convert(pixels.view(np.uint8), *conversion(space, pixels.dtype), new_planes(), out.reshape(-1))

    return map_pixels(fill, image, np.float32, (3,))


def convert_colours(colours: ArrayLike, space: Space) -> Floats:
    """`convert` for one sRGB colour, or a list of them: uint8, uint16, or float in 0..1."""
    given = np.asarray(colours)
    shape = (*given.shape[:-1], 3)
    if not given.size:
        return np.empty(shape, np.float32)
    return convert(given.reshape(-1, 1, given.shape[-1]), space).reshape(shape)


def to_lab(image: ArrayLike) -> Floats:
    """Convert sRGB to CIELAB, relative to D50 with Bradford adaptation.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
        Dask or Zarr input gives a Dask array.

    Returns
    -------
    (..., H, W, 3) float32 array
        L* in 0..100, a* and b*.

    Examples
    --------
    >>> ns.to_lab(np.uint8([[[160, 126, 86]]])).round().tolist()
    [[[55.0, 10.0, 27.0]]]
    """
    return convert(image, "cielab")
