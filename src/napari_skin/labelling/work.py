"""Everything that a user has drawn or decided on one photograph: reading it, and adding to it."""

import os
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.labelling import records
from napari_skin.labelling.identity import Match, Signature, fingerprint
from napari_skin.labelling.lookup import Candidate, look_up, own_homes, records_named
from napari_skin.labelling.records import LABELS, Record, Seed, is_taken, part_path, stamp
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.resizing import resized_map
from napari_skin.runtime.files import replacing, write_bytes, write_text
from napari_skin.types import PathLike

_KEPT_WITHOUT_A_FILE = 5
_writing = threading.RLock()  # two viewers of one process may save one photograph at the same moment


class SavedWork:
    """One photograph's record and its parts: the labels, the edited masks and the edited regions.

    It replaces only what it has itself read or written. The work of another picture of the same name, damaged
    files, and what another window has saved meanwhile all stay on disk. Any thread may use it.
    """

    def __init__(self, photograph: PathLike | None, upright: Array) -> None:
        """Without a ``photograph`` file, work is kept under the picture's fingerprint, and only ever offered."""
        self.photograph = None if photograph is None else Path(photograph).expanduser().absolute()
        self.passed_over: list[str] = []
        """Why other work of this name is not in use."""
        self._name = fingerprint(upright) if self.photograph is None else self.photograph.name
        self._signature, self._file_size = Signature.of(upright), _size_of(self.photograph)
        self._found: Candidate | None = None
        self._older: list[Candidate] = []
        self._offer: Candidate | None = None
        self._stamps: dict[Path, tuple[int, ...] | None] = {}
        self._search()

    @classmethod
    def if_any(cls, photograph: Path, upright: Array) -> Self | None:
        """None, at next to no cost, for a photograph under whose name nothing is saved."""
        return cls(photograph, upright) if records_named(photograph.name, photograph.absolute()) else None

    @property
    def record(self) -> Record:
        """As it applies to the present picture."""
        found, signature = self._found, self._signature
        own: dict[str, Any] = {
            "version": records.FORMAT_VERSION,
            "file_size": self._file_size,
            **vars(signature),
        }
        own["photograph"] = self._name.encode(errors="backslashreplace").decode()
        if found is None:
            return Record.model_validate(own | {"parts": ()})
        every, clicked = [*reversed(self._older), found], self._source(LABELS) or found
        own["seeds"] = tuple(_moved(seed, clicked, signature.shape) for seed in clicked.record.seeds)
        own["parts"] = tuple(dict.fromkeys(part for each in every for part in each.record.parts))
        own["notes"] = {
            key: _moved_boxes(note, each, signature.shape) if key.endswith(records.BOXES) else note
            for each in every
            for key, note in each.record.notes.items()
        }
        return found.record.model_copy(update=own)

    @property
    def parts(self) -> list[str]:
        return [part for part in self.record.parts if self.path_of(part)]

    def path_of(self, part: str) -> Path | None:
        return None if (source := self._source(part)) is None else part_path(source.path, part)

    def _source(self, part: str) -> Candidate | None:
        """A record that was begun while its folder was away holds only the parts that were edited then."""
        return next((f for f in (self._found, *self._older) if f and stamp(part_path(f.path, part))), None)

    @property
    def has_offer(self) -> bool:
        """Whether there is work that may be this photograph's, which `attach` would take up."""
        return self._offer is not None

    @property
    def other_versions(self) -> list[Path]:
        """Files that hold what another window or program saved for this photograph."""
        paths = (records.kept_versions(path) for part in self.parts if (path := self.path_of(part)))
        rivals = [older.path for older in self._older if older.saved not in self.record.follows]
        return [*(kept for versions in paths for kept in takewhile(stamp, versions)), *rivals]

    @property
    def remarks(self) -> list[str]:
        """What the user should know."""
        unused = [
            f"Saved work of this name is kept, but not used. {reason}" for reason in self.passed_over[:1]
        ]
        return unused + [
            f"Another version of this work is kept in {path}." for path in self.other_versions[-1:]
        ]

    def attach(self) -> None:
        """Make the offered work this photograph's. Its own files stay as they are."""
        with _writing:
            if (offer := self._offer) is None:
                raise SkinError("There is no saved work to attach to this photograph.")
            self._found, self._offer, self.passed_over = offer, None, []
            self._in_some_folder(self._carry_over)

    def read(self, part: str, *, to_edit: bool = True) -> Array | None:
        """The part as it lies on the present upright picture, or None if it was never saved.

        Only a part that was read ``to_edit`` is replaced by `write` without a copy being kept.
        """
        with _writing:
            found, path = self._source(part), self.path_of(part)
            if found is None or path is None:
                return None
            read_at = stamp(path)
            values = found.match.turn.upright(records.read_part(path, part, found.record.shape))
            if to_edit:
                self._stamps[path] = read_at
        return np.ascontiguousarray(resized_map(values, self._signature.shape))

    def forget(self, part: str) -> None:
        """The next `write` does not build on the saved part, so that is kept as another version."""
        if path := self.path_of(part):
            self._stamps.pop(path, None)

    def write(
        self, part: str, values: Array, notes: Mapping[str, Any] | None = None, **fields: Any
    ) -> Path | None:
        """Save a part, and fields of the record. Return where the version that it displaced is kept, if any."""
        if values.shape != self._signature.shape:
            raise SkinError(f"{self._name} has shape {self._signature.shape}, but its {part} {values.shape}.")
        displaced: list[Path | None] = []
        self._save(lambda: displaced.append(self._write_part(part, values, notes or {}, fields)))
        return displaced[-1]

    def annotate(self, notes: Mapping[str, Any]) -> None:
        """Save decisions that have no picture."""
        self._save(lambda: self._write_record((), notes, {}))

    def _save(self, write: Callable[[], object]) -> None:
        def write_in(folder: Path) -> None:
            found = self._found
            if found is None or found.path.parent != folder or not self._is_in_place(found):
                self._carry_over(folder)
            write()

        with _writing:
            if self._found is None:
                self._search()  # another window may have begun a record meanwhile
            self._in_some_folder(write_in)
            self._offer, self.passed_over = None, []

    def reinstate(self, part: str, displaced: Path) -> None:
        """Put back a version that `write` displaced, unless someone else has saved since."""
        with _writing, suppress(OSError):
            if (path := self.path_of(part)) and self._stamps.pop(path, None) == stamp(path):
                displaced.replace(path)

    def remove(self, part: str) -> None:
        """Take away a part that `write` saved, unless someone else has saved since."""
        with _writing, suppress(OSError):
            if (path := self.path_of(part)) and self._stamps.pop(path, None) == stamp(path):
                path.unlink()

    def _search(self) -> None:
        lookup = look_up(self._name, self.photograph, self._signature)
        self._offer, self.passed_over = lookup.offer, lookup.passed_over
        if lookup.sure:
            self._found, *self._older = lookup.sure
            if self.parts:
                self.passed_over = []

    def _in_some_folder(self, save: Callable[[Path], None]) -> None:
        """Beside the photograph if that works, and else in the user's data folder, where it is found again."""
        homes = own_homes(self.photograph)
        if self.photograph is None:
            return save(homes[0])
        beside, private = homes
        if stamp(self.photograph) and os.access(beside if stamp(beside) else beside.parent, os.W_OK):
            with suppress(SkinError):
                return save(beside)
        return save(private)

    def _is_in_place(self, found: Candidate) -> bool:
        """Whether its files lie as the present picture does."""
        return found.match.is_sure and found.match.turn == Orientation() and is_taken(found.path)

    def _carry_over(self, folder: Path) -> None:
        """Begin a record in ``folder``, with a copy of every part that there is so far."""
        before, record = self._found, self.record
        paths = {part: path for part in record.parts if (path := self.path_of(part))}
        known = {part for part, path in paths.items() if self._stamps.get(path) == stamp(path)}
        parts = {part: self.read(part, to_edit=False) for part in paths}
        follows = () if before is None else (*record.follows, before.saved)
        path = self._unused_path(folder)
        self._found = Candidate(
            path, record.model_copy(update={"follows": follows}), Match(Orientation(), True, 1)
        )
        try:
            for part, values in parts.items():
                assert values is not None
                self._write_part(part, values, {}, {})
                if part not in known:
                    self.forget(part)
        except SkinError:
            self._found = before
            raise

    def _unused_path(self, folder: Path) -> Path:
        paths = records.numbered(folder, self._name)
        if self.photograph is None:  # a script that is run again and again must not fill the disk
            oldest = min(islice(paths, _KEPT_WITHOUT_A_FILE), key=lambda path: (stamp(path) or (0,))[-1])
            for old in folder.glob(f"{oldest.name.partition('.')[0]}.*"):
                old.unlink(missing_ok=True)
            return oldest
        return next(path for path in paths if not is_taken(path))

    def _write_record(self, parts: tuple[str, ...], notes: Mapping[str, Any], fields: dict[str, Any]) -> Path:
        assert self._found is not None
        found, own = self._found, self.record
        # Another window may have saved other parts, whose entries must stay.
        latest = records.read_record(found.path) or own
        changes = {name: getattr(latest, name) for name in ("seeds", "growth")} | fields
        changes |= {
            "parts": tuple(dict.fromkeys([*latest.parts, *parts])),
            "notes": {**latest.notes, **notes},
        }
        record = own.model_copy(update=changes | {"saved": time.time_ns()})
        write_text(found.path, record.model_dump_json(indent=1) + "\n")
        self._found = Candidate(found.path, record, found.match)
        return found.path

    def _write_part(
        self, part: str, values: Array, notes: Mapping[str, Any], fields: dict[str, Any]
    ) -> Path | None:
        picture, kept = records.as_picture(values, part), None
        # The record goes first: it says whose work this is, and a crash may come between the two.
        path = part_path(self._write_record((part,), notes, fields), part)
        with replacing(path) as draft:
            picture.save(draft, bits=8, compress_level=1, compress_type=zlib.Z_RLE)
            if stamp(path) not in (None, self._stamps.get(path)):
                kept = next(spare for spare in records.kept_versions(path) if not stamp(spare))
                write_bytes(kept, path.read_bytes())
        self._stamps[path] = stamp(path)
        return kept


def _size_of(photograph: Path | None) -> int | None:
    known = None if photograph is None else stamp(photograph)
    return None if known is None else known[1]


def _moved(seed: Seed, found: Candidate, shape: tuple[int, int]) -> Seed:
    turn, before = found.match.turn, found.record.shape
    position = np.add(turn.upright_point(seed.row, seed.column, before), 0.5)
    row, column = (position * shape / turn.upright_shape(before)).astype(int).tolist()
    return seed.model_copy(update={"row": row, "column": column})


def _moved_boxes(note: Any, found: Candidate, shape: tuple[int, int]) -> Any:
    turn, before = found.match.turn, found.record.shape
    if turn == Orientation() and before == shape:
        return note
    zoom = np.tile(np.divide(shape, turn.upright_shape(before)), 2)
    return {
        name: [np.rint(zoom * turn.upright_box(box, before)).astype(int).tolist() for box in boxes]
        for name, boxes in note.items()
    }
