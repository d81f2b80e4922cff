import subprocess
import sys

import dask.array
import numpy as np
import pytest
from labelled import SKIN_AT, SKY_AT, save, scene, scenes, turned

import napari_skin as ns
from napari_skin.labelling.folders import find_labelled
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.labelling import is_skin_labelling, paint, skin_labels
from napari_skin.layers.labelling_seeds import label_region, save_labels, show_soft_mask
from napari_skin.layers.opening import add_photograph
from napari_skin.layers.registry import models_of
from napari_skin.layers.training import adopt_rho, evaluate_models, train_model

IMAGE, LABELS = scene(0)


def test_paint_is_one_undo_step_on_one_plane(model_viewer):
    image = model_viewer.add_image(np.stack([IMAGE] * 3), rgb=True)
    layer = skin_labels(model_viewer, image)
    assert (skin_labels(model_viewer, image), is_skin_labelling(layer)) == (layer, True)
    assert (layer.colormap.map(np.arange(3, dtype=np.uint8)) * 255).round().tolist() == [
        [0] * 4,
        [255, 105, 180, 255],
        [0, 150, 160, 255],
    ]
    paint(layer, LABELS == 2, 2, (2,))
    assert paint(layer, LABELS == 1, 1, (2,)) == 80 * 60
    assert np.array_equal(layer.data, [LABELS * 0, LABELS * 0, LABELS])
    layer.undo()
    assert np.array_equal(layer.data[2], LABELS & 2)


@pytest.mark.parametrize("code", range(1, 9))
def test_labels_are_saved_upright_and_come_back(model_viewer, tmp_path, portrait, code):
    path = save(tmp_path / "a.jpg", portrait[:450], **turned(code))
    upright = ns.read_image(path)
    model_viewer.open(str(path), plugin="napari")
    on_layer = label_region(model_viewer, (115, 225), tolerance=8).data
    model_viewer.layers.clear()
    expected = ns.grow_region(upright, (115, 225), tolerance=8)
    assert np.array_equal(skin_labels(model_viewer, add_photograph(model_viewer, path)).data, expected)
    model_viewer.layers.clear()
    (image,) = model_viewer.open(str(path), plugin="napari")
    assert np.array_equal(skin_labels(model_viewer, image).data, on_layer)
    model_viewer.layers.clear()


def test_an_undone_click_is_not_a_saved_seed(model_viewer, tmp_path):
    add_photograph(model_viewer, save(tmp_path / "a.png", IMAGE))
    assert save_labels(model_viewer) == []
    label_region(model_viewer, SKIN_AT)
    label_region(model_viewer, SKY_AT, value=2).undo()
    save_labels(model_viewer)
    saved = SavedWork(tmp_path / "a.png", IMAGE)
    assert [(seed.row, seed.column) for seed in saved.record.seeds] == [SKIN_AT]
    assert saved.read("labels").max() == 1


def test_a_script_that_just_ends_keeps_its_labels(tmp_path):
    script = f"""
from napari.components import ViewerModel
from napari_skin.layers.labelling_seeds import label_region
from napari_skin.layers.opening import add_photograph
viewer = ViewerModel()
add_photograph(viewer, {str(save(tmp_path / "a.png", IMAGE))!r})
label_region(viewer, {SKIN_AT})
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert np.array_equal(find_labelled(tmp_path)[0].arrays()[1], ns.grow_region(IMAGE, SKIN_AT))


def test_a_stack_is_saved_as_copies_of_its_labelled_planes(model_viewer, tmp_path):
    model_viewer.add_image(np.stack([image for image, _ in scenes(3)]) / 255, rgb=True, name="a/b")
    model_viewer.dims.set_point(0, 1)
    layer = label_region(model_viewer, SKIN_AT)
    with pytest.raises(ns.SkinError, match="name a folder"):
        save_labels(model_viewer)
    save_labels(model_viewer, folder=tmp_path)
    ((image, labels),) = (pair.arrays() for pair in find_labelled(tmp_path))
    assert np.array_equal(image, scene(1)[0])
    assert np.array_equal(labels, layer.data[1])


def test_soft_mask_and_bad_input(model_viewer):
    model_viewer.add_image(IMAGE, rgb=True, scale=(2, 2))
    soft = show_soft_mask(model_viewer, SKIN_AT)
    assert (soft.data[SKIN_AT], soft.data[SKY_AT], tuple(soft.scale)) == (0, 255, (2, 2))
    with pytest.raises(ns.SkinError, match="value 7"):
        label_region(model_viewer, SKIN_AT, value=7)


def test_training_on_open_pairs_offers_the_model(model_viewer):
    for image, labels in scenes(3):
        model_viewer.add_image(image, rgb=True)
        model_viewer.add_labels(labels)
    model = train_model(model_viewer, "ellipse", name="mine")
    assert model.u == ns.train(scenes(3), "ellipse").u
    assert evaluate_models(model_viewer, ["mine"]).scores[0].seen == 3
    adopt_rho(model_viewer, "mine", 2)
    assert models_of(model_viewer).get("mine").rho == 2
    assert adopt_rho(model_viewer, "ellipse", 2).name == "ellipse tuned"
    model_viewer.add_labels(LABELS[1:], name="cropped")
    with pytest.raises(ns.SkinError, match=r"cropped on .*: The labels have shape"):
        train_model(model_viewer)


def test_labels_are_paired_by_name_and_never_by_a_guess(model_viewer):
    for number, (image, _) in enumerate(scenes(2)):
        model_viewer.add_image(image[:, :: 1 - 2 * number], rgb=True, name=f"p{number}.jpg")
    model_viewer.add_labels(LABELS[:, ::-1], name="p1_mask")
    last = model_viewer.add_labels(LABELS)
    with pytest.raises(ns.SkinError, match="several photographs"):
        train_model(model_viewer)
    last.name = "p0 labels"
    assert train_model(model_viewer).u == ns.train(scenes(2)).u


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (dask.array.from_array(np.stack([IMAGE] * 4), (1, 32, 32, 3)), {}),
        ([IMAGE, IMAGE[::2, ::2]], {"multiscale": True}),
        (np.dstack([IMAGE, LABELS * 0 + 255]) * np.uint16(257), {"rotate": 30, "scale": (2, 3)}),
    ],
)
def test_any_layer_gives_the_same_model(model_viewer, data, options):
    model_viewer.add_image(data, rgb=True, **options)
    label_region(model_viewer, SKIN_AT)
    assert train_model(model_viewer).u == ns.train([(IMAGE, ns.grow_region(IMAGE, SKIN_AT))]).u
