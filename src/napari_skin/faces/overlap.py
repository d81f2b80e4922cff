"""One face is one result."""

from napari_skin.colorimetry.pixels import Array
from napari_skin.runtime.compiled import kernel

_SAME_FACE = 0.35  # of the smaller box's area


@kernel
def keep_distinct(boxes: Array, rows: Array) -> int:
    """Of ``rows``, most probable first, move to the front those whose box no kept one overlaps; count them."""
    kept = 0
    for row in rows:
        top, left, bottom, right = (
            float(boxes[row, 0]),
            float(boxes[row, 1]),
            float(boxes[row, 2]),
            float(boxes[row, 3]),
        )
        for other in rows[:kept]:
            height = min(bottom, boxes[other, 2]) - max(top, boxes[other, 0])
            width = min(right, boxes[other, 3]) - max(left, boxes[other, 1])
            other_area = float(boxes[other, 2] - boxes[other, 0]) * float(boxes[other, 3] - boxes[other, 1])
            if height > 0 and height * width > _SAME_FACE * min((bottom - top) * (right - left), other_area):
                break
        else:
            rows[kept] = row
            kept += 1
    return kept
