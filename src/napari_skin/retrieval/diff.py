"""Comparing a folder with its index, one directory at a time, so that memory does not grow with the folder."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from napari_skin.photos.metadata import sidecar_names
from napari_skin.photos.provenance import is_output
from napari_skin.photos.suffixes import is_clip, is_photograph, twins
from napari_skin.photos.unmarked import has_output_name
from napari_skin.photos.walking import walk
from napari_skin.retrieval.store import FileState, Store, from_blob, to_blob
from napari_skin.types import Progress

_PAGE = 500


class FolderDiff:
    """Lists what is new, changed or gone in temporary tables. The index itself is only read."""

    def __init__(
        self, store: Store, folder: Path, index_path: Path, progress: Progress, *, prune: bool = False
    ) -> None:
        self._store, self._folder = store, folder
        self._own_files = {f"{index_path.resolve()}{ending}" for ending in ("", "-journal")}
        self.pictures_seen = False
        self.unreadable_folders: list[tuple[str, str]] = []
        self.drives: set[str] = set()
        """The subfolders that are mount points, or were until their drive was unplugged."""
        for table in ("pending", "gone", "listed"):
            store.execute(f"DROP TABLE IF EXISTS temp.{table}")
        store.execute("CREATE TEMP TABLE pending (directory, name, size, modified)")
        store.execute("CREATE TEMP TABLE gone (id INTEGER PRIMARY KEY)")
        store.execute("CREATE TEMP TABLE listed (directory PRIMARY KEY) WITHOUT ROWID")
        vacant: set[str] = set()  # empty folders and dangling links, which is how an unplugged drive looks
        for directory, entries in walk(folder, lambda *fault: self.unreadable_folders.append(fault)):
            progress(0, 0)
            with store.transaction(writing=False):
                vacant.update(self._compare(directory, entries))
            if directory:
                vacant.discard(directory[: directory.rfind("/", 0, -1) + 1])  # its parent
                if os.path.ismount(folder / directory):
                    self.drives.add(directory)
                elif not entries:
                    vacant.add(directory)
        unmounted = set(json.loads(store.meta("drives") or "[]")) - self.drives
        with store.transaction(writing=False):
            store.execute("INSERT INTO gone SELECT id FROM files WHERE directory NOT IN listed")
            for directory, _ in self.unreadable_folders:
                self._spare(directory)
            self.away = () if prune else tuple(filter(self._spare, sorted(vacant | unmounted)))
            """The subfolders that seem unplugged, and whose pictures are kept."""
        self.drives |= unmounted.intersection(self.away)

    @property
    def differences(self) -> int:
        """How many photographs and clips are new, changed or gone. Those that fail each time are not news."""
        untried = self._store.execute(
            "SELECT directory, name FROM pending WHERE (directory, name) NOT IN "
            "(SELECT directory, name FROM files WHERE size IS NULL)"
        )
        paths = (self._folder / from_blob(directory + name) for directory, name in untried)
        fresh = sum((is_photograph(path) or is_clip(path)) and not is_output(path) for path in paths)
        return fresh + int(
            self._store.value("SELECT count(*) FROM files WHERE id IN gone AND reason IS NULL")
        )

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

    def record_drives(self) -> None:
        self._store.set_meta("drives", json.dumps(sorted(self.drives)) if self.drives else None)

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

    def _spare(self, directory: str) -> bool:
        """What cannot be seen is not known to be gone. Return whether pictures below ``directory`` are missing."""
        below, ends = "directory >= ? AND directory < ?", (to_blob(directory), to_blob(directory) + b"\xff")
        missing = self._store.value(
            f"SELECT 1 FROM files WHERE {below} AND id IN gone AND reason IS NULL", *ends
        )
        if missing:
            self._store.execute(f"DELETE FROM gone WHERE id IN (SELECT id FROM files WHERE {below})", ends)
            self._store.execute(f"DELETE FROM listed WHERE {below}", ends)
        return bool(missing)

    def _compare(self, directory: str, entries: list[os.DirEntry[str]]) -> list[str]:
        """Return the links that lead nowhere, which may be folders on an unplugged drive."""
        key, dangling = to_blob(directory), []
        changed: list[tuple[bytes, bytes, int | None, int | None]] = []
        rows = self._store.execute("SELECT name, id, size, modified FROM files WHERE directory = ?", (key,))
        known = {row[0]: row for row in rows}
        repeats = twins(entry.name for entry in entries)
        sidecars = {entry.name: entry for entry in entries if entry.name.endswith((".xmp", ".XMP"))}
        for entry in entries:
            if (
                entry.path in self._own_files
                or has_output_name(entry.name)
                or entry.name in repeats
                or entry.name in sidecars
            ):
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
            modified = status.st_mtime_ns + (_sidecar_stamp(entry.name, sidecars) if sidecars else 0)
            if before is None or before[2:] != (status.st_size, modified):
                changed.append((key, name, status.st_size, modified))
        connection = self._store.connection
        connection.execute("INSERT INTO listed VALUES (?)", (key,))
        connection.executemany("INSERT INTO pending VALUES (?, ?, ?, ?)", changed)
        connection.executemany("INSERT INTO gone VALUES (?)", [row[1:2] for row in known.values()])
        return dangling


def _sidecar_stamp(name: str, sidecars: dict[str, os.DirEntry[str]]) -> int:
    """Added to a photograph's time, so that a turn in its sidecar counts as a change. It is under a second."""
    with suppress(OSError):
        found = [
            sidecars[own].stat() for own in sidecar_names(name) if own in sidecars and is_photograph(name)
        ]
        return sum(status.st_mtime_ns + status.st_size for status in found) % 999_999_937
    return 0
