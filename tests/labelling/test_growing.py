import dask.array
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.segmentation import flood

import napari_skin as ns
from napari_skin.labelling.growing import grow_window, soft_mask


def distances(image, seed):
    lab = ns.to_lab(image).astype(float)
    return np.linalg.norm(lab - lab[seed], axis=-1)


@pytest.mark.parametrize("seed", [(115, 225), (0, 0), (511, 511), (350, 150)])
@pytest.mark.parametrize("tolerance", [0, 12, 35])
def test_matches_colour_difference_and_flood(portrait, seed, tolerance):
    apart = distances(portrait, seed)
    within = ns.grow_region(portrait, seed, tolerance=tolerance, connected=False)
    is_clear = (abs(apart - tolerance) > 1e-3) | (apart == 0)  # of single precision's rounding
    assert np.array_equal(within[is_clear], (apart <= tolerance)[is_clear])
    assert np.array_equal(ns.grow_region(portrait, seed, tolerance=tolerance), flood(within, seed))


@given(st.integers(0, 10**6), st.integers(1, 700), st.integers(1, 900), st.floats(0.35, 0.6))
def test_mazes_flood_as_in_scikit_image(number, height, width, density):
    rng = np.random.default_rng(number)
    maze, seed = rng.random((height, width)) < density, (rng.integers(height), rng.integers(width))
    image = np.repeat(maze[..., None], 3, axis=2).astype(np.uint8) * 255
    assert np.array_equal(ns.grow_region(image, seed), flood(maze, seed))


def test_rgb_distance(portrait):
    squares = np.square(portrait.astype(int) - portrait[115, 225]).sum(axis=2)
    found = ns.grow_region(portrait, (115, 225), tolerance=30, connected=False, metric="rgb")
    assert np.array_equal(found, squares <= 900)


@pytest.mark.parametrize(
    "form",
    [
        lambda a: a * np.uint16(257),
        lambda a: a / 255,
        np.asfortranarray,
        lambda a: dask.array.from_array(a, 200),
    ],
)
def test_any_type_or_layout_gives_the_same_region(portrait, form):
    assert np.array_equal(ns.grow_region(form(portrait), (115, 225)), ns.grow_region(portrait, (115, 225)))


def test_transparent_pixels_stop_the_region():
    image = np.full((4, 9, 4), 200, np.uint8)
    image[:, 4, 3] = 0
    assert ns.grow_region(image, (0, 0)).sum() == 16
    assert not ns.grow_region(image, (0, 4)).any()
    assert (soft_mask(image, (0, 0))[:, 4:] == 255).all()


def test_a_small_region_reads_only_a_small_window():
    image = np.zeros((3000, 3000, 3), np.uint8)
    image[1500:1520, 1500:1520] = 200
    region = grow_window(image, (1510, 1510))
    assert region.mask.sum() == 400
    assert region.mask.size < 100_000


def test_soft_mask_runs_from_the_seed_to_the_tolerance(portrait):
    expected = np.minimum(distances(portrait, (115, 225)) / 12 * 255, 255)
    assert np.abs(soft_mask(portrait, (115, 225), connected=False) - expected).max() < 0.51
    soft = soft_mask(portrait, (115, 225))
    assert soft[115, 225] == 0
    assert (soft[~ns.grow_region(portrait, (115, 225))] == 255).all()


@pytest.mark.parametrize(
    ("seed", "options", "cause"),
    [
        ((-1, 0), {}, "outside"),
        ((0, 512), {}, "outside"),
        ((np.nan, 0), {}, "pair of numbers"),
        ((1, 2, 3), {}, "pair of numbers"),
        ((0, 0), {"tolerance": -1}, "tolerance"),
        ((0, 0), {"tolerance": np.nan}, "tolerance"),
        ((0, 0), {"metric": "hsv"}, "metric"),
    ],
)
def test_bad_input_names_its_cause(portrait, seed, options, cause):
    with pytest.raises(ns.SkinError, match=cause):
        ns.grow_region(portrait, seed, **options)
