"""Which face in one rendering of a scene is which in another, by where they stand and what lies round them.

It compares pixels of one scene, and could not know a person in another.
"""

import numpy as np

from napari_skin.arrays import Array
from napari_skin.faces.scan import scan
from napari_skin.network.crops import Crop
from napari_skin.types import BBox

_CONTEXT, _SIDE = 2.5, 20  # face sizes; samples
_MOST_TRIED = 60
_NEAR, _PARALLAX, _SAME_SIZE = 0.6, 0.15, 0.45  # face sizes; of the distance from the anchor; a log ratio


def pair_faces(pictures: tuple[Array, Array], boxes: tuple[list[BBox], list[BBox]]) -> list[tuple[int, int]]:
    """Positions among each picture's boxes. Each likely pair proposes a zoom and a shift, and the best one wins."""
    if not (boxes[0] and boxes[1]):
        return []
    corners = [np.array(each, float) for each in boxes]
    centres = [(each[:, :2] + each[:, 2:]) @ [0.5, 0.5j] for each in corners]
    sizes = [np.sqrt((each[:, 2:] - each[:, :2]).prod(axis=1)) for each in corners]
    first, second = map(_surroundings, pictures, centres, sizes)
    likeness, best, pairs = first @ second.T, -np.inf, []
    for anchor in np.argsort(-likeness, axis=None, kind="stable")[:_MOST_TRIED]:
        one, other = divmod(int(anchor), len(second))
        zoom, offsets = sizes[1][other] / sizes[0][one], centres[0] - centres[0][one]
        misses = np.abs((centres[1][other] + zoom * offsets)[:, None] - centres[1])
        misses /= _NEAR * sizes[1] + _PARALLAX * zoom * np.abs(offsets)[:, None]
        merits = np.where(
            (misses < 1) & (np.abs(np.log(zoom * sizes[0][:, None] / sizes[1])) < _SAME_SIZE),
            likeness.clip(0) ** 2 + 0.2 * (1 - misses),
            0,
        )
        found = [
            (at, to)
            for at, to in enumerate(merits.argmax(axis=1).tolist())
            if merits[at, to] > 0 and merits[:, to].argmax() == at
        ]
        if (merit := sum(merits[pair] for pair in found)) > best:
            best, pairs = merit, found
    return pairs


def _surroundings(picture: Array, centres: Array, sizes: Array) -> Array:
    """Each face's, as a unit vector that no change of exposure or white balance turns."""
    scanned = scan(picture)
    zoom = scanned.zoom_to(picture.shape)
    crops = (
        Crop(centre / zoom, size * _CONTEXT / _SIDE / zoom, (_SIDE, _SIDE))
        for centre, size in zip(centres, sizes, strict=True)
    )
    greens = np.array([scanned.pyramid.sample(crop)[1].ravel() for crop in crops])
    greens -= greens.mean(axis=1, keepdims=True)
    return np.asarray(greens / (np.linalg.norm(greens, axis=1, keepdims=True) + 1e-6))
