"""How like a search's example each face is, in colour and in scale."""

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import read_only
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import MEMORY
from napari_skin.faces.bare_skin import SPREAD_SIZE
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import load_model
from napari_skin.retrieval.columns import Faces
from napari_skin.retrieval.query import Query
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import as_singles

# The CIELAB distance from the example that halves a similarity at m = 0. Exposure moves lightness most.
_BY_LIGHTNESS, _BY_CHROMA = f32(1 / 16**2), f32(1 / 5**2)
_BY_SPREAD, _USUALLY_UNLIKE, _MOST_UNLIKE = f32(3 / 16 / SPREAD_SIZE), f32(3.75), f32(5)
_OF_THE_MEDIAN = f32(0.2)
_OF_THE_MODEL = 0.25  # beside a spread, which says more than the median's place under the model does


def adapted_model(query: Query) -> SkinModel:
    model = load_model(query.model)
    colour = query.example and query.example.colour
    return model.adapted(np.array(colour), _memory(query)) if colour else model


def _memory(query: Query) -> float:
    return MEMORY[query.rank] if query.memory is None else query.memory


def similarity_to_example(faces: Faces, rows: slice | Array, query: Query, model: SkinModel | None) -> Array:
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
        read_only(_taken(faces.lab, rows)).ravel(),
        read_only(_taken(faces.spread, rows)).ravel(),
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
        * model.probability(_taken(faces.colour, rows)[None])[0]
        ** f32(_OF_THE_MODEL if example.spread else 1)
    )


def _taken(column: Array, rows: slice | Array) -> Array:
    """`take` is several times as fast as indexing by an array."""
    return column[rows] if isinstance(rows, slice) else column.take(rows, axis=0)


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


def closeness_in_scale(area_shares: Array, query: Query) -> Array:
    """The smaller side over the larger, which ranks as the distance in log area share does."""
    assert query.example is not None
    ratio = np.sqrt(np.maximum(area_shares, f32(1e-12)) / f32(query.example.area_share))
    return np.asarray(np.minimum(ratio, 1 / ratio))
