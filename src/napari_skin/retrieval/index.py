"""The index of a folder."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from napari_skin.arrays import Array
from napari_skin.defaults import LIMIT, Rank
from napari_skin.errors import SkinError, SkinWarning, check_number
from napari_skin.photos.clips import NEEDS_PYAV
from napari_skin.photos.raw import NEEDS_RAWPY
from napari_skin.retrieval.building import AN_OUTPUT, NOT_A_PICTURE, Changes, update_index
from napari_skin.retrieval.colour_faces import faces_by_colour
from napari_skin.retrieval.columns import Pictures, face_cache, segment_cache
from napari_skin.retrieval.diff import FolderDiff
from napari_skin.retrieval.hits import Hit, Results
from napari_skin.retrieval.likeness import adapted_model
from napari_skin.retrieval.location import check_belongs, default_index_path, recorded_folder
from napari_skin.retrieval.query import ExampleLike, Query, query_for
from napari_skin.retrieval.ranking import rank
from napari_skin.retrieval.store import Store, damaged, from_blob, open_store, to_blob
from napari_skin.runtime.files import is_folder
from napari_skin.types import PathLike, Progress, no_progress

if TYPE_CHECKING:
    from distributed import Client

_PICTURES_BETWEEN = """SELECT pictures.id FROM files JOIN pictures ON files.id = file
                       WHERE directory >= ? AND directory < ?"""


@dataclass(frozen=True)
class Skipped:
    """A file in the folder that is not in the index."""

    path: Path
    reason: str

    @property
    def failed(self) -> bool:
        """Whether it should have been indexed, unlike a document, or a file whose extra is not installed."""
        return not self.reason.startswith((NOT_A_PICTURE, NEEDS_PYAV, NEEDS_RAWPY))

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Index:
    """A folder's pictures, searchable by a face's skin colour, its scale, or the number of faces.

    It holds no file open, may be used from any thread, and sees what a running build has added so far.
    """

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder
        self.changes = Changes()
        """What the `build` that returned this index did."""
        self._to_be_checked = False
        self._subfolder: tuple[Path, Pictures, Array] | None = None
        self._faces, self._segments = face_cache(), segment_cache()

    @classmethod
    def build(
        cls,
        folder: PathLike,
        path: PathLike | None = None,
        *,
        client: "Client | None" = None,
        progress: Progress = no_progress,
        frame_interval: float | None = None,
        prune: bool = False,
    ) -> Self:
        """Create the index of a folder, or bring it up to date. A build that is stopped keeps what it has done.

        Parameters
        ----------
        folder : path
        path : path, optional
            The index file; by default, one in the user's data folder.
        client : distributed.Client, optional
            Run on its cluster, whose workers must see the files at the same paths.
        progress : callable, optional
            Called with (done, total). An exception raised in it stops the work.
        frame_interval : float, optional
            Seconds between the sampled frames of clips; by default, as before, or 1.
        prune : bool
            Also forget the pictures of a folder that is suddenly empty, as that of an unplugged drive is.

        Returns
        -------
        Index
            See `skipped` for what was left out.

        Examples
        --------
        >>> len(ns.Index.build(ns.sample_folder()))
        22
        """
        index = cls(*index_location(folder, path))
        index.changes = update_index(index.folder, index.path, client, progress, frame_interval, prune)
        return index

    @classmethod
    def open(cls, path: PathLike, *, folder: PathLike | None = None, check: bool = True) -> Self:
        """Open an index as it is.

        Parameters
        ----------
        path : path
            The index file, or its folder of pictures.
        folder : path, optional
            Where the pictures are, if they have moved.
        check : bool
            Have `search` warn if the folder has changed since it was indexed.

        Returns
        -------
        Index

        Examples
        --------
        >>> len(ns.Index.open(ns.Index.build(ns.sample_folder()).path))
        22
        """
        file = Path(path).expanduser().absolute()
        if is_folder(file):
            file, folder = index_location(file, None)
        with open_store(file) as store:
            home = recorded_folder(store, file) if folder is None else Path(folder).expanduser().resolve()
            check_belongs(store, file, home)
        index = cls(file, home)
        index._to_be_checked = check
        return index

    def __len__(self) -> int:
        """The number of pictures: photographs, and sampled frames of clips."""
        with open_store(self.path) as store:
            return int(store.value("SELECT count(*) FROM pictures"))

    def __repr__(self) -> str:
        return f"<Index of {self.folder} in {self.path}>"

    @property
    def skipped(self) -> list[Skipped]:
        """Every file that is not indexed, with the reason. napari-skin's own outputs are not listed."""
        with open_store(self.path) as store:
            rows = store.execute(
                "SELECT directory, name, reason FROM files WHERE reason IS NOT NULL AND reason != ?",
                (to_blob(AN_OUTPUT),),
            ).fetchall()
        return [
            Skipped(self.folder / from_blob(at + name), from_blob(reason))
            for at, name, reason in sorted(rows)
        ]

    def search(
        self,
        example: ExampleLike | Hit | None = None,
        *,
        rank: Rank | None = None,
        limit: int | None = LIMIT,
        **options: Any,
    ) -> list[Hit]:
        """Find pictures, one hit each, best first. Warns if the index is half-built or out of date.

        Parameters
        ----------
        example
            A `Face`, `Segment` or `Hit` from any photograph, or a colour such as "#a07e56" or (160, 126, 86).
        rank
            "similarity" to the example's colour, closeness to its "scale", or "count", which needs ``faces``.
            By default, similarity if there is an example, and otherwise count.
        limit
            The most hits to return; None for all.
        memory : float
            Avrithis et al.'s m, from 0 (follow the example) to 1 (skin in general). 0.3 for similarity, else 0.9.
        faces : int, at_least : bool
            Keep pictures with exactly, or at least, this many faces.
        min_similarity : float
            Keep faces whose similarity score is at least this.
        scale_within : float
            Keep faces whose side is within this factor of the example's, such as 1.3.
        ita, monk : (low, high)
            Keep faces whose skin tone lies in these ranges, ends included.
        size : "close-up", "half-length", "full-length", "crowd", or (low, high)
            Keep pictures by their largest face. Its size is the root of its share of the area.
        nobody : bool
            Keep pictures with no face and no skin.
        skin : (low, high)
            Keep pictures of which this share, in 0 to 1, is skin.
        subfolder : path
            Keep pictures under it.
        since, until : date, or text such as "2019" or "2019-05-17"
            Keep photographs that were taken then, ends included.
        fold : bool
            Give one hit for each burst, and for each shot of a clip. Its ``burst`` holds the others.
        method : "appearance" or "colour"
            "colour" is Avrithis et al.'s face probability, from a segment's colour and outline alone.
        model
            The skin model to adapt, by name, path or value.

        Returns
        -------
        list of Hit

        Examples
        --------
        >>> ns.Index.build(ns.sample_folder()).search(faces=4)[0].path.stem[:10]
        'group of 4'
        """
        query = query_for(example, rank, **options)
        self.warn_unless_whole()
        return self.results(query, limit).with_bursts()

    def warn_unless_whole(self) -> None:
        """Give a `SkinWarning` if a build has not finished, or if `open` found the index behind its folder."""
        fault = None
        with open_store(self.path) as store:
            has_folder = bool(store.meta("folder"))  # not until a first build has listed it
            if store.meta("unfinished") or not (has_folder or store.value("SELECT 1 FROM pictures")):
                fault = "is not complete, since its build was stopped or is still running"
            elif self._to_be_checked and has_folder and is_folder(self.folder):
                diff = FolderDiff(store, self.folder, self.path, no_progress)
                is_unplugged = diff.nothing_would_remain and not diff.pictures_seen
                if not is_unplugged and (count := diff.differences):
                    fault = f"is out of date (pictures new, changed or gone: {count:,})"
                self._to_be_checked = fault is not None
        if fault:
            advice = "To bring it up to date, run napari-skin index (Index.build in a script)."
            warnings.warn(f"The index of {self.folder} {fault}. {advice}", SkinWarning, stacklevel=3)

    def results(self, query: Query, limit: int | None = None) -> Results:
        """A search whose hits are looked up later, a page at a time."""
        check_number("The limit", limit, 0, whole=True, optional=True)
        try:
            with open_store(self.path) as store:
                if query.method == "colour":
                    segments = self._segments.current(store)
                else:
                    faces = self._faces.current(store)
                held = segments if query.method == "colour" else faces
                allowed = None if query.subfolder is None else self._under(query.subfolder, store, held)
        except (TypeError, ValueError) as error:
            raise damaged(self.path) from error
        if query.method == "colour":
            with_tones = bool(query.ita or query.monk)
            faces = faces_by_colour(segments, adapted_model(query), with_tones=with_tones)
        return Results(self.path, self.folder, rank(faces, query, limit, allowed))

    def _under(self, subfolder: PathLike, store: Store, held: Pictures) -> Array | None:
        """Which pictures lie in it. The last answer is kept."""
        below = Path(os.path.normpath(self.folder / Path(subfolder).expanduser()))
        if not below.is_relative_to(self.folder) or not below.exists():
            typed = (path.resolve() for path in (below, Path(subfolder)) if is_folder(path))
            below = next((path for path in typed if path.is_relative_to(self.folder)), below)
        if below == self.folder:
            return None
        unknown = SkinError(f"{subfolder} is not a subfolder of {self.folder}.")
        if not below.is_relative_to(self.folder):
            raise unknown
        if (known := self._subfolder) is None or known[0] != below or known[1] is not held:
            start = to_blob(f"{below.relative_to(self.folder).as_posix()}/")
            ids = [picture for (picture,) in store.execute(_PICTURES_BETWEEN, (start, start + b"\xff"))]
            if not ids and not is_folder(below):
                raise unknown
            known = self._subfolder = below, held, np.isin(held.pictures, ids)
        return known[2]

    def thumbnails(self, hits: Iterable[Hit]) -> list[bytes]:
        """Each hit's small JPEG; empty if its picture has since been removed."""
        with open_store(self.path) as store, store.transaction(writing=False):
            return [
                store.value("SELECT jpeg FROM thumbnails WHERE id = ?", hit.picture_id) or b"" for hit in hits
            ]


def index_location(folder: PathLike, path: PathLike | None) -> tuple[Path, Path]:
    """The absolute paths of the index file, by default in the user's data folder, and of the folder."""
    home = Path(folder).expanduser().resolve()
    return default_index_path(home) if path is None else Path(path).expanduser().absolute(), home
