"""JPEG XL. Its decoder gives only pixels, so the header is read here (ISO/IEC 18181-1, annex D)."""

import io
import struct
from typing import IO

import imagecodecs
import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.errors import SkinError
from napari_skin.photos.bits import Bits
from napari_skin.photos.jpeg import open_jpeg
from napari_skin.photos.metadata import exif_in_bytes
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import LINEAR, RgbSpace, points_for_code
from napari_skin.photos.stored import CHANNELS, Colours, Encoding, ImageFile, stretch_to_type
from napari_skin.runtime.threads import CORES

MAGIC = (b"\xff\x0a", b"\0\0\0\x0cJXL ")

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT, _BLACK, _MOSAIC = 0, 2, 4, 5
_GREY, _XYB, _CUSTOM = 1, 2, 2
_LONGEST_HEADER = 4096
_UNREAD_PROFILE = "Its ICC profile cannot be read from a lossless JPEG XL file, so it is read as sRGB."


def open_jpeg_xl(file: IO[bytes]) -> ImageFile:
    boxes = _boxes(data := file.read())
    if b"jbrd" in boxes:  # a repacked JPEG, which comes back byte for byte
        return open_jpeg(io.BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=CORES)))
    bits = Bits((boxes.get(b"jxlc") or boxes.get(b"jxlp") or data)[2:_LONGEST_HEADER], "little")
    shape, turn, depth, extras = _size(bits), 1, 8, []
    encoding, doubts = Encoding("rgb"), []
    if not bits():
        if bits():
            turn = bits(3) + 1
            _skip_optional_headers(bits)
        depth, _ = _depth(bits), bits()
        extras = [_extra_channel(bits) for _ in range(_pick(bits, (0, 0), (1, 0), (2, 4), (1, 12)))]
        is_lossy = bits()
        colours, space = _colour_space(bits)
        if space is None and is_lossy:  # in place of an ICC profile's space, the decoder gives linear sRGB
            space = RgbSpace(transfer=LINEAR)
        doubts = [_UNREAD_PROFILE] * (space is None)
        encoding = Encoding(colours, space, extras[:1] == [(_ALPHA, 1)])
    if any(kind == _BLACK for kind, _ in extras):
        raise SkinError("JPEG XL in CMYK cannot be read")

    def decode() -> Array:
        pixels = np.atleast_3d(imagecodecs.jpegxl_decode(data, 0, keeporientation=True, numthreads=CORES))
        pixels = (
            pixels if pixels.shape[:2] == shape else np.moveaxis(pixels, 0, 2)
        )  # extra channels lie apart
        kept = pixels[..., : CHANNELS[encoding.colours] + any(kind == _ALPHA for kind, _ in extras[:1])]
        return kept.astype(np.float32) if kept.dtype.kind == "f" else stretch_to_type(kept, depth)

    shot = exif_in_bytes(exif_in(data)).shot
    return ImageFile(shape, encoding, Orientation.from_exif(turn), decode, depth > 8, shot, doubts=doubts)


def exif_in(data: bytes) -> bytes:
    exif = _boxes(data).get(b"Exif", bytes(4))
    return exif[4 + int.from_bytes(exif[:4]) :]


def _boxes(data: bytes) -> dict[bytes, bytes]:
    """The start of each kind of box in a container. The parts of a split stream are joined."""
    boxes, at = dict[bytes, bytes](), 0
    while data.startswith(MAGIC[1]) and at + 8 <= len(data):
        (size, kind), start = struct.unpack_from(">I4s", data, at), at + 8
        if size == 1:
            size, start = struct.unpack_from(">Q", data, start)[0], start + 8
        at = max(at + size, start) if size else len(data)
        start += 4 * (kind == b"jxlp")
        if len(before := boxes.get(kind, b"")) < _LONGEST_HEADER:
            boxes[kind] = before + data[start : min(at, start + (1 << 16))]
    return boxes


def _pick(bits: Bits, *forms: tuple[int, int]) -> int:
    """Two bits choose one of four forms, each an offset and a number of bits."""
    offset, count = forms[bits(2)]
    return offset + bits(count)


def _enum(bits: Bits) -> int:
    return _pick(bits, (0, 0), (1, 0), (2, 4), (18, 6))


def _size(bits: Bits) -> tuple[int, int]:
    is_small = bits()

    def side() -> int:
        return 8 * (bits(5) + 1) if is_small else _pick(bits, (1, 9), (1, 13), (1, 18), (1, 30))

    height, ratio = side(), bits(3)
    return height, height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side()


def _skip_optional_headers(bits: Bits) -> None:
    if bits():  # the size to show it at
        _size(bits)
    if bits():  # a preview
        forms = ((16, 0), (32, 0), (1, 5), (33, 9)) if bits() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        _pick(bits, *forms)
        if not bits(3):
            _pick(bits, *forms)
    if bits():  # an animation
        for lengths in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32)):
            bits(lengths[bits(2)])
        bits()


def _depth(bits: Bits) -> int:
    if not bits():
        return _pick(bits, (8, 0), (10, 0), (12, 0), (1, 6))
    depth, _ = _pick(bits, (32, 0), (16, 0), (24, 0), (1, 6)), bits(4)
    return depth


def _extra_channel(bits: Bits) -> tuple[int, int]:
    """Its kind, and whether the colours are premultiplied by it."""
    if bits():
        return _ALPHA, 0
    kind, _, _ = _enum(bits), _depth(bits), _pick(bits, (0, 0), (3, 0), (4, 0), (1, 3))
    bits(8 * _pick(bits, (0, 0), (0, 4), (16, 5), (48, 10)))  # its name
    bits(64 if kind == _SPOT else (0, 2, 4, 8)[bits(2)] if kind == _MOSAIC else 0)
    return kind, bits(kind == _ALPHA)


def _colour_space(bits: Bits) -> tuple[Colours, RgbSpace | None]:
    """None where an ICC profile follows."""
    if bits():
        return "rgb", RgbSpace()
    has_profile, kind = bits(), _enum(bits)
    colours: Colours = "gray" if kind == _GREY else "rgb"
    if has_profile or kind == _XYB:
        return colours, None
    white = _points(bits, 2) if (code := _enum(bits)) == _CUSTOM else points_for_code(code)[:2]
    corners: tuple[float, ...] = srgb.POINTS[2:]
    if kind != _GREY:
        corners = _points(bits, 6) if (code := _enum(bits)) == _CUSTOM else points_for_code(code)[2:]
    if bits():
        return colours, RgbSpace((*white, *corners), gamma=1e7 / bits(24))
    return colours, RgbSpace((*white, *corners), _enum(bits))


def _points(bits: Bits, count: int) -> tuple[float, ...]:
    packed = (_pick(bits, (0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)) for _ in range(count))
    return tuple((-(value + 1 >> 1) if value & 1 else value >> 1) / 1e6 for value in packed)
