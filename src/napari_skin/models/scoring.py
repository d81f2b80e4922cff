"""Phi for each pixel of a picture under one model.

A photograph repeats each colour tens of times. So from a model's second large 8-bit picture on, Phi is
remembered for each colour that is met, and from the second mask at one rho, the mask is a bit for each colour.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint32
from numba.extending import intrinsic
from numpy import uint32 as u32
from numpy import uint64 as u64
from numpy.typing import ArrayLike, DTypeLike

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import map_pixels, read_only
from napari_skin.colorimetry.spaces import RUN, Space, conversion, convert_run, new_planes
from napari_skin.models.phi_codes import NEVER, encode_phi
from napari_skin.runtime.compiled import ColourStep, apply, inline, kernel
from napari_skin.runtime.threads import map_threads

_PIXELS_WORTH_A_TABLE = 3_000_000
_SLAB = 1 << 20  # colours


class PhiScorer:
    """Threads may fill a table at once, since they write the same values."""

    def __init__(self, space: Space, surface: ColourStep) -> None:
        self._space, self._surface = space, surface
        self._large_pictures = 0
        self._codes: Array | None = None
        """32 MB, with 0 for a colour that was not met yet."""
        self._last_mask: tuple[int, Array | None] = (0, None)

    def map_codes(
        self, finish: Callable[[Array, Array], object], image: ArrayLike, dtype: DTypeLike
    ) -> Array:
        """``finish(codes, out)`` turns a band's codes of Phi into its results."""
        code = self._compute
        if _is_worth_a_table(image):
            self._large_pictures += 1
            code = self._look_up if self._large_pictures > 1 else code
        return map_pixels(lambda pixels, out: finish(code(pixels), out), image, dtype)

    def mask(self, image: ArrayLike, last_code: int) -> Array:
        if _is_worth_a_table(image):
            known_for, bits = self._last_mask
            if known_for != last_code:
                self._last_mask = last_code, None
            else:
                self._last_mask = last_code, (table := self._bits(last_code) if bits is None else bits)
                return map_pixels(lambda pixels, out: _read_bits(table, pixels, out), image, np.bool_)
        return self.map_codes(lambda codes, out: np.less_equal(codes, last_code, out=out), image, np.bool_)

    def _compute(self, pixels: Array) -> Array:
        codes = np.empty(len(pixels), np.uint16)
        _compute_codes(
            pixels.view(np.uint8), *conversion(self._space, pixels.dtype), self._surface, new_planes(), codes
        )
        if pixels.shape[1] == 4:
            codes[pixels[:, 3] == 0] = NEVER
        return codes

    def _look_up(self, pixels: Array) -> Array:
        table = self._codes = np.zeros(1 << 24, np.uint16) if self._codes is None else self._codes
        _read_codes(table, pixels, codes := np.empty(len(pixels), np.uint16))
        if not codes.min():
            unknown = np.flatnonzero(codes == 0)
            colours = read_only(pixels.take(unknown, axis=0))
            codes[unknown] = table[_key(colours, slice(None))] = self._compute(colours)
        return codes

    def _bits(self, last_code: int) -> Array:
        """2 MB, which stay in the processor's cache."""

        def slab(first: int) -> Array:
            opaque = (np.arange(first, first + _SLAB, dtype="<u4") | u32(0xFF000000)).view(np.uint8)
            return np.packbits(
                self._compute(read_only(opaque.reshape(-1, 4))) <= last_code, bitorder="little"
            )

        return np.concatenate(map_threads(slab, range(0, 1 << 24, _SLAB))).view("<u4")


def _is_worth_a_table(image: ArrayLike) -> bool:
    is_rgb_bytes = isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[-1:] == (3,)
    return is_rgb_bytes and np.size(image) >= 3 * _PIXELS_WORTH_A_TABLE


@kernel
def _compute_codes(
    pixels: Array, curve: Floats, formula: ColourStep, surface: ColourStep, planes: Floats, codes: Array
) -> None:
    for start in range(0, len(pixels), RUN):
        written = codes[start : start + RUN]
        for i in range(convert_run(pixels[start : start + RUN], curve, formula, planes)):
            planes[i] = apply(surface, planes[i], planes[RUN + i], planes[2 * RUN + i])
        for i in range(len(written)):
            written[i] = encode_phi(planes[i])


@intrinsic  # type: ignore[untyped-decorator]
def _word_at(typing_context: Any, array: Any, offset: Any) -> Any:
    """Four bytes from any offset in one load, which numba's indexing cannot express."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word = context.get_value_type(uint32).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), word), align=1)

    return uint32(array, offset), generate


@inline
def _key(pixels: Array, i: Any) -> Any:
    return u32(pixels[i, 0]) | u32(pixels[i, 1]) << u32(8) | u32(pixels[i, 2]) << u32(16)


@kernel
def _read_codes(table: Array, pixels: Array, codes: Array) -> None:
    last = len(pixels) - 1  # has no fourth byte after it
    for first in range(0, last - 7, 8):  # in eights, so that LLVM unrolls instead of using slow gathers
        for i in range(8):
            codes[u64(first + i)] = table[_word_at(pixels, 3 * (first + i)) & u32(0xFFFFFF)]
    for i in range(last // 8 * 8, last + 1):
        codes[i] = table[_key(pixels, i)]


@kernel
def _read_bits(bits: Array, pixels: Array, out: Array) -> None:
    last = len(pixels) - 1
    for i in range(last):
        out[i] = _bit(bits, _word_at(pixels, 3 * i))
    out[last] = _bit(bits, _key(pixels, last))


@inline
def _bit(bits: Array, word: u32) -> u32:
    return u32(bits[u64(word >> u32(5) & u32(0x7FFFF))] >> (word & u32(31)) & u32(1))
