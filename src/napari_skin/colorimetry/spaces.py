"""From sRGB pixels to a lightness and two chroma coordinates.

Kernels convert a short run of pixels at a time, into planes that stay in the nearest cache.
"""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cam02 import CONE_MATRIX, ucs_from_cones
from napari_skin.colorimetry.cielab import lab_from_relative_xyz, relative_xyz_matrix
from napari_skin.colorimetry.pixels import Array, Floats, map_pixels
from napari_skin.errors import SkinError
from napari_skin.runtime.compiled import inline, kernel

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

_LAB, _UCS, _YCRCB = range(3)
_LUMA = np.array([0.299, 0.587, 0.114])
_MATRICES = {
    "cielab": (relative_xyz_matrix(srgb.D50), _LAB),
    "cielab-d65": (relative_xyz_matrix(srgb.D65), _LAB),
    "cam02-ucs": (CONE_MATRIX, _UCS),
    "ycrcb": (255 * np.array([_LUMA, ([1, 0, 0] - _LUMA) / 1.402, ([0, 0, 1] - _LUMA) / 1.772]), _YCRCB),
}


class Conversion(NamedTuple):
    """A space as kernels take it: a curve on each level, a matrix by rows, and the step that finishes."""

    curve: Floats
    matrix: tuple[np.float32, ...]
    finish: int


@cache
def conversion(space: Space, dtype: DTypeLike) -> Conversion:
    """The conversion for `levels` of type uint8 or uint16."""
    if space not in _MATRICES:
        raise SkinError(f"Unknown colour space {space!r}. Choose from {', '.join(_MATRICES)}.")
    matrix, finish = _MATRICES[space]
    ramp = np.linspace(0, 1, 256 ** np.dtype(dtype).itemsize)
    curve = ramp if finish == _YCRCB else srgb.decode(ramp)
    return Conversion(curve.astype(np.float32), tuple(matrix.astype(np.float32).flat), finish)


@inline
def mix(
    m: tuple[np.float32, ...], red: np.float32, green: np.float32, blue: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Apply a `Conversion`'s matrix to one colour."""
    return (
        m[0] * red + m[1] * green + m[2] * blue,
        m[3] * red + m[4] * green + m[5] * blue,
        m[6] * red + m[7] * green + m[8] * blue,
    )


@kernel
def convert_run(pixels: Array, how: Conversion, planes: Floats) -> None:
    """Convert up to `RUN` pixels (N x channels) into ``planes``: `RUN` values of each coordinate in turn."""
    curve = how.curve
    for i in range(len(pixels)):
        planes[i] = curve[pixels[i, 0]]
        planes[RUN + i] = curve[pixels[i, 1]]
        planes[2 * RUN + i] = curve[pixels[i, 2]]
    # Whole vectors only, so that a colour's result never depends on its place in the run.
    _finish_run(planes, min((len(pixels) + 31) // 32 * 32, RUN), how.matrix, how.finish)


@kernel
def _finish_run(planes: Floats, count: int, matrix: tuple[np.float32, ...], finish: int) -> None:
    first, second, third = planes[:RUN], planes[RUN : 2 * RUN], planes[2 * RUN :]
    for i in range(count):
        first[i], second[i], third[i] = mix(matrix, first[i], second[i], third[i])
    if finish == _LAB:
        for i in range(count):
            first[i], second[i], third[i] = lab_from_relative_xyz(first[i], second[i], third[i])
    elif finish == _UCS:
        for i in range(count):
            first[i], second[i], third[i] = ucs_from_cones(first[i], second[i], third[i])
    else:
        for i in range(count):
            second[i] += np.float32(128)
            third[i] += np.float32(128)


@kernel
def _convert(pixels: Array, how: Conversion, planes: Floats, out: Floats) -> None:
    for start in range(0, len(pixels), RUN):
        run = pixels[start : start + RUN]
        convert_run(run, how, planes)
        written = out[3 * start :]
        for i in range(len(run)):
            written[3 * i] = planes[i]
            written[3 * i + 1] = planes[RUN + i]
            written[3 * i + 2] = planes[2 * RUN + i]


def new_planes() -> Floats:
    """Scratch memory for `convert_run`."""
    return np.zeros(3 * RUN, np.float32)


def convert(image: ArrayLike, space: Space) -> Floats:
    """The float32 coordinates in ``space`` of a picture or stack, without its alpha."""

    def fill(pixels: Array, out: Floats) -> None:
        _convert(pixels, conversion(space, pixels.dtype), new_planes(), out.reshape(-1))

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
    image : (..., H, W, 3 or 4) array of uint8, uint16, or float in 0..1

    Returns
    -------
    (..., H, W, 3) float32 array of L*, a* and b*. Dask or Zarr input gives a Dask array.

    Examples
    --------
    >>> to_lab(np.array([[[160, 126, 86]]], np.uint8)).round().tolist()
    [[[55.0, 10.0, 27.0]]]
    """
    return convert(image, "cielab")
