"""Odd but whole files are read, and partial ones are not."""

import io
import sys
import zlib

import imagecodecs
import numpy as np
import oracles
import pytest
import tifffile
from camera_files import write_dng
from heic_files import write_heic
from photo_files import ADOBE_RGB, adobe, encode_jpeg_xl, turned, with_chunk
from PIL import Image

import napari_skin as ns
from napari_skin.photos.walking import find_photographs


@pytest.fixture
def scene(portrait):
    return portrait[60:188, 140:332].copy()


def xmp(turn, more=""):
    return f'<x:xmpmeta><rdf:Description {more} tiff:Orientation="{turn}"/></x:xmpmeta>'.encode()


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_is_judged_by_its_pixels_not_its_end_marker(tmp_path, scene, mode, options):
    path = tmp_path / "a.jpg"
    scene[-20:] = 128  # as a decoder paints what is missing
    Image.fromarray(scene).convert(mode).save(path, **options)
    data, whole = path.read_bytes(), ns.read_image(path)
    for ending in (data[:-2], data + b"trailer"):
        path.write_bytes(ending)
        np.testing.assert_array_equal(ns.read_image(path), whole)
    for share in (0.3, 0.5, 0.6):
        for ending in (b"", b"\xff\xd9"):
            path.write_bytes(data[: int(len(data) * share)] + ending)
            with pytest.raises(ns.SkinError, match="truncated"):
                ns.read_image(path)


def test_an_animated_avif_gives_its_first_frame(tmp_path, scene):
    later = [Image.fromarray(255 - scene)] * 2
    Image.fromarray(scene).save(tmp_path / "a.avif", save_all=True, append_images=later, quality=95)
    assert np.abs(ns.read_image(tmp_path / "a.avif") - scene.astype(int)).mean() < 3


@pytest.mark.parametrize("subifds", [0, 1])
def test_a_tiff_is_not_its_thumbnail(tmp_path, scene, subifds):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(scene[::8, ::8], subfiletype=1, subifds=subifds, metadata=None)
        tiff.write(scene, metadata=None)
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.tif"), scene)


@pytest.mark.parametrize("place", [33, -12])
def test_long_text_in_a_png_is_no_damage_and_its_turn_counts(tmp_path, scene, place):
    text = zlib.compress(b" " * 3_000_000 + xmp(6))
    png = imagecodecs.png_encode(np.rot90(scene).copy())
    chunk = with_chunk(bytes(33), b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + text)[33:]
    (tmp_path / "a.png").write_bytes(png[:place] + chunk + png[place:])
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png"), scene)


@pytest.mark.parametrize(("dtype", "bits"), [(np.uint8, 8), (np.uint16, 12), (np.uint16, 16)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(16, 24), (7, 301)])
def test_jpeg_xl_keeps_its_depth_and_alpha(tmp_path, dtype, bits, channels, shape):
    pixels = np.random.default_rng(0).integers(0, 2**bits, (*shape, channels), dtype)
    data = encode_jpeg_xl(pixels.squeeze(), lossless=True, bitspersample=bits, usecontainer=channels > 2)
    (tmp_path / "a.jxl").write_bytes(data)
    wanted = pixels if channels > 2 else pixels[..., [0, 0, *range(channels)]]
    wanted = wanted / (2**bits - 1)
    if bits > 8:
        wanted[..., :3] = oracles.colour.cctf_encoding(wanted[..., :3])
    np.testing.assert_allclose(ns.read_image(tmp_path / "a.jxl") / np.iinfo(dtype).max, wanted, atol=2e-4)
    (tmp_path / "a.jxl").write_bytes(data[: len(data) // 2])
    with pytest.raises(ns.SkinError, match="truncated"):
        ns.read_image(tmp_path / "a.jxl")


def test_a_jpeg_repacked_as_jpeg_xl_keeps_its_profile_and_turn(tmp_path, scene):
    turned(jpeg := io.BytesIO(), adobe(scene), 6, format="JPEG", icc_profile=ADOBE_RGB)
    (tmp_path / "a.jpg").write_bytes(jpeg.getvalue())
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg.getvalue()))
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.jxl"), ns.read_image(tmp_path / "a.jpg"))


@pytest.mark.parametrize("sidecar", ["a.png.xmp", "a.xmp", "a.XMP"])
def test_a_sidecars_turn_replaces_the_files_own(tmp_path, scene, sidecar):
    turned(tmp_path / "a.png", scene, 6)
    for turn, wanted in ((6, scene), (8, scene[::-1, ::-1]), (1, np.rot90(scene))):
        (tmp_path / sidecar).write_bytes(xmp(turn))
        np.testing.assert_array_equal(ns.read_image(tmp_path / "a.png"), wanted)


def test_a_raw_files_sidecar_does_not_turn_the_jpeg_made_from_it(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.jpg")
    (tmp_path / "a.xmp").write_bytes(xmp(6, 'photoshop:SidecarForExtension="DNG"'))
    assert ns.read_image(tmp_path / "a.jpg").shape == scene.shape
    write_dng(tmp_path / "a.dng", scene / 255)
    (tmp_path / "a.xmp").write_bytes(xmp(6))
    assert ns.read_image(tmp_path / "a.jpg").shape == scene.shape
    assert ns.read_image(tmp_path / "a.dng").shape == (192, 128, 3)


def test_a_sidecar_turns_a_heic_once(tmp_path, scene):
    write_heic(tmp_path / "a.heic", scene)
    plain = ns.read_image(tmp_path / "a.heic")
    (tmp_path / "a.heic.xmp").write_bytes(xmp(6))
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.heic"), plain)


def test_the_index_follows_a_sidecar(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.jpg")
    for turn, shape in ((1, (128, 192)), (6, (192, 128))):
        (tmp_path / "a.jpg.xmp").write_bytes(xmp(turn, " " * turn))
        (hit,) = ns.Index.build(tmp_path).search(rank="count", faces=0, at_least=True)
        assert hit.shape == shape
    assert ns.Index.build(tmp_path).changes.examined == 0


def test_a_raw_file_and_its_jpeg_are_one_photograph(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.JPG")
    for name in ("a.dng", "b.dng"):
        write_dng(tmp_path / name, scene / 255)
    listing = find_photographs(tmp_path)
    assert [found.name.name for found in listing.photographs] == ["a.JPG", "b.dng"]
    assert [found.name.name for found in listing.preferring_raw().photographs] == ["a.dng", "b.dng"]
    assert len(ns.Index.build(tmp_path)) == 2
    (tmp_path / "a.JPG").unlink()
    assert len(ns.Index.build(tmp_path)) == 2


def test_raw_files_wait_for_their_extra_and_bad_ones_are_named(tmp_path, scene, monkeypatch):
    path = write_dng(tmp_path / "a.dng", scene / 255)
    with monkeypatch.context() as patched:
        patched.setitem(sys.modules, "rawpy", None)
        with pytest.raises(ns.SkinError, match="pip install rawpy"):
            ns.read_image(path)
        assert not ns.Index.build(tmp_path).skipped[0].failed
    assert len(ns.Index.build(tmp_path)) == 1
    for content in (path.read_bytes()[:20_000], b"not raw at all"):
        path.write_bytes(content)
        with pytest.raises(ns.SkinError, match=r"a\.dng: .*damaged"):
            ns.read_image(path)


def test_a_raw_twin_does_not_claim_its_jpegs_mask(tmp_path, scene):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    Image.fromarray(scene).save(tmp_path / "images" / "a.jpg")
    write_dng(tmp_path / "images" / "a.dng", scene / 255)
    Image.fromarray(scene[..., 0] > 150).save(tmp_path / "masks" / "a.png")
    assert ns.train(tmp_path).mask(scene).any()
