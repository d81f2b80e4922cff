"""The kernel that gives Phi under any model.

Every model is a function Phi of colour, and calls a colour skin where Phi <= rho.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.colorimetry.spaces import RUN, Conversion, convert_run
from napari_skin.colorimetry.vector_maths import exp2
from napari_skin.models.phi_codes import encode
from napari_skin.runtime.compiled import inline, kernel

QUADRIC, PROFILE, BOX, GRID = range(4)
PROFILE_ROWS = 2048


class Surface(NamedTuple):
    """A model's Phi as the kernel takes it.

    ======= ========================================= ================================================
    form    header                                    table
    ======= ========================================= ================================================
    QUADRIC centre (3), u0..u5                        unused
    PROFILE lowest and highest lightness              `PROFILE_ROWS` of centre (2), u0..u2
    BOX     chroma centre (2), half-widths (2)        unused
    GRID    origin (3), step (3), nodes per side (3)  log2 odds of skin at each node, in C order
    ======= ========================================= ================================================
    """

    form: int
    header: Floats
    table: Floats


def surface(form: int, header: object, table: object = ()) -> Surface:
    return Surface(form, np.array(header, np.float32), np.array(table, np.float32).reshape(-1))


@kernel
def _quadric(planes: Floats, count: int, header: Floats) -> None:
    x0, y0, z0 = header[0], header[1], header[2]
    u0, u1, u2, u3, u4, u5 = header[3], header[4], header[5], header[6], header[7], header[8]
    for i in range(count):
        x, y, z = planes[i] - x0, planes[RUN + i] - y0, planes[2 * RUN + i] - z0
        planes[i] = x * (u0 * x + u1 * y + u3 * z) + y * (u2 * y + u4 * z) + u5 * z * z


@kernel
def _profile(planes: Floats, count: int, header: Floats, table: Floats) -> None:
    lowest, last = header[0], f32(PROFILE_ROWS - 1)
    rows_per_unit = last / (header[1] - lowest)
    for i in range(count):
        place = (planes[i] - lowest) * rows_per_unit
        row = np.uint32(min(max(place, f32(0)), last) + f32(0.5)) * np.uint64(5)
        x = planes[RUN + i] - table[row]
        y = planes[2 * RUN + i] - table[row + np.uint64(1)]
        u0, u1, u2 = table[row + np.uint64(2)], table[row + np.uint64(3)], table[row + np.uint64(4)]
        covered = (place > f32(-0.01)) & (place < last + f32(0.01))  # white is 100 only to rounding
        planes[i] = x * (u0 * x + u1 * y) + u2 * y * y if covered else f32(np.inf)


@kernel
def _box(planes: Floats, count: int, header: Floats) -> None:
    x0, y0, half_width, half_height = header[0], header[1], header[2], header[3]
    for i in range(count):
        planes[i] = max(abs(planes[RUN + i] - x0) / half_width, abs(planes[2 * RUN + i] - y0) / half_height)


@inline
def _along_row(table: Floats, node: np.uint64, part: f32) -> f32:
    return f32(table[node] + part * (table[node + np.uint64(1)] - table[node]))


@kernel
def _grid(planes: Floats, count: int, header: Floats, table: Floats) -> None:
    for axis in range(3):
        plane = planes[axis * RUN :]
        origin, step, last = header[axis], header[3 + axis], header[6 + axis] - f32(1.001)
        for i in range(count):
            plane[i] = min(max((plane[i] - origin) / step, f32(0)), last)
    row = np.uint64(header[8])
    sheet = np.uint64(header[7]) * row
    for i in range(count):
        x, y, z = planes[i], planes[RUN + i], planes[2 * RUN + i]
        node = np.uint32(x) * sheet + np.uint32(y) * row + np.uint32(z)
        x, y, z = x - np.floor(x), y - np.floor(y), z - np.floor(z)
        near, far = _along_row(table, node, z), _along_row(table, node + sheet, z)
        near += y * (_along_row(table, node + row, z) - near)
        far += y * (_along_row(table, node + sheet + row, z) - far)
        planes[i] = near + x * (far - near)
    for i in range(count):
        planes[i] = exp2(-planes[i])


@kernel
def _encode_run(planes: Floats, shape: Surface, codes: Array) -> None:
    count = min((len(codes) + 31) // 32 * 32, RUN)
    if shape.form == QUADRIC:
        _quadric(planes, count, shape.header)
    elif shape.form == PROFILE:
        _profile(planes, count, shape.header, shape.table)
    elif shape.form == BOX:
        _box(planes, count, shape.header)
    else:
        _grid(planes, count, shape.header, shape.table)
    for i in range(len(codes)):
        codes[i] = encode(planes[i])


@kernel
def compute_codes(pixels: Array, how: Conversion, shape: Surface, planes: Floats, codes: Array) -> None:
    """Write the code of each pixel's Phi."""
    for start in range(0, len(pixels), RUN):
        run = pixels[start : start + RUN]
        convert_run(run, how, planes)
        _encode_run(planes, shape, codes[start : start + len(run)])
