"""Bringing an index up to date with its folder."""

import math
import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from napari_skin.errors import SkinError
from napari_skin.photos.provenance import is_output
from napari_skin.photos.suffixes import is_clip, is_photograph
from napari_skin.retrieval.location import record_folder, recorded_folder
from napari_skin.retrieval.records import ANALYSIS_VERSION, Picture, Unreadable, describe_file
from napari_skin.retrieval.settings import FRAME_INTERVAL
from napari_skin.retrieval.store import FileState, Store, open_store
from napari_skin.retrieval.survey import Survey
from napari_skin.runtime.batch import Failure, Outcome, run_batch
from napari_skin.runtime.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

NOT_A_PICTURE = "not a photograph or a clip."
AN_OUTPUT = "an output of napari-skin."

_SECONDS_BETWEEN_COMMITS = 1.0
_Described = list[Picture] | Unreadable


@dataclass(frozen=True)
class Changes:
    """What one build did, in files."""

    examined: int = 0
    removed: int = 0


def update_index(
    folder: Path,
    path: Path,
    *,
    client: "Client | None",
    progress: Progress,
    frame_interval: float | None,
    prune: bool,
) -> Changes:
    if frame_interval is not None and not 0 < frame_interval < math.inf:
        raise SkinError(f"The frame interval must be a positive number of seconds, not {frame_interval}.")
    check_folder(path, folder)
    with open_store(path, create=True) as store:
        survey = Survey(store, folder, path, progress)
        if not prune:
            _refuse_to_empty(store, survey, folder, path)
        with store.transaction(writing=True):
            record_folder(store, path, folder)
            removed = survey.remove_gone()
            settings = _adopt_settings(store, survey, frame_interval)
            for directory, reason in survey.unreadable_folders:
                store.put_file(FileState(directory, "", None, None), [], f"{reason}.")
        writer = _Writer(store, folder, settings, progress, survey.pending_count)
        work = partial(_describe, folder, settings["frame interval"])
        try:
            with closing(run_batch(work, survey.pending(), client=client, heartbeat=writer.tick)) as outcomes:
                for outcome in outcomes:
                    writer.add(outcome)
        finally:
            writer.commit()
    return Changes(writer.done, removed)


def check_folder(path: Path, folder: Path) -> None:
    if not folder.is_dir():
        kept = " Its index is kept; plug the drive in, or give the folder's new place." * path.exists()
        raise SkinError(f"{folder}: no such folder.{kept}")


def _refuse_to_empty(store: Store, survey: Survey, folder: Path, path: Path) -> None:
    if not survey.nothing_would_remain:
        return
    advice = "The index is kept. To empty it, index with --prune (prune=True in a script)."
    if not survey.pictures_seen:
        raise SkinError(f"{folder}: the indexed pictures have all gone. Is a drive unplugged? {advice}")
    if (other := recorded_folder(store, path)) != folder:
        raise SkinError(f"{path} is the index of another folder, {other}. {advice}")


def _adopt_settings(store: Store, survey: Survey, frame_interval: float | None) -> dict[str, float]:
    """What was made with other settings keeps answering until it is made again, even if its drive is away."""
    interval = frame_interval or store.meta("frame interval") or FRAME_INTERVAL
    settings = {"analysis": ANALYSIS_VERSION, "frame interval": float(interval)}
    for key, pictures in (("analysis", "1"), ("frame interval", "time IS NOT NULL")):
        if store.meta(key) != settings[key]:  # picture ids only rise
            store.set_meta(f"last before this {key}", store.value("SELECT max(id) FROM pictures"))
            store.set_meta(key, settings[key])
        if last := store.meta(f"last before this {key}"):
            survey.reconsider(f"id IN (SELECT file FROM pictures WHERE id <= {int(last)} AND {pictures})")
    return settings


def _describe(folder: Path, frame_interval: float, file: FileState) -> _Described:
    path = folder / file.directory / file.name
    if is_output(path):  # recorded like any other file, so that it is not opened again until it changes
        return Unreadable(AN_OUTPUT)
    if is_photograph(file.name) or is_clip(file.name):
        return describe_file(path, frame_interval)
    return Unreadable(NOT_A_PICTURE)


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
        self._progress(self.done, self._total)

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
        if isinstance(result, list):
            self._store.put_file(file, result)
            return
        reason = result.reason.removeprefix(f"{self._folder / file.directory / file.name}: ").removeprefix(
            f"{file}: "
        )
        if not isinstance(result, Failure):
            self._store.put_file(file, [], reason)
        elif not self._store.has_pictures_of(file):  # an older analysis of the same file is better than none
            self._store.put_file(replace(file, size=None), [], reason)  # with no size, it is tried again
