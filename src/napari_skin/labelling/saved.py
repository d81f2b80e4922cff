"""Keeping a photograph's labels on disk. docs/formats/labels.md describes the files."""

import hashlib
import json
import os
import re
import zlib
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs
from PIL import Image, PngImagePlugin
from pydantic import Field

from napari_skin.colorimetry.pixels import Array
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import CLASS_COLOURS, NOT_SKIN, SKIN
from napari_skin.labelling.growing import METRIC, TOLERANCE, Metric
from napari_skin.labelling.identity import resemble, sketch
from napari_skin.labelling.pairs import check_labels
from napari_skin.models.base import Stored
from napari_skin.photos.walking import LABELS_FOLDER
from napari_skin.runtime.files import PathLike, replacing, write_text

FORMAT = "napari-skin labels"
FORMAT_VERSION = 1

_FILE_NAME = re.compile(r"(?P<photograph>.+?)(?:~(?P<number>\d+))?\.labels\.png", re.DOTALL)
_LARGEST_RECORD = 16 << 20
_PALETTE = (0, 0, 0, *CLASS_COLOURS[SKIN], *CLASS_COLOURS[NOT_SKIN])


class Growth(Stored):
    """How a click grows."""

    tolerance: float = Field(default=TOLERANCE, ge=0, le=1e6)
    connected: bool = True
    metric: Metric = METRIC


class Seed(Stored):
    """One click, on the upright photograph. ``value`` is the label that it wrote."""

    row: int
    column: int
    value: Literal[0, 1, 2]
    growth: Growth


class _Record(Stored):
    format: Literal["napari-skin labels"]
    version: Literal[1]
    photograph: str
    shape: tuple[int, int]
    sketch: bytes
    growth: Growth
    seeds: tuple[Seed, ...]


@dataclass(frozen=True)
class Labelling:
    """A photograph's labels, aligned with the upright picture, and the clicks that made them."""

    labels: Array
    seeds: tuple[Seed, ...] = ()
    growth: Growth = field(default_factory=Growth)


def label_folders(folder: Path) -> tuple[Path, Path]:
    """Where labels go if the photographs' ``folder`` cannot take them, and where they usually go."""
    digest = hashlib.blake2b(os.fsencode(folder.resolve()), digest_size=6).hexdigest()
    home = platformdirs.user_data_path("napari-skin", appauthor=False) / LABELS_FOLDER
    return home / f"{folder.resolve().name[:40]}-{digest}", folder / LABELS_FOLDER


def saved_labels(folder: Path) -> dict[str, list[Path]]:
    """The label files of each photograph's name in ``folder``, newest first."""
    found: dict[str, list[Path]] = {}
    for home in label_folders(folder):
        try:
            names = [path.name for path in home.iterdir()] if home.is_dir() else []
        except OSError as error:
            raise SkinError(f"{home}: the folder cannot be read ({error.strerror}).") from error
        matches = [match for name in names if (match := _FILE_NAME.fullmatch(name)) and name[:2] != "._"]
        for match in sorted(matches, key=lambda match: -int(match["number"] or 1)):
            found.setdefault(match["photograph"], []).append(home / match[0])
    return found


class LabelFile:
    """The saved labels of one photograph.

    It replaces only files that it has itself read or written. Labels of another photograph of the same
    name, damaged files, and what another window has saved meanwhile all stay on disk.
    """

    def __init__(self, photograph: PathLike, upright: Array) -> None:
        self.photograph = Path(photograph).expanduser().absolute()
        self.path: Path | None = None
        """The PNG, once there is one."""
        self.passed_over: list[str] = []
        """Why `load` did not use other files of this name."""
        self._shape, self._sketch = upright.shape[:2], sketch(upright)
        self._stamps: dict[Path, tuple[int, ...] | None] = {}

    def load(self, candidates: list[Path] | None = None) -> Labelling | None:
        """The saved labelling, or None. ``candidates`` are this name's files from `saved_labels`."""
        if candidates is None:
            candidates = saved_labels(self.photograph.parent).get(self.photograph.name, [])
        self.passed_over = []
        for path in candidates:
            try:
                stamp, record = _stamp(path), self._read_record(path.with_suffix(".json"))
                labels = self._read_labels(path)
            except SkinError as error:
                self.passed_over.append(str(error))
                continue
            self.path = path
            if record and record.sketch == self._sketch:  # else the first save keeps a copy
                self._stamps[path] = stamp
            return Labelling(labels, record.seeds, record.growth) if record else Labelling(labels)
        return None

    def save(self, labelling: Labelling) -> Path:
        """Write both files atomically, and return the PNG's path."""
        picture = Image.fromarray(check_labels(labelling.labels, self._shape, str(self.photograph)))
        picture.putpalette(_PALETTE)
        record = _Record(
            format="napari-skin labels",
            version=1,
            photograph=self.photograph.name.encode(errors="backslashreplace").decode(),
            shape=self._shape,
            sketch=self._sketch,
            growth=labelling.growth,
            seeds=labelling.seeds,
        )
        if self.path is None or not _takes_files(self.path.parent):
            self.path = self._unused_path()
        png, sidecar = self.path, self.path.with_suffix(".json")
        # The record goes first: it says whose labels these are, and a crash may come between the two.
        self._keep_if_foreign(sidecar)
        write_text(sidecar, record.model_dump_json(indent=1) + "\n")
        self._stamps[sidecar] = _stamp(sidecar)
        with replacing(png) as draft:
            picture.save(draft, bits=8, compress_level=1, compress_type=zlib.Z_RLE)
            self._keep_if_foreign(png)
        self._stamps[png] = _stamp(png)
        return png

    def _read_record(self, path: Path) -> _Record | None:
        """None if it is missing or damaged, since the labels are good without it."""
        try:
            stamp = _stamp(path)
            with path.open("rb") as file:
                fields = json.loads(file.read(_LARGEST_RECORD))
            if fields["version"] > FORMAT_VERSION:
                raise SkinError(f"{path}: saved by a newer napari-skin. Upgrade to open it.")
            record = _Record.model_validate_json(json.dumps(fields))
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None
        if record.shape != self._shape or not resemble(record.sketch, self._sketch):
            raise SkinError(
                f"{path.with_suffix('.png')}: these labels were drawn on a different picture from "
                f"the present {self.photograph.name}."
            )
        if record.sketch == self._sketch:
            self._stamps[path] = stamp
        return record

    def _read_labels(self, path: Path) -> Array:
        try:
            with PngImagePlugin.PngImageFile(path) as picture:
                if picture.size[::-1] != self._shape:
                    raise SkinError(
                        f"{path}: the labels are {picture.width} x {picture.height}, "
                        f"but {self.photograph.name} is {self._shape[1]} x {self._shape[0]}."
                    )
                labels = np.array(picture)
                if picture.mode not in ("L", "I;16") and picture.getpalette() != [*_PALETTE]:
                    labels = _by_colour(np.asarray(picture.convert("RGB")))
        except (OSError, SyntaxError, ValueError) as error:
            raise SkinError(f"{path}: the labels are damaged ({error}).") from error
        return check_labels(labels, self._shape, str(path))

    def _unused_path(self) -> Path:
        private, beside = label_folders(self.photograph.parent)
        home = beside if _takes_files(beside) else private
        names = (f"{self.photograph.name}{f'~{n}' if n > 1 else ''}.labels.png" for n in count(1))
        paths = (home / name for name in names)
        return next(path for path in paths if not (_stamp(path) or _stamp(path.with_suffix(".json"))))

    def _keep_if_foreign(self, path: Path) -> None:
        if _stamp(path) not in (None, self._stamps.get(path)):
            spares = (path.with_suffix(f".kept-{n}{path.suffix}") for n in count(1))
            spare = next(spare for spare in spares if not spare.exists())
            try:
                with replacing(spare) as draft:
                    draft.write_bytes(path.read_bytes())
            except SkinError as error:
                raise SkinError(f"{path} was changed by another program, and {error}") from error


def _by_colour(colours: Array) -> Array:
    """Labels that a paint program saved again, as RGB or with a palette of its own."""
    labels = np.where((colours == colours[..., :1]).all(axis=2), colours[..., 0], np.uint8(255))
    for value, colour in CLASS_COLOURS.items():
        labels[(colours == colour).all(axis=2)] = value
    return labels


def _takes_files(folder: Path) -> bool:
    return os.access(folder if folder.exists() else folder.parent, os.W_OK) and not folder.is_file()


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
