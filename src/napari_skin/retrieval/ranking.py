"""The three rankings of Avrithis et al., section 5, and the filters that combine them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.defaults import BOUNDARY, CROWD
from napari_skin.models.base import SkinModel
from napari_skin.retrieval.columns import Faces
from napari_skin.retrieval.likeness import adapted_model, closeness_in_scale, similarity_to_example
from napari_skin.retrieval.query import Query
from napari_skin.retrieval.records import NO_COLOUR
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

NO_FACE = -1

_NO_SKIN, _NO_FAINT_FACE = 0.002, 0.92
_WORTH_CHOOSING = 1 / 32  # of the faces; gathering more costs more than scoring all
_WORK_FOR_EACH = 4  # a picture, in pixels' worth


@dataclass(frozen=True)
class Ranking:
    """Best first: each hit's position among ``faces.pictures``, its row among the faces, and its score."""

    faces: Faces
    positions: Array
    rows: Array
    scores: Array
    face_counts: Array
    hidden: Array
    """How many more hits of its burst each one stands for."""
    whole: "Ranking | None" = None
    """Before its bursts were folded."""

    def at(self, places: Array) -> "Ranking":
        columns = self.positions, self.rows, self.scores, self.face_counts, self.hidden
        positions, rows, scores, face_counts, hidden = (column[places] for column in columns)
        return Ranking(self.faces, positions, rows, scores, face_counts, hidden, self.whole)

    def folded(self, unfolded: Collection[int] = ()) -> "Ranking":
        """Each burst is its best hit. The rest of an ``unfolded`` one follow that."""
        whole = self.whole or self
        bursts = self.faces.bursts[whole.positions]
        members = np.flatnonzero(bursts)
        _, firsts, owners, sizes = np.unique(
            bursts[members], return_index=True, return_inverse=True, return_counts=True
        )
        leaders, hidden = np.arange(len(bursts)), np.zeros(len(bursts), np.intp)
        leaders[members], hidden[members[firsts]] = members[firsts][owners], sizes - 1
        kept = np.flatnonzero((leaders == np.arange(len(bursts))) | np.isin(bursts, list(unfolded)))
        return replace(whole, hidden=hidden, whole=whole).at(kept[np.argsort(leaders[kept], kind="stable")])


class _Part(NamedTuple):
    """Some of the pictures, few enough to stay in the cache, and their faces."""

    pictures: slice | Array
    rows: slice | Array
    starts: Array
    """Where each picture's faces start among ``rows``."""


def rank(faces: Faces, query: Query, limit: int | None, allowed: Array | None = None) -> Ranking:
    """``allowed`` says which pictures may be hits."""
    model, wanted_count = adapted_model(query) if query.needs_colour else None, None if query.fold else limit
    floor = f32(0)  # a score that enough pictures have reached

    def best_in(span: slice) -> tuple[Array, ...]:
        nonlocal floor
        part = _promising(faces, span, query, floor)
        wanted, rows, scores, counts = _scored(faces, part, query, model)
        wanted &= _filtered(faces, part, query, counts) & (
            True if allowed is None else allowed[part.pictures]
        )
        kept = _best(np.flatnonzero(wanted), scores, wanted_count)
        if wanted_count and len(kept) >= wanted_count:
            floor = max(floor, scores[kept].min())
        positions = kept + span.start if isinstance(part.pictures, slice) else part.pictures[kept]
        own_rows = rows[kept] - part.starts[kept] + faces.starts[positions]
        return positions, np.where(rows[kept] == NO_FACE, NO_FACE, own_rows), scores[kept], counts[kept]

    parts = map_bands(best_in, len(faces.pictures), _WORK_FOR_EACH) or [best_in(slice(0, 0))]
    positions, rows, scores, counts = map(np.concatenate, zip(*parts, strict=True))
    # One integer key sorts several times faster than two, and floats from 0 up order as their bits do.
    order = np.argsort(-(scores.astype(f32).view(np.int32).astype(np.int64) << 33) + faces.ties[positions])
    whole = Ranking(
        faces, positions[order], rows[order], scores[order], counts[order], np.zeros(len(order), np.intp)
    )
    shown = whole.folded() if query.fold else whole
    return shown if limit is None else shown.at(np.arange(min(limit, len(shown.positions))))


def _promising(faces: Faces, span: slice, query: Query, floor: f32) -> _Part:
    """The pictures that might score as much as ``floor``, by the one factor of a score that is quickest found."""
    starts = faces.starts[span.start : span.stop + 1]
    rows = slice(starts[0], starts[-1])
    whole = _Part(span, rows, starts - starts[0])
    if not floor or query.method == "colour" or (query.rank == "count" and query.at_least):
        return whole
    if query.rank == "count":
        places = np.flatnonzero((faces.certainty[span] >= floor) & (faces.counts[span] == query.faces))
    else:
        is_scale = query.rank == "scale"
        most = (
            closeness_in_scale(faces.area_share[rows], query)
            if is_scale
            else similarity_to_example(faces, rows, query, None)
        )
        if len(reaching := np.flatnonzero(most >= floor)) > len(most) * _WORTH_CHOOSING:
            return whole
        places = np.unique(whole.starts.searchsorted(reaching, "right") - 1)
    counts = faces.counts[span][places]
    own_starts = np.r_[0, np.cumsum(counts)]
    return _Part(
        places + span.start,
        np.arange(own_starts[-1]) + (starts[places] - own_starts[:-1]).repeat(counts),
        own_starts,
    )


def _scored(
    faces: Faces, part: _Part, query: Query, model: SkinModel | None
) -> tuple[Array, Array, Array, Array]:
    """For each picture: whether it matches, its best face, its score, and its number of faces."""
    probability, face_counts = faces.probability[part.rows], faces.counts[part.pictures]
    likely = probability >= BOUNDARY
    if query.method == "colour":
        face_counts = np.diff(np.r_[0, np.cumsum(likely)][part.starts])
    similarity = (
        similarity_to_example(faces, part.rows, query, model)
        if query.needs_colour or query.rank == "count"
        else None
    )
    closeness = closeness_in_scale(faces.area_share[part.rows], query) if query.needs_scale else None

    # Avrithis et al. rank every picture by its best segment, and ask for a threshold only for scale and count.
    passes = probability > 0 if query.rank == "similarity" else likely
    filtered = False
    for values, ends in (
        (similarity, None if query.min_similarity is None else (query.min_similarity, 1)),
        (closeness, query.scale_within and (1 / query.scale_within, 1)),
        (faces.ita[part.rows], query.ita),
        (faces.monk[part.rows], query.monk),
    ):
        if values is not None and ends:
            passes, filtered = passes & (values >= ends[0]) & (values <= ends[1]), True
    if query.needs_colour:
        passes = passes & (faces.monk[part.rows] < NO_COLOUR)

    merit = closeness if query.rank == "scale" else similarity
    assert merit is not None
    rows, scores = _best_faces(np.where(passes, merit, f32(-1)), part.starts)
    wanted = rows != NO_FACE
    if query.faces is not None:
        if query.rank == "count":
            wanted |= (face_counts == 0) & (not filtered)
            scores = _count_scores(faces, part, query, scores, face_counts)
        wanted &= face_counts >= query.faces if query.at_least else face_counts == query.faces
    return wanted, rows, scores, face_counts


def _filtered(faces: Faces, part: _Part, query: Query, face_counts: Array) -> Any:
    """Which pictures pass the filters that ask for no face in particular. What is not known passes none."""
    passes: Any = True
    taken, skin = faces.taken[part.pictures], faces.skin[part.pictures]
    if query.since is not None or query.until is not None:
        passes &= (taken >= query.period[0]) & (taken < query.period[1])
    if query.skin is not None:
        passes &= (skin >= query.skin[0]) & (skin <= query.skin[1])
    if query.nobody:
        passes &= (face_counts == 0) & (skin < _NO_SKIN) & (faces.certainty[part.pictures] > _NO_FAINT_FACE)
    if (sizes := query.sizes) is not None:
        largest = _best_faces(np.sqrt(faces.area_share[part.rows]), part.starts)[1]
        passes &= (largest >= sizes[0]) & (largest <= sizes[1])
        if query.size in ("crowd", "full-length"):
            passes &= (face_counts >= CROWD) == (query.size == "crowd")
    return passes


def _count_scores(faces: Faces, part: _Part, query: Query, best: Array, face_counts: Array) -> Array:
    """Avrithis et al.'s is the best segment's probability; the default multiplies in how sure the count is."""
    scores = np.where(face_counts > 0, best, np.float32(1))
    if query.method == "colour":
        return scores
    if not query.at_least:
        return np.asarray(scores * faces.certainty[part.pictures])
    if not query.faces or not len(probability := faces.probability[part.rows]):
        return scores
    return np.asarray(
        scores * probability.take(part.starts[:-1] + min(query.faces, len(probability)) - 1, mode="clip")
    )


def _best_faces(merit: Array, starts: Array) -> tuple[Array, Array]:
    rows, scores = np.full(len(starts) - 1, NO_FACE), np.full(len(starts) - 1, -1, f32)
    _best_of_each(merit, starts, rows, scores)
    return rows, scores


@kernel
def _best_of_each(merit: Array, starts: Array, rows: Array, scores: Floats) -> None:
    for picture in range(len(rows)):
        for row in range(starts[picture], starts[picture + 1]):
            if merit[row] > scores[picture]:
                rows[picture], scores[picture] = row, merit[row]


def _best(positions: Array, scores: Array, limit: int | None) -> Array:
    """At least the best ``limit``, with all that tie with the last."""
    if not limit or limit >= len(positions):
        return positions[: None if limit != 0 else 0]
    own = scores[positions]
    return np.asarray(positions[own >= np.partition(own, -limit)[-limit]])
