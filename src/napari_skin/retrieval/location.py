"""Where a folder's index lives, and which folder an index belongs to."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from napari_skin.errors import SkinError
from napari_skin.retrieval.checksums import is_same_file
from napari_skin.retrieval.store import Store, from_blob, open_store, to_blob
from napari_skin.runtime.files import is_folder, replacing, write_text

_FILES_SAMPLED, _MOST_RECENT = 24, 10
_SHARE_OF_A_COPY = 0.5
_SECONDS_FOR_OTHER_INDEXES = 2


def default_index_path(folder: Path) -> Path:
    """The index of an absolute ``folder`` in the user's data folder. It may not exist yet.

    A folder that was moved or copied takes over the index that it had, or a copy of it.
    """
    home = platformdirs.user_data_path("napari-skin", appauthor=False) / "indexes"
    path = home / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:20]}.sqlite"
    if not path.exists() and is_folder(folder):
        for other in sorted(home.glob("[!.]*.sqlite")):
            with suppress(SkinError):  # someone else's fault is no reason to stop
                if _take_over(other, path, folder):
                    break
    return path


def recent_folders() -> list[Path]:
    """Those that were searched in a viewer, the latest first."""
    with suppress(OSError, ValueError, TypeError):
        return [*map(Path, json.loads(_recent_path().read_bytes()))]
    return []


def remember_folder(folder: Path) -> None:
    with suppress(SkinError):  # it is only a convenience
        write_text(
            _recent_path(), json.dumps([*map(str, dict.fromkeys([folder, *recent_folders()]))][:_MOST_RECENT])
        )


def _recent_path() -> Path:
    return platformdirs.user_data_path("napari-skin", appauthor=False) / "recent folders.json"


def _take_over(other: Path, path: Path, folder: Path) -> bool:
    with open_store(other, patience=_SECONDS_FOR_OTHER_INDEXES) as store:
        if share_found_in(store, folder) < _SHARE_OF_A_COPY:
            return False
        if is_folder(recorded_folder(store, other)):
            with replacing(path) as draft, closing(sqlite3.connect(draft)) as copy:
                store.connection.backup(copy, progress=lambda *_: None)  # lets Ctrl-C in
    if not path.exists():
        with suppress(OSError):
            other.rename(path)
    with open_store(path) as store:
        assign_folder(store, path, folder)
    return True


def check_belongs(store: Store, path: Path, folder: Path, advice: str = "") -> None:
    """Raise a `SkinError` unless this is the index of ``folder``, or of what it was moved or copied from."""
    recorded = recorded_folder(store, path)
    if recorded == folder or not store.value("SELECT 1 FROM pictures"):
        return
    share = share_found_in(store, folder)
    if not share or (share < _SHARE_OF_A_COPY and is_folder(recorded)):
        raise SkinError(
            f"{path} is the index of another folder, {recorded}, not of {folder}. {advice}".strip()
        )


def share_found_in(store: Store, folder: Path) -> float:
    """The share of a sample of the indexed files that ``folder`` holds."""
    last = store.value("SELECT max(id) FROM files") or 0
    starts = {last * step // _FILES_SAMPLED for step in range(_FILES_SAMPLED)}
    sample = {file: same for start in starts for file, same in _compared(store, folder, start, 1)}
    return sum(map(bool, sample.values())) / max(len(sample), 1)


def assign_folder(store: Store, path: Path, folder: Path) -> bool:
    """Make it the index of ``folder``, and return whether it had another's files, which are now forgotten."""
    before, strangers = Path(from_blob(store.meta("folder") or b".")), []
    if before != folder:
        # After a move, what is missing may be on an unplugged drive. In a copy, it belongs to the original.
        unwanted = (False, None) if is_folder(before) else (False,)
        strangers = [file for file, same in _compared(store, folder) if same in unwanted]
    with store.transaction(writing=True):
        for file in strangers:
            store.remove_files("id = ?", file)
        store.set_meta("folder", to_blob(str(folder)))
        with suppress(ValueError):  # on another drive
            store.set_meta("folder from index", to_blob(os.path.relpath(folder, path.resolve().parent)))
    return bool(strangers)


def _compared(
    store: Store, folder: Path, after: int = 0, most: int = -1
) -> Iterator[tuple[int, bool | None]]:
    """Indexed files' ids, each with `is_same_file` of its namesake in ``folder``."""
    known = "(SELECT fingerprint FROM fingerprints WHERE id = files.id)" if store.has_fingerprints else "NULL"
    query = f"SELECT id, directory, name, size, modified, {known} FROM files WHERE id > ? AND reason IS NULL LIMIT ?"
    for file, directory, name, *state in store.execute(query, (after, most)).fetchall():
        store.while_waiting()
        yield file, is_same_file(folder / from_blob(directory + name), *state)


def recorded_folder(store: Store, path: Path) -> Path:
    """The folder as last indexed; if that has gone, where it would be had it moved along with the index."""
    folder = Path(from_blob(store.meta("folder") or b"."))
    if not is_folder(folder) and (relative := store.meta("folder from index")):
        moved = (path.resolve().parent / from_blob(relative)).resolve()
        if share_found_in(store, moved):
            return moved
    return folder
