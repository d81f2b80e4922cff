"""The engine against a brute force that weighs every link afresh at every step."""

from collections import defaultdict
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_skin as ns
from napari_skin.photos.resizing import visible_rgb
from napari_skin.segments import merging
from napari_skin.segments.criteria import CRITERIA, pixel_graph
from napari_skin.segments.merging import merge, owners


def all_weights(graph, weighing, owner):
    borders = defaultdict(list)
    for (one, other), contrast in zip(owner[graph.links], graph.contrasts, strict=True):
        if one != other and max(one, other) >= graph.cores:
            borders[min(one, other), max(one, other)].append(contrast)

    def region(number):
        members = [number] if number < graph.cores else np.flatnonzero(owner == number)
        areas = graph.areas[members].astype(float)
        return np.average(graph.means[members], axis=0, weights=areas), areas.sum()

    weights = {}
    for pair, contrasts in borders.items():
        (mean_1, area_1), (mean_2, area_2) = map(region, pair)
        distance = np.linalg.norm(mean_1 - mean_2) + 1e-4 + weighing.contrast * np.mean(contrasts)
        size_1, size_2 = (area_1**0.25, area_2**0.25) if weighing.tempered else (area_1, area_2)
        weights[pair] = distance * size_1 * size_2 / (size_1 + size_2)
        if weighing.tempered:
            weights[pair] *= (min(area_1, area_2) ** 0.5 / (len(contrasts) * graph.link_length)) ** 0.25
    return weights


@pytest.mark.parametrize("name", CRITERIA)
@given(
    height=st.integers(1, 6),
    width=st.integers(2, 7),
    shades=st.sampled_from([1, 2, 256]),
    cores=st.sampled_from([0, 2]),
    hub=st.sampled_from([2, 4, 512]),
    seed=st.integers(0, 10**6),
)
def test_every_merge_takes_a_lightest_link(name, height, width, shades, cores, hub, seed):
    picture = np.random.default_rng(seed).integers(0, shades, (height, width, 3)) * (256 // shades)
    graph = pixel_graph([visible_rgb(picture.astype(np.uint8))], CRITERIA[name])._replace(cores=cores)
    with mock.patch.object(merging, "_HUB_NEIGHBOURS", hub):
        merges, owner = merge(graph, CRITERIA[name].weighing), np.arange(height * width)
    for kept, absorbed, weight in zip(*merges, strict=True):
        weights = all_weights(graph, CRITERIA[name].weighing, owner)
        lightest = pytest.approx(min(weights.values()), rel=1e-4)
        assert weights[min(kept, absorbed), max(kept, absorbed)] == lightest
        assert weight == lightest
        owner[owner == absorbed] = kept
    assert len(set(owner)) == max(cores, 1)
    np.testing.assert_array_equal(owners(merges, len(owner)), owner)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize("cores", [0, 2])
def test_a_ground_with_thousands_of_specks_merges_within_a_hundredth_of_exactly(name, cores, monkeypatch):
    picture = np.full((240, 240, 3), 200, np.uint8)
    picture[:, 121:] = 90
    picture[1::4, 1::4] = np.random.default_rng(0).integers(0, 256, (60, 60, 3))
    graph = pixel_graph([visible_rgb(picture)], CRITERIA[name])._replace(cores=cores)
    quick = merge(graph, CRITERIA[name].weighing)
    monkeypatch.setattr(merging, "_HUB_NEIGHBOURS", len(graph.areas))
    exact = merge(graph, CRITERIA[name].weighing)
    assert np.sort(quick.weights)[-3000:] == pytest.approx(np.sort(exact.weights)[-3000:], rel=0.01)


@given(seed=st.integers(0, 10**6), cores=st.sampled_from([0, 2]), hub=st.integers(1, 5))
def test_no_link_is_lost_among_hubs_of_any_size(seed, cores, hub):
    random, rule = np.random.default_rng(seed), CRITERIA["paper"]
    graph = pixel_graph([visible_rgb(random.integers(0, 256, (6, 7, 3), np.uint8))], rule)
    graph = graph._replace(cores=cores, areas=np.float32(10.0 ** random.choice([-6, -5, -2], 42)))
    with mock.patch.object(merging, "_HUB_NEIGHBOURS", hub):
        merges, owner = merge(graph, rule.weighing), np.arange(42)
    for kept, absorbed in zip(merges.kept, merges.absorbed, strict=True):
        weights = all_weights(graph, rule.weighing, owner)
        assert weights[min(kept, absorbed), max(kept, absorbed)] <= 1.05 * min(weights.values())
        owner[owner == absorbed] = kept
    assert len(set(owner)) == max(cores, 1)


def test_the_threshold_is_eq_1_with_areas_as_shares():
    picture = np.full((4, 8, 3), 100, np.uint8)
    picture[:, :2] = 140  # 40 in Y alone
    weight = 40 * 0.25 * 0.75
    for zoom in (1, 64):
        large = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
        counts = [ns.segment(large, threshold=weight * k, criterion="paper").max() for k in (0.99, 1.01)]
        assert counts == [2, 1]
