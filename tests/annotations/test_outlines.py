import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco
from skimage.measure import grid_points_in_poly

from napari_skin.annotations.outlines import decode_outline, encode_runs
from napari_skin.annotations.pieces import Piece
from napari_skin.errors import SkinError
from napari_skin.photos.orientation import Orientation

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70))


def whole(piece, shape):
    return piece.within((0, 0, *shape))


@given(masks)
def test_run_lengths_are_pycocotools_own(mask):
    theirs = coco.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert encode_runs(Piece.trimmed(mask), mask.shape)["counts"] == theirs
    assert np.array_equal(whole(decode_outline({"counts": theirs}, mask.shape), mask.shape), mask)


def test_plain_run_lengths_go_down_the_columns():
    assert whole(decode_outline({"counts": [1, 2, 3]}, (2, 3)), (2, 3)).tolist() == [[0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize("seed", range(10))
def test_a_polygon_holds_the_pixels_whose_centres_it_holds(seed):
    points = np.random.default_rng(seed).uniform(-8, 48, (7, 2))
    piece = decode_outline([points.ravel().tolist()], (30, 40))
    assert np.array_equal(whole(piece, (30, 40)), grid_points_in_poly((30, 40), points[:, ::-1] - 0.5))


@pytest.mark.parametrize(
    "outline",
    [{"counts": [5]}, {"counts": [7, -1]}, {"counts": "o" * 99}, {}, [[1, 2, 3]], [["a", "b"]], "x", 3],
)
def test_a_damaged_outline_has_a_reason(outline):
    with pytest.raises(SkinError, match="neither polygons nor run lengths"):
        decode_outline(outline, (2, 3))


@given(masks, st.integers(1, 8))
def test_a_piece_packs_and_turns_as_its_whole_mask_does(mask, code):
    turn, piece = Orientation.from_exif(code), Piece.unpacked(Piece.trimmed(mask).packed())
    assert np.array_equal(
        whole(piece.turned(turn, mask.shape), turn.upright_shape(mask.shape)), turn.upright(mask)
    )
