import io

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from camera_files import exif_of, write_dng
from distributed import Client
from heic_files import write_heic
from photo_files import encode_jpeg_xl
from PIL import Image, PngImagePlugin

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.photos.profiles import ADOBE_RGB

XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">a keyword</x:xmpmeta>'
TAKEN = "2026:03:02 10:00:00"


@pytest.fixture
def head(portrait):
    head = portrait[:256, 96:352].copy()
    head[:32, :32] = (0, 255, 0)
    return head


def corrected(path):
    original = path.read_bytes()
    result = ns.correct_files(path, path.parent / "out", (70, 16, 14))
    assert (result.faults, path.read_bytes()) == ([], original)
    before, after = (ns.measure(each).iloc[0] for each in (path, result.files[0].path))
    assert after[["L", "a", "b"]].tolist() == pytest.approx([before["L"], 16, 14], abs=1)
    return result.files[0].path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_copy_keeps_its_profile_turn_notes_and_wide_colours(head, tmp_path, suffix):
    exif, text = exif_of(TAKEN), PngImagePlugin.PngInfo()
    exif[0x0112], exif[0x013B] = 6, "An artist"
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    if suffix == ".tif":
        exif[700] = XMP
    notes = {
        "icc_profile": ADOBE_RGB,
        "exif": exif.tobytes(),
        "xmp": XMP,
        "pnginfo": text,
        "lossless": True,
        "quality": 95,
    }
    if suffix == ".tif":
        del notes["quality"]
    Image.fromarray(np.rot90(head)).save(path := tmp_path / f"a{suffix}", **notes)
    copy = corrected(path)
    before, after = map(ns.read_capture, (path, copy))
    assert (copy.name, after.encoding, after.shot, XMP in copy.read_bytes()) == (
        path.name,
        before.encoding,
        before.shot,
        True,
    )
    assert after.shot.time is not None
    assert np.abs(after.pixels[:24, :24].astype(int) - before.pixels[:24, :24]).max() <= 2 * (
        suffix == ".jpg"
    )
    with Image.open(copy) as picture:
        assert picture.getexif()[0x013B] == "An artist"


@pytest.mark.parametrize("name", ["a.png", "a.tif", "float.tif"])
def test_depth_is_kept(head, tmp_path, name):
    deep = np.float32(head / 255) if "float" in name else head * np.uint16(256) + np.uint16(77)
    if "float" in name:
        deep[:8, :8] = 2.5
    imagecodecs.imwrite(tmp_path / name, deep) if name == "a.png" else tifffile.imwrite(
        tmp_path / name, deep, photometric="rgb"
    )
    after = ns.read_capture(corrected(tmp_path / name)).pixels
    assert after.dtype == deep.dtype
    assert np.array_equal(after[:32], deep[:32])


def test_formats_that_are_not_written_become_png_in_their_own_or_a_wider_space(head, tmp_path):
    Image.fromarray(head).save(
        tmp_path / "a.avif", quality=95, icc_profile=ADOBE_RGB, exif=exif_of(TAKEN), xmp=XMP
    )
    Image.fromarray(head).convert("CMYK").save(tmp_path / "b.tif")
    linear = np.uint16(srgb.decode(head / 255) * 65535)
    (tmp_path / "d.jxl").write_bytes(encode_jpeg_xl(linear))
    write_heic(tmp_path / "e.heic", head)
    for path in (
        tmp_path / "a.avif",
        tmp_path / "b.tif",
        tmp_path / "d.jxl",
        tmp_path / "e.heic",
        write_dng(tmp_path / "c.dng", 0.4 * srgb.decode(head / 255)),
    ):
        before, after = map(ns.read_capture, (path, copy := corrected(path)))
        assert (copy.name, after.shot.time) == (f"{path.name}.png", before.shot.time)
        assert after.light(after.pixels[8:24, 12]) == pytest.approx(
            before.light(before.pixels[8:24, 12]), abs=0.01
        )
    assert XMP in (tmp_path / "out/a.avif.png").read_bytes()


@pytest.fixture
def photos(head, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name, gains in (("warm.png", (1, 0.92, 0.8)), ("cool.png", (0.93, 0.96, 1))):
        Image.fromarray(np.uint8(head * gains)).save(folder / name)
    Image.new("RGB", (64, 64), "blue").save(folder / "sky.jpg")
    return folder


def test_each_to_the_target_or_all_by_one_move(photos, tmp_path, run):
    run("correct", photos, "--out", tmp_path / "each", "--target", "70,14,16")
    run(
        "correct",
        photos,
        "--out",
        tmp_path / "all",
        "--target",
        "70,14,16",
        "--shared",
        "--cube",
        tmp_path / "a.cube",
    )
    before, each, shared = (
        ns.measure_files(tmp_path / name).table["b"].dropna() for name in ("photos", "each", "all")
    )
    assert each.tolist() == pytest.approx([16, 16], abs=0.8)
    assert (np.ptp(shared), shared.mean()) == pytest.approx((np.ptp(before), 16), abs=1)
    assert (tmp_path / "each/sky.jpg").read_bytes() == (photos / "sky.jpg").read_bytes()
    assert "LUT_3D_SIZE" in (tmp_path / "a.cube").read_text()


def test_originals_and_edits_are_never_replaced_and_copies_are_not_corrected_again(photos, run):
    originals = {path: path.read_bytes() for path in photos.iterdir()}
    assert run("correct", photos, "--out", photos, "--overwrite")[0] == 2
    for strength in (1, 0):
        assert run("correct", photos, "--out", photos / "out", "--strength", strength)[0] == 0
    assert {path: (photos / "out" / path.name).read_bytes() for path in originals} == originals
    assert not (photos / "out/out").exists()
    Image.new("RGB", (9, 9)).save(edited := io.BytesIO(), "PNG")
    (photos / "out/warm.png").write_bytes(edited.getvalue())
    status, _, complaint = run("correct", *originals, "--out", photos / "out")
    assert (status, "is kept" in complaint, (photos / "out/warm.png").read_bytes()) == (
        1,
        True,
        edited.getvalue(),
    )
    assert {path: path.read_bytes() for path in originals} == originals


def test_folders_are_compared_by_name_and_the_unpaired_are_listed(photos, tmp_path, run):
    ns.correct_files(photos, photos / "out", (70, 14, 16))
    (photos / "out/cool.png").rename(photos / "out/COOL.heic.png")
    (photos / "out/warm.png").rename(photos / "out/<i>.png")
    assert run("compare", photos, photos / "out", "--out", tmp_path / "c.csv")[0] == 0
    table = pd.read_csv(tmp_path / "c.csv", keep_default_na=False, na_values={"b_b": ""})
    assert table[["file_a", "file_b"]].to_numpy().tolist() == [
        ["", "<i>.png"],
        ["cool.png", "COOL.heic.png"],
        ["sky.jpg"] * 2,
        ["warm.png", ""],
    ]
    assert ((table["reason"] == "").tolist(), table["b_b"][1]) == (
        [False, True, False, False],
        pytest.approx(16, abs=0.5),
    )
    page = (tmp_path / "c.html").read_text()
    assert (page.count("data:image/jpeg"), "<i>.png" in page) == (2, False)


def test_a_cluster_writes_the_same_files(photos, tmp_path):
    with Client(
        processes=False, n_workers=1, dashboard_address="127.0.0.1:0", set_as_default=False
    ) as cluster:
        for name, client in (("here", None), ("there", cluster)):
            ns.correct_files(photos, tmp_path / name / "b", photos / "warm.png", shared=True, client=client)
            ns.compare_files(photos, tmp_path / name / "b", tmp_path / name / "c.csv", client=client)
    for name in ("b/cool.png", "c.csv", "c.html"):
        assert (tmp_path / "here" / name).read_bytes() == (tmp_path / "there" / name).read_bytes()
