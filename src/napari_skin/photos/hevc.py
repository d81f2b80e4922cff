"""The colour codes in an HEVC stream's sequence parameter set (ITU-T H.265, 7.3.2.2 and E.2.1)."""

import re
import struct
from contextlib import suppress

from napari_skin.photos.bits import Bits

_SEQUENCE_SET, _EXPLICIT_ASPECT = 33, 255
_LONGEST_HEADER = 1 << 20


def stream_codes(heic: bytes) -> tuple[int, int] | None:
    """The primaries and transfer of the first stream that states them."""
    for box in re.finditer(b"hvcC\1", heic[:_LONGEST_HEADER]):
        with suppress(ValueError, IndexError, struct.error):
            at = box.start() + 27
            for _ in range(heic[at - 1]):
                kind, count, at = heic[at] & 63, struct.unpack_from(">H", heic, at + 1)[0], at + 3
                for _ in range(count):
                    start, at = at + 2, at + 2 + struct.unpack_from(">H", heic, at)[0]
                    if kind == _SEQUENCE_SET and (codes := _codes(heic[start + 2 : at])):
                        return codes
    return None


def _codes(unit: bytes) -> tuple[int, int] | None:
    bits = Bits(unit.replace(b"\0\0\3", b"\0\0"), "big")
    layers = bits(8) >> 1 & 7
    bits(96)  # profile, tier and level
    present = [bits(2) for _ in range(8 * bool(layers))][:layers]
    bits(sum(88 * (flags >> 1) + 8 * (flags & 1) for flags in present))
    bits(_numbers(bits, 2) == 3)  # the id and the chroma format
    _numbers(bits, 2)  # the size
    _numbers(bits, 4 * bits())  # the crop
    order_bits = _numbers(bits, 3) + 4
    _numbers(bits, 3 * (layers + 1 if bits() else 1) + 6)  # buffers and block sizes
    if bits() and bits():
        _skip_scaling_lists(bits)
    if bits(3) & 1:  # PCM
        bits(8), _numbers(bits, 2), bits()
    _skip_reference_sets(bits)
    if bits():
        bits(_numbers(bits) * (order_bits + 1))
    if not bits(3) & 1:  # no usability information
        return None
    if bits() and bits(8) == _EXPLICIT_ASPECT:
        bits(32)
    bits(bits())  # overscan
    return (bits(8), bits(8)) if bits() and bits(5) & 1 else None


def _numbers(bits: Bits, count: int = 1) -> int:
    """Read ``count`` Exp-Golomb numbers, and return the last."""
    value = 0
    for _ in range(count):
        zeros = 0
        while not bits():
            zeros += 1
        value = (1 << zeros) - 1 + bits(zeros)
    return value


def _skip_scaling_lists(bits: Bits) -> None:
    for size in range(4):
        for _ in range(2 if size == 3 else 6):
            _numbers(bits, min(64, 16 << 2 * size) + (size > 1) if bits() else 1)


def _skip_reference_sets(bits: Bits) -> None:
    pictures = 0
    for position in range(_numbers(bits)):
        if position and bits():  # predicted from the set before
            bits(), _numbers(bits)
            pictures = sum(bits() or bits() for _ in range(pictures + 1))
        else:
            for _ in range(pictures := _numbers(bits) + _numbers(bits)):
                _numbers(bits), bits()
