"""One split-and-merge step of M-RSST: from the labels of a level to those of the next finer one."""

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.threads import map_threads
from napari_skin.segments.criteria import Criterion
from napari_skin.segments.merging import Graph, merge, owners

_BAND = 128  # coarse rows
_PIXELS_WORTH_BANDS = 1 << 19


def refine(labels: Array, picture: Array, means: Floats, areas: Floats, criterion: Criterion) -> Array:
    """The int32 labels of ``picture``, from those of its half. ``means`` and ``areas`` have a row a label.

    Boundary pixels are split in four and merged by RSST until each has joined the core of a segment.
    """
    fine = np.empty(picture.shape[:2], np.int32)
    cores, pixel_area = len(areas), 1 / fine.size

    def refine_band(rows: tuple[int, int]) -> None:
        top, bottom = rows
        coarse, band = labels[top : bottom + 1], slice(2 * top, 2 * bottom + 2)
        released = np.zeros(coarse.shape, np.bool_)
        most = 4 * _release(coarse, top > 0, bottom < len(labels), released)
        places, links = np.empty(most, np.int64), np.empty((4 * most, 2), np.uint32)
        count, link_count = _split(coarse, released, cores, fine[band], places, links)
        if not count:
            return
        pixels = picture[band].reshape(-1, 1, 3).take(places[:count], axis=0)
        graph = Graph(
            np.concatenate([means, criterion.means(pixels)]),
            np.concatenate([areas, np.full(count, pixel_area, np.float32)]),
            links[:link_count],
            np.zeros(link_count, np.float32),
            pixel_area**0.5,
            cores,
        )
        joined = owners(merge(graph, criterion.weighing, until=cores), cores + count)
        fine[band].reshape(-1)[places[:count]] = joined[cores:]

    # A row that is not split parts a large level into bands that merge on their own, in the cache and on
    # all cores. Starting at half a band keeps these rows from falling on those of the level before.
    seams = range(_BAND // 2, len(labels), _BAND) if fine.size > _PIXELS_WORTH_BANDS else ()
    map_threads(refine_band, list(zip([0, *seams], [*seams, len(labels)], strict=True)))
    return fine


@kernel
def _release(labels: Array, keep_top: bool, keep_bottom: bool, released: Array) -> int:
    """Mark and count the boundary pixels, but for those without which a core would part or vanish."""
    height, width = labels.shape
    count = 0
    for y in range(int(keep_top), height - int(keep_bottom)):
        above, row, below = labels[y - (y > 0)], labels[y], labels[y + (y + 1 < height)]
        for x in range(width):
            label = row[x]
            if label == above[x] == below[x] == row[x - (x > 0)] == row[x + (x + 1 < width)]:
                continue
            # Going round the pixel, count the arcs of its core that touch it side on.
            arcs, behind, corner = 0, False, False
            for step, (down, across) in enumerate(_ROUND):
                v, u = y + down, x + across
                inside = 0 <= v < height and 0 <= u < width and labels[v, u] == label and not released[v, u]
                if step & 1:
                    corner = inside
                else:
                    arcs += step > 0 and inside and not (behind and corner)
                    behind = inside
            if arcs == 1:
                released[y, x] = True
                count += 1
    return count


_ROUND = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0))


@kernel
def _split(
    labels: Array, released: Array, cores: int, fine: Array, places: Array, links: Array
) -> tuple[int, int]:
    """Fill ``fine`` with region numbers: a core's label, or a new number for each split pixel."""
    height, width = fine.shape
    count = 0
    for y in range(height):
        row, free, out = labels[y >> 1], released[y >> 1], fine[y]
        for x in range(width // 2):
            out[2 * x] = out[2 * x + 1] = row[x]
        out[width - 1] = row[len(row) - 1]
        for x in range(len(free)):
            if free[x]:
                for column in range(2 * x, 2 * x + 1 + (2 * x + 1 < width)):
                    out[column], places[count] = cores + count, y * width + column
                    count += 1
    link_count = 0
    for pixel in range(count):
        y, x = divmod(places[pixel], width)
        for down, across in ((-1, 0), (0, 1), (1, 0), (0, -1)):
            v, u = y + down, x + across
            if 0 <= v < height and 0 <= u < width and fine[v, u] < cores + pixel:
                links[link_count, 0], links[link_count, 1] = cores + pixel, fine[v, u]
                link_count += 1
    return count, link_count
