"""From a file to upright sRGB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import packed
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.photos.colour_management import profile_works, to_srgb
from napari_skin.photos.pillow_formats import OPENERS, open_with_pillow
from napari_skin.photos.stored import MAX_PIXELS, ImageFile
from napari_skin.types import PathLike

_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_image(path: PathLike) -> Array:
    """Read a photograph as upright, colour-managed sRGB. docs/formats/photographs.md lists the formats.

    A file that is missing, damaged or over 300 megapixels raises a `SkinError`.

    Parameters
    ----------
    path : path
        Of several frames or pages, the first is read.

    Returns
    -------
    (H, W, 3 or 4) array
        uint8, or uint16 or float32 (0..1) when the file holds more. A fourth channel is alpha.

    Examples
    --------
    >>> ns.read_image(ns.sample_path()).shape
    (512, 512, 3)
    """
    with open_image_file(path) as stored:
        return packed(stored.orientation.upright(to_srgb(stored.decode(), stored.encoding)))


@contextmanager
def open_image_file(path: PathLike) -> Iterator[ImageFile]:
    """Read the header. Whatever goes wrong in the block becomes a `SkinError` that names the file."""
    try:
        with Path(path).expanduser().open("rb") as file:
            stored = _open(file)
            height, width = stored.shape
            if not 0 < height * width <= MAX_PIXELS:
                raise SkinError(
                    f"it is {width} x {height}, and the limit is {MAX_PIXELS // 10**6} megapixels"
                )
            yield _with_usable_profile(stored, path)
    except SkinWarning:  # the caller has made warnings errors
        raise
    except SkinError as error:
        raise SkinError(f"{path}: {error}.") from None
    except MemoryError as error:
        raise SkinError(f"{path}: too large for this computer's free memory.") from error
    except Exception as error:  # each decoder has its own exceptions
        cause = getattr(error, "strerror", None) or f"the file is damaged or truncated ({str(error).strip()})"
        raise SkinError(f"{path}: {cause}.") from error


def _open(file: IO[bytes]) -> ImageFile:
    head = file.read(32)
    file.seek(0)
    if head.startswith(tuple(OPENERS)):
        return open_with_pillow(file, head)
    if head.startswith(_TIFF_MAGIC):
        from napari_skin.photos.tiff import open_tiff

        return open_tiff(file)
    if head[4:8] == b"ftyp":
        from napari_skin.photos.heif import open_heif

        return open_heif(file)
    raise SkinError(
        "not a JPEG, PNG, TIFF, WebP, HEIC, AVIF, BMP or GIF picture" if head else "the file is empty"
    )


def _with_usable_profile(stored: ImageFile, path: PathLike) -> ImageFile:
    profile, colours = stored.encoding.profile, stored.encoding.colours
    if profile is None or profile_works(profile, colours):
        return stored
    if colours != "gray":  # grey files often keep the profile of the colour picture that they came from
        assumed = "with ideal inks" if colours == "cmyk" else "as sRGB"
        warnings.warn(
            f"{path}: its colour profile is damaged, so it is read {assumed}.", SkinWarning, stacklevel=5
        )
    return replace(stored, encoding=replace(stored.encoding, profile=None))
