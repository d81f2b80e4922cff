"""Comparing a folder with its index, one directory at a time, so that memory does not grow with the folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from napari_skin.photos.suffixes import is_clip, is_photograph
from napari_skin.photos.unmarked import has_output_name
from napari_skin.photos.walking import walk
from napari_skin.retrieval.store import FileState, Store, from_blob, to_blob
from napari_skin.runtime.progress import Progress

_PAGE = 500


class Survey:
    """Lists what is new, changed or gone in temporary tables. The index itself is only read."""

    def __init__(self, store: Store, folder: Path, index_path: Path, progress: Progress) -> None:
        self._store = store
        self._own_files = {f"{index_path.resolve()}{ending}" for ending in ("", "-journal")}
        self.pictures_seen = False
        self.unreadable_folders: list[tuple[str, str]] = []
        store.execute("CREATE TEMP TABLE pending (directory, name, size, modified)")
        store.execute("CREATE TEMP TABLE gone (id INTEGER PRIMARY KEY)")
        store.execute("CREATE TEMP TABLE listed (directory PRIMARY KEY) WITHOUT ROWID")
        out_of_reach: list[str] = []
        for directory, entries in walk(folder, lambda *fault: self.unreadable_folders.append(fault)):
            progress(0, 0)
            with store.transaction(writing=False):
                out_of_reach += self._compare(directory, entries)
        out_of_reach += [directory for directory, _ in self.unreadable_folders]
        with store.transaction(writing=False):
            store.execute("INSERT INTO gone SELECT id FROM files WHERE directory NOT IN listed")
            for prefix in map(to_blob, out_of_reach):  # what cannot be seen is not known to be gone
                below = "SELECT id FROM files WHERE directory >= ? AND directory < ?"
                store.execute(f"DELETE FROM gone WHERE id IN ({below})", (prefix, prefix + b"\xff"))

    @property
    def pending_count(self) -> int:
        return int(self._store.value("SELECT count(*) FROM pending"))

    @property
    def nothing_would_remain(self) -> bool:
        """Whether the index has pictures, and every one of them has gone from the folder."""
        indexed = "SELECT EXISTS (SELECT 1 FROM files WHERE reason IS NULL {})".format
        return bool(self._store.value(indexed("")) and not self._store.value(indexed("AND id NOT IN gone")))

    def remove_gone(self) -> int:
        return self._store.remove_files("id IN gone")

    def reconsider(self, condition: str) -> None:
        """Make the files that meet an SQL condition pending, if they are within reach."""
        self._store.execute(
            "INSERT INTO pending SELECT directory, name, size, modified FROM files "
            f"WHERE ({condition}) AND directory IN listed "
            "AND (directory, name) NOT IN (SELECT directory, name FROM pending)"
        )

    def pending(self) -> Iterator[FileState]:
        for start in range(0, self.pending_count, _PAGE):
            page = self._store.execute(
                "SELECT * FROM pending WHERE rowid > ? LIMIT ?", (start, _PAGE)
            ).fetchall()
            yield from (FileState(from_blob(row[0]), from_blob(row[1]), *row[2:]) for row in page)

    def _compare(self, directory: str, entries: list[os.DirEntry[str]]) -> list[str]:
        """Return the links that lead nowhere, which may be folders on an unplugged drive."""
        key, dangling = to_blob(directory), []
        changed: list[tuple[bytes, bytes, int | None, int | None]] = []
        rows = self._store.execute("SELECT name, id, size, modified FROM files WHERE directory = ?", (key,))
        known = {row[0]: row for row in rows}
        for entry in entries:
            if entry.path in self._own_files or has_output_name(entry.name):
                continue
            name = to_blob(entry.name)
            before = known.pop(name, None)
            self.pictures_seen = self.pictures_seen or is_photograph(entry.name) or is_clip(entry.name)
            try:
                status = entry.stat()
            except OSError:
                dangling.append(f"{directory}{entry.name}/")
                if before is None or before[2] is None:
                    changed.append((key, name, None, None))
                continue
            if before is None or before[2:] != (status.st_size, status.st_mtime_ns):
                changed.append((key, name, status.st_size, status.st_mtime_ns))
        connection = self._store.connection
        connection.execute("INSERT INTO listed VALUES (?)", (key,))
        connection.executemany("INSERT INTO pending VALUES (?, ?, ?, ?)", changed)
        connection.executemany("INSERT INTO gone VALUES (?)", [row[1:2] for row in known.values()])
        return dangling
