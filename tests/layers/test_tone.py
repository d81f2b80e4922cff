import numpy as np
import pandas as pd
import pytest
from PIL import Image

import napari_skin as ns
from napari_skin.layers.labelling import skin_labels
from napari_skin.layers.tone import show_tone


def test_the_regions_are_a_layer_that_gives_the_numbers_of_the_script(model_viewer, portrait):
    image = model_viewer.add_image(portrait, scale=(2, 3), translate=(5, 9), rotate=20)
    regions = show_tone(model_viewer)
    pd.testing.assert_frame_equal(regions.metadata["skin_tone"], ns.measure(portrait))
    np.testing.assert_allclose(regions.data_to_world((40, 70)), image.data_to_world((40, 70)))
    assert show_tone(model_viewer, by="skin") is regions
    pd.testing.assert_frame_equal(regions.metadata["skin_tone"], ns.measure(portrait, by="skin"))


def test_a_file_that_napari_opened_sideways_gives_the_same_numbers(model_viewer, portrait, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(portrait[:400])).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    model_viewer.open(tmp_path / "turned.jpg", plugin="napari")
    expected = ns.measure(ns.read_image(tmp_path / "turned.jpg"))
    pd.testing.assert_frame_equal(show_tone(model_viewer).metadata["skin_tone"], expected)


def test_edited_regions_stand_and_finding_anew_can_be_undone(model_viewer, portrait):
    model_viewer.add_image(portrait)
    regions = show_tone(model_viewer)
    regions.paint((300, 300), 5)
    edited = regions.data.copy()
    assert show_tone(model_viewer).data.max() == 5
    assert show_tone(model_viewer, use_work=False).data.max() == 1
    regions.undo()
    np.testing.assert_array_equal(regions.data, edited)


def test_only_a_skin_labelling_loses_label_two(model_viewer, portrait):
    model_viewer.add_image(portrait)
    labelling = skin_labels(model_viewer)
    labelling.data[115:130, 195:212], labelling.data[300:330, 100:130] = 1, 2
    own = model_viewer.add_labels(labelling.data.copy())
    assert show_tone(model_viewer, labels=labelling).metadata["skin_tone"].label.tolist() == [1]
    assert show_tone(model_viewer, labels=own.name).metadata["skin_tone"].label.tolist() == [1, 2]


def test_all_planes_of_a_stack(model_viewer, portrait):
    stack = np.stack([portrait, portrait // 2, portrait[..., [1, 1, 1]]])
    model_viewer.add_image(stack, rgb=True)
    pd.testing.assert_frame_equal(
        show_tone(model_viewer, all_planes=True).metadata["skin_tone"], ns.measure(stack)
    )


def test_a_mask_of_one_plane_is_not_used_on_another(model_viewer, portrait):
    model_viewer.add_image(np.stack([portrait, portrait // 2]), rgb=True)
    model_viewer.dims.set_current_step(0, 1)
    mask = ns.show_mask(model_viewer)
    table = show_tone(model_viewer, labels=mask).metadata["skin_tone"]
    pd.testing.assert_frame_equal(table, ns.measure(portrait // 2, mask.data[0]))
    model_viewer.dims.set_current_step(0, 0)
    with pytest.raises(ns.SkinError, match="another plane"):
        show_tone(model_viewer, labels=mask)


def test_a_pyramid_with_pyramid_labels(model_viewer, portrait):
    labels = np.zeros((512, 512), np.uint8)
    labels[115:130, 195:212] = 4
    model_viewer.add_image([portrait, portrait[::2, ::2]], rgb=True)
    layer = model_viewer.add_labels([labels, labels[::2, ::2]])
    table = show_tone(model_viewer, labels=layer).metadata["skin_tone"]
    pd.testing.assert_frame_equal(table, ns.measure(portrait, labels))


def test_labels_that_do_not_match_are_refused(model_viewer, portrait):
    image = model_viewer.add_image(portrait)
    faults = {
        r"has shape \(9, 9\)": model_viewer.add_labels(np.ones((9, 9), int)),
        "does not line up": model_viewer.add_labels(np.ones((512, 512), int), translate=(40, 0)),
        "not a Labels layer": image,
    }
    for message, labels in faults.items():
        with pytest.raises(ns.SkinError, match=message):
            show_tone(model_viewer, labels=labels)
