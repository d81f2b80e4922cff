import numpy as np
import pytest
import spectral
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage import data, transform

import napari_skin as ns


@pytest.fixture(scope="module")
def chart():
    return spectral.developed(spectral.scene(spectral.photographed("D50", balanced_for="D65"))[0] * 0.7)[:205]


def pasted(background, chart, corners):
    size = np.linalg.norm(corners[0] - corners[1]) / 234
    warp = transform.estimate_transform("projective", corners[:, ::-1], spectral.CORNERS[:, ::-1])
    layer = gaussian_filter(np.dstack([chart / 255, np.ones(chart.shape[:2])]), (0.3 / size, 0.3 / size, 0))
    layer = transform.warp(layer, warp, output_shape=background.shape[:2])
    return np.uint8(255 * layer[..., :3] + background * (1 - layer[..., 3:]))


@given(pitch=st.floats(8, 55), turn=st.floats(0, 6.3), slant=st.floats(0, 0.9), mirrored=st.booleans())
def test_a_chart_is_found_at_any_size_turn_and_slant(portrait, chart, pitch, turn, slant, mirrored):
    down, across = ((spectral.CORNERS - spectral.CORNERS.mean(axis=0)) / spectral.PITCH).T
    flat = (down + 1j * across * np.cos(slant) * (-1) ** mirrored) / (1 + across * np.sin(slant) / 12)
    placed = flat * pitch * np.exp(1j * turn) + 256 + 256j
    corners = np.column_stack([placed.real, placed.imag])
    found = ns.find_chart(pasted(portrait, chart, corners))
    np.testing.assert_allclose(found.corners, corners, atol=0.2 * pitch + 0.5)


def test_a_small_chart_in_a_large_dim_noisy_picture(chart):
    picture = np.full((2000, 3000, 3), 90, np.uint8)
    picture[900:1003, 2100:2250] = chart[::2, ::2]
    noise = np.random.default_rng(0).integers(0, 6, picture.shape, np.uint8)
    found = ns.find_chart(picture // 3 + noise)
    np.testing.assert_allclose(found.corners, spectral.CORNERS / 2 + (900, 2100), atol=3)


@pytest.mark.parametrize("seed", range(8))
def test_a_grid_of_other_colours_is_no_chart(seed):
    random = np.random.default_rng(seed)
    colours = random.permutation(spectral.photographed("D65")) if seed % 2 else random.random((28, 3)) ** 2
    picture = spectral.developed(spectral.scene(colours)[0] * 0.9)
    assert ns.find_chart(np.tile(picture, (2, 2, 1))) is None


def test_none_is_invented(portrait):
    board = np.dstack([data.checkerboard()] * 3)
    shapes = [(1, 1, 3), (1, 900, 3), (40, 13, 4), (300, 300, 3)]
    noise = [np.random.default_rng(0).integers(0, 256, shape, np.uint8) for shape in shapes]
    for picture in (portrait, board, np.zeros((99, 99, 3)), *noise):
        assert ns.find_chart(picture) is None
