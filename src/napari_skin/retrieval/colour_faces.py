"""Avrithis et al.'s faces, by colour and outline alone, judged at search time under the adapted model."""

import numpy as np

from napari_skin.arrays import Array
from napari_skin.defaults import BOUNDARY
from napari_skin.faces.bare_skin import SPREAD_SIZE
from napari_skin.faces.colour_and_shape import face_probability
from napari_skin.faces.overlap import keep_distinct
from napari_skin.models.base import SkinModel
from napari_skin.retrieval.columns import Faces, Segments
from napari_skin.retrieval.records import tones
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_bands

_TYPICAL_SEGMENTS = 32


def faces_by_colour(segments: Segments, model: SkinModel, *, with_tones: bool) -> Faces:
    """Each picture's most probable segment, likely or not, and its other distinct likely ones."""
    skin = (
        model.probability(segments.colour[:, None])[:, 0] if len(segments.colour) else np.empty(0, np.float32)
    )
    starts = segments.starts
    counts = np.empty_like(segments.counts)

    def choose(pictures: slice) -> tuple[Array, Array]:
        span = slice(starts[pictures.start], starts[pictures.stop])
        probability = face_probability(skin[span], segments.ellipse_similarity[span] * np.float32(1 / 255))
        rows = np.empty(len(probability), np.intp)
        rows = rows[
            : _choose(probability, segments.box[span], segments.counts[pictures], counts[pictures], rows)
        ]
        return rows + span.start, probability[rows]

    parts = map_bands(choose, len(counts), _TYPICAL_SEGMENTS) or [choose(slice(0, 0))]
    rows, probability = map(np.concatenate, zip(*parts, strict=True))
    colour = segments.colour.take(rows, axis=0) * np.uint16(257)
    ita, monk = tones(colour) if with_tones else (np.full(len(rows), np.nan), np.ones(len(rows), np.uint8))
    return Faces(
        *segments.about,
        counts,
        certainty=np.ones(len(counts), np.float32),
        probability=probability,
        colour=colour,
        lab=np.empty((0, 3), np.float32),
        spread=np.empty((0, SPREAD_SIZE), np.uint8),
        area_share=np.square(segments.root_area_share.take(rows) * np.float32(1 / 65535)),
        box=segments.box.take(rows, axis=0) * np.float32(1 / 255),
        ita=ita,
        monk=monk,
    )


@kernel
def _choose(probability: Array, boxes: Array, segment_counts: Array, counts: Array, chosen: Array) -> int:
    first = used = 0
    for picture in range(len(segment_counts)):
        best, likely = first, 0
        for row in range(first, first + segment_counts[picture]):
            best = row if probability[row] > probability[best] else best
            if probability[row] >= BOUNDARY:
                place = used + likely
                while place > used and probability[chosen[place - 1]] < probability[row]:
                    chosen[place] = chosen[place - 1]
                    place -= 1
                chosen[place] = row
                likely += 1
        if likely > 1:
            likely = keep_distinct(boxes, chosen[used : used + likely])
        elif segment_counts[picture]:
            chosen[used], likely = best, 1
        counts[picture] = likely
        first, used = first + segment_counts[picture], used + likely
    return used
