"""The three rankings of Avrithis et al., section 5, and the filters that combine them."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import BOUNDARY, MEMORY
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import load_model
from napari_skin.retrieval.columns import Faces
from napari_skin.retrieval.query import Query
from napari_skin.retrieval.records import NO_COLOUR
from napari_skin.runtime.compiled import kernel

NO_FACE = -1

# The CIELAB distance from the example that halves a similarity at m = 0. Exposure moves lightness most.
_HALVING_DISTANCES = np.array([16, 5, 5], np.float32)


@dataclass(frozen=True)
class Ranking:
    """Best first: each hit's position among ``faces.pictures``, its row among the faces, and its score."""

    faces: Faces
    positions: Array
    rows: Array
    scores: Array
    face_counts: Array


def adapted_model(query: Query) -> SkinModel:
    model = load_model(query.model)
    colour = query.example and query.example.colour
    return model.adapted(np.array(colour), _memory(query)) if colour else model


def rank(faces: Faces, query: Query, limit: int | None) -> Ranking:
    likely = faces.probability >= BOUNDARY
    starts = np.r_[0, np.cumsum(faces.counts)]
    face_counts = np.diff(np.r_[0, np.cumsum(likely)][starts])
    similarity = _similarity(faces, query) if query.needs_colour or query.rank == "count" else None
    closeness = _closeness_in_scale(faces, query) if query.needs_scale else None

    # Avrithis et al. rank every picture by its best segment, and ask for a threshold only for scale and count.
    passes = faces.probability > 0 if query.rank == "similarity" else likely
    filtered = False
    for values, ends in (
        (similarity, None if query.min_similarity is None else (query.min_similarity, 1)),
        (closeness, query.scale_within and (1 / query.scale_within, 1)),
        (faces.ita, query.ita),
        (faces.monk, query.monk),
    ):
        if values is not None and ends:
            passes, filtered = passes & (values >= ends[0]) & (values <= ends[1]), True
    if query.needs_colour:
        passes = passes & (faces.monk < NO_COLOUR)

    merit = closeness if query.rank == "scale" else similarity
    assert merit is not None
    rows, scores = np.full(len(face_counts), NO_FACE), np.full(len(face_counts), -1, f32)
    _best_of_each(np.where(passes, merit, f32(-1)), starts, rows, scores)
    wanted = rows != NO_FACE
    if query.faces is not None:
        if query.rank == "count":
            wanted |= (face_counts == 0) & (not filtered)
            scores = _count_scores(faces, query, starts, scores, face_counts)
        wanted &= face_counts >= query.faces if query.at_least else face_counts == query.faces
    positions = _best_first(np.flatnonzero(wanted), scores, faces.ties, limit)
    return Ranking(faces, positions, rows[positions], scores[positions], face_counts[positions])


def _memory(query: Query) -> float:
    return MEMORY[query.rank] if query.memory is None else query.memory


def _similarity(faces: Faces, query: Query) -> Array:
    """Avrithis et al.'s is the face probability under the adapted model.

    That alone would favour colours between the example and average skin, and ignore lightness, which fails the
    darkest and lightest examples most. So the default also weighs the distance from the example, by 1 - m.
    """
    if query.method == "colour":
        return faces.probability
    colour = query.example and query.example.colour
    if not colour or not len(faces.colour):
        return np.ones_like(faces.probability)
    memory = np.float32(_memory(query))
    offsets = (faces.lab - convert_colours(np.array(colour), "cielab")) / _HALVING_DISTANCES
    exponent = (1 - memory) * np.einsum("ij,ij->i", offsets, offsets)
    nearness = 1 / (1 + exponent)
    if not query.needs_colour:  # a count is no less right for a face that is unlike average skin
        return np.asarray(nearness)
    return np.asarray(
        nearness * faces.probability * adapted_model(query).probability(faces.colour[:, None])[:, 0]
    )


def _closeness_in_scale(faces: Faces, query: Query) -> Array:
    """The smaller side over the larger, which ranks as the distance in log area share does."""
    assert query.example is not None
    ratio = np.sqrt(np.maximum(faces.area_share, np.float32(1e-12)) / np.float32(query.example.area_share))
    return np.asarray(np.minimum(ratio, 1 / ratio))


def _count_scores(faces: Faces, query: Query, starts: Array, best: Array, face_counts: Array) -> Array:
    """Avrithis et al.'s is the best segment's probability; the default multiplies in how sure the count is."""
    scores = np.where(face_counts > 0, best, np.float32(1))
    if query.method == "colour":
        return scores
    if not query.at_least:
        return np.asarray(scores * faces.certainty)
    if not query.faces or not len(faces.probability):
        return scores
    return np.asarray(
        scores * faces.probability.take(starts[:-1] + min(query.faces, starts[-1]) - 1, mode="clip")
    )


@kernel
def _best_of_each(merit: Array, starts: Array, rows: Array, scores: Floats) -> None:
    for picture in range(len(rows)):
        for row in range(starts[picture], starts[picture + 1]):
            if merit[row] > scores[picture]:
                rows[picture], scores[picture] = row, merit[row]


def _best_first(positions: Array, scores: Array, ties: Array, limit: int | None) -> Array:
    # One integer key sorts several times faster than two, and floats from 0 up order as their bits do.
    keys = -(scores[positions].astype(np.float32).view(np.int32).astype(np.int64) << 33) + ties[positions]
    if limit is not None and limit < len(keys):
        nearest = np.argpartition(keys, limit)[:limit]
        positions, keys = positions[nearest], keys[nearest]
    return np.asarray(positions[np.argsort(keys)])
