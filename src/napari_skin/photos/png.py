"""PNG, at its full depth and with the colour chunks of its third edition."""

import io
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from napari_skin.arrays import Array
from napari_skin.photos.metadata import LONGEST_XMP, xmp_turn
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.pillow_formats import through_pillow
from napari_skin.photos.profiles import UNSPECIFIED, space_for_codes, space_for_points
from napari_skin.photos.stored import CHANNELS, Encoding, ImageFile, stretch_to_type

_DEPTH_AT, _GREY_WITH_ALPHA = 24, 4
_XMP, _EXIF_AS_TEXT = b"XML:com.adobe.xmp\0", b"Raw profile type exif\0"


def open_png(file: IO[bytes]) -> ImageFile:
    data, chunks = _without_text(file.read())
    picture = PngImageFile(io.BytesIO(data))
    header, info, is_deep = through_pillow(picture), picture.info, data[_DEPTH_AT] == 16
    colours = "gray" if data[_DEPTH_AT + 1] == _GREY_WITH_ALPHA else header.encoding.colours
    profile = header.encoding.profile
    if len(codes := chunks.get(b"cICP", b"")) == 4 and codes[1] != UNSPECIFIED:
        profile = space_for_codes(codes[0], codes[1], narrow=not codes[3])
    elif "icc_profile" not in info and "srgb" in info:
        profile = None
    elif "icc_profile" not in info and (info.get("gamma") or "chromaticity" in info):
        profile = space_for_points(info.get("chromaticity"), 1 / (info.get("gamma") or 1 / 2.2))
    header = replace(header, encoding=Encoding(colours, profile))
    if header.orientation == Orientation() and _XMP in chunks:
        header = replace(header, orientation=Orientation.from_exif(xmp_turn(_text_of(chunks[_XMP]))))
    if not is_deep:
        return header

    def decode() -> Array:  # Pillow would cut it to 8 bits
        return np.atleast_3d(imagecodecs.png_decode(data))

    bits = max(chunks.get(b"sBIT", b"")[: CHANNELS[colours]], default=0)
    if 8 <= bits < 16:
        pixels = decode()
        return replace(
            header, decode=lambda: pixels, more_than_bytes=True, bits=16 if _is_scaled(pixels, bits) else bits
        )
    return replace(header, decode=decode, more_than_bytes=True, is_range_known=bool(bits))


def _without_text(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """Pillow takes long text for an attack. Also return the chunks that it does not read for us."""
    view, chunks, kept_from, at = memoryview(data), {}, 0, 8
    parts = []
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        body, end = view[at + 8 : at + 8 + length], at + 12 + length
        if kind in (b"cICP", b"sBIT"):
            chunks[kind] = bytes(body)
        elif kind in (b"tEXt", b"zTXt", b"iTXt") and body[: len(_EXIF_AS_TEXT)] != _EXIF_AS_TEXT:
            if kind == b"iTXt" and body[: len(_XMP)] == _XMP:
                chunks[_XMP] = bytes(body[len(_XMP) :])
            parts.append(view[kept_from:at])
            kept_from = end
        at = end
    return b"".join([*parts, view[kept_from:]]) if parts else data, chunks


def _text_of(chunk: bytes) -> bytes:
    """Of an iTXt chunk, after its keyword."""
    text = chunk[2:].split(b"\0", 2)[-1]
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(text, LONGEST_XMP) if chunk[:1] == b"\1" else text
    return b""


def _is_scaled(pixels: Array, bits: int) -> bool:
    """PNG wants samples scaled to fill 16 bits, but cameras often leave them low. Scaled ones have gaps."""
    levels = np.unique(pixels[:: len(pixels) // 256 + 1, :, : 3 if pixels.shape[2] > 2 else 1])
    top = levels >> 16 - bits
    by_ratio = np.rint(np.rint(levels * ((2**bits - 1) / 65535)) * (65535 / (2**bits - 1)))
    ways = (top << 16 - bits, stretch_to_type(top, bits), by_ratio)
    return any(np.array_equal(levels, way) for way in ways)
