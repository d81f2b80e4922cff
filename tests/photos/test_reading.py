import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from heic_files import write_heic
from photo_files import FORMS, icc_profile, write_form
from PIL import Image

import napari_skin as ns
from napari_skin.photos.colour_management import to_srgb
from napari_skin.photos.light import light_table
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import ADOBE_RGB, SRGB
from napari_skin.photos.resizing import shrink
from napari_skin.photos.stored import Encoding


@pytest.fixture
def scene(portrait):
    return portrait[60:188, 140:332].copy()


def difference(one, other):
    return np.linalg.norm(ns.to_lab(one) - ns.to_lab(other), axis=-1).mean()


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_scene(tmp_path, scene, name):
    path = write_form(tmp_path, name, scene)
    image = ns.read_image(path)
    assert image.shape == scene.shape
    assert image.flags.writeable
    assert difference(image, scene) <= FORMS[name][1]


def test_the_quick_way_through_a_matrix_profile_agrees_with_littlecms():
    colours = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    for profile in (ADOBE_RGB, icc_profile("Display P3", 2.2), icc_profile("ProPhoto RGB", 1.8)):
        assert light_table(profile, 255) is not None
        exact = imagecodecs.cms_transform(
            np.float32(colours / 255), profile, SRGB, colorspace="rgb", intent=1
        )
        assert np.abs(to_srgb(colours, Encoding("rgb", profile)) - 255 * exact.clip(0, 1)).max() < 0.7


def test_heic_is_upright_and_colour_managed(tmp_path, scene):
    write_heic(tmp_path / "a.heic", scene)
    assert difference(ns.read_image(tmp_path / "a.heic"), scene) < 2


def test_an_srgb_profile_changes_nothing(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.png", icc_profile=SRGB)
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png"), scene)


def test_alpha_survives_colour_management_and_premultiplication(tmp_path, scene):
    alpha = np.full(scene.shape[:2], 128, np.uint8)
    alpha[:9] = 0
    Image.fromarray(np.dstack([scene, alpha])).save(tmp_path / "a.png", icc_profile=ADOBE_RGB)
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png")[..., 3], alpha)
    tifffile.imwrite(tmp_path / "b.tif", np.dstack([scene // 2, alpha]), extrasamples=["assocalpha"])
    np.testing.assert_allclose(ns.read_image(tmp_path / "b.tif")[9:, :, :3], scene[9:], atol=2)


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2])
def test_grey_keeps_its_depth_and_alpha(tmp_path, depth, channels):
    grey = np.random.default_rng(0).integers(0, np.iinfo(depth).max, (7, 9, channels), dtype=depth)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(grey))
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png"), grey[..., [0, 0, *range(channels)]])


def test_a_scan_where_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.eye(8, dtype=bool), photometric="miniswhite")
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.tif")[..., 0], 255 - 255 * np.eye(8))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_damaged_exif_does_not_spoil_the_pixels(tmp_path, scene, name):
    Image.fromarray(scene).save(tmp_path / name, exif=b"Exif\0\0nonsense here", quality=95)
    assert difference(ns.read_image(tmp_path / name), scene) < 3


def test_a_damaged_profile_warns(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.png", icc_profile=ADOBE_RGB[:150])
    with pytest.warns(ns.SkinWarning, match=r"a\.png.*profile"):
        np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png"), scene)


@pytest.mark.parametrize(
    "name", ["plain.jpg", "turn1.png", "adobe16.png", "float.tif", "plain.webp", "turn.avif"]
)
def test_truncated_files_are_refused(tmp_path, scene, name):
    path = write_form(tmp_path, name, scene)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ns.SkinError, match=f"{name}: .*truncated"):
        ns.read_image(path)


def test_other_bad_files_name_the_cause(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0)
    small = imagecodecs.png_encode(np.zeros((1, 1, 3), np.uint8))
    (tmp_path / "huge.png").write_bytes(
        small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    )
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("Dear diary")
    tifffile.imwrite(tmp_path / "nan.tif", np.full((4, 4, 3), np.nan, np.float32), photometric="rgb")
    tifffile.imwrite(tmp_path / "scale.tif", np.full((4, 4, 3), 255, np.float32), photometric="rgb")
    causes = {
        "huge.png": "300 megapixels",
        "empty.jpg": "empty",
        "text.jpg": "not a JPEG",
        "gone.jpg": "No such",
    }
    for name, cause in (causes | {"nan.tif": "NaN", "scale.tif": "255"}).items():
        with pytest.raises(ns.SkinError, match=f"{name}: .*{cause}"):
            ns.read_image(tmp_path / name)


def test_a_picture_past_pillows_own_limit_opens(tmp_path):
    Image.new("1", (16000, 16000)).save(tmp_path / "a.png")
    assert ns.read_image(tmp_path / "a.png").shape == (16000, 16000, 3)


@pytest.mark.parametrize("code", range(1, 9))
def test_points_turn_as_arrays_do(code):
    orientation, stored = Orientation.from_exif(code), np.arange(12).reshape(3, 4)
    upright = orientation.upright(stored)
    np.testing.assert_array_equal(orientation.stored(upright), stored)
    for point in np.ndindex(stored.shape):
        moved = orientation.upright_point(*point, stored.shape)
        assert upright[moved] == stored[point]
        assert orientation.stored_point(*moved, stored.shape) == point


def test_shrinking_averages_areas(portrait):
    blocks = portrait.reshape(128, 4, 128, 4, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(shrink(portrait, 128), blocks, atol=1)
    # At other ratios the areas' edges are soft: a ramp keeps its place, and stripes leave no pattern.
    ramp = np.broadcast_to(np.arange(60)[:, None] * 4 / 255, (60, 60, 3))
    sixths = 255 * ramp.reshape(10, 6, 10, 6, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(shrink(ramp, 10), sixths, atol=1)
    stripes = np.broadcast_to((np.arange(510) % 2 * 200).astype(np.uint8)[:, None], (510, 510, 3))
    np.testing.assert_allclose(shrink(stripes, 85), 100, atol=1)
