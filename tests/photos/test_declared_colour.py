"""Each way in which a file says what its numbers mean, against colour-science."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from camera_files import write_dng
from heic_files import write_heic
from oracles import colour
from photo_files import ADOBE_RGB, icc_profile, quantised, with_chunk
from PIL import Image

import napari_skin as ns
from napari_skin.photos.orientation import Orientation

COLOURS = np.array([(160, 126, 86), (130, 92, 67), (200, 70, 60), (70, 170, 90), (234, 218, 186)])
PICTURE = np.uint8(COLOURS[None].repeat(32, axis=0).repeat(32, axis=1))
LIGHT = colour.cctf_decoding(PICTURE / 255)


def in_primaries(space):
    return colour.RGB_to_RGB(LIGHT, "sRGB", space, "Bradford")


def error(path, **options):
    """The most, in 8-bit levels, at the patches' centres."""
    image = ns.read_image(path, **options)
    assert image.shape == PICTURE.shape
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    return np.abs(image[16, 16::32] * (255 / white) - COLOURS).max()


def write_png(path, pixels, *chunks):
    data = imagecodecs.png_encode(pixels)
    for chunk in chunks:
        data = with_chunk(data, *chunk)
    path.write_bytes(data)
    return path


def light_of(path):
    capture = ns.read_capture(path)
    return capture.light(capture.pixels[16, 16::32])


HLG_SIGNAL = colour.models.eotf_inverse_BT2100_HLG
SIGNALS = {
    (4, 13): lambda: colour.cctf_encoding(in_primaries("ITU-R BT.470 - 525")),
    (5, 5): lambda: in_primaries("ITU-R BT.470 - 625") ** (1 / 2.8),
    (6, 4): lambda: in_primaries("SMPTE C") ** (1 / 2.2),
    (11, 17): lambda: in_primaries("DCI-P3") ** (1 / 2.6),
    (12, 8): lambda: in_primaries("Display P3"),
    (9, 16): lambda: colour.models.eotf_inverse_ST2084(203 * in_primaries("ITU-R BT.2020")),
    (9, 18): lambda: HLG_SIGNAL(203 * in_primaries("ITU-R BT.2020")),
}


@pytest.mark.parametrize("codes", SIGNALS)
def test_colour_codes_in_png_and_avif(tmp_path, codes):
    with np.errstate(invalid="ignore"):
        signal = quantised(SIGNALS[codes](), np.uint16)
    ignored = b"iCCP", b"a\0\0" + zlib.compress(ADOBE_RGB)
    assert error(write_png(tmp_path / "a.png", signal, ignored, (b"cICP", bytes([*codes, 0, 1])))) < 0.2
    narrow = quantised((16 + 219 * (signal / 65535)) / 255, np.uint16)
    assert error(write_png(tmp_path / "b.png", narrow, (b"cICP", bytes([*codes, 0, 0])))) < 0.2
    tags = {"primaries": codes[0], "transfer": codes[1]}
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(signal >> 4, bitspersample=12, **tags))
    assert error(tmp_path / "a.avif") < 1


@pytest.mark.parametrize("options", ["", "scaling-list=default:temporal-layers=2:sar=7\\:5"])
def test_codes_that_only_the_hevc_stream_holds(tmp_path, options):
    write_heic(tmp_path / "a.heic", PICTURE, in_stream=options)
    assert error(tmp_path / "a.heic") <= 3


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.webp"])
@pytest.mark.parametrize("by_primaries", [False, True])
def test_adobe_rgb_declared_by_exif(tmp_path, name, by_primaries):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 65535} | ({} if by_primaries else {0xA005: {1: "R03"}})
    if by_primaries:
        exif[318], exif[319] = (0.313, 0.329), (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
    signal = Image.fromarray(quantised(in_primaries("Adobe RGB (1998)") ** (1 / 2.2)))
    options = (
        {"tiffinfo": dict(exif)} if name == "a.tif" else {"exif": exif, "quality": 100, "lossless": True}
    )
    signal.save(tmp_path / name, **options)
    assert error(tmp_path / name) < 3


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_data_in_the_low_bits(tmp_path, bits):
    low = np.rint(PICTURE / 255 * (2**bits - 1)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", low, extratags=[(281, "H", 3, [2**bits - 1] * 3)])
    assert error(tmp_path / "a.tif") < 0.2
    declared = b"sBIT", bytes([bits] * 3)
    assert error(write_png(tmp_path / "low.png", low, declared)) < 0.2
    assert error(write_png(tmp_path / "scaled.png", low << 16 - bits, declared)) < 0.4
    with pytest.warns(ns.SkinWarning, match=f"silent.png: .* {bits}-bit data"):
        assert error(write_png(tmp_path / "silent.png", low)) > 100
    assert error(tmp_path / "silent.png", bits=bits) < 0.2


def test_a_dark_picture_is_not_taken_for_low_bits(tmp_path):
    dark = PICTURE // 20 * np.uint16(257)
    for chunks in ((), [(b"sBIT", bytes([8] * 3))]):
        np.testing.assert_array_equal(ns.read_image(write_png(tmp_path / "a.png", dark, *chunks)), dark)
    tifffile.imwrite(tmp_path / "a.tif", dark, extratags=[(281, "H", 3, [dark.max()] * 3)])
    np.testing.assert_array_equal(ns.read_image(tmp_path / "a.tif"), dark)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_light_beyond_srgb_is_kept(tmp_path, dtype):
    signal = np.tile(np.array([[0.98, 0.3, 0.1], [0.1, 0.9, 0.2]]).repeat(32, axis=0), (32, 1, 1))
    stored = dtype(signal) if dtype == np.float32 else quantised(signal, dtype)
    profile = icc_profile("ITU-R BT.2020", 2.2)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", iccprofile=profile)
    unit = stored[16, 16::32] / (1 if dtype == np.float32 else np.iinfo(dtype).max)
    wanted = colour.RGB_to_RGB(unit**2.2, "ITU-R BT.2020", "sRGB")
    assert wanted.max() > 1.2
    assert wanted.min() < -0.2
    np.testing.assert_allclose(light_of(tmp_path / "a.tif"), wanted, atol=0.002)


@pytest.mark.parametrize("mosaic", [True, False])
@pytest.mark.parametrize("exposure", [0.05, 0.9])
def test_raw_is_linear_balanced_as_shot_and_not_brightened(tmp_path, mosaic, exposure):
    path = write_dng(tmp_path / "a.dng", LIGHT * exposure, mosaic=mosaic)
    np.testing.assert_allclose(light_of(path), LIGHT[16, 16::32] * exposure, atol=0.004 * exposure)
    assert str(ns.read_capture(path).shot.time) == "2026-03-01 10:00:00"


def test_raw_keeps_a_bright_red_and_whitens_a_blown_highlight(tmp_path):
    light = np.tile(np.array([[1.6, 0.6, 0.4], [4, 4, 4]]).repeat(32, axis=0), (32, 1, 1))
    capture = ns.read_capture(write_dng(tmp_path / "a.dng", light))
    np.testing.assert_allclose(light_of(tmp_path / "a.dng")[0], light[0, 0], atol=0.01)
    assert capture.is_saturated(capture.pixels[16, 16::32]).tolist() == [False, True]
    assert capture.srgb[16, 48].min() > 65000


@pytest.mark.parametrize("turn", range(1, 9))
def test_raw_is_turned_as_exif_says(tmp_path, turn):
    light = LIGHT * np.linspace(0.5, 1, 32)[:, None, None]
    image = ns.read_image(
        write_dng(tmp_path / "a.dng", Orientation.from_exif(turn).stored(light), mosaic=False, turn=turn)
    )
    np.testing.assert_allclose(colour.cctf_decoding(image / 65535), light, atol=0.005)


def test_a_space_that_cannot_exist_is_a_damaged_profile(tmp_path):
    path = write_png(tmp_path / "a.png", PICTURE, (b"cHRM", struct.pack(">8I", *[0] * 8)))
    with pytest.warns(ns.SkinWarning, match="profile is damaged"):
        assert error(path) == 0


JPEG_XL = Path(__file__).with_name("jpeg_xl")
"""PICTURE as cjxl 0.7 writes it, since imagecodecs cannot tag a colour space."""


@pytest.mark.parametrize("name", ["pq", "own-white", "profile-lossy", "animated"])
def test_jpeg_xl_in_other_spaces(name):
    assert error(JPEG_XL / f"{name}.jxl") <= 2


def test_a_profile_that_cannot_be_had_from_jpeg_xl_is_said():
    with pytest.warns(ns.SkinWarning, match="ICC profile cannot be read"):
        assert error(JPEG_XL / "profile-lossless.jxl") > 10


def test_primaries_of_zeros_declare_nothing(tmp_path):
    exif = Image.Exif()
    exif[318], exif[319] = (0.0, 0.0), (0.0,) * 6
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=exif, quality=100)
    assert error(tmp_path / "a.jpg") < 2
