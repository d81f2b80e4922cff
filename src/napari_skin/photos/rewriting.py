"""A photograph's file with other pixels, and all else as it was."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin, TiffImagePlugin, WebPImagePlugin
from PIL.ExifTags import IFD, Base

from napari_skin.arrays import Array
from napari_skin.photos import jpeg_xl
from napari_skin.photos.metadata import XMP_TURN, xmp_within
from napari_skin.photos.profiles import Profile, RgbSpace, codes_for, icc_for
from napari_skin.photos.reading import TIFF_MAGIC

_OF_THE_PIXELS = (
    b"IHDR",
    b"PLTE",
    b"IDAT",
    b"IEND",
    b"tRNS",
    b"bKGD",
    b"hIST",
    b"sBIT",
    b"acTL",
    b"fcTL",
    b"fdAT",
)
_TEXT_NOTES = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright),
)
_TIFF_NOTES = (*_TEXT_NOTES, Base.Orientation, Base.XMLPacket, Base.IPTCNAA, Base.ImageResources)
_LOSSY_WEBP, _PNG_LEVEL = 95, 3


def rewritten(original: bytes, pixels: Array, profile: Profile) -> bytes | None:
    """``pixels`` lie as the file stores them. None for a format that is not written."""
    if original.startswith(b"\xff\xd8"):
        return _jpeg(original, pixels)
    if original.startswith(b"\x89PNG"):
        return _png(pixels, [chunk for chunk in _png_chunks(original) if chunk[4:8] not in _OF_THE_PIXELS])
    if original.startswith(TIFF_MAGIC):
        return _tiff(original, pixels, profile)
    if original.startswith(b"RIFF"):
        notes = WebPImagePlugin.WebPImageFile(io.BytesIO(original)).info
        kept = {name: notes[name] for name in ("icc_profile", "exif", "xmp") if name in notes}
        is_lossless = b"VP8 " not in original[: original.find(b"VP8L")]
        return _by_pillow(pixels, "WEBP", lossless=is_lossless, quality=_LOSSY_WEBP, exact=True, **kept)
    return _by_pillow(pixels, "BMP") if original.startswith(b"BM") and pixels.shape[2] == 3 else None


def _by_pillow(pixels: Array, kind: str, **options: Any) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _jpeg(original: bytes, pixels: Array) -> bytes:
    """Under its own quantisation, most of what did not move comes out the same."""
    picture = JpegImagePlugin.JpegImageFile(io.BytesIO(original))
    encoded = _by_pillow(
        pixels,
        "JPEG",
        qtables=picture.quantization,
        subsampling=max(JpegImagePlugin.get_sampling(picture), 0),
    )
    segments = []
    for name, body in picture.applist:
        # The first tells of the old encoding. The second points at further pictures, which are not kept.
        if not body.startswith((b"Adobe", b"MPF\0")) or name not in ("APP14", "APP2"):
            marker = 0xFE if name == "COM" else 0xE0 + int(name[3:])
            segments.append(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body)
    return b"".join([encoded[:2], *segments, encoded[4 + int.from_bytes(encoded[4:6]) :]])


def _png_chunks(data: bytes) -> Iterator[bytes]:
    at = 8
    while at + 12 <= len(data) and data[at + 4 : at + 8] != b"IEND":
        yield data[at : (at := at + 12 + int.from_bytes(data[at : at + 4]))]


def _png(pixels: Array, chunks: list[bytes]) -> bytes:
    encoded = bytes(
        imagecodecs.png_encode(
            np.ascontiguousarray(pixels), level=_PNG_LEVEL, filter=imagecodecs.PNG.FILTER.SUB
        )
    )
    return b"".join([encoded[:33], *chunks, encoded[33:]])


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _tiff(original: bytes, pixels: Array, profile: Profile) -> bytes:
    import tifffile

    page = tifffile.TiffFile(io.BytesIO(original)).pages.first
    tags = [page.tags[code].astuple() for code in _TIFF_NOTES if code in page.tags]
    exif = _exif_of(original)
    directories = {code: found for code in (IFD.Exif, IFD.GPSInfo) if (found := exif.get_ifd(code))}
    tifffile.imwrite(
        file := io.BytesIO(),
        pixels,
        byteorder=page.parent.byteorder,
        photometric="rgb",
        extrasamples=("unassalpha",) * (pixels.shape[2] - 3) or None,
        compression=None if page.compression == tifffile.COMPRESSION.NONE else "zlib",
        resolution=page.resolution,
        resolutionunit=page.resolutionunit,
        iccprofile=page.iccprofile or icc_for(profile),
        metadata=None,
        software=False,
        # tifffile writes no EXIF, so each directory first gets the unused code before its own.
        extratags=[*tags, *((code - 1, 4, 1, 0, True) for code in directories)],
    )
    file.seek(0)
    written, order = tifffile.TiffFile(file).pages.first.tags, page.parent.byteorder
    for code, entries in directories.items():
        directory = TiffImagePlugin.ImageFileDirectory_v2(prefix=original[:2], group=code)
        directory.update(
            {tag: value for tag, value in entries.items() if tag not in (IFD.Interop, IFD.MakerNote)}
        )
        end = file.seek(file.seek(0, io.SEEK_END) + 1 & ~1)
        file.write(directory.tobytes(end))
        file.seek(written[code - 1].offset)
        file.write(struct.pack(f"{order}HHII", code, 4, 1, end))
    return file.getvalue()


def as_png(original: bytes, upright: Array, profile: Profile, taken: datetime | None = None) -> bytes:
    """For any other format, with its EXIF and XMP. Raw files keep when they were ``taken`` in many places."""
    chunks, exif = [], _exif_of(original)
    if isinstance(profile, RgbSpace) and (codes := codes_for(profile)):
        chunks.append(_chunk(b"cICP", bytes([*codes, 0, not profile.narrow])))
    if icc := icc_for(profile):
        chunks.append(_chunk(b"iCCP", b"profile\0\0" + zlib.compress(icc)))
    kept = Image.Exif()
    kept.update({tag: exif[tag] for tag in _TEXT_NOTES if tag in exif})
    for code in (IFD.Exif, IFD.GPSInfo):
        if entries := {
            tag: value for tag, value in exif.get_ifd(code).items() if tag not in (IFD.Interop, IFD.MakerNote)
        }:
            kept[code] = entries
    if taken:
        kept[IFD.Exif] = {Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"} | kept.get(IFD.Exif, {})
    if len(kept):
        chunks.append(_chunk(b"eXIf", kept.tobytes()[6:]))
    if xmp := XMP_TURN.sub(lambda found: found[0][:-1] + b"1", xmp_within(original)):
        chunks.append(_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp))
    return _png(upright, chunks)


def _exif_of(original: bytes) -> Image.Exif:
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, LookupError, TypeError, OSError, struct.error):
        if original[:2] in (b"II", b"MM"):
            exif.load_from_fp(io.BytesIO(original))
        elif original.startswith(jpeg_xl.MAGIC):
            exif.load(jpeg_xl.exif_in(original))
        elif original.startswith(b"\xff\xd8"):
            return JpegImagePlugin.JpegImageFile(io.BytesIO(original)).getexif()
        elif original[4:8] == b"ftyp":
            import pi_heif

            exif.load(pi_heif.open_heif(io.BytesIO(original)).info.get("exif") or b"")
    return exif
