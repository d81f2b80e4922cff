import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label as components

import napari_skin as ns
from napari_skin.photos.resizing import visible_rgb
from napari_skin.segments.segmentation import build_pyramid


def assert_connected_segments(labels, count):
    np.testing.assert_array_equal(np.unique(labels), np.arange(1, count + 1))
    assert components(labels, connectivity=1).max() == count


@given(
    height=st.integers(1, 45),
    width=st.integers(1, 45),
    count=st.integers(1, 60),
    levels=st.sampled_from([None, 0, 1, 2, 3, 40]),
    shades=st.sampled_from([1, 2, 256]),
    criterion=st.sampled_from(["perceptual", "paper"]),
    seed=st.integers(0, 10**6),
)
def test_any_picture_gives_the_segments_asked_for(height, width, count, levels, shades, criterion, seed):
    picture = np.random.default_rng(seed).integers(0, shades, (height, width, 3)) / max(shades - 1, 1)
    labels = ns.segment(picture, count, levels=levels, criterion=criterion)
    assert labels.shape == (height, width)
    assert_connected_segments(labels, min(count, height * width))


@pytest.mark.parametrize("shape", [(1, 1), (1, 30001), (30001, 1), (1101, 903)])
def test_extreme_shapes_and_pictures_that_are_refined_in_bands(shape):
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    labels = ns.segment(picture, 200)
    assert_connected_segments(labels, min(200, labels.size))
    np.testing.assert_array_equal(labels, ns.segment(picture, 200))


@pytest.mark.parametrize("criterion", ["perceptual", "paper"])
def test_boundaries_are_refined_to_the_pixel(criterion):
    rows, columns = np.mgrid[:401, :523]
    disc = np.hypot(rows - 190, columns - 277) < 131
    picture = np.where(disc[..., None], np.uint8([220, 160, 130]), np.uint8([40, 70, 160]))
    np.testing.assert_array_equal(ns.segment(picture, 2, criterion=criterion), 1 + disc)


def test_every_form_of_a_picture_gives_the_same(portrait):
    labels = ns.segment(portrait)
    assert_connected_segments(labels, 20)
    opaque = np.dstack([portrait, np.full(labels.shape, 255, np.uint8)])
    for form in (portrait / 255, portrait * np.uint16(257), np.asfortranarray(portrait), opaque):
        np.testing.assert_array_equal(ns.segment(form), labels)


def test_what_transparency_hides_makes_no_segments(portrait):
    cut_out = np.dstack([portrait, np.full((512, 512), 255, np.uint8)])
    cut_out[:256, :, 3] = 0
    assert len(np.unique(ns.segment(cut_out)[:250])) == 1


def test_a_threshold_means_the_same_at_every_size(portrait):
    larger = portrait.repeat(2, axis=0).repeat(2, axis=1)
    counts = [ns.segment(picture, threshold=5).max() for picture in (portrait, larger)]
    assert 20 > ns.segment(portrait, threshold=12).max() < counts[0]
    assert counts[0] == pytest.approx(counts[1], rel=0.15)


def test_the_pyramid_averages_and_keeps_odd_edges():
    picture = np.random.default_rng(1).integers(0, 256, (5, 7, 3), np.uint8)
    means = np.pad(picture, ((0, 1), (0, 1), (0, 0)), "edge").reshape(3, 2, 4, 2, 3).mean(axis=(1, 3))
    np.testing.assert_array_equal(build_pyramid(visible_rgb(picture), 1)[1], np.floor(means + 0.5))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_segments", value) for value in (0, -1, 2.5, "3", True)),
        *(("threshold", value) for value in (-1, np.nan, "1")),
        *(("levels", value) for value in (-1, 0.5)),
        ("criterion", "best"),
    ],
)
def test_senseless_settings_are_named(name, value):
    with pytest.raises(ns.SkinError, match=name):
        ns.segment(np.zeros((4, 4, 3)), **{name: value})


def test_plain_rsst_of_a_huge_picture_is_refused():
    with pytest.raises(ns.SkinError, match="over the limit"):
        ns.segment(np.broadcast_to(np.uint8(0), (9000, 9000, 3)), levels=0)
