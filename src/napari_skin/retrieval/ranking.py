"""The three rankings of Avrithis et al., section 5, and the filters that combine them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import BOUNDARY, CROWD, MEMORY
from napari_skin.faces.bare_skin import SPREAD_SIZE
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import load_model
from napari_skin.retrieval.columns import Faces
from napari_skin.retrieval.query import Query
from napari_skin.retrieval.records import NO_COLOUR
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import as_singles
from napari_skin.runtime.threads import map_bands

NO_FACE = -1

# The CIELAB distance from the example that halves a similarity at m = 0. Exposure moves lightness most.
_BY_LIGHTNESS, _BY_CHROMA = f32(1 / 16**2), f32(1 / 5**2)
_BY_SPREAD, _USUALLY_UNLIKE, _MOST_UNLIKE = f32(3 / 16 / SPREAD_SIZE), f32(3.75), f32(5)
_OF_THE_MEDIAN = f32(0.2)
_OF_THE_MODEL = 0.25  # beside a spread, which says more than the median's place under the model does
_NO_SKIN, _NO_FAINT_FACE = 0.002, 0.92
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


def adapted_model(query: Query) -> SkinModel:
    model = load_model(query.model)
    colour = query.example and query.example.colour
    return model.adapted(np.array(colour), _memory(query)) if colour else model


class _Part(NamedTuple):
    """A span of the pictures, which stays in the cache, and that of their faces."""

    pictures: slice
    rows: slice
    starts: Array


def rank(faces: Faces, query: Query, limit: int | None, allowed: Array | None = None) -> Ranking:
    """``allowed`` says which pictures may be hits."""
    model, starts = adapted_model(query) if query.needs_colour else None, faces.starts

    def best_in(span: slice) -> tuple[Array, ...]:
        part = _Part(
            span,
            slice(starts[span.start], starts[span.stop]),
            starts[span.start : span.stop + 1] - starts[span.start],
        )
        wanted, rows, scores, counts = _scored(faces, part, query, model)
        wanted &= _filtered(faces, part, query, counts) & (True if allowed is None else allowed[span])
        kept = _best(np.flatnonzero(wanted), scores, None if query.fold else limit)
        return (
            kept + span.start,
            np.where((own := rows[kept]) == NO_FACE, NO_FACE, own + part.rows.start),
            scores[kept],
            counts[kept],
        )

    parts = map_bands(best_in, len(faces.pictures), _WORK_FOR_EACH) or [best_in(slice(0, 0))]
    positions, rows, scores, counts = map(np.concatenate, zip(*parts, strict=True))
    # One integer key sorts several times faster than two, and floats from 0 up order as their bits do.
    order = np.argsort(-(scores.astype(f32).view(np.int32).astype(np.int64) << 33) + faces.ties[positions])
    whole = Ranking(
        faces, positions[order], rows[order], scores[order], counts[order], np.zeros(len(order), np.intp)
    )
    shown = whole.folded() if query.fold else whole
    return shown if limit is None else shown.at(np.arange(min(limit, len(shown.positions))))


def _scored(
    faces: Faces, part: _Part, query: Query, model: SkinModel | None
) -> tuple[Array, Array, Array, Array]:
    """For each picture: whether it matches, its best face, its score, and its number of faces."""
    probability, face_counts = faces.probability[part.rows], faces.counts[part.pictures]
    likely = probability >= BOUNDARY
    if query.method == "colour":
        face_counts = np.diff(np.r_[0, np.cumsum(likely)][part.starts])
    similarity = (
        _similarity(faces, part.rows, query, model) if query.needs_colour or query.rank == "count" else None
    )
    closeness = _closeness_in_scale(faces.area_share[part.rows], query) if query.needs_scale else None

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


def _memory(query: Query) -> float:
    return MEMORY[query.rank] if query.memory is None else query.memory


def _similarity(faces: Faces, rows: slice, query: Query, model: SkinModel | None) -> Array:
    """Avrithis et al.'s is the face probability under the adapted model.

    That alone would favour colours between the example and average skin, and ignore lightness, which fails the
    darkest and lightest examples most. So the default also weighs the distance from the example, by 1 - m.
    """
    probability, example = faces.probability[rows], query.example
    if query.method == "colour":
        return probability
    if example is None or not example.colour or not len(probability):
        return np.ones_like(probability)
    lab, spread = (
        as_singles(convert_colours(np.array(example.colour), "cielab")),
        np.array(example.spread, np.uint8),
    )
    nearness = np.empty(len(probability), f32)
    _nearness(
        read_only(faces.lab[rows]).ravel(),
        read_only(faces.spread[rows]).ravel(),
        lab,
        spread,
        f32(1 - _memory(query)),
        nearness,
    )
    if model is None:  # a count is no less right for a face that is unlike average skin
        return nearness
    return np.asarray(
        nearness
        * probability
        * model.probability(faces.colour[rows][None])[0] ** f32(_OF_THE_MODEL if example.spread else 1)
    )


@kernel
def _nearness(
    labs: Floats, spreads: Array, lab: tuple[f32, ...], spread: Array, weight: f32, out: Floats
) -> None:
    for i in range(len(out)):
        lightness, a, b = labs[3 * i] - lab[0], labs[3 * i + 1] - lab[1], labs[3 * i + 2] - lab[2]
        out[i] = lightness * lightness * _BY_LIGHTNESS + (a * a + b * b) * _BY_CHROMA
    for i in range(len(out) if len(spread) else 0):
        steps, own = np.int32(0), spreads[SPREAD_SIZE * i : SPREAD_SIZE * (i + 1)]
        for k in range(SPREAD_SIZE):
            steps = np.int32(steps + abs(np.int32(own[k]) - np.int32(spread[k])))
        unlike = f32(steps) * _BY_SPREAD if own[0] else _USUALLY_UNLIKE
        # The spread's part levels off, so that among faces in other light it is the tone that decides.
        out[i] = out[i] * _OF_THE_MEDIAN + _MOST_UNLIKE * unlike**2 / (_MOST_UNLIKE + unlike**2)
    for i in range(len(out)):
        out[i] = f32(1) / (f32(1) + weight * out[i])


def _closeness_in_scale(area_shares: Array, query: Query) -> Array:
    """The smaller side over the larger, which ranks as the distance in log area share does."""
    assert query.example is not None
    ratio = np.sqrt(np.maximum(area_shares, f32(1e-12)) / f32(query.example.area_share))
    return np.asarray(np.minimum(ratio, 1 / ratio))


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
