"""The index's faces and segments as arrays in memory, which follow the file as it grows."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from operator import itemgetter
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import BOUNDARY
from napari_skin.faces.bare_skin import SPREAD_SIZE
from napari_skin.retrieval.records import FACE_RECORD, SEGMENT_RECORD
from napari_skin.retrieval.store import Store
from napari_skin.runtime.threads import map_threads

_PICTURES_AT_A_TIME, _FEWEST_IN_A_PAGE = 20_000, 2000
_LAYOUT = 1
"""Rises when `Faces` changes, so that stored pages are made again."""
_FAINT_FACE_WEIGHT = 0.25
_SMALL_FACE_WEIGHT = 0.05  # where faces are small, others are often too small to be found


@dataclass(frozen=True)
class Pictures:
    """Arrays with a row for each picture. A subclass adds some with ``counts`` rows for each."""

    pictures: Array
    """Ids, rising."""
    ties: Array
    taken: Array
    """NaN where it is not known, as ``skin`` is."""
    skin: Array
    bursts: Array
    counts: Array

    @cached_property
    def starts(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.counts)])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            *map_threads(
                lambda field: np.concatenate([getattr(part, field.name) for part in parts]), fields(cls)
            )
        )

    @property
    def about(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.pictures, self.ties, self.taken, self.skin, self.bursts


@dataclass(frozen=True)
class Faces(Pictures):
    """The faces that count, most probable first within each picture."""

    certainty: Array
    """For each picture, how sure ``counts`` is, from 0 to 1."""
    probability: Array
    colour: Array
    """uint16 sRGB."""
    lab: Array
    spread: Array
    """uint8; zeros where it is not known."""
    area_share: Array
    box: Array
    """As shares of the picture's height and width."""
    ita: Array
    monk: Array


@dataclass(frozen=True)
class Segments(Pictures):
    """The segments whose outline could make them faces, in `SEGMENT_RECORD`'s units."""

    colour: Array
    ellipse_similarity: Array
    root_area_share: Array
    box: Array


def _faces(about: tuple[Array, ...], owners: Array, records: Array, spreads: list[bytes | None]) -> Faces:
    probability, total = records["probability"], len(about[0])
    counted = probability >= BOUNDARY
    likely, smallest, counts = (
        records[counted],
        np.ones(total, np.float32),
        np.bincount(owners[counted], minlength=total),
    )
    np.minimum.at(smallest, owners[counted], likely["area_share"])
    log_chances = np.log(np.maximum(probability, 1 - probability)) * np.where(counted, 1, _FAINT_FACE_WEIGHT)
    certainty = np.exp(np.bincount(owners, log_chances, total)) * smallest**_SMALL_FACE_WEIGHT
    sized = zip(spreads, (counts * SPREAD_SIZE).tolist(), strict=True)
    spread = b"".join([own if own and len(own) == size else bytes(size) for own, size in sized])
    columns = (
        *about,
        counts,
        certainty.astype(np.float32),
        likely["probability"].copy(),
        colour := np.rint(likely["colour"] * 65535).astype(np.uint16),
        convert_colours(colour, "cielab"),
        np.frombuffer(spread, np.uint8).reshape(-1, SPREAD_SIZE),
        *(likely[name].copy() for name in ("area_share", "box", "ita", "monk")),
    )
    return Faces(*columns)


def _segments(about: tuple[Array, ...], owners: Array, records: Array, spreads: object) -> Segments:
    shapely = records["ellipse_similarity"] >= 255 * BOUNDARY
    kept = records.compress(shapely)
    own = (kept[name].copy() for name in ("colour", "ellipse_similarity", "root_area_share", "box"))
    columns = (*about, np.bincount(owners[shapely], minlength=len(about[0])), *own)
    return Segments(*columns)


Held = TypeVar("Held", bound=Pictures)


class ColumnCache(Generic[Held]):
    """Reads only the new pictures, unless some have been removed."""

    def __init__(
        self, source: str, record: np.dtype, convert: Callable[[tuple[Array, ...], Array, Array, Any], Held]
    ) -> None:
        self._source, self._record, self._convert = source, record, convert
        self._held: tuple[object, Held] | None = None

    def current(self, store: Store) -> Held:
        """Raises ValueError or TypeError if a row is damaged."""
        edition = store.meta("identity"), store.meta("removals")
        parts = (
            [self._held[1]] if self._held and self._held[0] == edition and len(self._held[1].pictures) else []
        )
        # A query for each page, so that a builder is never kept waiting for long. Should it remove a picture
        # meanwhile, that picture's hit is dropped when it is looked up, and the next call reads everything anew.
        parts += (page for _, page in self.pages(store, int(parts[0].pictures[-1]) if parts else 0))
        columns = type(parts[0]).joined(parts) if parts else self._page([])
        self._held = edition, columns
        return columns

    def pages(self, store: Store, after: int, *, skip_stored: bool = False) -> Iterator[tuple[int, Held]]:
        """Each with the id that it follows."""
        has_details = store.has_details
        details = "taken, skin, burst, spreads" if has_details else "NULL, NULL, NULL, NULL"
        source = self._source + " LEFT JOIN details USING (id)" * has_details
        query = f"SELECT id, tie, {details}, {source} WHERE id > ? AND id <= ? ORDER BY id LIMIT ?"
        upcoming = (
            "SELECT after, last FROM pages WHERE last > ? AND after >= ? AND layout = ? ORDER BY last LIMIT 1"
        )
        while True:
            stored = (
                has_details
                and self._record is FACE_RECORD
                and store.execute(upcoming, (after, after, _LAYOUT)).fetchone()
            )
            until, last = stored or (2**62, None)
            if rows := store.execute(query, (after, until, _PICTURES_AT_A_TIME)).fetchall():
                yield after, self._page(rows)
                after = rows[-1][0]
            elif last is None:
                return
            elif skip_stored:
                after = last
            elif blob := store.value("SELECT columns FROM pages WHERE last = ? AND after = ?", last, until):
                yield until, cast(Held, _unpacked(blob))
                after = last

    def _page(self, rows: list[tuple[Any, ...]]) -> Held:
        pictures, ties, taken, skin, bursts, spreads, blobs = (
            list(map(itemgetter(at), rows)) for at in range(7)
        )
        counts, odd_bytes = np.divmod(np.fromiter(map(len, blobs), np.intp), self._record.itemsize)
        if odd_bytes.any():
            raise ValueError("a row has the wrong length")
        owners, records = np.arange(len(rows)).repeat(counts), np.frombuffer(b"".join(blobs), self._record)
        ids = (np.array(each, np.int64) for each in (pictures, ties))
        about = (
            *ids,
            np.array(taken, float),
            np.array(skin, np.float32),
            np.nan_to_num(np.array(bursts, float)).astype(np.int64),
        )
        return self._convert(about, owners, records, spreads)


def face_cache() -> ColumnCache[Faces]:
    return ColumnCache("faces FROM pictures", FACE_RECORD, _faces)


def segment_cache() -> ColumnCache[Segments]:
    return ColumnCache("segments FROM pictures JOIN segments USING (id)", SEGMENT_RECORD, _segments)


def write_pages(store: Store) -> None:
    """Store the faces again as whole columns, which load ten times as fast as rows. Triggers drop a stale page."""
    store.execute("DELETE FROM pages WHERE layout != ?", (_LAYOUT,))
    if store.value("SELECT count(*) FROM pictures") < _FEWEST_IN_A_PAGE:
        return
    edition = store.meta("removals")
    with suppress(TypeError, ValueError):  # it is for a search to report a damaged row
        for after, page in face_cache().pages(store, 0, skip_stored=True):
            store.while_waiting()
            if len(page.pictures) >= _FEWEST_IN_A_PAGE:
                file = io.BytesIO()
                for field in fields(page):
                    np.save(file, getattr(page, field.name))
                with store.transaction(writing=True):
                    if store.meta("removals") == edition:
                        store.execute(
                            "REPLACE INTO pages VALUES (?, ?, ?, ?)",
                            (int(page.pictures[-1]), after, _LAYOUT, file.getvalue()),
                        )


def _unpacked(blob: bytes) -> Faces:
    file, columns = io.BytesIO(blob), []
    for _ in fields(Faces):
        np.lib.format.read_magic(file)
        shape, _, kind = np.lib.format.read_array_header_1_0(file)
        columns.append(column := np.frombuffer(blob, kind, math.prod(shape), file.tell()).reshape(shape))
        file.seek(column.nbytes, io.SEEK_CUR)
    return Faces(*columns)
