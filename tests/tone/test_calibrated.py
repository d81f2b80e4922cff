"""Measuring beyond sRGB, under a calibration, and over visits."""

import numpy as np
import pandas as pd
import pytest
import spectral
import tifffile
from camera_files import exif_of, write_dng
from oracles import colour
from photo_files import icc_profile
from PIL import Image

import napari_skin as ns
from napari_skin.tone import regions as finding

EVERYWHERE = np.ones((40, 40), int)


def test_a_bright_wide_gamut_cheek_is_measured_as_it_is(tmp_path, model_viewer):
    stored, path = np.full((40, 40, 3), (250, 160, 130), np.uint8), tmp_path / "a.png"
    Image.fromarray(stored).save(path, icc_profile=icc_profile("ITU-R BT.2020", 2.2))
    wanted = colour.XYZ_to_Lab(colour.RGB_to_XYZ((stored[0, 0] / 255) ** 2.2, "ITU-R BT.2020"))
    assert ns.read_image(path)[0, 0, 0] == 255
    ours, napari_s = ns.open_photographs(model_viewer, path)[0], model_viewer.open(path, plugin="napari")[0]
    labels = model_viewer.add_labels(EVERYWHERE)
    tables = [
        ns.show_tone(model_viewer, each, labels=labels).metadata["skin_tone"] for each in (ours, napari_s)
    ]
    for table in (ns.measure(path, EVERYWHERE), ns.measure(ns.read_capture(path), EVERYWHERE), *tables):
        np.testing.assert_allclose(table[["L", "a", "b"]].iloc[0], wanted, atol=0.1)
        assert (table["clipped"].item(), np.isnan(table["melanin"].item())) == (0, True)
    ours.data = stored // 2  # an edit counts, and not the file
    edited = ns.show_tone(model_viewer, ours, labels=labels).metadata["skin_tone"]
    assert edited["L"].item() == ns.measure(stored // 2, EVERYWHERE)["L"].item()


def test_highlights_of_a_float_file_are_not_clipped(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((40, 40, 3), (1.1, 0.8, 0.7), np.float32), photometric="rgb")
    wanted = colour.XYZ_to_Lab(colour.sRGB_to_XYZ([1.1, 0.8, 0.7]))
    np.testing.assert_allclose(
        ns.measure(tmp_path / "a.tif", EVERYWHERE)[["L", "a", "b"]].iloc[0], wanted, atol=0.1
    )


def test_a_files_doubt_is_on_its_rows(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((40, 40, 3), (3700, 3500, 2900), np.uint16))
    with pytest.warns(ns.SkinWarning):
        assert "12-bit" in ns.measure(tmp_path / "a.tif", EVERYWHERE)["flags"].item()


def test_the_indices_are_of_calibrated_linear_red_and_green():
    scene, labels = spectral.scene(spectral.photographed("FL2") * 0.5)
    calibration = ns.calibrate(image := colour.cctf_encoding(scene.clip(0, 1)))
    table = ns.measure(image, labels, calibration=calibration, names={2: "back"})
    light = colour.cctf_decoding(calibration.apply(image))
    red, green, _ = np.array([np.median(light[labels == label], axis=0) for label in range(1, 5)]).T
    np.testing.assert_allclose(table["melanin"], -100 * np.log10(red), atol=0.05)
    np.testing.assert_allclose(table["erythema"], 100 * np.log10(red / green), atol=0.05)
    assert (set(table["calibration"]), table["name"].tolist()) == ({calibration.name}, ["", "back", "", ""])


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_charts_patches_are_never_skin(monkeypatch, calibrated):
    class TakesAllForSkin:
        def __init__(self, picture, *_):
            self.probability = lambda: np.ones(picture.shape[:2], np.float32)

    monkeypatch.setattr(finding, "Scorer", TakesAllForSkin)
    image = ns.sample_chart()
    calibration = ns.calibrate(image[::-1]) if calibrated else None  # its chart lay elsewhere
    labels = finding.find_regions(ns.Capture(image), "skin", calibration=calibration).labels
    assert not labels[320:474, 240:474].any()
    assert labels[100:140, 200:250].any()


@pytest.fixture
def visits(tmp_path, model_viewer):
    """Three visits under three lights, on which the cheeks redden; the last has its chart in a frame of its own."""
    folder = tmp_path / "visits"
    folder.mkdir()
    light = colour.cctf_decoding(ns.sample_chart() / 255) / (0.8, 0.62, 0.4)
    for name, day, minute, cast, redder in (
        ("c", 1, 0, (0.8, 0.62, 0.4), 1),
        ("b", 8, 0, (0.4, 0.5, 0.6), 1.1),
        ("a", 15, 0, (0.5, 0.5, 0.5), 1.2),
        ("a-no-chart", 15, 5, (0.5, 0.5, 0.5), 1.2),
        ("late", 15, 50, (0.5, 0.5, 0.5), 1.2),
    ):
        scene = light * cast
        scene[:300, :, 1] /= redder
        picture = Image.fromarray(spectral.developed(scene[: 300 if minute else 512]))
        picture.save(folder / f"{name}.png", exif=exif_of(f"2026:03:{day:02} 10:{minute:02}:00"))
        (layer,) = ns.open_photographs(model_viewer, folder / f"{name}.png")
        regions = ns.show_tone(model_viewer, layer)
        regions.data[:] = 0
        regions.data[115:130, 195:210] = 1
        ns.name_region(model_viewer, 1, "left  Cheek" if day == 8 else "left cheek")
        model_viewer.layers.clear()
    return folder


def test_a_folder_of_visits(visits, tmp_path, run):
    status, printed, _ = run("measure", visits, "--chart", "--out", tmp_path / "t.csv")
    assert status == 0
    assert "Calibrated 4 of 5 photographs" in printed
    table = pd.read_csv(tmp_path / "t.csv").set_index("file")
    assert table.at["a-no-chart.png", "calibration"] == table.at["a.png", "calibration"]
    assert "No chart" in table.at["late.png", "reason"]
    assert np.isnan(table.at["late.png", "ita"])
    followed = pd.read_csv(tmp_path / "t.visits.csv")
    assert followed["file"].tolist() == ["c.png", "b.png", "a.png", "a-no-chart.png"]
    assert (set(followed["name"]), followed["days"].round().tolist()) == ({"left cheek"}, [0, 7, 14, 14])
    np.testing.assert_allclose(followed["delta_erythema"], 100 * np.log10([1, 1.1, 1.2, 1.2]), atol=0.6)
    np.testing.assert_allclose(followed["delta_melanin"], 0, atol=0.6)
    page = (tmp_path / "t.html").read_text("utf-8")
    assert "These colours are calibrated" in page
    assert "left cheek" in page
    assert run("measure", visits, "--chart", "--out", tmp_path / "t.csv")[0] == 0
    scripted = ns.follow_visits(ns.measure_files(visits, chart=True))
    np.testing.assert_allclose(scripted["ita"], followed["ita"])
    np.testing.assert_allclose(
        ns.follow_visits(pd.read_csv(tmp_path / "t.csv"))["delta_E"], followed["delta_E"]
    )


def test_a_saved_calibration_from_the_command_line(visits, tmp_path, run):
    saved = tmp_path / "c.json"
    status, printed, _ = run("calibrate", visits / "a.png", "--out", saved, "--plot", tmp_path / "c.png")
    assert (status, "light skin" in printed, (tmp_path / "c.png").exists()) == (0, True, True)
    assert run("measure", visits / "late.png", "--calibration", saved, "--out", tmp_path / "t.csv")[0] == 0
    assert pd.read_csv(tmp_path / "t.csv")["calibration"].item() == ns.load_calibration(saved).name
    status, _, said = run("calibrate", visits / "late.png", "--out", saved)
    assert (status, "no chart" in said) == (1, True)
    assert run("measure", visits, "--calibration", tmp_path / "c.png", "--out", tmp_path / "t.csv")[0] == 2
    assert run("measure", visits, "--reference", "after-2014", "--out", tmp_path / "t.csv")[0] == 2


def test_of_twins_the_raw_is_calibrated_unless_the_work_is_on_the_jpeg(tmp_path, model_viewer):
    image = ns.sample_chart()
    Image.fromarray(image).save(tmp_path / "a.jpg")
    write_dng(tmp_path / "a.dng", colour.cctf_decoding(image / 255) * 0.2)
    for chart, wanted in ((False, "a.jpg"), (True, "a.dng")):
        table = ns.measure_files(tmp_path, chart=chart).table
        assert table.loc[table["reason"] == "", "file"].tolist() == [wanted]
        assert len(table) == 2
    assert len(ns.open_photographs(model_viewer, [tmp_path / "a.jpg", tmp_path / "a.dng"])) == 2
    ns.name_region(model_viewer, 1, "cheeks", ns.show_tone(model_viewer, "a.jpg"))
    model_viewer.layers.clear()
    assert ns.follow_visits(ns.measure_files(tmp_path, chart=True))["file"].tolist() == ["a.jpg"]


def test_a_name_on_the_users_own_layer(model_viewer, portrait):
    model_viewer.add_image(portrait)
    labels = model_viewer.add_labels(np.ones((512, 512), int), metadata={"mine": 1})
    ns.name_region(model_viewer, 1, "all", labels)
    assert ns.show_tone(model_viewer, labels=labels).metadata["skin_tone"]["name"].item() == "all"
    assert labels.metadata["mine"] == 1


def test_a_cluster_gives_the_same_calibrated_table(visits):
    from distributed import Client

    with Client(
        processes=False, n_workers=1, dashboard_address="127.0.0.1:0", set_as_default=False
    ) as client:
        table = ns.measure_files(visits, chart=True, client=client).table
    pd.testing.assert_frame_equal(table, ns.measure_files(visits, chart=True).table)
