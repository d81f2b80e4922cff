"""The index's faces and segments as arrays in memory, which follow the file as it grows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from operator import itemgetter
from typing import Generic, Self, TypeVar

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import BOUNDARY
from napari_skin.retrieval.records import FACE_RECORD, SEGMENT_RECORD
from napari_skin.retrieval.store import Store

_PICTURES_AT_A_TIME = 20_000
_FAINT_FACE_WEIGHT = 0.25
_SMALL_FACE_WEIGHT = 0.05  # where faces are small, others are often too small to be found


@dataclass(frozen=True)
class _Columns:
    """Arrays with a row for each picture, and arrays with ``counts`` rows for each."""

    pictures: Array
    """Ids, rising."""
    ties: Array
    counts: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True)
class Faces(_Columns):
    """The faces that count, most probable first within each picture."""

    certainty: Array
    """For each picture, how sure ``counts`` is, from 0 to 1."""
    probability: Array
    colour: Array
    """uint16 sRGB."""
    lab: Array
    area_share: Array
    box: Array
    """As shares of the picture's height and width."""
    ita: Array
    monk: Array


@dataclass(frozen=True)
class Segments(_Columns):
    """The segments whose outline could make them faces, in `SEGMENT_RECORD`'s units."""

    colour: Array
    ellipse_similarity: Array
    root_area_share: Array
    box: Array


def _faces(pictures: Array, ties: Array, owners: Array, records: Array) -> Faces:
    probability = records["probability"]
    counted = probability >= BOUNDARY
    likely, smallest = records[counted], np.ones(len(pictures), np.float32)
    np.minimum.at(smallest, owners[counted], likely["area_share"])
    log_chances = np.log(np.maximum(probability, 1 - probability)) * np.where(counted, 1, _FAINT_FACE_WEIGHT)
    certainty = np.exp(np.bincount(owners, log_chances, len(pictures))) * smallest**_SMALL_FACE_WEIGHT
    return Faces(
        pictures,
        ties,
        np.bincount(owners[counted], minlength=len(pictures)),
        certainty.astype(np.float32),
        likely["probability"].copy(),
        colour := np.rint(likely["colour"] * 65535).astype(np.uint16),
        convert_colours(colour, "cielab"),
        *(likely[name].copy() for name in ("area_share", "box", "ita", "monk")),
    )


def _segments(pictures: Array, ties: Array, owners: Array, records: Array) -> Segments:
    shapely = records["ellipse_similarity"] >= 255 * BOUNDARY
    kept = records.compress(shapely)
    columns = (kept[name].copy() for name in ("colour", "ellipse_similarity", "root_area_share", "box"))
    return Segments(pictures, ties, np.bincount(owners[shapely], minlength=len(pictures)), *columns)


Held = TypeVar("Held", bound=_Columns)


class ColumnCache(Generic[Held]):
    """Reads only the new pictures, unless some have been removed."""

    def __init__(
        self, query: str, record: np.dtype, convert: Callable[[Array, Array, Array, Array], Held]
    ) -> None:
        self._query, self._record, self._convert = query, record, convert
        self._held: tuple[object, Held] | None = None

    def current(self, store: Store) -> Held:
        """Raises ValueError or TypeError if a row is damaged."""
        edition = store.meta("identity"), store.meta("removals")
        parts = (
            [self._held[1]] if self._held and self._held[0] == edition and len(self._held[1].pictures) else []
        )
        # A query for each page, so that a builder is never kept waiting for long. Should it remove a picture
        # meanwhile, that picture's hit is dropped when it is looked up, and the next call reads everything anew.
        while rows := store.execute(self._query, (_last_id(parts), _PICTURES_AT_A_TIME)).fetchall():
            parts.append(self._page(rows))
        columns = type(parts[0]).joined(parts) if parts else self._page([])
        self._held = edition, columns
        return columns

    def _page(self, rows: list[tuple[int, int, bytes]]) -> Held:
        pictures, ties, blobs = (list(map(itemgetter(column), rows)) for column in range(3))
        counts, odd_bytes = np.divmod(np.fromiter(map(len, blobs), np.intp), self._record.itemsize)
        if odd_bytes.any():
            raise ValueError("a row has the wrong length")
        owners, records = np.arange(len(rows)).repeat(counts), np.frombuffer(b"".join(blobs), self._record)
        return self._convert(np.array(pictures, np.int64), np.array(ties, np.int64), owners, records)


def face_cache() -> ColumnCache[Faces]:
    return ColumnCache(
        "SELECT id, tie, faces FROM pictures WHERE id > ? ORDER BY id LIMIT ?", FACE_RECORD, _faces
    )


def segment_cache() -> ColumnCache[Segments]:
    query = "SELECT id, tie, segments FROM pictures JOIN segments USING (id) WHERE id > ? ORDER BY id LIMIT ?"
    return ColumnCache(query, SEGMENT_RECORD, _segments)


def _last_id(parts: Sequence[_Columns]) -> int:
    return int(parts[-1].pictures[-1]) if parts else 0
