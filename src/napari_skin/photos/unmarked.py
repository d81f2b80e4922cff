"""Knowing an output that has no mark, as release 0.1.0 wrote them all, by its name and its first bytes."""

import re
import struct
from pathlib import Path

from napari_skin.errors import SkinError
from napari_skin.photos.suffixes import is_photograph

_ENDINGS = (
    ".mask.png",
    ".overlay.jpg",
    ".segments.png",
    ".outlines.jpg",
    ".regions.png",
    ".matte.png",
    ".matte.tif",
    ".segments.csv",
    ".faces.csv",
)
_TEXT_STARTS = re.compile(
    rb"\xef\xbb\xbf(file,region,label,|model,subset,basis,|path,score,time,faces,"
    rb"|model,photograph,f1,|rows,by,level,against,|label,face_probability,|probability,area_share,colour,)"
    rb'|<!doctype html>.{,200}content="napari-skin tone report'
    rb"|TITLE [^\n]*\n# napari-skin matte"
    rb'|\{\s*"format": "napari-skin model"',
    re.DOTALL,
)
# Few other programs write a PNG with no extra chunk at the fastest setting, or a bare JPEG at quality 90.
_OWN_PNG = re.compile(rb"\x89PNG.{12}(?P<size>.{8}).{13}IDAT.[\0-\x3f]", re.DOTALL)
_OWN_JPEG = re.compile(
    rb"\xff\xd8\xff\xe0.{16}\xff\xdb\0C\0\x03\x02\x02\x03\x02\x02\x03\x03.{125}\xff\xc0...(?P<size>.{4})",
    re.DOTALL,
)
_SHEET_CELL, _SHEET_MARGIN = (172, 208), 12


def has_output_name(name: str) -> bool:
    """Whether it is named after a photograph, as a.jpg.mask.png is."""
    return name.endswith(_ENDINGS) and is_photograph(name.rsplit(".", 2)[0])


def resembles_output(path: Path, head: bytes) -> bool:
    """Whether a file that starts with ``head`` is as napari-skin writes it. A careful edit would not show."""
    if path.name == "roc.png" and b"Software\0Matplotlib" in head:
        return _TEXT_STARTS.match(read_head(path.with_name("scores.csv"))) is not None
    if (size := _size_if_own_encoding(head)) is None:
        return _TEXT_STARTS.match(head) is not None
    if not has_output_name(path.name):
        return _is_contact_sheet(path, size)
    if path.name.endswith(".mask.png"):  # people give their own masks this name too, but make no overlay
        overlay = path.with_name(path.name.removesuffix("mask.png") + "overlay.jpg")
        return _size_if_own_encoding(read_head(overlay)) is not None
    return True


def read_head(path: Path) -> bytes:
    """Enough of a file's start to hold a mark; nothing if it cannot be read."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""


def _size_if_own_encoding(head: bytes) -> tuple[int, ...] | None:
    """The width and height."""
    if png := _OWN_PNG.match(head):
        return struct.unpack(">II", png["size"])
    if jpeg := _OWN_JPEG.match(head):
        return struct.unpack(">HH", jpeg["size"])[::-1]
    return None


def _is_contact_sheet(path: Path, size: tuple[int, ...]) -> bool:
    if any(side % cell != _SHEET_MARGIN for side, cell in zip(size, _SHEET_CELL, strict=True)):
        return False

    from napari_skin.photos.reading import read_image

    try:
        picture = read_image(path)
    except SkinError:
        return False
    return bool(min(picture[:4].min(), picture[:, :4].min()) > 230)  # a white margin, less a JPEG's noise
