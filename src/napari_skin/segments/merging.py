"""The RSST iteration: always merge the two regions that the lightest link joins.

Each region remembers its lightest link as of its last scan, and is scanned whenever it changes. So one end
of every link holds a weight no greater than the link's, and the least remembered weight, if its far end is
unchanged, is exactly the lightest link. If the far end has changed, the region is only scanned again.

A hub, such as a flat ground with thousands of specks, would be scanned whole for each speck. So its
neighbours remember their links to it instead, and it counts as changed only once it has grown a little.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from napari_skin.arrays import Array, Floats
from napari_skin.runtime.compiled import inline, kernel

FEATURES = 4
"""Numbers that describe a region: three of colour and one of texture."""

_REGION = np.dtype(
    [
        ("mean", f32, FEATURES),
        ("area", f32),
        ("inverse_size", f32),
        ("quiet_below", f32),  # the area up to which a hub takes others in without a scan; 0 if it is no hub
        ("waits", u32),
        *((name, u32) for name in ("first", "last", "partner", "changed", "scanned", "seen", "seen_by")),
    ],
    align=True,
)
_HALF_LINK = np.dtype([("next", u32), ("target", u32), ("length", f32), ("contrast", f32)])
_END = u32(2**32 - 1)
_NO_LINK = 2**63 - 1
_HUB_NEIGHBOURS, _QUIET_GROWTH = 512, f32(1 + 1 / 256)
_LEAST_DISTANCE = f32(1e-4)  # in a flat area the smallest regions merge first, so none gets a long border


class Weighing(NamedTuple):
    """How a link is weighed: the distance between two means, times S1 S2 / (S1 + S2).

    With the defaults this is eq. 1 of Avrithis et al., where S is a region's share of the picture.
    """

    tempered: bool = False
    """S is the fourth root of the share, and a long border makes a link lighter: the weight is multiplied
    by the fourth root of (the smaller region's side as a square / the border's length)."""
    contrast: float = 0.0
    """How much of the mean contrast across the border is added to the distance."""


class Graph(NamedTuple):
    """Regions and the links between them."""

    means: Floats
    """Regions x `FEATURES`."""
    areas: Floats
    """Shares of the picture."""
    links: Array
    """Links x 2 region numbers, uint32. A pair that is listed n times has a border n links long."""
    contrasts: Floats
    """One for each link."""
    link_length: float
    """The side of a pixel, in a picture whose area is 1."""
    cores: int = 0
    """The first so many regions keep their mean and area, and never merge with each other."""


class Merges(NamedTuple):
    """In order: region ``absorbed[i]`` became part of ``kept[i]``, across a link of ``weights[i]``."""

    kept: Array
    absorbed: Array
    weights: Floats


def merge(graph: Graph, weighing: Weighing, *, until: int = 1, threshold: float = np.inf) -> Merges:
    """Merge until so many regions are left, the lightest link is over ``threshold``, or none may merge."""
    count = len(graph.areas)
    regions = np.zeros(count, _REGION)
    regions["mean"], regions["area"] = graph.means, graph.areas
    most = max(count - until, 0)
    merges = Merges(np.empty(most, u32), np.empty(most, u32), np.empty(most, f32))
    done = _merge(
        regions,
        np.empty(2 * len(graph.links), _HALF_LINK),
        graph.links,
        graph.contrasts,
        graph.cores,
        _HUB_NEIGHBOURS,
        np.arange(count, dtype=u32),
        np.full(2 * count, _NO_LINK),
        np.empty(count, u32),
        weighing.tempered,
        f32(weighing.contrast),
        f32(graph.link_length),
        float(threshold),
        *merges,
    )
    return Merges(*(column[:done] for column in merges))


def owners(merges: Merges, regions: int, steps: int | None = None) -> Array:
    """The region that each of the first ones is part of, after ``steps`` merges or all of them."""
    owner = np.arange(regions, dtype=np.int32)
    owner[merges.absorbed[:steps]] = merges.kept[:steps]
    while not np.array_equal(further := owner.take(owner), owner):
        owner = further
    return owner


@inline
def _inverse_size(area: f32, tempered: bool) -> f32:
    return f32(1) / (np.sqrt(np.sqrt(area)) if tempered else area)


@inline
def _enter(tournament: Array, region: int | u32, key: int) -> None:
    """Set a region's key. The least key of all rises to ``tournament[1]``, with no branch to mispredict."""
    one = np.uint64(1)
    at = np.uint64(len(tournament) // 2 + region)
    tournament[at] = key
    while at > one:
        key = min(key, tournament[at ^ one])
        at >>= one
        tournament[at] = key


@kernel
def _merge(
    regions: Array,
    halves: Array,
    links: Array,
    contrasts: Floats,
    cores: int,
    hub_neighbours: int,
    parent: Array,
    tournament: Array,
    to_scan: Array,
    tempered: bool,
    contrast_weight: f32,
    link_length: f32,
    threshold: float,
    kept: Array,
    absorbed: Array,
    weights: Floats,
) -> int:
    waiting = 0
    for number in range(len(regions)):
        region = regions[number]
        region.first = _END
        region.inverse_size = _inverse_size(region.area, tempered)
        region.waits = True  # a core does so for ever, and so is never listed
        if number >= cores:
            to_scan[waiting] = number
            waiting += 1
    for number in range(len(halves)):
        link, end = number >> 1, number & 1
        half, region = halves[number], regions[links[link, end]]
        half.next = region.first
        half.target = links[link, 1 - end]
        half.length = 1
        half.contrast = contrasts[link]
        if region.first == _END:
            region.last = number
        region.first = number

    done, clock = 0, 0
    while done < len(kept):
        is_quiet = False
        if waiting:
            waiting -= 1
            this = to_scan[waiting]
            regions[this].waits = False
        elif tournament[1] == _NO_LINK:
            break
        else:
            this = u32(tournament[1] & 0xFFFFFFFF)
            region = regions[this]
            if parent[this] != this:  # it stood for the links that it brought a hub, to other hubs
                _enter(tournament, this, _NO_LINK)
                while parent[this] != this:
                    this = parent[this]
                if regions[this].scanned > region.scanned:
                    continue
            elif regions[region.partner].changed <= region.scanned:
                weights[done] = np.int32(tournament[1] >> 32).view(f32)
                if weights[done] > threshold:
                    break
                gone = region.partner
                if gone < cores or regions[gone].area > region.area:  # keeps the paths in ``parent`` short
                    this, gone = gone, this
                region, partner = regions[this], regions[gone]
                parent[gone] = kept[done] = this
                absorbed[done] = gone
                done += 1
                partner.changed = clock + 1
                _enter(tournament, gone, _NO_LINK)
                is_quiet = this < cores or region.area + partner.area < region.quiet_below
                if this >= cores:
                    region.area += partner.area
                    pull = partner.area / region.area
                    for feature in range(FEATURES):
                        region.mean[feature] += pull * (partner.mean[feature] - region.mean[feature])
                    region.inverse_size = _inverse_size(region.area, tempered)
                if is_quiet:  # only the links that it brings are looked at
                    this = gone
                else:
                    region.changed = clock + 1
                    halves[region.last].next = partner.first

        # Point the region's links at living regions, and make one of those that lead to the same.
        clock += 1
        region, whole = regions[this], regions[parent[this]]
        region.scanned = clock
        at, last, neighbours = region.first, _END, 0
        region.first = _END
        while at != _END:
            half = halves[at]
            target = parent[half.target]
            while parent[target] != target:
                target = parent[target]
            if target != parent[this]:
                other = regions[target]
                if other.seen == clock:
                    halves[other.seen_by].length += half.length
                    halves[other.seen_by].contrast += half.contrast
                else:
                    other.seen, other.seen_by, half.target = clock, at, target
                    if last == _END:
                        region.first = at
                    else:
                        halves[last].next = at
                    last = at
                    neighbours += 1
            at = half.next
        region.last = last
        if last != _END:
            halves[last].next = _END
            if is_quiet and parent[this] >= cores:
                halves[whole.last].next, whole.last = region.first, last
        region.quiet_below = region.area * _QUIET_GROWTH * (neighbours > hub_neighbours)

        best = _NO_LINK
        at = region.first
        while at != _END:
            half = halves[at]
            at = half.next
            other = regions[half.target]
            if parent[this] < cores or (whole.quiet_below and not other.quiet_below and half.target >= cores):
                if not other.waits:  # it is for this neighbour to remember the link
                    other.waits, to_scan[waiting] = True, half.target
                    waiting += 1
                continue
            square = f32(0)
            for feature in range(FEATURES):
                gap = whole.mean[feature] - other.mean[feature]
                square += gap * gap
            distance = np.sqrt(square) + _LEAST_DISTANCE + contrast_weight * half.contrast / half.length
            weight = distance / (whole.inverse_size + other.inverse_size)
            if tempered:
                side = np.sqrt(min(whole.area, other.area))
                weight *= np.sqrt(np.sqrt(side / (half.length * link_length)))
            best = min(best, np.int64(f32(weight).view(np.int32)) << 32 | half.target)
        region.partner = best & 0xFFFFFFFF
        if not is_quiet or best != _NO_LINK:
            _enter(tournament, this, best if best == _NO_LINK else best >> 32 << 32 | this)
    return done
