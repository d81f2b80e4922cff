"""Remembering Phi for each 8-bit colour that large pictures have held.

A photograph repeats each colour tens of times, so a table that fills as colours are met pays on its first
use. It holds Phi, not the probability, so one table serves every rho. Threads may fill an entry at once,
since they write the same value.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.colorimetry.spaces import RUN, Conversion
from napari_skin.models.surfaces import Surface, compute_codes
from napari_skin.runtime.compiled import inline, kernel


def new_table() -> Array:
    """32 MB of zeros, which is the code for a colour not met yet."""
    return np.zeros(1 << 24, np.uint16)


@intrinsic  # type: ignore[untyped-decorator]
def word_at(typing_context: Any, array: Any, offset: Any) -> Any:
    """Four bytes from any offset in one load, which numba's indexing cannot express."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word = context.get_value_type(types.uint32).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), word), align=1)

    return types.uint32(array, offset), generate


@inline
def _look_up(table: Array, pixels: Array, step: int, codes: Array) -> None:
    last = len(pixels) - 1  # may have no fourth byte after it
    for first in range(0, last - 7, 8):  # in eights, so that LLVM unrolls instead of using slow gathers
        for i in range(8):
            codes[np.uint64(first + i)] = table[word_at(pixels, step * (first + i)) & np.uint32(0xFFFFFF)]
    for i in range(last // 8 * 8, last + 1):
        codes[i] = table[colour_key(pixels, i)]


@inline
def _all_known(codes: Array) -> bool:
    missing = False
    for i in range(len(codes)):
        missing |= codes[i] == 0
    return not missing


@inline
def colour_key(pixels: Array, i: int) -> np.uint32:
    return np.uint32(pixels[i, 0] + 256 * pixels[i, 1] + 65536 * pixels[i, 2])


@kernel
def look_up_codes(
    pixels: Array, how: Conversion, shape: Surface, planes: Floats, table: Array, codes: Array
) -> None:
    """`compute_codes` for uint8 pixels, scoring only the colours that ``table`` lacks."""
    colours, places = np.empty((RUN, 3), np.uint8), np.empty(RUN, np.intp)
    learnt = np.empty(RUN, np.uint16)
    if pixels.shape[1] == 3:  # a constant step is faster
        _look_up(table, pixels, 3, codes)
    else:
        _look_up(table, pixels, 4, codes)
    if _all_known(codes):
        return
    for start in range(0, len(pixels), RUN):
        run, written = pixels[start : start + RUN], codes[start : start + RUN]
        if _all_known(written):
            continue
        unknown = 0
        for i in range(len(run)):
            places[unknown] = i
            unknown += written[i] == 0
        for i in range(unknown):
            for channel in range(3):
                colours[i, channel] = run[places[i], channel]
        compute_codes(colours[:unknown], how, shape, planes, learnt)
        for i in range(unknown):
            table[colour_key(colours, i)] = written[places[i]] = learnt[i]
