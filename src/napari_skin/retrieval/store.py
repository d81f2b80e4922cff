"""The index's SQLite file. docs/formats/index.md describes it."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from napari_skin.errors import SkinError
from napari_skin.retrieval.records import Picture

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"Skin")
_PATIENCE_SECONDS = 120
_SECONDS_PER_TRY = 0.2
_LEAST_DATABASE = 512  # bytes
_SCHEMA = """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, directory BLOB NOT NULL, name BLOB NOT NULL, size INTEGER, modified INTEGER,
        reason BLOB, UNIQUE (directory, name));
    CREATE INDEX skipped_files ON files (id) WHERE reason IS NOT NULL;
    CREATE TABLE pictures (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        time REAL, height INTEGER NOT NULL, width INTEGER NOT NULL, tie INTEGER NOT NULL, faces BLOB NOT NULL);
    CREATE INDEX pictures_of_file ON pictures (file);
    CREATE TABLE segments (id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, segments BLOB NOT NULL);
    CREATE TABLE thumbnails (id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, jpeg BLOB NOT NULL);
    INSERT INTO meta VALUES ('removals', 0), ('identity', random())
"""
# Optional, so that the format stays the one that release 0.1.0 reads and writes.
_FORGET_PAGE = """BEGIN DELETE FROM pages
    WHERE last = (SELECT min(last) FROM pages WHERE last >= old.id) AND after < old.id; END"""
_OPTIONAL = (
    """CREATE TABLE IF NOT EXISTS fingerprints (
        id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, fingerprint INTEGER NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS details (
        id INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, taken REAL, skin REAL, burst INTEGER,
        sketch BLOB NOT NULL, spreads BLOB NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS ungrouped ON details (id) WHERE burst IS NULL",
    """CREATE TABLE IF NOT EXISTS pages (
        last INTEGER PRIMARY KEY, after INTEGER NOT NULL, layout INTEGER NOT NULL, columns BLOB NOT NULL)""",
    f"CREATE TRIGGER IF NOT EXISTS picture_removed AFTER DELETE ON pictures {_FORGET_PAGE}",
    f"CREATE TRIGGER IF NOT EXISTS picture_changed AFTER UPDATE ON pictures {_FORGET_PAGE}",
    f"CREATE TRIGGER IF NOT EXISTS details_changed AFTER UPDATE ON details {_FORGET_PAGE}",
)


class Locked(SkinError):
    """Another program held the index for longer than is worth waiting."""


def to_blob(text: str) -> bytes:
    """File names need not be valid Unicode, which SQLite's TEXT must be."""
    return text.encode("utf-8", "surrogatepass")


def from_blob(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")


@dataclass(frozen=True)
class FileState:
    """A file below the folder, as it was when it was listed. ``directory`` is "" or "a/b/"."""

    directory: str
    name: str
    size: int | None
    modified: int | None


class Store:
    """An open index file, for one thread."""

    def __init__(
        self, connection: sqlite3.Connection, patience: float, while_waiting: Callable[[], object]
    ) -> None:
        self.connection = connection
        self.patience = patience
        """Seconds to wait for another program's lock."""
        self.while_waiting = while_waiting
        """Called now and then meanwhile. It may raise, to stop the wait."""

    def execute(self, query: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        """Waits for a lock in short turns, since Ctrl-C is not heard while SQLite itself waits."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return self.connection.execute(query, parameters)
            except sqlite3.OperationalError as error:
                if _code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            self.while_waiting()
            time.sleep(0.01)

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self.connection:  # rolls back after an error
            yield
            self.execute("COMMIT")

    @property
    def has_fingerprints(self) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE name = 'fingerprints'"))

    @property
    def has_details(self) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE name = 'details'"))

    def add_optional_tables(self) -> None:
        for statement in _OPTIONAL:
            self.execute(statement)

    def value(self, query: str, *parameters: object) -> Any:
        row = self.execute(query, parameters).fetchone()
        return None if row is None else row[0]

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def set_meta(self, key: str, value: object) -> None:
        if self.meta(key) != value:
            self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def remove_files(self, condition: str, *parameters: object) -> int:
        """Remove the files that meet an SQL condition, with their pictures. Return how many there were."""
        count = self.execute(f"DELETE FROM files WHERE {condition}", parameters).rowcount
        if count:
            self.tell_readers()
        return count

    def tell_readers(self) -> None:
        """That appending new rows is no longer enough."""
        self.execute("UPDATE meta SET value = value + 1 WHERE key = 'removals'")

    def has_pictures_of(self, state: FileState) -> bool:
        query = (
            "SELECT 1 FROM files WHERE (directory, name, size, modified) = (?, ?, ?, ?) AND reason IS NULL"
        )
        return bool(
            self.value(query, to_blob(state.directory), to_blob(state.name), state.size, state.modified)
        )

    def put_file(
        self,
        state: FileState,
        pictures: list[Picture],
        reason: str | None = None,
        fingerprint: int | None = None,
    ) -> None:
        """Replace all that is known of a file."""
        key = to_blob(state.directory), to_blob(state.name)
        self.remove_files("directory = ? AND name = ?", *key)
        row = (*key, state.size, state.modified, reason and to_blob(reason))
        file = self.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        if fingerprint is not None:
            self.execute("INSERT INTO fingerprints VALUES (?, ?)", (file, fingerprint))
        for number, picture in enumerate(pictures):
            tie = zlib.crc32(b"".join(key)) + number  # equal scores rank alike in whatever order files finish
            values = (file, picture.time, *picture.shape, tie, picture.faces)
            added = self.execute("INSERT INTO pictures VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
            self.execute("INSERT INTO segments VALUES (?, ?)", (added, picture.segments))
            self.execute("INSERT INTO thumbnails VALUES (?, ?)", (added, picture.thumbnail))
            if picture.sketch:
                details = added, picture.taken, picture.skin, picture.sketch, picture.spreads
                self.execute("INSERT INTO details VALUES (?, ?, ?, NULL, ?, ?)", details)


@contextmanager
def open_store(
    path: Path,
    *,
    create: bool = False,
    patience: float = _PATIENCE_SECONDS,
    while_waiting: Callable[[], object] = lambda: None,
) -> Iterator[Store]:
    """SQLite's errors in the block become a `SkinError` that says what to do."""
    try:
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise SkinError(f"{path}: there is no index here. Index the folder first.")
        if path.exists() and 0 < path.stat().st_size < _LEAST_DATABASE:  # SQLite may take it for an empty one
            raise SkinError(f"{path}: {_NOT_OURS}")
        # The default rollback journal keeps it one file, which opens on read-only disks and network shares.
        with closing(sqlite3.connect(path, timeout=_SECONDS_PER_TRY, isolation_level=None)) as connection:
            store = Store(connection, patience, while_waiting)
            store.execute("PRAGMA foreign_keys = ON")
            if create and not store.value("PRAGMA page_count"):
                _create(store)
            _check(store, path)
            yield store
    except sqlite3.Error as error:
        kind = Locked if _code_of(error) == sqlite3.SQLITE_BUSY else SkinError
        raise kind(f"{path}: {_explained(error)}") from error
    except OSError as error:
        raise SkinError(
            f"{path}: the index cannot be written ({error.strerror}). Choose another place."
        ) from error


def damaged(path: Path) -> SkinError:
    return SkinError(f"{path}: {_DAMAGED}")


def _create(store: Store) -> None:
    store.execute("PRAGMA page_size = 16384")  # several thumbnails to a page, so that little is wasted
    with store.transaction(writing=True):
        if not store.value("SELECT count(*) FROM sqlite_master"):  # or another builder was first
            for statement in _SCHEMA.split(";"):
                store.execute(statement)
            store.add_optional_tables()
            store.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _check(store: Store, path: Path) -> None:
    if store.value("PRAGMA application_id") != _APPLICATION_ID:
        raise SkinError(f"{path}: {_NOT_OURS}")
    if (version := store.value("PRAGMA user_version")) > FORMAT_VERSION:
        raise SkinError(f"{path}: made by a newer napari-skin (format {version}). Upgrade to open it.")


_DAMAGED = "the index is damaged. Delete it and index the folder again."
_NOT_OURS = "not a napari-skin index, or a badly damaged one. It was left as it is: choose another file, or delete it."
_NO_ROOM = "Free some space and index again: what was done is kept."
_EXPLANATIONS = {
    sqlite3.SQLITE_NOTADB: _NOT_OURS,
    sqlite3.SQLITE_FULL: f"the disk is full. {_NO_ROOM}",
    sqlite3.SQLITE_IOERR: f"the disk failed, or is full. {_NO_ROOM}",
    sqlite3.SQLITE_BUSY: "another program has locked the index. Close it and try again.",
    sqlite3.SQLITE_READONLY: "the index is read-only. Choose a file that can be written.",
    sqlite3.SQLITE_CANTOPEN: "the index cannot be opened. Choose a file in a folder that can be written.",
}


def _explained(error: sqlite3.Error) -> str:
    return _EXPLANATIONS.get(_code_of(error), f"{_DAMAGED} ({error})")


def _code_of(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
