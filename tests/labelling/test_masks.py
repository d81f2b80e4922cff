import numpy as np
import pytest
from labelled import save, save_work, scene, turned
from PIL import Image
from scipy.ndimage import gaussian_filter

from napari_skin import SkinError, SkinWarning
from napari_skin.labelling.growing import soft_mask
from napari_skin.labelling.masks import labels_from_mask, read_mask

SKIN = np.hypot(*np.mgrid[-30:50, -40:80]) < 25
WHITE, LABELS = SKIN.astype(np.uint8) * 255, np.where(SKIN, 1, 2)


def coloured(*colour):
    return (SKIN[..., None] * np.array(colour)).astype(np.uint8)


FORMS = {
    "white.png": WHITE,
    "ones.png": SKIN.astype(np.uint8),
    "bits.png": SKIN,
    "deep.png": WHITE * np.uint16(257),
    "deep-ones.png": SKIN.astype(np.uint16),
    "deep-255.png": WHITE.astype(np.uint16),
    "rgb.bmp": coloured(255, 255, 255),
    "rgb-ones.png": coloured(1, 1, 1),
    "red.png": coloured(255, 0, 0),
    "maroon.png": coloured(128, 0, 0),
    "white-on-clear.png": coloured(255, 255, 255, 255),
    "black-on-clear.png": coloured(0, 0, 0, 255),
    "opaque.png": np.dstack([WHITE] * 3 + [WHITE * 0 + 255]),
    "float.tif": SKIN.astype(np.float32),
    "grey.gif": WHITE,
}


@pytest.mark.parametrize("name", FORMS)
def test_lossless_forms_agree(tmp_path, name):
    assert np.array_equal(read_mask(save(tmp_path / name, FORMS[name])), LABELS)


@pytest.mark.parametrize(
    ("indices", "palette"), [(SKIN, [0, 0, 0, 128, 0, 0]), (~SKIN, [255, 255, 255, 0, 0, 0]), (SKIN, [0] * 6)]
)
def test_a_palette_is_read_by_its_colours(tmp_path, indices, palette):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette)
    picture.save(tmp_path / "m.png")
    assert np.array_equal(read_mask(tmp_path / "m.png"), LABELS)


@pytest.mark.parametrize("name", ["m.jpg", "m.webp"])
@pytest.mark.parametrize("pixels", [WHITE, coloured(255, 255, 255), coloured(255, 0, 0)])
def test_lossy_masks_are_never_unsure(tmp_path, name, pixels):
    labels = read_mask(save(tmp_path / name, pixels, quality=60))
    assert labels.all()
    assert (labels != LABELS).mean() < 0.005


def test_soft_edges_are_split_at_the_middle(tmp_path):
    labels = read_mask(save(tmp_path / "m.png", gaussian_filter(WHITE, 1)))
    assert (labels != LABELS).mean() < 0.003


def test_a_lossless_128_is_unsure(tmp_path):
    mask = WHITE.copy()
    mask[60:] = 128
    assert np.array_equal(read_mask(save(tmp_path / "m.png", mask)), np.where(mask == 128, 0, LABELS))


def test_saved_labels_among_masks_keep_their_meaning(tmp_path):
    path = save_work(tmp_path / "a.png", scene(0)[0], SKIN)
    assert np.array_equal(read_mask(path), SKIN)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (LABELS.astype(np.uint8), "could be labels .* or a mask"),
        (WHITE // 5, "reach only 51"),
        (coloured(255, 0, 0) + coloured(0, 255, 0)[::-1, ::-1], "several colours"),
        (soft_mask(scene(0)[0], (40, 20)), "soft mask"),
    ],
)
def test_ambiguous_files_are_refused_by_name(tmp_path, pixels, cause):
    with pytest.raises(SkinError, match=rf"odd\.png: .*{cause}"):
        read_mask(save(tmp_path / "odd.png", pixels))


def test_a_mask_follows_its_turned_photograph(tmp_path):
    photograph = save(tmp_path / "a.jpg", scene(0)[0], **turned(6))
    for mask in (WHITE, np.rot90(WHITE, -1)):
        assert np.array_equal(read_mask(save(tmp_path / "m.png", mask), photograph), np.rot90(LABELS, -1))
    with pytest.warns(SkinWarning, match="taken to be upright"):
        read_mask(save(tmp_path / "m.png", WHITE), save(photograph, scene(0)[0], **turned(3)))
    with pytest.raises(SkinError, match=r"m\.png: the mask is 120 x 79, but a\.jpg is 120 x 80"):
        read_mask(save(tmp_path / "m.png", WHITE[1:]), photograph)


def test_arrays():
    for mask in (SKIN, WHITE, SKIN.astype(int), SKIN.astype(float), WHITE.astype(float)):
        assert np.array_equal(labels_from_mask(mask), LABELS)
    with pytest.raises(SkinError, match="shape"):
        labels_from_mask([1, 0])


@pytest.mark.parametrize(("number", "ignore", "dtype"), [(1, 255, "u1"), (15, 255, "u1"), (1, 65535, "u2")])
def test_class_numbers_with_an_ignored_rim_are_refused(tmp_path, number, ignore, dtype):
    mask = np.pad(np.pad(np.full((20, 20), number, dtype), 2, constant_values=ignore), 8)
    Image.fromarray(mask).save(tmp_path / "mask.png")
    with pytest.raises(SkinError, match=r"mask\.png.*Pascal VOC"):
        read_mask(tmp_path / "mask.png")
    with pytest.raises(SkinError, match="Pascal VOC"):
        labels_from_mask(mask)
