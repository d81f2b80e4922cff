"""The real faces that scikit-image ships: turned, shrunk, dimmed, darkened and covered."""

import math

import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.draw import ellipse
from skimage.transform import SimilarityTransform, warp

import napari_skin as ns
from napari_skin.colorimetry import srgb

LANDMARKS = np.array([(101, 76), (103, 119), (126, 96), (142, 77), (144, 116)])
CENTRE, BLUE = np.array([117, 96]), (40, 80, 200)


@pytest.fixture
def head(portrait):
    return portrait[:256, 128:384].copy()


def scene(head, shape, *placed):
    """A flat background with the head at each (row, column, side)."""
    picture = np.full((*shape, 3), BLUE, np.uint8)
    for row, column, side in placed:
        picture[row : row + side, column : column + side] = Image.fromarray(head).resize(
            (side, side), Image.LANCZOS
        )
    return picture


def centres(faces):
    return np.reshape([face.bbox for face in faces], (-1, 2, 2)).mean(axis=1)


def exposed(picture, gains):
    return np.rint(255 * srgb.encode(srgb.decode(picture / 255) * gains)).astype(np.uint8)


@pytest.mark.parametrize("degrees", [0, -15, 30, -40, 70, 90, 180, 270])
def test_landmarks_and_tone_follow_a_turned_face(head, degrees):
    turn = SimilarityTransform(translation=-CENTRE[::-1]) + SimilarityTransform(
        rotation=np.radians(degrees), translation=(160, 160)
    )
    turned = warp(head, turn.inverse, output_shape=(320, 320), cval=0.4)
    (face,) = ns.find_faces(turned)
    assert np.linalg.norm(face.landmarks - turn(LANDMARKS[:, ::-1])[:, ::-1], axis=1).max() < 9
    assert ns.measure(turned).ita.item() == pytest.approx(ns.measure(head).ita.item(), abs=3)


def test_a_face_on_its_side_has_a_box_on_its_side(head):
    (face,) = ns.find_faces(np.rot90(head, -1))
    top, left, bottom, right = face.bbox
    assert centres([face])[0] == pytest.approx([CENTRE[1], 256 - CENTRE[0]], abs=8)
    assert right - left > 1.15 * (bottom - top)


@pytest.mark.parametrize(
    ("shape", "side"), [((200, 300), 48), ((2000, 3000), 256), ((4000, 6000), 160), ((256, 6144), 256)]
)
def test_a_small_face_is_found_and_is_skin(head, shape, side):
    corner = np.array([(shape[0] - side) // 3, shape[1] // 2])
    picture = scene(head, shape, (*corner, side))
    assert centres(ns.find_faces(picture)) == pytest.approx(
        np.array([corner + CENTRE * side / 256]), abs=side / 20
    )
    cheek = corner + np.array([122, 72]) * side // 256
    assert ns.detect_skin(picture)[*cheek] > 0.5


def test_a_crowd_too_fine_for_one_pass_is_counted(head):
    crowd = [(60 + n // 16 * 190, 40 + n % 16 * 180, 100 + n % 7 * 10) for n in range(160)]
    assert len(ns.find_faces(scene(head, (2000, 3000), *crowd))) == 160


def test_a_face_that_fills_the_frame(portrait):
    close = np.asarray(Image.fromarray(portrait[78:168, 186:264]).resize((780, 900), Image.BICUBIC))
    (face,) = ns.find_faces(close)
    assert face.area_share > 0.8
    assert ns.measure(close).ita.item() == pytest.approx(ns.measure(portrait).ita.item(), abs=6)


@pytest.mark.parametrize("stops", [2, 4, 6])
def test_a_dim_face_is_found_and_masked(head, stops):
    dim = exposed(head, 0.5**stops)
    assert centres(ns.find_faces(dim)) == pytest.approx(CENTRE[None], abs=8)
    assert (ns.detect_skin(dim)[115:130, 67:84] >= 0.5).mean() > 0.95


def test_a_small_dark_face_keeps_its_skin_beside_large_light_ones(head):
    picture = scene(head, (600, 1200), (0, 0, 512), (0, 512, 512))
    picture[400:528, 1050:1178] = exposed(head[::2, ::2], (0.16, 0.1, 0.08))
    assert len(ns.find_faces(picture)) == 3
    assert (ns.detect_skin(picture)[458:465, 1084:1092] >= 0.5).all()


@pytest.mark.parametrize("cloth", [(150, 200, 230), (240, 240, 240), (20, 20, 25), (225, 170, 160)])
def test_a_covered_face_gets_a_reason_and_its_cloth_is_not_skin(head, cloth):
    mask = ellipse(139, 96, 33, 52)
    head[mask], head[ellipse(60, 96, 33, 58)] = cloth, cloth
    (face,) = ns.find_faces(head)
    (row,) = ns.measure(head).itertuples()
    assert (row.label, row.reason) == (1, face.reason)
    assert "bare skin" in row.reason
    assert np.isnan(row.ita)
    assert (ns.detect_skin(head)[mask] >= 0.5).mean() < 0.03


def test_black_and_white_faces_are_found_and_get_no_tone():
    faces = np.rint(255 * data.lfw_subset()[:20]).astype(np.uint8)
    framed = [np.pad(Image.fromarray(face).resize((75, 75), Image.BICUBIC), 24) for face in faces]
    tables = [ns.measure(np.dstack([picture] * 3), by="faces") for picture in framed]
    assert sum(table.label.tolist() == [1] for table in tables) >= 18
    assert all(table.ita.isna().all() and table.reason.str.contains("monochrome").all() for table in tables)


@pytest.mark.parametrize(("shape", "least"), [((1200, 1800), 130), ((1200, 1800), 60), ((2400, 3600), 150)])
def test_the_index_and_measure_agree_on_every_count_and_tone(head, tmp_path, shape, least):
    gap = shape[1] // 6 - 10
    crowd = [(40 + n // 6 * gap, 30 + n % 6 * gap, least + 4 * n) for n in range(24)]
    Image.fromarray(scene(exposed(head, 0.5), shape, *crowd)).save(tmp_path / "crowd.jpg", quality=90)
    (hit,) = ns.Index.build(tmp_path).search(rank="count", faces=1, at_least=True)
    table = ns.measure_files(tmp_path / "crowd.jpg", by="faces").table.set_index(["min_row", "min_col"])
    assert hit.faces == len(table) == len(ns.measure(ns.read_image(hit.path), by="faces")) >= 22
    is_reduced = shape[0] * shape[1] > 2_500_000
    corner = min(table.index, key=lambda corner: math.dist(corner, hit.face.bbox[:2]))
    assert corner == pytest.approx(hit.face.bbox[:2], abs=4 * is_reduced)
    assert hit.ita == pytest.approx(table.ita[corner], abs=3 if is_reduced else 0.05)


def test_a_covered_face_is_counted_by_the_index_but_matches_no_colour(head, tmp_path):
    head[ellipse(139, 96, 33, 52)] = head[ellipse(60, 96, 33, 58)] = (150, 200, 230)
    Image.fromarray(head).save(tmp_path / "covered.png")
    index = ns.Index.build(tmp_path)
    (hit,) = index.search(rank="count", faces=1)
    assert (hit.ita, hit.monk, hit.as_row()["colour"], index.search("#d7bd96")) == (None, None, None, [])
    with pytest.warns(ns.SkinWarning, match="bare skin"):
        index.search(hit)


def test_a_clipped_face_has_no_tone_but_is_found_by_its_colour(head, tmp_path):
    Image.fromarray(exposed(head, 1.8)).save(tmp_path / "bright.png")
    (face,) = ns.find_faces(bright := ns.read_image(tmp_path / "bright.png"))
    (hit,) = ns.Index.build(tmp_path).search(face)
    assert "clipped" in face.reason == hit.face.reason == ns.measure(bright).reason.item()
    assert hit.ita is None
