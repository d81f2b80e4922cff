import warnings

import numpy as np
import PyOpenColorIO
import pytest

import napari_skin as ns
from napari_skin.correction.cube import export_cube


def read_lut(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # colour-science lists its optional packages
        import colour

    return colour.read_LUT(str(path))


@pytest.mark.parametrize("name", ["ellipsoid", "multi-ellipse", "gaussian"])
def test_another_program_gets_the_probability_from_the_lut(tmp_path, portrait, name):
    export_cube(name, tmp_path / "skin.cube")
    sample = portrait[::4, ::4]
    matte = read_lut(tmp_path / "skin.cube").apply(sample / 255)
    assert np.abs(matte - ns.load_model(name).probability(sample)[..., None]).mean() < 0.005


def test_a_hard_matte_under_an_awkward_name(tmp_path):
    export_cube(ns.load_model("ellipse").renamed('a "é"\nb'), tmp_path / "skin.cube", size=9, hard=True)
    table = read_lut(tmp_path / "skin.cube").table
    assert table.shape == (9, 9, 9, 3)
    assert np.unique(table).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "size", "cause"), [("a.cube", 1, "size"), ("a.cube", 130, "129"), ("a.jpg", 9, r"end in \.cube")]
)
def test_bad_input_writes_nothing(tmp_path, name, size, cause):
    with pytest.raises(ns.SkinError, match=cause):
        export_cube("ellipse", tmp_path / name, size=size)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["skin", "", '# "é"\n'])
def test_opencolorio_opens_it(tmp_path, name):
    model = ns.load_model("ellipse").renamed(name)
    export_cube(model, tmp_path / "skin.cube", size=9)
    lut = PyOpenColorIO.Config.CreateRaw().getProcessor(
        PyOpenColorIO.FileTransform(str(tmp_path / "skin.cube"))
    )
    node = [0.75, 0.5, 0.375]
    expected = model.probability(np.array([[node]])).item()
    assert lut.getDefaultCPUProcessor().applyRGB(node) == pytest.approx([expected] * 3, abs=1e-4)
