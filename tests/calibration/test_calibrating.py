import json

import numpy as np
import pytest
import spectral
from camera_files import NEUTRAL, exif_of, write_dng
from oracles import colour
from PIL import Image

import napari_skin as ns
from napari_skin.calibration.references import EDITIONS, references_for
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear, linear_to_lab


def exact(edition="after-2014"):
    """The edition's own colours, and four of skin, as a perfect camera sees them."""
    return lab_to_linear(
        np.vstack([references_for(edition)[0].lab, spectral.true_lab()[24:]]), white=srgb.D65
    )


def ita_errors(image, labels, calibration):
    return np.abs(ns.measure(image, labels, calibration=calibration)["ita"] - spectral.true_ita())


def faults(calibration):
    return {patch.name: patch.left_out for patch in calibration.patches if patch.left_out}


@pytest.mark.parametrize("light", ["D65", "D55", "FL2", "FL7", "FL11"])
@pytest.mark.parametrize(
    ("exposure", "contrast"), [(0.15, 0), (1.3, 0), (0.5, 0.4), (0.05, None), (1.0, None)]
)
def test_ita_of_skin_spectra_through_a_real_camera(tmp_path, light, exposure, contrast):
    scene, labels = spectral.scene(spectral.photographed(light) * exposure)
    image = write_dng(tmp_path / "a.dng", scene) if contrast is None else spectral.developed(scene, contrast)
    errors = ita_errors(image, labels, ns.calibrate(image, reference="before-2014"))
    assert errors.mean() < 2.5
    assert errors.max() < 4


def test_the_reference_is_the_charts_colour_under_d65():
    differences = colour.delta_E(references_for("before-2014")[0].lab, spectral.true_lab()[:24])
    assert differences.max() < 1.2


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("stored", ["srgb", "linear", "contrasty"])
def test_a_known_edition_cast_and_curve_are_undone(edition, stored):
    mixed = exact(edition) @ np.array([[0.6, 0.1, 0.02], [0.15, 0.5, 0.05], [0.05, 0.1, 0.3]])
    scene, labels = spectral.scene(mixed)
    image = scene if stored == "linear" else spectral.developed(scene, 0.3 * (stored == "contrasty"))
    calibration = ns.calibrate(image, reference=edition if stored != "srgb" else "auto")
    assert calibration.reference == edition
    assert calibration.error < (0.3 if stored == "srgb" else 1)
    assert ita_errors(image, labels, calibration).max() < 1.5


@pytest.mark.parametrize("method", ["matrix", "root-polynomial"])
def test_apply_is_colour_sciences_formula(method):
    image = spectral.developed(spectral.scene(spectral.photographed("FL2") * 0.6)[0], 0.3)
    calibration = ns.calibrate(image, method=method)
    light = colour.cctf_decoding(image[47::40, 47::40] / 255) - calibration.flare
    above = np.maximum(np.log2(light.clip(1e-9))[..., None] - calibration.knots, 0)
    toned = (light * 2 ** (above @ calibration.bends)).reshape(-1, 3)
    wanted = colour.apply_matrix_colour_correction(
        toned, np.array(calibration.matrix), "Finlayson 2015", degree=2
    )
    applied = calibration.apply(image)
    assert (applied.dtype, calibration.method) == (np.float32, method)
    np.testing.assert_allclose(
        applied[47::40, 47::40].reshape(-1, 3), colour.cctf_encoding(wanted.clip(0, 1)), atol=2e-4
    )


def test_each_error_is_from_a_fit_without_that_patch():
    colours = exact() * 0.8
    colours[8] *= (1.1, 0.95, 1)
    patch = ns.calibrate(spectral.developed(spectral.scene(colours)[0]), reference="after-2014").patches[8]
    wanted = colour.delta_E(linear_to_lab(colours[8] / 0.8, white=srgb.D65), patch.reference)
    assert patch.error == pytest.approx(wanted, abs=0.15)


def test_clipped_shaded_and_glaring_patches_are_left_out():
    colours = exact() * 1.25
    colours[0] *= 0.45
    colours[12] += 0.12
    scene, labels = spectral.scene(colours)
    scene[70:104, 150:165] *= 0.3  # half of purple
    calibration = ns.calibrate(image := spectral.developed(scene), reference="after-2014")
    assert faults(calibration) == {
        "dark skin": "shaded",
        "purple": "unevenly lit",
        "blue": "glaring",
        "cyan": "clipped to zero",
        "yellow": "clipped",
        "white": "clipped",
    }
    assert ita_errors(image, labels, calibration).max() < 1


def test_a_bad_fit_is_refused_with_its_reason(portrait):
    blotchy = exact() * np.random.default_rng(0).uniform(0.3, 1, (28, 3))
    for image, corners, reason in (
        (portrait, None, "No chart was found"),
        (portrait, spectral.CORNERS, "not a 24-patch chart"),
        (portrait, [(0, 0), (5, 5), (10, 10), (0, 50)], "do not enclose"),
        (portrait, [(0, 0)] * 3, "four"),
        (spectral.developed(spectral.scene(exact() * 4)[0]), spectral.CORNERS, r"Too few .*\d+ clipped"),
        (spectral.developed(spectral.scene(blotchy)[0]), spectral.CORNERS, "does not fit: .* off by"),
    ):
        with pytest.raises(ns.SkinError, match=reason):
            ns.calibrate(image, corners=corners)


def test_corners_may_come_in_any_order():
    image = ns.sample_chart()
    corners = ns.find_chart(image).corners
    assert ns.calibrate(image, corners=corners[[2, 0, 3, 1]]) == ns.calibrate(image, corners=corners)


def test_a_grey_card_sets_balance_and_exposure(tmp_path):
    colours = exact()
    colours[21] = 0.3
    scene, labels = spectral.scene(colours * (0.7, 0.5, 0.3))
    grey = np.zeros(labels.shape, bool)
    grey[155:180, 155:180] = True
    calibration = ns.calibrate(image := spectral.developed(scene), grey=grey, reflectance=0.3)
    assert np.isnan(calibration.error)
    assert ita_errors(image, labels, calibration).max() < 1
    raw = write_dng(tmp_path / "a.dng", spectral.scene(colours * 0.3)[0], neutral=NEUTRAL * (1.3, 1, 0.8))
    assert ita_errors(raw, labels, ns.calibrate(raw, grey=grey, reflectance=0.3)).max() < 0.3
    for picture, mask, reason in (
        (image, grey[1:], "shape"),
        (image, grey & False, "16 pixels"),
        (image, grey | np.roll(grey, -120, axis=1), "uneven"),
        (image | 255, grey, "clipped"),
        (image // 20, grey, "too dark"),
    ):
        with pytest.raises(ns.SkinError, match=reason):
            ns.calibrate(picture, grey=mask)


def own_values():
    checker = colour.CCS_COLOURCHECKERS[EDITIONS["before-2014"]]
    return colour.XYZ_to_Lab(colour.xyY_to_XYZ(list(checker.data.values())), checker.illuminant).round(2)


@pytest.mark.parametrize(
    ("head", "form", "tail"),
    [
        ("L,a,b\n", "{1},{2},{3}", ""),
        ("", "{1} {2} {3}", ""),
        ("b,a,L,patch\n", "{3},{2},{1},{0}", ""),
        ("\ufeffMy chart\r\n\r\nName;R;G;B;L*;a*;b*;C*\r\n", "patch {0};1;2;3;{1};{2};{3};9\r", ";;;\r\n"),
        (
            "CGATS.17\nBEGIN_DATA_FORMAT\nSAMPLE_NAME\tLAB_L\tLAB_A\tLAB_B\nEND_DATA_FORMAT\nBEGIN_DATA\n",
            "A{0}\t{1}\t{2}\t{3}",
            "END_DATA",
        ),
    ],
)
def test_own_measurements_in_any_order(tmp_path, head, form, tail):
    rows = "".join(form.format(i, *lab) + "\n" for i, lab in enumerate(own_values()[::-1]))
    (tmp_path / "mine.txt").write_text(
        head + (rows.replace(".", ",") if ";" in form else rows) + tail, "utf-8"
    )
    (own,) = references_for(tmp_path / "mine.txt")
    np.testing.assert_allclose(own.lab, references_for("before-2014")[0].lab, atol=0.02)


def test_wrong_measurements_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("L,a,b\n37,14,15\n64,#N/A,17\n")
    with pytest.raises(ns.SkinError, match="line 3"):
        references_for(tmp_path / "a.csv")
    for values, reason in (
        (own_values()[:23], "23 colours"),
        (own_values() / 100, "is like"),
        ("2013", "no such"),
    ):
        with pytest.raises(ns.SkinError, match=reason):
            ns.calibrate(ns.sample_chart(), reference=values)


def test_a_saved_calibration_comes_back_whole(tmp_path):
    (calibration := ns.calibrate(ns.sample_chart())).save(path := tmp_path / "a.json")
    assert ns.load_calibration(path) == calibration
    fields = json.loads(path.read_text())
    for change, reason in (
        ({"version": 2}, "newer"),
        ({"knots": [1]}, "damaged"),
        ({"format": "x"}, "not a napari"),
    ):
        path.write_text(json.dumps(fields | change))
        with pytest.raises(ns.SkinError, match=reason):
            ns.load_calibration(path)


def test_it_serves_only_its_own_sitting(tmp_path):
    scene, labels = spectral.scene(exact() * 0.5)
    picture = Image.fromarray(spectral.developed(scene))
    settings = {"a": {}, "b": {}, "longer": {"seconds": 0.02}, "other": {"camera": "Another"}}
    for name, options in settings.items():
        picture.save(tmp_path / f"{name}.png", exif=exif_of("2026:03:01 10:00:00", **options))
    raw = write_dng(tmp_path / "a.dng", scene)
    calibration = ns.calibrate(tmp_path / "a.png")
    assert ita_errors(tmp_path / "b.png", labels, calibration).max() < 1
    for path, reason in (("longer.png", "1.0 stops more"), ("other.png", "another camera"), (raw, "is raw")):
        with pytest.raises(ns.SkinError, match=reason):
            ns.measure(tmp_path / path, labels, calibration=calibration)
    # The camera's automatic white balance moved between two frames.
    drifted = write_dng(tmp_path / "b.dng", scene, neutral=NEUTRAL * (1.2, 1, 0.85))
    assert ita_errors(drifted, labels, ns.calibrate(raw)).max() < 0.5
