"""What EXIF and XMP say of a photograph: its turn, its colour space, and how it was taken."""

import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

from napari_skin.colorimetry import srgb
from napari_skin.photos.profiles import ADOBE_RGB, Profile, space_for_points
from napari_skin.photos.suffixes import RAW_SUFFIXES, is_raw

LONGEST_XMP = 32 << 20

XMP_TURN = re.compile(rb"""tiff:Orientation(?:\s*=\s*["']|>)\s*([1-8])""")
_SIDECAR_OWNER = re.compile(rb"""(?:SidecarForExtension|RawFileName)(?:\s*=\s*["']|>)([^"'<]*)""")
_SRGB, _ADOBE_RGB = 1, 2  # EXIF's ColorSpace; only some cameras use 2


@dataclass(frozen=True)
class Shot:
    """Each is empty or None where the file does not say."""

    time: datetime | None = None
    """By the camera's clock."""
    camera: str = ""
    exposure: float | None = None
    """Seconds x ISO / f-number squared, to which the recorded light is proportional."""


class ExifFacts(NamedTuple):
    turn: object = None
    profile: Profile = None
    shot: Shot = Shot()


def exposure_of(seconds: Any, iso: Any, f_number: Any) -> float | None:
    with suppress(TypeError, ValueError, ArithmeticError, LookupError):
        # A manual lens reports no aperture.
        exposure = float(seconds) * float(np.ravel(iso)[0]) / (float(f_number or 0) or 1) ** 2
        return exposure if 0 < exposure < np.inf else None
    return None


def exif_facts(load: Callable[[], Image.Exif]) -> ExifFacts:
    """Damaged notes do not spoil the pixels: what cannot be read is left out."""
    main, detail, interop = dict[int, Any](), dict[int, Any](), dict[int, Any]()
    with suppress(SyntaxError, ValueError, LookupError, TypeError, OSError, struct.error):
        exif = load()
        wanted = (
            Base.Orientation,
            Base.Model,
            Base.WhitePoint,
            Base.PrimaryChromaticities,
            Base.DateTimeOriginal,
        )
        main = {tag: exif[tag] for tag in wanted if tag in exif}
        detail = exif.get_ifd(IFD.Exif)
        interop = exif.get_ifd(IFD.Interop)
    tags, time = main | detail, None
    with suppress(ValueError, TypeError):  # an unset clock writes zeros or spaces
        time = datetime(*map(int, re.findall(r"\d+", str(tags.get(Base.DateTimeOriginal)))[:6]))  # type: ignore[arg-type]
    exposure = exposure_of(*map(tags.get, (Base.ExposureTime, Base.ISOSpeedRatings, Base.FNumber)))
    shot = Shot(time, str(tags.get(Base.Model, "")).strip("\0 "), exposure)
    return ExifFacts(main.get(Base.Orientation), _declared_space(tags, interop), shot)


def exif_in_bytes(data: bytes | None) -> ExifFacts:
    def load() -> Image.Exif:
        (exif := Image.Exif()).load(data or b"")
        return exif

    return exif_facts(load)


def exif_of_tiff(file: IO[bytes]) -> ExifFacts:
    def load() -> Image.Exif:
        file.seek(0)
        (exif := Image.Exif()).load_from_fp(file)
        return exif

    return exif_facts(load)


def _declared_space(tags: dict[int, Any], interop: dict[int, Any]) -> Profile:
    """Cameras declare Adobe RGB by DCF's interoperability index, by its primaries, or by both."""
    if interop.get(Interop.InteropIndex) == "R03" or tags.get(Base.ColorSpace) == _ADOBE_RGB:
        return ADOBE_RGB
    if tags.get(Base.ColorSpace) != _SRGB and Base.PrimaryChromaticities in tags:
        with suppress(TypeError, ValueError):
            points = (*tags.get(Base.WhitePoint, srgb.POINTS[:2]), *tags[Base.PrimaryChromaticities])
            if len(points) == 8 and min(points[:2]) > 0:  # some cameras fill the tags with zeros
                return space_for_points(tuple(map(float, points)), float(tags.get(Base.Gamma, 0)))
    return None


def xmp_within(data: bytes) -> bytes:
    """The first packet in a file's bytes, whatever its format. Empty if there is none."""
    start, end = data.find(b"<x:xmpmeta"), data.find(closing := b"</x:xmpmeta>")
    return data[start : end + len(closing)] if 0 <= start < end else b""


def xmp_turn(xmp: bytes) -> int | None:
    return int(found[1]) if (found := XMP_TURN.search(xmp)) else None


def sidecar_names(name: str) -> tuple[str, ...]:
    """As digiKam and darktable name them, and then as Lightroom does."""
    return tuple(
        stem + ending for stem in (name, name.rpartition(".")[0] or name) for ending in (".xmp", ".XMP")
    )


def sidecar_turn(path: Path) -> int | None:
    """The EXIF orientation that a photo manager has recorded beside the file, which replaces the file's own."""
    return next((turn for _, xmp in sidecars(path) if (turn := xmp_turn(xmp))), None)


def sidecar_of(path: Path) -> Path | None:
    return next((sidecar for sidecar, _ in sidecars(path)), None)


def sidecars(path: Path) -> Iterator[tuple[Path, bytes]]:
    for name in sidecar_names(path.name):
        if os.path.isfile(sidecar := path.with_name(name)):  # noqa: PTH113 (Path's raises on a name too long)
            with sidecar.open("rb") as file:
                xmp = file.read(LONGEST_XMP)
            if sidecar.stem == path.name or _owns_shared_sidecar(path, xmp):
                yield sidecar, xmp


def _owns_shared_sidecar(path: Path, xmp: bytes) -> bool:
    """a.xmp is the raw file's, not that of a JPEG which was developed from it and is upright already."""
    if owner := _SIDECAR_OWNER.search(xmp):
        return owner[1].lower().endswith(os.fsencode(path.suffix[1:].lower()))
    raws = (path.with_suffix(spelt) for suffix in RAW_SUFFIXES for spelt in (suffix, suffix.upper()))
    return is_raw(path) or not any(map(os.path.isfile, raws))
