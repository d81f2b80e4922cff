"""Stacks that napari's own reader opened: each plane has its own file's profile and turn."""

import numpy as np
import pytest
import tifffile
from photo_files import ADOBE_RGB, adobe, turned

import napari_skin as ns
from napari_skin.layers.photo import Photo


@pytest.mark.parametrize("as_folder", [False, True])
def test_each_plane_is_read_as_its_own_file_says(model_viewer, tmp_path, portrait, as_folder):
    scene = portrait[:256, 100:356]
    turned(tmp_path / "2.png", adobe(scene), 3, icc_profile=ADOBE_RGB)
    turned(tmp_path / "10.png", scene, 1)
    turned(tmp_path / "11.png", scene, 6)
    paths = [tmp_path / f"{name}.png" for name in (2, 10, 11)]
    model_viewer.open(tmp_path if as_folder else paths, stack=not as_folder, plugin="napari")
    for plane, path in enumerate(paths):
        np.testing.assert_array_equal(Photo.of(model_viewer).at_plane((plane,)).pixels, ns.read_image(path))
    table = ns.show_tone(model_viewer, all_planes=True).metadata["skin_tone"]
    assert table["ita"].tolist() == pytest.approx(
        [ns.measure(path)["ita"].item() for path in paths], abs=0.01
    )
    overlay = ns.show_probability(model_viewer, model="ellipsoid", all_planes=True)
    for plane in range(3):
        photo = Photo.of(model_viewer).at_plane((plane,))
        np.testing.assert_allclose(
            photo.from_layer(overlay.data), ns.load_model("ellipsoid").probability(photo.pixels)
        )


def test_twelve_bits_in_a_layer_from_naparis_reader(model_viewer, tmp_path, portrait):
    low = np.rint(portrait / 255 * 4095).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", low, extratags=[(281, "H", 3, [4095] * 3)])
    model_viewer.open(tmp_path / "a.tif", plugin="napari")
    np.testing.assert_allclose(Photo.of(model_viewer).pixels / 257, portrait, atol=0.1)
