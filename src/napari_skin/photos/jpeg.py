"""JPEG, judged whole by its pixels and not by its end marker."""

import io
import re
from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.photos.pillow_formats import through_pillow
from napari_skin.photos.stored import ImageFile

_END = b"\xff\xd9"
_SCAN_OR_END = re.compile(rb"\xff(?:\xda\0[\x08\x0a\x0c\x0e]([\1-\4])|\xd9)")
_FILLER = b"\x5a" * 256


def open_jpeg(file: IO[bytes]) -> ImageFile:
    picture = JpegImageFile(file)
    first_scan = file.tell()
    header = through_pillow(picture)

    def pixels_of(data: bytes, reduction: int) -> Array:
        if reduction > 1:
            small = JpegImageFile(io.BytesIO(data + _END))
            small.draft("RGB", (small.width // reduction, small.height // reduction))
            return np.asarray(small)
        if picture.mode == "RGB":
            return imagecodecs.jpeg8_decode(data)  # straight into the array, in two thirds of Pillow's time
        return through_pillow(JpegImageFile(io.BytesIO(data + _END))).decode()

    def decode(reduction: int = 1) -> Array:
        file.seek(0)
        pixels = pixels_of(data := file.read(), reduction)
        if is_progressive := picture.info.get("progressive"):
            is_suspect = _lacks_scans(data, data.rindex(b"\xff\xda", 0, first_scan))
        else:  # the decoder paints what is missing mid-grey
            is_suspect = abs(pixels[-1, -1] - 127.5).max() < 1
        if is_suspect:
            end = (data + _END).index(_END, first_scan)
            # More data changes nothing, unless the decoder had run out.
            if (is_progressive and end == len(data)) or not np.array_equal(
                pixels, pixels_of(data[:end] + _FILLER + _END, reduction)
            ):
                raise SkinError("the file is truncated")
        return pixels

    return replace(
        header,
        decode=decode,
        decode_reduced=decode if picture.mode == "RGB" and min(picture.size) >= 8 else None,
    )


def _lacks_scans(data: bytes, start: int) -> bool:
    """Whether a progressive file ends before its luminance has every coefficient to the last bit."""
    missing, luminance = set(range(64)), data[start + 5]
    for marker in _SCAN_OR_END.finditer(data, start):
        if not marker[1] or len(scan := data[marker.end() : marker.end() + 2 * marker[1][0] + 3]) < 5:
            break
        if luminance in scan[:-3:2] and not scan[-1] & 15:
            missing -= set(range(scan[-3], scan[-2] + 1))
    return bool(missing)
