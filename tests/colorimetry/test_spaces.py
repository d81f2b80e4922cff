import dask.array as da
import numpy as np
import oracles
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import napari_skin as ns
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.colorimetry.monochrome import is_monochrome
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.colorimetry.spaces import convert

COLOURS = np.random.default_rng(1).integers(0, 256, (90, 131, 3), dtype=np.uint8)
COLOURS[0, :3] = [[255] * 3, [1] * 3, [0, 0, 255]]
pictures = arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 70), st.sampled_from([3, 4])))


@pytest.mark.parametrize(
    ("space", "oracle"),
    [
        ("cielab", oracles.lab),
        ("cielab-d65", lambda rgb: oracles.lab(rgb, "D65")),
        ("cam02-ucs", oracles.cam02_ucs),
        ("ycrcb", oracles.ycrcb),
    ],
)
def test_agrees_with_colour_science(space, oracle):
    np.testing.assert_allclose(convert(COLOURS, space), oracle(COLOURS / 255), atol=0.005)


def test_known_colours():
    lab = ns.to_lab(np.uint8([[[160, 126, 86], [255, 255, 255], [0, 0, 0]]]))
    assert lab.dtype == np.float32
    np.testing.assert_allclose(lab[0], [[55.4, 9.7, 27.0], [100, 0, 0], [0, 0, 0]], atol=0.05)


@given(pictures)
def test_lab_inverts(picture):
    np.testing.assert_allclose(lab_to_srgb(ns.to_lab(picture)), picture[..., :3] / 255, atol=1e-3)


@given(pictures)
def test_type_and_layout_do_not_matter(picture):
    wanted = ns.to_lab(picture)
    deep = picture.astype(np.uint16) * 257
    for same in (
        deep,
        deep.astype(">u2"),
        picture / 255,
        np.float32(picture / 255),
        np.asfortranarray(picture),
    ):
        np.testing.assert_array_equal(ns.to_lab(same), wanted)
        np.testing.assert_array_equal(to_uint8(same), picture)
    np.testing.assert_array_equal(ns.to_lab(picture[::-1, ::2]), wanted[::-1, ::2])


def test_stacks_and_lazy_arrays():
    stack = np.stack([COLOURS, COLOURS[::-1]])
    wanted = np.stack([ns.to_lab(plane) for plane in stack])
    np.testing.assert_array_equal(ns.to_lab(stack), wanted)
    for lazy in (da.from_array(stack, chunks=(1, 40, 50, 1)), zarr.array(stack, chunks=(1, 64, 64, 3))):
        result = ns.to_lab(lazy)
        assert isinstance(result, da.Array)
        np.testing.assert_array_equal(result.compute(), wanted)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((5, 3), np.uint8), "shape"),
        (np.zeros((5, 5, 2), np.uint8), "shape"),
        (np.zeros((0, 5, 3), np.uint8), "empty"),
        (np.zeros((5, 5, 3), np.int64), "int64"),
        (np.full((5, 5, 3), 200.0), "0 to 1.*200"),
        (np.full((5, 5, 3), -0.5), "0 to 1.*-0.5"),
        (np.full((5, 5, 3), np.nan, np.float32), "NaN"),
        ("photo.jpg", "shape"),
        (None, "shape"),
    ],
)
def test_bad_arrays_are_refused(image, cause):
    with pytest.raises(ns.SkinError, match=cause):
        ns.to_lab(image)


def test_grey_and_sepia_are_monochrome_but_dark_skin_is_not(portrait):
    grey = portrait.mean(axis=2, keepdims=True)
    assert is_monochrome(np.uint8(grey.repeat(3, axis=2)))
    assert is_monochrome(np.uint8(grey * [1, 0.87, 0.68]))
    assert not is_monochrome(portrait)
    assert not is_monochrome(portrait // 6)
    assert not is_monochrome(portrait[90:150, 190:260])
    assert not is_monochrome(np.full((20, 20, 3), (0x29, 0x24, 0x20), np.uint8))
