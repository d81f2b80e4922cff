"""Each file's rows and crops, kept in SQLite as they come, so that a run can go on or be reviewed later.

It holds nothing that cannot be measured again. docs/formats/outputs.md describes it.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from napari_skin.annotations.annotation import Annotation
from napari_skin.calibration.calibration import Calibration
from napari_skin.errors import SkinError
from napari_skin.photos.walking import PhotoFile
from napari_skin.runtime.marks import RECORDS_FOLDER
from napari_skin.tone.crops import RowCrop
from napari_skin.tone.one_file import FileTask, MeasuredFile, Rows

FORMAT_VERSION = 1
LEFT_OUT = "/"
"""The name under which the rows without a photograph are kept."""

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS run (one INTEGER PRIMARY KEY, settings TEXT);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, key TEXT, path TEXT, news TEXT, rows TEXT, details TEXT);
CREATE TABLE IF NOT EXISTS crops (
    name TEXT, label INTEGER, jpeg, top, left, bottom, right, piece, PRIMARY KEY (name, label)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SECONDS_FOR_OTHER_RUNS = 30


class News(NamedTuple):
    """What a run must know of a file that it does not measure again."""

    remarks: list[str]
    has_own_calibration: bool
    fault: str


class Details(NamedTuple):
    task: FileTask
    shape: tuple[int, ...]
    notes: dict[str, Any]


def results_path(table: Path) -> Path:
    return table.parent / RECORDS_FOLDER / f"{table.name}.sqlite"


class Results:
    """Any thread may use it. Texts are stored as JSON, which takes file names that are not valid Unicode."""

    def __init__(self, path: Path | None, *, may_begin: bool = True) -> None:
        """Without a ``path`` it lasts until it is closed. If it ``may_begin``, one that is of no use is replaced."""
        self._path, self._lock = path, threading.RLock()
        with self._guarded():
            try:
                self._connect(may_begin)
            except sqlite3.DatabaseError as error:
                self._connection.close()
                if path is None or not may_begin or isinstance(error, sqlite3.OperationalError):
                    raise
                path.unlink()
                self._connect(may_begin)

    def _connect(self, may_begin: bool) -> None:
        if self._path is not None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(
            self._path or "", timeout=_SECONDS_FOR_OTHER_RUNS, check_same_thread=False
        )
        # A killed run loses nothing. A power cut may lose it all, which costs only time.
        self._connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if (version := self._connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise sqlite3.DatabaseError("a newer napari-skin wrote it")
        if may_begin and self._connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("it is damaged")
        if not version:
            self._connection.executescript(_SCHEMA)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                raise SkinError(
                    f"{self._path or 'A temporary file'}: the results cannot be kept or read ({error})."
                ) from error

    def _all(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(query, values).fetchall()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def keys(self) -> dict[str, str]:
        return {json.loads(name): key for name, key in self._all("SELECT name, key FROM files")}

    def put(self, task: FileTask, key: str, result: MeasuredFile) -> None:
        name, calibration = json.dumps(task.file.name.as_posix()), result.calibration
        news = News(result.remarks, result.has_own_calibration, result.fault)
        details = task.annotations, calibration and calibration.model_dump_json(), result.shape, result.notes
        texts = map(json.dumps, (str(task.file.path), news, result.rows, details))
        with self._guarded(), self._connection as connection:
            connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", (name, key, *texts))
            connection.execute("DELETE FROM crops WHERE name = ?", (name,))
            crops = ((name, label, *crop) for label, crop in result.crops.items())
            connection.executemany("INSERT INTO crops VALUES (?, ?, ?, ?, ?, ?, ?, ?)", crops)

    def begin(self) -> None:
        """Until `finish`, it mixes two runs."""
        with self._guarded(), self._connection as connection:
            connection.execute("DELETE FROM run")

    def finish(self, paths: dict[str, Path], settings: str) -> None:
        """Keep only these files, which may have moved."""
        with self._guarded(), self._connection as connection:
            for name, before in self._all("SELECT name, path FROM files"):
                if (path := paths.get(json.loads(name))) is None:
                    for table in ("files", "crops"):
                        connection.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
                elif (now := json.dumps(str(path))) != before:
                    connection.execute("UPDATE files SET path = ? WHERE name = ?", (now, name))
            connection.execute("REPLACE INTO run VALUES (1, ?)", (settings,))

    def settings(self) -> str | None:
        """Those of the last run, if it was finished."""
        return next((settings for (settings,) in self._all("SELECT settings FROM run")), None)

    def news(self) -> dict[str, News]:
        return {
            json.loads(name): News(*json.loads(news))
            for name, news in self._all("SELECT name, news FROM files ORDER BY name")
        }

    def rows(self) -> Iterator[Rows]:
        with self._guarded():
            for (rows,) in self._connection.execute("SELECT rows FROM files ORDER BY name"):
                yield json.loads(rows)

    def details(self, name: str) -> Details | None:
        """None unless its photograph was read."""
        for path, details in self._all("SELECT path, details FROM files WHERE name = ?", json.dumps(name)):
            annotations, calibration, shape, notes = json.loads(details)
            task = FileTask(
                PhotoFile(Path(json.loads(path)), Path(name)),
                tuple(Annotation(*each) for each in annotations),
                calibration and Calibration.model_validate_json(calibration),
                seeks_own=False,
            )
            return Details(task, tuple(shape), notes) if shape else None
        return None

    def with_crops(self) -> set[tuple[str, int]]:
        return {(json.loads(name), label) for name, label in self._all("SELECT name, label FROM crops")}

    def edition(self) -> int:
        """It changes when another run or window writes."""
        return int(self._all("PRAGMA data_version")[0][0])

    def crop(self, name: str, label: int) -> RowCrop | None:
        found = self._all("SELECT * FROM crops WHERE name = ? AND label = ?", json.dumps(name), int(label))
        return RowCrop(*found[0][2:]) if found else None
