"""Bringing an index up to date with its folder."""

import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from napari_skin.defaults import FRAME_INTERVAL
from napari_skin.errors import SkinError, check_number
from napari_skin.photos.provenance import is_output
from napari_skin.photos.suffixes import is_clip, is_photograph
from napari_skin.retrieval.bursts import group_bursts
from napari_skin.retrieval.checksums import file_checksum
from napari_skin.retrieval.columns import write_pages
from napari_skin.retrieval.diff import FolderDiff
from napari_skin.retrieval.location import assign_folder, check_belongs
from napari_skin.retrieval.records import ANALYSIS_VERSION, Picture, Unreadable, describe_file
from napari_skin.retrieval.store import FileState, Store, open_store
from napari_skin.runtime.batch import Failure, Outcome, run_batch
from napari_skin.runtime.files import why_no_folder, why_unreachable
from napari_skin.types import Progress

if TYPE_CHECKING:
    from distributed import Client

NOT_A_PICTURE = "not a photograph or a clip."
AN_OUTPUT = "an output of napari-skin."

_SECONDS_BETWEEN_COMMITS = 1.0
_SECONDS_TO_SALVAGE = 0.5
_Described = tuple[list[Picture], int] | Unreadable
"""A file's pictures come with its fingerprint."""

AWAY = (
    "empty or missing, like an unplugged drive, so its pictures stay in the index. "
    "To forget them, index with --prune."
)


@dataclass(frozen=True)
class Changes:
    """What one build did, in files."""

    examined: int = 0
    removed: int = 0
    away: tuple[Path, ...] = ()
    """Subfolders that look like unplugged drives. Their pictures are kept."""


def update_index(
    folder: Path,
    path: Path,
    client: "Client | None",
    progress: Progress,
    frame_interval: float | None,
    prune: bool,
) -> Changes:
    check_number("The frame interval", frame_interval, 1e-3, 1e9, optional=True)
    check_folder(path, folder)
    with open_store(path, create=True, while_waiting=lambda: progress(0, 0)) as store:
        diff = FolderDiff(store, folder, path, progress, prune=prune)
        if not prune:
            _refuse_to_empty(store, diff, folder, path)
        if assign_folder(store, path, folder):
            diff = FolderDiff(store, folder, path, progress, prune=prune)
        with store.transaction(writing=True):
            store.add_optional_tables()
            removed = diff.remove_gone()
            diff.record_drives()
            settings = _adopt_settings(store, diff, frame_interval)
            for directory, reason in diff.unreadable_folders:
                store.put_file(FileState(directory, "", None, None), [], f"{reason}.")
            if diff.pending_count:
                store.set_meta("unfinished", True)
        writer = _Writer(store, folder, settings, progress, diff.pending_count)
        store.while_waiting = writer.report
        work = partial(_describe, folder, settings["frame interval"])
        try:
            with closing(run_batch(work, diff.pending(), client=client, heartbeat=writer.tick)) as outcomes:
                for outcome in outcomes:
                    writer.add(outcome)
        except BaseException:
            writer.salvage()
            raise
        writer.commit()
        group_bursts(store)
        write_pages(store)
        store.set_meta("unfinished", None)
    return Changes(writer.done, removed, tuple(folder / directory for directory in diff.away))


def check_folder(path: Path, folder: Path) -> None:
    if reason := why_no_folder(folder):
        kept = " Its index is kept; plug the drive in, or give the folder's new place."
        raise SkinError(f"{folder}: {reason}.{'' if why_unreachable(path) else kept}")


def _refuse_to_empty(store: Store, diff: FolderDiff, folder: Path, path: Path) -> None:
    advice = "The index is kept. To empty it, index with --prune (prune=True in a script)."
    if diff.nothing_would_remain and not diff.pictures_seen:
        raise SkinError(f"{folder}: the indexed pictures have all gone. Is a drive unplugged? {advice}")
    check_belongs(store, path, folder, advice)


def _adopt_settings(store: Store, diff: FolderDiff, frame_interval: float | None) -> dict[str, float]:
    """What was made with other settings keeps answering until it is made again, even if its drive is away."""
    interval = frame_interval or store.meta("frame interval") or FRAME_INTERVAL
    settings = {"analysis": ANALYSIS_VERSION, "frame interval": float(interval)}
    if store.meta("analysis") not in (None, ANALYSIS_VERSION):  # what was refused may be readable now
        store.execute("UPDATE files SET size = NULL WHERE reason IS NOT NULL")
        diff.reconsider("reason IS NOT NULL")
    for key, pictures in (("analysis", "1"), ("frame interval", "time IS NOT NULL")):
        if store.meta(key) != settings[key]:  # picture ids only rise
            store.set_meta(f"last before this {key}", store.value("SELECT max(id) FROM pictures"))
            store.set_meta(key, settings[key])
        if last := store.meta(f"last before this {key}"):
            diff.reconsider(f"id IN (SELECT file FROM pictures WHERE id <= {int(last)} AND {pictures})")
    return settings


def _describe(folder: Path, frame_interval: float, file: FileState) -> _Described:
    path = folder / file.directory / file.name
    if is_output(path):  # recorded like any other file, so that it is not opened again until it changes
        return Unreadable(AN_OUTPUT)
    if not (is_photograph(file.name) or is_clip(file.name)):
        return Unreadable(NOT_A_PICTURE)
    pictures = describe_file(path, frame_interval)
    return pictures if isinstance(pictures, Unreadable) else (pictures, file_checksum(path))


class _Writer:
    """Commits about once a second, so that the file is seldom locked and a kill costs little."""

    def __init__(
        self, store: Store, folder: Path, settings: dict[str, float], progress: Progress, total: int
    ) -> None:
        self._store, self._folder, self._settings = store, folder, settings
        self._progress, self._total = progress, total
        self._held: list[Outcome[FileState, _Described]] = []
        self._committed_at = time.monotonic()
        self.done = 0

    def add(self, outcome: Outcome[FileState, _Described]) -> None:
        self._held.append(outcome)
        self.done += 1
        self.tick()

    def tick(self) -> None:
        if time.monotonic() - self._committed_at > _SECONDS_BETWEEN_COMMITS:
            self.commit()
        self.report()

    def report(self) -> None:
        self._progress(self.done, self._total)

    def salvage(self) -> None:
        """Keep what a stopped build has done, unless that means waiting or would hide why it stopped."""
        self._store.patience, self._store.while_waiting = _SECONDS_TO_SALVAGE, lambda: None
        with suppress(sqlite3.Error, SkinError):
            self.commit()

    def commit(self) -> None:
        held, self._held = self._held, []
        if held:
            with self._store.transaction(writing=True):
                if any(self._store.meta(key) != value for key, value in self._settings.items()):
                    raise SkinError("Another run is building this index with other settings. Let it finish.")
                for outcome in held:
                    self._write(outcome.item, outcome.result)
        self._committed_at = time.monotonic()

    def _write(self, file: FileState, result: _Described | Failure) -> None:
        if isinstance(result, tuple):
            self._store.put_file(file, result[0], fingerprint=result[1])
            return
        reason = result.reason.removeprefix(f"{self._folder / file.directory / file.name}: ").removeprefix(
            f"{file}: "
        )
        if not isinstance(result, Failure):
            self._store.put_file(file, [], reason)
        elif not self._store.has_pictures_of(file):  # an older analysis of the same file is better than none
            self._store.put_file(replace(file, size=None), [], reason)  # with no size, it is tried again
