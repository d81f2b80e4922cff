"""One model's mask at one rho, as a bit for each 8-bit colour. At 2 MB it stays in the processor's cache."""

from collections.abc import Callable

import numpy as np

from napari_skin.colorimetry.pixels import Array
from napari_skin.models.colour_table import colour_key, word_at
from napari_skin.runtime.compiled import inline, kernel

_SLAB = 1 << 19


class MaskTable:
    """Built at its second use, so a rho that a slider only passes through never pays for it."""

    def __init__(self, mask: Callable[[Array], Array]) -> None:
        self._mask = mask
        self._used = False
        self._bits: Array | None = None

    def bits(self) -> Array | None:
        if self._used and self._bits is None:
            opaque = np.arange(_SLAB, dtype="<u4") | np.uint32(0xFF000000)
            slabs = (
                (opaque + first).view(np.uint8).reshape(-1, 256, 4) for first in range(0, 1 << 24, _SLAB)
            )
            self._bits = np.concatenate([np.packbits(self._mask(s), bitorder="little") for s in slabs]).view(
                "<u4"
            )
        self._used = True
        return self._bits


@inline
def _bit(bits: Array, word: np.uint32) -> np.uint32:
    held = bits[np.uint64((word >> np.uint32(5)) & np.uint32(0x7FFFF))]
    return np.uint32((held >> (word & np.uint32(31))) & np.uint32(1))


@kernel
def look_up_mask(bits: Array, pixels: Array, out: Array) -> None:
    """Write 0 or 1 into the bytes ``out`` for N x 3 or N x 4 uint8 pixels."""
    if pixels.shape[1] == 4:
        for i in range(len(pixels)):
            word = word_at(pixels, 4 * i)
            out[i] = _bit(bits, word) & np.uint32(word > np.uint32(0xFFFFFF))
        return
    last = len(pixels) - 1  # has no fourth byte after it
    for i in range(last):
        out[i] = _bit(bits, word_at(pixels, 3 * i))
    out[last] = _bit(bits, colour_key(pixels, last))
