"""The results of a search."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.faces.face import Face
from napari_skin.photos.outputs import write_output
from napari_skin.retrieval.ranking import NO_FACE, Ranking
from napari_skin.retrieval.records import NO_TONE, REASONS, tones
from napari_skin.retrieval.store import from_blob, open_store
from napari_skin.runtime.tables import encode_csv
from napari_skin.types import BBOX_COLUMNS, PathLike

_LOOK_UP = """SELECT directory, name, time, height, width FROM pictures JOIN files ON files.id = file
              WHERE pictures.id = ?"""
_ROWS_PER_READ = 2000
COLUMNS = (
    "path",
    "score",
    "time",
    "faces",
    "probability",
    *BBOX_COLUMNS,
    "area_share",
    "colour",
    "ita",
    "monk",
)


@dataclass(frozen=True)
class Hit:
    """A picture that a search found. Pass it as the example for more like it."""

    path: Path
    score: float
    """From 0 to 1; higher is better."""
    face: Face | None
    """The face that matched, in the full upright picture's pixels. None in a picture without faces."""
    faces: int
    """How many faces the picture has."""
    shape: tuple[int, int]
    time: float | None
    """Seconds into a clip; None for a photograph."""
    ita: float | None
    monk: int | None
    picture_id: int = field(compare=False, repr=False)
    """Its key in the index, which differs between builds."""
    burst: tuple["Hit", ...] = field(default=(), compare=False, repr=False)
    """Under ``fold=True``, the other hits of its burst, or of its shot of a clip."""

    @property
    def caption(self) -> str:
        """The score, and for a clip the time."""
        return f"{self.score:.2f}" + ("" if self.time is None else f" at {clock(self.time)}")

    def as_row(self) -> dict[str, Any]:
        """Plain values under `COLUMNS`, for JSON and CSV."""
        face = self.face
        colour = None if face is None or face.reason else srgb.to_hex([face.colour])[0]
        matched = (face.probability, *face.bbox, face.area_share) if face else (None,) * 6
        values = (str(self.path), self.score, self.time, self.faces, *matched, colour, self.ita, self.monk)
        return dict(zip(COLUMNS, values, strict=True))


@dataclass(frozen=True)
class Results:
    """A ranking whose hits are read from the index only when they are asked for."""

    index_path: Path
    folder: Path
    ranking: Ranking

    def __len__(self) -> int:
        return len(self.ranking.positions)

    def hits(self, places: Sequence[int] | None = None) -> dict[int, Hit]:
        """By place in the ranking; all by default. A picture that has since been removed is left out."""
        wanted, found = np.asarray(range(len(self)) if places is None else places, np.intp), {}
        with open_store(self.index_path) as store:
            for start in range(0, len(wanted), _ROWS_PER_READ):
                page = wanted[start : start + _ROWS_PER_READ]
                pictures = self.ranking.faces.pictures[self.ranking.positions[page]].tolist()
                with store.transaction(writing=False):
                    rows = [store.execute(_LOOK_UP, (picture,)).fetchone() for picture in pictures]
                for place, picture, row, tone in zip(
                    page.tolist(), pictures, rows, self._tones(page), strict=True
                ):
                    if row is not None:
                        directory, name, time, *shape = row
                        path, face = self.folder / from_blob(directory + name), self._face(place, shape)
                        score, count = float(self.ranking.scores[place]), int(self.ranking.face_counts[place])
                        found[place] = Hit(path, score, face, count, tuple(shape), time, *tone, picture)
        return found

    def with_bursts(self) -> list[Hit]:
        """All the hits, each with its `Hit.burst`."""
        hits, ranking, whole = self.hits(), self.ranking, self.ranking.whole
        if whole is None:
            return list(hits.values())
        bursts, members = ranking.faces.bursts[whole.positions], defaultdict(list)
        own = ranking.faces.bursts[ranking.positions]
        for place, hit in (
            replace(self, ranking=whole).hits(np.flatnonzero(np.isin(bursts, own[own > 0])).tolist()).items()
        ):
            members[bursts[place]].append(hit)
        return [replace(hit, burst=tuple(members[own[place]][1:])) for place, hit in hits.items()]

    def _tones(self, places: Array) -> list[tuple[float | None, int | None]]:
        faces, rows = self.ranking.faces, self.ranking.rows[places]
        if not len(faces.colour):
            return [(None, None)] * len(rows)
        angles, monks = tones(faces.colour[rows])
        known = (rows != NO_FACE) & (faces.monk[rows] < NO_TONE) & ~np.isnan(angles)
        return [(float(angles[i]), int(monks[i])) if known[i] else (None, None) for i in range(len(rows))]

    def _face(self, place: int, shape: list[int]) -> Face | None:
        if (row := self.ranking.rows[place]) == NO_FACE:
            return None
        faces = self.ranking.faces
        bbox = tuple(np.rint(faces.box[row] * (2 * shape)).astype(int).tolist())
        colour, reason = tuple((faces.colour[row] / 65535).tolist()), REASONS.get(int(faces.monk[row]), "")
        spread = tuple(faces.spread[row].tolist()) if len(faces.spread) and faces.spread[row, 0] else ()
        share = float(faces.area_share[row])
        return Face(
            bbox, float(faces.probability[row]), colour, share, reason == MONOCHROME, reason, None, spread
        )


def write_hits(hits: Iterable[Hit], path: PathLike, *, overwrite: bool = False) -> None:
    """Save hits as a CSV file, in the order given.

    Parameters
    ----------
    hits : list of Hit
    path : path
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Examples
    --------
    >>> ns.write_hits(ns.Index.build(ns.sample_folder()).search(faces=1), "hits.csv")
    """
    import pandas as pd

    table = pd.DataFrame([hit.as_row() for hit in hits], columns=list(COLUMNS))
    write_output(path, encode_csv(table.round(4)), overwrite=overwrite)


def clock(seconds: float) -> str:
    """A time in a clip, such as 1:05.0."""
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"
