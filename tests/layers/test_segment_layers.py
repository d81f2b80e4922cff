import dask.array
import numpy as np
import pytest
from photo_files import write_form

import napari_skin as ns
from napari_skin.layers.segments import label_segment, show_faces, show_segments


def test_features_on_hover_and_the_three_views(model_viewer, portrait):
    model_viewer.add_image(portrait, scale=(2, 2), translate=(10, 0))
    layer = show_segments(model_viewer, n_segments=40, view="colours")
    np.testing.assert_array_equal(layer.data, ns.segment(portrait, 40))
    label = layer.data[125, 200]
    np.testing.assert_allclose(
        layer.get_color(label)[:3], portrait[layer.data == label].mean(axis=0) / 255, atol=1e-4
    )
    probability = layer.metadata["table"].set_index("label")["face_probability"][label]
    assert (
        f"face_probability: {probability:.3f}".rstrip("0")
        in layer.get_status((260, 400), world=True)["coordinates"]
    )

    assert show_segments(model_viewer, n_segments=40, view="probability") is layer
    np.testing.assert_allclose(layer.get_color(label), [probability] * 3 + [1])
    show_segments(model_viewer, n_segments=40, adapt_to=label, memory=0)
    assert layer.get_color(label)[3] == 0
    assert layer.metadata["table"]["skin_probability"][label - 1] == pytest.approx(1, abs=0.01)
    assert len(model_viewer.layers) == 3


def test_a_photograph_that_napari_opened_on_its_side(model_viewer, portrait, tmp_path):
    (image,) = model_viewer.open(write_form(tmp_path, "turn6.png", portrait[:300]), plugin="napari")
    assert image.data.shape[:2] == (512, 300)
    layer = show_segments(model_viewer, adapt_to=2)
    np.testing.assert_array_equal(layer.data, np.rot90(ns.segment(portrait[:300])))
    (box,) = show_faces(model_viewer).data
    assert box.mean(axis=0) == pytest.approx((511 - 223, 118), abs=8)
    np.testing.assert_array_equal(label_segment(model_viewer, layer, 2).data, layer.data == 2)


def test_all_planes_of_a_lazy_stack(model_viewer, portrait):
    stack = np.stack([portrait[256:, :256], portrait[:256, 100:356]])
    model_viewer.add_image(dask.array.from_array(stack, chunks=(1, 100, 100, 3)), rgb=True)
    layer = show_segments(model_viewer, n_segments=5, all_planes=True)
    np.testing.assert_array_equal(layer.data, [ns.segment(stack[0], 5), ns.segment(stack[1], 5) + 5])
    assert layer.metadata["table"]["plane"].tolist() == ["0"] * 5 + ["1"] * 5
    np.testing.assert_array_equal(
        label_segment(model_viewer, layer, 7, skin=False).data, 2 * (layer.data == 7)
    )
    (box,) = show_faces(model_viewer, all_planes=True).data
    assert box.mean(axis=0) == pytest.approx((1, 118, 123), abs=8)
    assert set(box[:, 0]) == {1}
    assert show_faces(model_viewer).data == []


def test_wrong_calls_are_named(model_viewer, portrait):
    image = model_viewer.add_image(portrait[:40, :40])
    layer = show_segments(model_viewer)
    for call, cause in (
        (lambda: show_segments(model_viewer, view="x"), "Unknown view"),
        (lambda: show_segments(model_viewer, adapt_to=21), "no segment 21"),
        (lambda: label_segment(model_viewer, layer, 0), "no segment 0"),
        (lambda: label_segment(model_viewer, image, 1), "does not hold the segments"),
    ):
        with pytest.raises(ns.SkinError, match=cause):
            call()


def test_hundreds_of_segments_keep_their_own_colours(model_viewer):
    picture = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    model_viewer.add_image(picture, rgb=True)
    for count in (255, 256, 400):
        layer = show_segments(model_viewer, n_segments=count, view="colours")
        for label in (1, 255, count):
            mean = picture[layer.data == label].mean(axis=0) / 255
            np.testing.assert_allclose(
                layer.colormap.map(layer.data)[layer.data == label][0, :3], mean, atol=1e-4
            )
