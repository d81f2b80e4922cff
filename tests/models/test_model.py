import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

import napari_skin as ns
from napari_skin.colorimetry.spaces import convert, convert_colours
from napari_skin.models.ellipses import Ellipse
from napari_skin.models.geometry import Outline
from napari_skin.models.histogram import Histogram

COLOURS = np.random.default_rng(4).integers(0, 256, (60, 70, 3), dtype=np.uint8)
ODDS = np.random.default_rng(5).integers(-40, 40, (5, 6, 7), dtype=np.int8)
HISTOGRAM = Histogram(
    name="h",
    centre=(50, 10, 10),
    origin=(0, -130, -130),
    step=(26, 52, 44),
    nodes=ODDS.shape,
    log_odds=ODDS.tobytes(),
)
MODELS = [*map(ns.load_model, ns.BUILT_IN_MODELS[:6]), HISTOGRAM]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)


@every_model
@given(rho=st.floats(0.01, 100))
def test_mask_probability_and_phi_agree(model, rho):
    probability, mask = model.probability(COLOURS, rho=rho), model.mask(COLOURS, rho=rho)
    assert (probability.dtype, mask.dtype) == (np.float32, bool)
    assert 0 <= probability.min() <= probability.max() <= 1
    np.testing.assert_array_equal(mask, probability >= 0.5)
    np.testing.assert_array_equal(mask, model.phi(COLOURS) <= np.float32(rho))
    np.testing.assert_array_equal(mask, model.with_rho(rho).mask(COLOURS))


@every_model
@pytest.mark.parametrize("channels", [3, 4])
def test_a_large_picture_scores_as_its_parts_do(model, channels):
    large = np.random.default_rng(6).integers(0, 64, (1501, 2003, channels), dtype=np.uint8) * 4
    parts = np.concatenate([model.probability(part) for part in np.array_split(large, 3)])
    for _ in range(2):  # filling the colour table, then reading it and the mask table
        np.testing.assert_array_equal(model.probability(large), parts)
        np.testing.assert_array_equal(model.mask(large), parts >= 0.5)


def test_histogram_interpolates_its_odds_and_rho_multiplies_them():
    nodes = [
        o + s * np.arange(n) for o, s, n in zip(HISTOGRAM.origin, HISTOGRAM.step, ODDS.shape, strict=True)
    ]
    odds = 3 * 2 ** RegularGridInterpolator(nodes, ODDS / 8)(convert(COLOURS, "cielab"))
    np.testing.assert_allclose(HISTOGRAM.probability(COLOURS, rho=3), odds / (1 + odds), atol=1e-3)


@every_model
def test_transparent_pixels_are_never_skin(model):
    picture = np.dstack([COLOURS, np.where(np.indices((60, 70))[0] < 30, 0, 255).astype(np.uint8)])
    for form in (picture, picture / 255):
        assert not model.probability(form, rho=1e9)[:30].any()
        assert not model.mask(form, rho=1e9)[:30].any()
        np.testing.assert_array_equal(model.probability(form)[30:], model.probability(COLOURS)[30:])


@every_model
def test_adapting_is_equation_3(model):
    colour = np.uint8([120, 70, 50])
    lightness, *chroma = convert_colours(colour, model.space)
    wanted = 0.3 * np.array(model.chroma_centre(lightness)) + 0.7 * np.array(chroma)
    np.testing.assert_allclose(model.adapted(colour, 0.3).chroma_centre(lightness), wanted, atol=1e-4)
    assert model.adapted(colour, 1) == model


@pytest.mark.parametrize("rho", [0, -1, np.nan, np.inf, "1"])
def test_senseless_rho(rho):
    with pytest.raises(ns.SkinError, match="rho"):
        MODELS[0].mask(COLOURS, rho=rho)


@every_model
def test_files_are_small_json_and_load_exactly(model, tmp_path):
    model.with_rho(1.25).save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["version"] == 1
    assert (tmp_path / "m.json").stat().st_size < 20_000
    assert ns.load_model(tmp_path / "m.json") == model.with_rho(1.25)
    assert pickle.loads(pickle.dumps(model)) == model  # as a cluster receives it


@given(st.text(), st.floats(2, 50), st.floats(1.01, 5), st.floats(1, 179))
def test_any_ellipse_survives_its_file(tmp_path_factory, name, minor, ratio, angle):
    model = Ellipse(name=name, centre=(1 / 3, -7), u=Outline.from_axes((0, 0), minor * ratio, minor, angle).u)
    model.save(path := tmp_path_factory.mktemp("model") / "m.json")
    loaded = ns.load_model(path)
    assert loaded == model
    np.testing.assert_allclose(
        [*loaded.outline().axes, loaded.outline().angle], [minor * ratio, minor, angle]
    )


FORMAT_1 = {
    "format": "napari-skin model",
    "version": 1,
    "kind": "ellipse",
    "name": "mine",
    "centre": [19, 20],
    "u": [0.004, -0.002, 0.002],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "m.json").write_text(json.dumps(FORMAT_1, indent=1), encoding=encoding, newline="\r\n")
    assert ns.load_model(tmp_path / "m.json") == Ellipse(
        name="mine", centre=(19, 20), u=(0.004, -0.002, 0.002)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        (json.dumps(FORMAT_1)[:60], "damaged"),
        ("[1]", "not a napari-skin model"),
        (json.dumps(FORMAT_1 | {"version": 2}), "newer"),
        (json.dumps(FORMAT_1 | {"kind": "blob"}), "blob"),
        (json.dumps(FORMAT_1 | {"u": [1, 5, 1]}), "closed ellipse"),
        (json.dumps(FORMAT_1 | {"centre": [np.nan, 1]}), "centre"),
        (json.dumps(FORMAT_1 | {"rho": 0}), "rho"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ns.SkinError, match=f"bad.json: .*{cause}"):
        ns.load_model(tmp_path / "bad.json")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ns.SkinError, match=r"elipsoid.*ellipsoid, ellipse"):
        ns.load_model("elipsoid")
