"""TIFF, at its full depth."""

from typing import IO, Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.photos.metadata import exif_of_tiff
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.raw import open_raw
from napari_skin.photos.stored import BRIGHTEST_FLOAT, CHANNELS, Colours, Encoding, ImageFile, stretch_to_type

_COLOURS: dict[int, Colours] = {
    PHOTOMETRIC.MINISWHITE: "gray",
    PHOTOMETRIC.MINISBLACK: "gray",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.PALETTE: "rgb",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
}
_JPEG_COMPRESSIONS = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
_OF_A_SENSOR = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_MOST_SAMPLES, _PAGES_SEARCHED = 8, 8


def open_tiff(file: IO[bytes]) -> ImageFile:
    """The first page that is no thumbnail."""
    tiff = tifffile.TiffFile(file)
    first = tiff.pages.first
    pages: list[Any] = [
        first,
        *(first.pages or ())[:_PAGES_SEARCHED],
        *tiff.pages[1 : _PAGES_SEARCHED * first.is_reduced],
    ]
    if tiff.is_dng or any(each.keyframe.photometric in _OF_A_SENSOR for each in pages):
        return open_raw(file)
    page = next((each.aspage() for each in pages if not each.keyframe.is_reduced), first)
    exif = exif_of_tiff(file)
    decodes_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG_COMPRESSIONS
    colours = "rgb" if decodes_to_rgb else _COLOURS.get(page.photometric)
    if colours is None or page.samplesperpixel > _MOST_SAMPLES or page.imagedepth > 1:
        raise SkinError("this kind of TIFF is not a photograph in RGB, grey, CMYK or CIELAB")
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > tiff.filehandle.size:
        raise SkinError("the file is truncated")
    alpha = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED

    bits = _bits_in_use(page)

    def decode() -> Array:
        # As (separate samples, depth, rows, columns, contiguous samples).
        pixels = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, 2).reshape(*page.shaped[2:4], -1)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            palette = page.colormap.T if page.colormap.max() > 255 else page.colormap.T.astype(np.uint8)
            return np.asarray(palette[pixels[..., 0].astype(np.uint16)])
        depth = 16 if bits < 16 else page.bitspersample
        pixels = _full_range(pixels[..., : CHANNELS[colours] + bool(alpha)], depth, colours)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            pixels[..., 0] = 1 - pixels[..., 0] if pixels.dtype.kind == "f" else ~pixels[..., 0]
        return pixels

    declared = page.iccprofile or first.iccprofile or (exif.profile if colours == "rgb" else None)
    return ImageFile(
        (page.imagelength, page.imagewidth),
        Encoding(colours, None if colours == "lab" else declared, alpha == EXTRASAMPLE.ASSOCALPHA),
        Orientation.from_exif(page.tags.valueof("Orientation", exif.turn)),
        decode,
        page.photometric == PHOTOMETRIC.PALETTE or page.bitspersample not in (8, 16, 32, 64),
        exif.shot,
        bits,
        is_range_known=page.bitspersample != 16 or page.tags.valueof("MaxSampleValue") is not None,
    )


def _bits_in_use(page: tifffile.TiffPage) -> int:
    """MaxSampleValue may be a mere statistic, so only a whole number of bits counts."""
    if page.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK) or not 8 < page.bitspersample <= 16:
        return 16
    most = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    return most.bit_length() if most >= 255 and not most & most + 1 else page.bitspersample


def _full_range(pixels: Array, bits: int, colours: Colours) -> Array:
    if pixels.dtype.kind == "f":
        lowest, highest = pixels.min(), pixels.max()
        if not np.isfinite([lowest, highest]).all():
            raise SkinError("it holds NaN or infinite values")
        if highest > BRIGHTEST_FLOAT and colours != "lab":
            raise SkinError(f"its float pixels reach {highest:g}, where white should be 1")
        return pixels.astype(np.float32, copy=False)
    if pixels.dtype.kind not in "ub":
        raise SkinError(f"its pixels are {pixels.dtype}, not unsigned or float")
    full = stretch_to_type(pixels.view(np.uint8) if pixels.dtype.kind == "b" else pixels, bits)
    return full if full.itemsize <= 2 else (full >> (8 * full.itemsize - 16)).astype(np.uint16)
