import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from photo_files import FORMS, write_form

import napari_skin as ns
from napari_skin.layers.photo import Photo

MODEL = ns.load_model("ellipsoid")
NAPARI_OPENS = [name for name in FORMS if not name.endswith(".avif")]


@pytest.fixture
def scene(portrait):
    return portrait[60:188, 140:332].copy()


def open_with_napari(viewer, path):
    return viewer.open(path, plugin="napari")[0]


@pytest.mark.parametrize("name", NAPARI_OPENS)
def test_layers_that_napari_opened_give_the_files_numbers(model_viewer, tmp_path, scene, name):
    path = write_form(tmp_path, name, scene)
    layer = open_with_napari(model_viewer, path)
    shown = ns.show_probability(model_viewer, model="ellipsoid")
    np.testing.assert_array_equal(
        Photo.of(model_viewer).from_layer(shown.data), MODEL.probability(ns.read_image(path))
    )
    np.testing.assert_allclose(shown.extent.world[:, -2:], layer.extent.world[:, -2:])


@pytest.mark.parametrize("code", range(1, 9))
def test_results_line_up_with_a_layer_that_lies_on_its_side(model_viewer, tmp_path, scene, code):
    layer = open_with_napari(model_viewer, write_form(tmp_path, f"turn{code}.png", scene))
    np.testing.assert_array_equal(
        ns.show_probability(model_viewer, model=MODEL).data, MODEL.probability(layer.data)
    )
    photo = Photo.of(model_viewer)
    assert (photo.pixels[photo.pixel_at((20.2, 30.6))] == layer.data[20, 31]).all()
    assert photo.pixel_at((-1, 5)) is None


@pytest.mark.parametrize("name", ["adobe turned.jpg", "adobe16.png"])
def test_the_users_edits_count(model_viewer, tmp_path, scene, name):
    layer = open_with_napari(model_viewer, write_form(tmp_path, name, scene))
    before = ns.show_probability(model_viewer, model=MODEL).data.copy()
    layer.data = np.array(layer.data)
    layer.data[:60] = (0, 0, 255)
    after = ns.show_probability(model_viewer, model=MODEL).data
    assert before[:60].max() > 0.8 > 0.01 > after[:60].max()
    np.testing.assert_array_equal(after[60:], before[60:])


def test_float_highlights_are_clipped_as_the_reader_clips_them(model_viewer, tmp_path, scene):
    tifffile.imwrite(tmp_path / "a.tif", scene / np.float32(200), photometric="rgb")
    open_with_napari(model_viewer, tmp_path / "a.tif")
    np.testing.assert_array_equal(Photo.of(model_viewer).pixels, ns.read_image(tmp_path / "a.tif"))


def test_running_again_updates_the_layer_even_after_renaming(model_viewer, scene):
    model_viewer.add_image(scene)
    first = ns.show_probability(model_viewer, model="ellipse")
    first.name = "mine"
    assert ns.show_probability(model_viewer, model="ellipse", rho=2) is first
    assert first.metadata["skin_share"] == ns.load_model("ellipse").mask(scene, rho=2).mean()
    ns.show_probability(model_viewer, model="gaussian")
    assert [layer.visible for layer in model_viewer.layers] == [True, False, True]


def test_an_edited_mask_is_never_replaced(model_viewer, scene):
    model_viewer.add_image(scene)
    ns.show_mask(model_viewer, model=MODEL)
    mask = ns.show_mask(model_viewer, model=MODEL, rho=2)
    np.testing.assert_array_equal(mask.data, MODEL.mask(scene, rho=2))
    assert len(model_viewer.layers) == 2
    mask.paint((5, 5), 3)
    assert ns.show_mask(model_viewer, model=MODEL) is not mask
    assert mask in model_viewer.layers
    assert mask.data[5, 5] == 3


def test_results_follow_a_transformed_layer_until_they_are_removed(model_viewer, scene):
    layer = model_viewer.add_image(scene, scale=(2, 3), translate=(10, -4), rotate=30, shear=[0.2])
    callbacks = len(layer.events.translate.callbacks)
    shown = ns.show_probability(model_viewer, model=MODEL)
    layer.translate, layer.affine = (7, 7), [[0, 1, 5], [1, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(shown.data_to_world((50, 60)), layer.data_to_world((50, 60)))
    assert Photo.of(model_viewer).pixel_at(layer.data_to_world((50, 60))) == (50, 60)
    model_viewer.layers.remove(shown)
    assert len(layer.events.translate.callbacks) == callbacks


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array, zarr.array])
def test_stacks(model_viewer, scene, wrap):
    stack = np.stack([scene, scene[::-1], scene[:, ::-1]])
    layer = model_viewer.add_image(wrap(stack), rgb=True, scale=(5, 1, 1), translate=(2, 0, 0))
    model_viewer.dims.set_point(0, 12)
    shown = ns.show_probability(model_viewer, model=MODEL)
    np.testing.assert_array_equal(shown.data, MODEL.probability(stack[2:]))
    np.testing.assert_allclose(shown.data_to_world((0, 9, 9)), layer.data_to_world((2, 9, 9)))
    shown = ns.show_probability(model_viewer, model=MODEL, all_planes=True)
    assert isinstance(shown.data, np.ndarray) == (wrap is np.asarray)
    np.testing.assert_array_equal(shown.data, MODEL.probability(stack))
    np.testing.assert_allclose(shown.extent.world, layer.extent.world)


@pytest.mark.parametrize(
    "wrap", [np.asarray, da.from_array, zarr.array, lambda stack: [stack, stack[:, ::2, ::2]]]
)
def test_all_planes_are_steered_each_by_its_labels_and_masked(model_viewer, scene, wrap):
    layer = model_viewer.add_image(wrap(np.stack([scene] * 3)), rgb=True)
    labels = ns.skin_labels(model_viewer, layer)
    model_viewer.dims.set_point(0, 2)
    ns.label_region(model_viewer, (62, 58), value=2, tolerance=8, layer=layer)
    model_viewer.dims.set_point(0, 0)
    wanted = np.stack([ns.detect_skin(scene, labels=np.asarray(plane)) >= 0.5 for plane in labels.data])
    assert (wanted[0] != wanted[2]).any()
    shown = ns.show_probability(model_viewer, layer, all_planes=True)
    np.testing.assert_array_equal(
        np.asarray(shown.data[0] if shown.multiscale else shown.data) >= 0.5, wanted
    )
    np.testing.assert_array_equal(ns.show_mask(model_viewer, layer, all_planes=True).data, wanted)


@pytest.mark.parametrize("model", ["ellipsoid", "automatic"])
def test_a_huge_pyramid_computes_only_what_is_read(model_viewer, portrait, model):
    read = []

    def level(side):
        def tile(block_info):
            (top, bottom), (left, right), _ = block_info[None]["array-location"]
            read.append((bottom - top) * (right - left))
            return portrait[
                np.ix_(np.arange(top, bottom) * 512 // side, np.arange(left, right) * 512 // side)
            ]

        chunks = da.core.normalize_chunks((1024, 1024, 3), (side, side, 3))
        return da.map_blocks(tile, chunks=chunks, meta=np.empty((0, 0, 0), np.uint8))

    layer = model_viewer.add_image([level(50_000 >> halvings) for halvings in range(8)], rgb=True)
    shown = ns.show_probability(model_viewer, model=model)
    assert shown.multiscale
    np.testing.assert_allclose(shown.extent.world, layer.extent.world)
    assert np.asarray(shown.data[0][12_000:12_300, 19_300:19_600]).mean() > 0.5  # a cheek
    assert np.asarray(shown.data[0][35_000:35_300, 40_000:40_300]).mean() < 0.5  # the visor
    assert sum(read) < 12e6
    assert 0.01 < shown.metadata["skin_share"] < 0.3


def test_grey_layers_have_no_skin(model_viewer, scene):
    for grey in (scene[..., 0] * 3.5, scene[..., [0, 0, 0]]):
        with pytest.warns(ns.SkinWarning, match="monochrome"):
            assert not ns.show_probability(
                model_viewer, model_viewer.add_image(grey), "ellipse", rho=9
            ).data.any()


def test_comparison_restores_the_viewer(model_viewer, scene):
    layer = model_viewer.add_image(scene)
    tiles = ns.compare_models(model_viewer, models=["ellipse", "cbcr-box"])
    assert tiles[1].name == f"{ns.load_model('cbcr-box').mask(scene).mean():.0%} skin by cbcr-box"
    assert model_viewer.canvas.grid.actual_shape(model_viewer.layers) == (1, 2)
    ns.end_comparison(model_viewer)
    assert (list(model_viewer.layers), layer.visible, model_viewer.canvas.grid.enabled) == (
        [layer],
        True,
        False,
    )


def test_the_reader_and_the_sample(model_viewer, tmp_path, scene, portrait):
    path = write_form(tmp_path, "p3 10-bit.avif", scene)
    (layer,) = model_viewer.open(path, plugin=None)
    np.testing.assert_array_equal(layer.data, ns.read_image(path))
    assert list(layer.contrast_limits) == [0, 65535]
    np.testing.assert_array_equal(model_viewer.open_sample("napari-skin", "portrait")[0].data, portrait)


def test_viewers_share_no_models(model_viewer, scene):
    ns.add_model(model_viewer, MODEL.renamed("mine"))
    other = type(model_viewer)()
    other.add_image(scene)
    with pytest.raises(ns.SkinError, match="mine"):
        ns.show_probability(other, model="mine")
