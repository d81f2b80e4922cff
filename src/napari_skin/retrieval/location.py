"""Where a folder's index lives, and which folder an index belongs to."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from napari_skin.errors import SkinError
from napari_skin.retrieval.store import Store, from_blob, open_store, to_blob
from napari_skin.runtime.files import replacing

_FILES_SAMPLED = 24


def default_index_path(folder: Path) -> Path:
    """The index of an absolute ``folder`` in the user's data folder. It may not exist yet.

    A folder that was moved or copied takes over the index that it had, or a copy of it.
    """
    home = platformdirs.user_data_path("napari-skin", appauthor=False) / "indexes"
    path = home / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:20]}.sqlite"
    if not path.exists() and folder.is_dir():
        for other in sorted(home.glob("[!.]*.sqlite")):
            with suppress(SkinError):  # someone else's fault is no reason to stop
                if _take_over(other, path, folder):
                    break
    return path


def _take_over(other: Path, path: Path, folder: Path) -> bool:
    with open_store(other) as store:
        if share_found_in(store, folder) < 0.5:
            return False
        if recorded_folder(store, other).exists():
            with replacing(path) as draft, closing(sqlite3.connect(draft)) as copy:
                store.connection.backup(copy)
    if not path.exists():
        with suppress(OSError):
            other.rename(path)
    with open_store(path) as store, store.transaction(writing=True):
        record_folder(store, path, folder)
    return True


def share_found_in(store: Store, folder: Path) -> float:
    """The share of a sample of the indexed files that ``folder`` holds, by name and size."""
    last = store.value("SELECT max(id) FROM files") or 0
    query = "SELECT directory, name, size FROM files WHERE id > ? AND reason IS NULL LIMIT 1"
    starts = {last * step // _FILES_SAMPLED for step in range(_FILES_SAMPLED)}
    sample = {row for start in starts for row in store.execute(query, (start,))}
    found = 0
    for directory, name, size in sample:
        with suppress(OSError):
            found += (folder / from_blob(directory + name)).stat().st_size == size
    return found / max(len(sample), 1)


def record_folder(store: Store, path: Path, folder: Path) -> None:
    store.set_meta("folder", to_blob(str(folder)))
    with suppress(ValueError):  # on another drive
        store.set_meta("folder from index", to_blob(os.path.relpath(folder, path.resolve().parent)))


def recorded_folder(store: Store, path: Path) -> Path:
    """The folder as last indexed; if that has gone, where it would be had it moved along with the index."""
    folder = Path(from_blob(store.meta("folder") or b"."))
    if not folder.is_dir() and (relative := store.meta("folder from index")):
        moved = (path.resolve().parent / from_blob(relative)).resolve()
        if share_found_in(store, moved):
            return moved
    return folder
