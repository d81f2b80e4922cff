from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage import data
from skimage.draw import ellipse

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.faces.tables import describe_segments
from napari_skin.segments.features import segment_levels

FOREHEAD_TO_CHIN = (62, 180, 174, 267)
CHEEKS = np.s_[112:145, np.r_[184:204, 243:260]]
MONK = ["f6ede4", "f3e7db", "eadaba", "d7bd96", "a07e56", "825c43", "604134", "3a312a", "292420"]


def test_one_face_with_a_box_that_fits_and_the_colour_of_its_skin(portrait):
    (face,) = ns.find_faces(portrait)
    assert face.bbox == pytest.approx(FOREHEAD_TO_CHIN, abs=8)
    assert face.probability > 0.9
    assert face.area_share == np.prod(np.subtract(face.bbox[2:], face.bbox[:2])) / 512**2
    assert face.colour == pytest.approx(np.median(portrait[CHEEKS], axis=(0, 1)) / 255, abs=0.04)
    assert not face.monochrome


@pytest.mark.parametrize("tone", MONK)
def test_the_face_is_found_in_every_skin_tone(portrait, tone):
    head = srgb.decode(portrait[:256, 100:356] / 255)
    wanted = srgb.decode(np.array(list(bytes.fromhex(tone))) / 255)
    cheek = srgb.decode(np.median(portrait[CHEEKS], axis=(0, 1)) / 255)
    head[ellipse(100, 124, 92, 70)] *= wanted / cheek  # the head alone, before the same light wall
    (face,) = ns.find_faces(srgb.encode(head))
    assert face.bbox == pytest.approx(np.subtract(FOREHEAD_TO_CHIN, (0, 100) * 2), abs=10)
    assert face.colour == pytest.approx(srgb.encode(wanted), abs=0.07)


def test_faces_are_counted_and_placed_in_a_large_picture(portrait):
    head = portrait[:256, 100:356]
    group = np.hstack([head, head[:, ::-1], head]).repeat(3, axis=0).repeat(3, axis=1)
    faces = ns.find_faces(group)
    centres = sorted((face.bbox[1] + face.bbox[3]) / 6 for face in faces)
    assert centres == pytest.approx([123, 389, 635], abs=8)
    assert [face.probability for face in faces] == sorted((face.probability for face in faces), reverse=True)


def test_a_monochrome_picture_is_judged_on_appearance_alone(portrait):
    grey = portrait[..., [1, 1, 1]]
    (face,) = ns.find_faces(grey)
    assert face.monochrome
    assert face.bbox == pytest.approx(FOREHEAD_TO_CHIN, abs=8)
    assert ns.find_faces(grey, 0, method="colour") == []


def test_nobody_gives_no_faces(portrait):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    hidden = np.dstack([portrait, np.zeros((512, 512), np.uint8)])
    flat = np.full((99, 99, 3), (220, 170, 140), np.uint8)
    for picture in (
        data.chelsea(),
        data.rocket(),
        noise,
        hidden,
        flat,
        flat[:1, :1],
        portrait[:1],
        portrait[:, :20],
    ):
        assert ns.find_faces(picture) == []
        assert segment_levels(picture)["area_share"].sum() == pytest.approx(3)


def two_ovals():
    picture = np.full((300, 400, 3), (40, 90, 160), np.uint8)
    picture[ellipse(100, 100, 68, 50)] = 200, 150, 125
    picture[ellipse(100, 300, 68, 50)] = 60, 170, 70
    picture[240:270, 40:360] = 200, 150, 125
    return picture


def test_the_papers_method_wants_colour_and_shape_and_follows_an_adapted_model():
    (face,) = ns.find_faces(two_ovals(), method="colour")
    assert face.bbox == pytest.approx((32, 50, 168, 150), abs=5)
    green = ns.load_model("gaussian").adapted(np.uint8([60, 170, 70]), 0)
    (face,) = ns.find_faces(two_ovals(), method="colour", model=green)
    assert face.bbox == pytest.approx((32, 250, 168, 350), abs=5)


def test_the_table_of_segments():
    picture = two_ovals()
    labels = ns.segment(picture, 4)
    table = describe_segments(picture, labels, "ellipse").set_index("label")
    face, bar = table.loc[labels[100, 100]], table.loc[labels[250, 100]]
    assert face["colour"] == bar["colour"] == "#c8967d"
    assert face["skin_probability"] == pytest.approx(
        ns.load_model("ellipse").probability(picture)[100, 100], abs=1e-3
    )
    assert face["face_probability"] > 0.5 > 0.01 > bar["face_probability"]
    assert bar[["min_row", "min_col", "max_row", "max_col"]].tolist() == [240, 40, 270, 360]


def test_a_script_can_pass_its_own_detector():
    def detector(picture, allowed):
        assert picture.shape == (384, 512, 3)
        assert allowed[128, 128]
        assert not allowed[128, 384]
        return [(41, 64, 215, 192), (45, 60, 210, 190)], [0.9, 0.8]

    (face,) = ns.find_faces(two_ovals().repeat(2, axis=0).repeat(2, axis=1), detector=detector)
    assert (face.bbox, face.probability, face.landmarks) == ((64, 100, 336, 300), 0.9, None)
    assert face.colour == pytest.approx(np.divide([200, 150, 125], 255), abs=1e-5)
    assert ns.find_faces(two_ovals(), detector=lambda *_: ([], [])) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_probability": 2}, "min_probability"),
        ({"min_probability": np.nan}, "min_probability"),
        ({"method": "color"}, "appearance, colour"),
        ({"detector": lambda *_: ([(0, 0, 9, 9)], [7])}, "detector must"),
        ({"detector": lambda *_: ([(9, 9, 0, 0)], [1])}, "detector must"),
    ],
)
def test_senseless_options_are_named(options, cause):
    with pytest.raises(ns.SkinError, match=cause):
        ns.find_faces(two_ovals(), **options)


def test_threads_get_the_same_faces_from_different_pictures(portrait):
    pictures = [portrait[: 300 + 40 * n].repeat(2, axis=0).repeat(2, axis=1) for n in range(3)] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(ns.find_faces, pictures)) == [ns.find_faces(picture) for picture in pictures]
