"""A model's mask as one bit for each 8-bit colour: 2 MB, and three times as fast as scoring."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from napari_skin.colorimetry.pixels import Array
from napari_skin.runtime.compiled import kernel

_COLOURS = 1 << 24
_PIXELS_THAT_EARN_A_TABLE = _COLOURS // 2
_MODELS_REMEMBERED = 8

_lock = threading.Lock()
_pixels_or_table: OrderedDict[Hashable, int | Array] = OrderedDict()


def earned_table(key: Hashable, pixels: int, mask: Callable[[Array], Array]) -> Array | None:
    """The table for ``key``, once earlier calls have scored enough pixels to show that it will pay.

    So a first use, or a rho that a slider only passes through, never builds one.
    """
    with _lock:
        known = _pixels_or_table.pop(key, 0)
        _pixels_or_table[key] = known + pixels if isinstance(known, int) else known
        if len(_pixels_or_table) > _MODELS_REMEMBERED:
            _pixels_or_table.popitem(last=False)
        if not isinstance(known, int):
            return known
        if known < _PIXELS_THAT_EARN_A_TABLE:
            return None
        table = _pixels_or_table[key] = _tabulate(mask)
        return table


def _tabulate(mask: Callable[[Array], Array]) -> Array:
    slab = 1 << 19
    words = np.arange(slab, dtype="<u4") | np.uint32(0xFF000000)
    slabs = (
        (words + np.uint32(first)).view(np.uint8).reshape(-1, 256, 4) for first in range(0, _COLOURS, slab)
    )
    return np.concatenate([np.packbits(mask(colours), bitorder="little") for colours in slabs]).view("<u4")


@intrinsic  # type: ignore[untyped-decorator]
def _word_at(typing_context: Any, array: Any, offset: Any) -> Any:
    """Four bytes from any offset in one load, which numba's indexing cannot express."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word = context.get_value_type(types.uint32).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), word), align=1)

    return types.uint32(array, offset), generate


@kernel
def _bit(table: Array, word: np.uint32) -> np.uint32:
    bits = table[np.uint64((word >> np.uint32(5)) & np.uint32(0x7FFFF))]
    return np.uint32((bits >> (word & np.uint32(31))) & np.uint32(1))


@kernel
def look_up(table: Array, pixels: Array, out: Array) -> None:
    """Write 0 or 1 into the bytes ``out`` for N x 3 or N x 4 uint8 pixels."""
    if pixels.shape[1] == 4:
        for i in range(len(pixels)):
            word = _word_at(pixels, 4 * i)
            out[i] = _bit(table, word) & np.uint32(word > np.uint32(0xFFFFFF))
        return
    last = len(pixels) - 1  # has no fourth byte after it
    for i in range(last):
        out[i] = _bit(table, _word_at(pixels, 3 * i))
    out[last] = _bit(table, np.uint32(pixels[last, 0] + 256 * pixels[last, 1] + 65536 * pixels[last, 2]))
