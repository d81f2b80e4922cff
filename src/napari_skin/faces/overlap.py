"""One face is one result."""

from napari_skin.arrays import Array
from napari_skin.runtime.compiled import inline

_SAME_FACE = 0.35  # of the smaller box's area


@inline
def keep_distinct(boxes: Array, rows: Array) -> int:
    """Of ``rows``, most probable first, move to the front those whose box no kept one overlaps; count them."""
    kept = 0
    for row in rows:
        box = boxes[row]
        for other in rows[:kept]:
            rival = boxes[other]
            height = float(min(box[2], rival[2])) - float(max(box[0], rival[0]))
            width = float(min(box[3], rival[3])) - float(max(box[1], rival[1]))
            if height > 0 and height * width > _SAME_FACE * min(_area(box), _area(rival)):
                break
        else:
            rows[kept] = row
            kept += 1
    return kept


@inline
def _area(box: Array) -> float:
    return float(box[2] - box[0]) * float(box[3] - box[1])
