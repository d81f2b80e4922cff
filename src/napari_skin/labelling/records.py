"""The files of one photograph's saved work, and where they lie. docs/formats/saved-work.md describes them."""

import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import platformdirs
from PIL import Image, PngImagePlugin
from pydantic import Field, JsonValue

from napari_skin.arrays import Array
from napari_skin.defaults import AUTOMATIC
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import CLASS_COLOURS, NOT_SKIN, SKIN
from napari_skin.labelling.growing import METRIC, TOLERANCE, Metric
from napari_skin.labelling.pairs import check_labels
from napari_skin.photos.walking import LABELS_FOLDER
from napari_skin.runtime.files import is_folder
from napari_skin.runtime.records import Frozen

FORMAT_VERSION = 2
LABELS, REGIONS, MASK, GREY = "labels", "regions", "mask", "grey"

BOXES = " boxes"
"""Ends the key of a note that holds lists of boxes by name. They turn with the photograph."""

_RECORD_ENDING = ".labels.json"
_LABELS_NAME = re.compile(r"(?P<photograph>.+?)(?:~\d+)?\.labels\.png", re.DOTALL)
_LARGEST_RECORD = 16 << 20
_GAP = 3  # missing numbers after which no later record is looked for
_PALETTE = (0, 0, 0, *CLASS_COLOURS[SKIN], *CLASS_COLOURS[NOT_SKIN])


class Growth(Frozen):
    """How a click grows."""

    tolerance: float = Field(default=TOLERANCE, ge=0, le=1e6)
    connected: bool = True
    metric: Metric = METRIC


class Seed(Frozen):
    """One click, on the upright photograph. ``value`` is the label that it wrote."""

    row: int
    column: int
    value: Literal[0, 1, 2]
    growth: Growth


class Record(Frozen):
    """Format 1 ends at ``seeds``."""

    format: Literal["napari-skin labels"] = "napari-skin labels"
    version: Literal[1, 2] = 2
    photograph: str = ""
    shape: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
    sketch: bytes
    growth: Growth = Growth()
    seeds: tuple[Seed, ...] = ()
    thumbnail: bytes = b""
    file_size: int | None = None
    saved: int = 0
    follows: tuple[int, ...] = ()
    parts: tuple[Annotated[str, Field(pattern=r"^[\w-]+$")], ...] = (LABELS,)
    notes: dict[str, JsonValue] = Field(default_factory=dict)


def mask_part(detector_name: str) -> str:
    """Each detector's mask is a part of its own, so that editing one never replaces another."""
    if detector_name == AUTOMATIC:
        return MASK
    checksum = zlib.crc32(detector_name.encode(errors="backslashreplace"))
    return f"{MASK}-{re.sub(r'[^A-Za-z0-9]', '_', detector_name)[:30]}-{checksum:08x}"


def private_folders() -> Path:
    """Holds a folder for each folder of photographs that could not take their work."""
    return platformdirs.user_data_path("napari-skin", appauthor=False) / LABELS_FOLDER


def private_folder(photographs: Path) -> Path:
    digest = hashlib.blake2b(os.fsencode(photographs.resolve()), digest_size=6).hexdigest()
    return private_folders() / f"{photographs.resolve().name[:40]}-{digest}"


def other_private_folders(photographs: Path) -> list[Path]:
    """Among them may be the one that these photographs had before their folder was renamed."""
    own = private_folder(photographs)
    return [private_folders() / name for name in _names_in(private_folders()) if name != own.name]


def numbered(folder: Path, name: str) -> Iterator[Path]:
    """The endless paths that records of a photograph's name can have."""
    return (folder / f"{name}{f'~{number}' * (number > 1)}{_RECORD_ENDING}" for number in count(1))


def records_in(folder: Path, name: str) -> list[Path]:
    """Those in use. They are probed for, since listing a large folder for each photograph would be quadratic."""
    found: list[Path] = []
    for number, path in enumerate(numbered(folder, name) if is_folder(folder) else ()):
        if is_taken(path):
            found.append(path)
        elif number - len(found) + 1 >= _GAP:
            break
    return found


def is_taken(record: Path) -> bool:
    return bool(stamp(record) or stamp(part_path(record, LABELS)))


def part_path(record: Path, part: str) -> Path:
    return record.with_name(f"{record.name.removesuffix(_RECORD_ENDING)}.{part}.png")


def kept_versions(path: Path) -> Iterator[Path]:
    """The endless paths at which other versions of a part are kept."""
    return (path.with_suffix(f".kept-{number}{path.suffix}") for number in count(1))


def labelled_names(photographs: Path) -> dict[str, Path]:
    """The names in a folder that have saved labels, each with one of its files. No photograph is read."""
    found = {}
    for home in other_private_folders(photographs):
        for name, labels in _labels_in(home):
            with suppress(SkinError, OSError):
                record = read_record(labels.with_suffix(".json")) if (photographs / name).exists() else None
                if record and record.file_size == (photographs / name).stat().st_size:
                    found[name] = labels
    return found | dict([*_labels_in(private_folder(photographs)), *_labels_in(photographs / LABELS_FOLDER)])


def _labels_in(folder: Path) -> list[tuple[str, Path]]:
    matches = (_LABELS_NAME.fullmatch(name) for name in _names_in(folder) if not name.startswith("._"))
    return [(match["photograph"], folder / match[0]) for match in matches if match]


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise SkinError(f"{folder}: the folder cannot be read ({error.strerror}).") from error


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged, since the parts are good without it."""
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_LARGEST_RECORD))
        if fields["version"] > FORMAT_VERSION:
            raise SkinError(f"{path}: saved by a newer napari-skin. Upgrade to open it.")
        return Record.model_validate_json(json.dumps(fields))
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def read_part(path: Path, part: str, shape: tuple[int, int]) -> Array:
    """uint16 for regions, else uint8."""
    try:
        with PngImagePlugin.PngImageFile(path) as picture:
            if picture.size[::-1] != shape:
                raise SkinError(
                    f"{path}: it is {picture.width} x {picture.height}, "
                    f"but its photograph is {shape[1]} x {shape[0]}."
                )
            values = np.array(picture)
            if picture.mode not in ("L", "I;16") and picture.getpalette() != [*_PALETTE]:
                values = _by_colour(np.asarray(picture.convert("RGB")))
    except (OSError, SyntaxError, ValueError) as error:
        raise SkinError(f"{path}: the file is damaged ({error}).") from error
    if part == LABELS:
        return check_labels(values, shape, str(path))
    if part == REGIONS:
        return values.astype(np.uint16)
    return np.where(values == 255, 1, values).astype(np.uint8)


def as_picture(values: Array, part: str) -> Image.Image:
    """Labels get their palette, and a mask's skin is white, so that any program shows them."""
    if part == LABELS:
        picture = Image.fromarray(check_labels(values, values.shape, "Skin labels"))
        picture.putpalette(_PALETTE)
        return picture
    if part == REGIONS:
        return Image.fromarray(np.ascontiguousarray(values, np.uint16))
    return Image.fromarray(np.where(values == 1, 255, values).astype(np.uint8, order="C"))


def _by_colour(colours: Array) -> Array:
    """A part that a paint program saved again, as RGB or with a palette of its own."""
    values = np.where((colours == colours[..., :1]).all(axis=2), colours[..., 0], np.uint8(255))
    for value, colour in CLASS_COLOURS.items():
        values[(colours == colour).all(axis=2)] = value
    return values


def stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does. None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
