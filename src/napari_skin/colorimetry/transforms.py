"""One formula over a list of colours, and the formula from linear light to sRGB."""

from typing import NamedTuple

from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import white_of
from napari_skin.colorimetry.spaces import RUN, apply_to_planes, new_planes
from napari_skin.runtime.compiled import ColourStep, inline, kernel
from napari_skin.runtime.maths import clamp, power


def transform(colours: Floats, step: ColourStep) -> Floats:
    """Apply ``step`` in place to contiguous (..., 3) float32 ``colours``, and return them."""
    _transform(colours.reshape(-1), step, new_planes())
    return colours


@kernel
def _transform(values: Floats, step: ColourStep, planes: Floats) -> None:
    for start in range(0, len(values), 3 * RUN):
        run = values[start : start + 3 * RUN]
        for i in range(len(run) // 3):
            planes[i], planes[RUN + i], planes[2 * RUN + i] = run[3 * i], run[3 * i + 1], run[3 * i + 2]
        apply_to_planes(step, planes, len(run) // 3)
        for i in range(len(run) // 3):
            run[3 * i], run[3 * i + 1], run[3 * i + 2] = planes[i], planes[RUN + i], planes[2 * RUN + i]


class _ToSrgb(NamedTuple):
    white: f32
    rounding: f32

    def apply(self, x: f32, y: f32, z: f32) -> tuple[f32, f32, f32]:
        white, rounding = self.white, self.rounding
        return _encode(x) * white + rounding, _encode(y) * white + rounding, _encode(z) * white + rounding


@inline
def _encode(light: f32) -> f32:
    curved = f32(1.055) * power(light, f32(1 / 2.4)) - f32(0.055)
    return f32(clamp(curved if light > f32(0.0031308) else light * f32(12.92), f32(0), f32(1)))


def write_srgb(light: Floats, out: Array) -> None:
    """Clip linear sRGB, which is used up, and write it into ``out`` over the range of that array's type."""
    out[:] = transform(light, _ToSrgb(f32(white_of(out.dtype)), f32(0.5 * (out.dtype.kind == "u"))))
