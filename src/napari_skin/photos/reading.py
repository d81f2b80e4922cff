"""From a file to upright sRGB."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import check_image, packed
from napari_skin.errors import SkinError, SkinWarning, check_number
from napari_skin.photos import jpeg_xl
from napari_skin.photos.capture import Capture
from napari_skin.photos.colour_management import profile_works
from napari_skin.photos.jpeg import open_jpeg
from napari_skin.photos.metadata import sidecar_turn
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.pillow_formats import OPENERS, through_pillow
from napari_skin.photos.png import open_png
from napari_skin.photos.raw import open_raw
from napari_skin.photos.resizing import pixels_at
from napari_skin.photos.stored import CHANNELS, MAX_PIXELS, ImageFile
from napari_skin.photos.suffixes import is_raw
from napari_skin.types import PathLike

TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


ImageLike = ArrayLike | Capture | PathLike

_FOURTEEN_BITS, _LEAST_DEEP = (1 << 14) - 1, 256


def read_image(path: PathLike, *, bits: int | None = None) -> Array:
    """Read a photograph as upright, colour-managed sRGB. docs/formats/photographs.md lists the formats.

    A file that is missing, damaged or over 300 megapixels raises a `SkinError`.

    Parameters
    ----------
    path : path
        Of several frames or pages, the first is read.
    bits : int, optional
        How many of a 16-bit file's bits are in use, 8 to 16, where the file does not say.

    Returns
    -------
    (H, W, 3 or 4) array
        uint8, or uint16 or float32 (0..1) when the file holds more. A fourth channel is alpha.

    Examples
    --------
    >>> ns.read_image(ns.sample_path()).shape
    (512, 512, 3)
    """
    capture = read_capture(path, bits=bits)
    with _naming(path):
        return capture.srgb


def read_capture(path: PathLike, *, bits: int | None = None) -> Capture:
    """Read a photograph without clipping it to sRGB, for `measure` and `calibrate`.

    Parameters
    ----------
    path, bits
        As for `read_image`.

    Returns
    -------
    Capture
        It keeps wide-gamut colours and highlights, and knows which pixels the camera clipped. Its ``srgb`` is
        what `read_image` gives, and its ``shot`` has the ``time``, ``camera`` and ``exposure``.

    Examples
    --------
    >>> ns.read_capture(ns.sample_path()).srgb.shape
    (512, 512, 3)
    """
    check_number("The number of bits", bits, 8, 16, whole=True, optional=True)
    capture = read_quietly(path, bits)
    _warn_of_doubts(path, capture)
    return capture


def read_quietly(path: PathLike, bits: int | None = None) -> Capture:
    """`read_capture`, for a caller that reports the doubts itself."""
    with open_image_file(path) as stored:
        stored = stored if bits is None else replace(stored, bits=bits, is_range_known=True)
        return capture_of(packed(stored.orientation.upright(stored.decode())), stored, Path(path).name)


def read_reduced(path: PathLike, most_pixels: int) -> tuple[Capture, tuple[int, int]]:
    """Halved until it has no more pixels than that, if decoding can do so; and its whole upright shape."""
    with open_image_file(path) as stored:
        level = next((level for level in range(3) if pixels_at(stored.shape, level) <= most_pixels), 3)
        decoded = stored.decode_reduced(1 << level) if level and stored.decode_reduced else stored.decode()
        capture = capture_of(packed(stored.orientation.upright(decoded)), stored, Path(path).name)
        capture.srgb  # noqa: B018 (so that its errors, too, name the file)
    _warn_of_doubts(path, capture)
    return capture, stored.orientation.upright_shape(stored.shape)


def _warn_of_doubts(path: PathLike, capture: Capture) -> None:
    for doubt in capture.doubts:
        warnings.warn(f"{path}: {doubt[0].lower()}{doubt[1:]}", SkinWarning, stacklevel=4)


def capture_of(decoded: Array, header: ImageFile, name: str) -> Capture:
    """A file's pixels as a `Capture`."""
    pixels, doubts = header.full_range(decoded), list(header.doubts)
    if not header.is_range_known and header.encoding.profile is None and pixels.dtype == np.uint16:
        colours = pixels[..., : CHANNELS[header.encoding.colours]]
        # Multiples of 257 are 8-bit values scaled up, however dark.
        if _LEAST_DEEP <= (most := int(colours.max())) <= _FOURTEEN_BITS and (colours[::4, ::4] % 257).any():
            doubts.append(
                f"Its values reach only {most:,} of 65,535, so it is read as nearly black. If it holds "
                f"{max(10, most.bit_length() + 1 & ~1)}-bit data, save it scaled to 16 bits, or give bits=."
            )
    has_headroom = pixels.dtype.kind == "f" and header.encoding.colours != "lab" and pixels.max() > 1.01
    return Capture(pixels, header.encoding, header.shot, name, tuple(doubts), bool(has_headroom))


def as_capture(image: ImageLike) -> Capture:
    if isinstance(image, Capture):
        return image
    return read_capture(image) if isinstance(image, str | os.PathLike) else Capture(check_image(image))


@contextmanager
def open_image_file(path: PathLike) -> Iterator[ImageFile]:
    """Read the header. Whatever goes wrong in the block becomes a `SkinError` that names the file."""
    with _naming(path), (place := Path(path).expanduser()).open("rb") as file:
        stored = _open(file, place)
        height, width = stored.shape
        if not 0 < height * width <= MAX_PIXELS:
            raise SkinError(f"it is {width} x {height}, and the limit is {MAX_PIXELS // 10**6} megapixels")
        if turn := sidecar_turn(place):
            stored = replace(stored, orientation=Orientation.from_exif(turn))
        yield _with_usable_profile(stored)


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except SkinError as error:
        raise SkinError(f"{path}: {error}.") from error.__cause__
    except MemoryError as error:
        raise SkinError(f"{path}: too large for this computer's free memory.") from error
    except Exception as error:  # each decoder has its own exceptions
        cause = getattr(error, "strerror", None) or f"the file is damaged or truncated ({str(error).strip()})"
        raise SkinError(f"{path}: {cause}.") from error


def _open(file: IO[bytes], path: Path) -> ImageFile:
    """By its content. Only raw files, which come in too many forms, are also known by their names."""
    head = file.read(32)
    file.seek(0)
    if head.startswith(b"\xff\xd8\xff"):
        return open_jpeg(file)
    if head.startswith(b"\x89PNG"):
        return open_png(file)
    if head.startswith(jpeg_xl.MAGIC):
        return jpeg_xl.open_jpeg_xl(file)
    for magic, opener in OPENERS.items():
        if head.startswith(magic):
            return through_pillow(opener(file))
    if head and is_raw(path):
        return open_raw(file)
    if head.startswith(TIFF_MAGIC):
        from napari_skin.photos.tiff import open_tiff

        return open_tiff(file)
    if head[4:8] == b"ftyp":
        from napari_skin.photos.heif import open_heif

        return open_heif(file)
    kinds = "JPEG, PNG, TIFF, WebP, HEIC, AVIF, JPEG XL, BMP, GIF or camera raw"
    raise SkinError(f"not a {kinds} picture" if head else "the file is empty")


def _with_usable_profile(stored: ImageFile) -> ImageFile:
    encoding = stored.encoding
    if encoding.profile is None or profile_works(encoding):
        return stored
    if (
        encoding.colours != "gray"
    ):  # grey files often keep the profile of the colour picture that they came from
        assumed = "with ideal inks" if encoding.colours == "cmyk" else "as sRGB"
        stored.doubts.append(f"Its colour profile is damaged, so it is read {assumed}.")
    return replace(stored, encoding=replace(encoding, profile=None))
