import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_skin.training.counting import count_colours
from napari_skin.training.occurrences import Occurrences, count_pixels


def as_dict(colours, counts):
    return dict(zip(map(tuple, colours.tolist()), counts.tolist(), strict=True))


def cloud_of(pixels, drop_rarest):
    image = np.asarray(pixels, np.uint8)[None]
    return count_colours([(image, np.ones(image.shape[:2]))], drop_rarest=drop_rarest, with_other=False).skin


@given(st.integers(0, 999), st.integers(1, 6))
def test_counts_are_those_of_numpy(number, pictures):
    rng, table, pixels = np.random.default_rng(number), Occurrences(), []
    for _ in range(pictures):
        image = rng.choice(np.array([0, 7, 8, 130, 255], np.uint8), (*rng.integers(1, 90, 2), 4))
        labels = rng.integers(0, 3, image.shape[:2], np.uint8)
        table.add(count_pixels(image, labels, 1))
        pixels.append(image[(labels == 1) & (image[..., 3] > 0), :3])
    total = table.total()
    expected = np.unique(np.concatenate(pixels), axis=0, return_counts=True)
    assert as_dict(total.colours(), total.counts) == as_dict(*expected)


def test_the_rarest_tenth_of_the_pixels_is_dropped():
    cloud = cloud_of([(200, 150, 120)] * 80 + [(190, 140, 110)] * 14 + [(0, 0, 255)] * 6, 0.1)
    assert as_dict(cloud.colours, cloud.weights.round(3)) == {(200, 150, 120): 80, (190, 140, 110): 10}


def test_ties_favour_no_corner_of_the_cube_and_strays_go_first():
    block = np.stack(np.mgrid[160:176, 112:128, 80:96], axis=-1).reshape(-1, 3)
    cloud = cloud_of([*block, (0, 0, 0), (255, 255, 255)], 0.1)
    assert cloud.weights.sum() == pytest.approx(0.9 * (len(block) + 2), rel=1e-5)
    assert np.average(cloud.colours, axis=0, weights=cloud.weights) == pytest.approx(block.mean(axis=0))
    assert len(cloud.colours) == len(block)


def test_a_large_photograph_counts_as_two_megapixels():
    sizes = {(200, 150, 120): (2000, 4000), (100, 70, 50): (1000, 1000)}
    pairs = [(np.full((*size, 3), colour, np.uint8), np.ones(size, bool)) for colour, size in sizes.items()]
    cloud = count_colours(pairs, drop_rarest=0, with_other=False).skin
    assert as_dict(cloud.colours, cloud.weights) == {(200, 150, 120): 2e6, (100, 70, 50): 1e6}
