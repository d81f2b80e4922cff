import dask.array
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, uniform_filter, zoom
from scipy.special import expit, logit
from skimage import data

import napari_skin as ns
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.detection.detectors import Automatic
from napari_skin.detection.matte import Matte
from napari_skin.tone.scales import MONK_SWATCHES

CHEEKS, SUIT, SHUTTLE = np.s_[115:130, 195:212], np.s_[300:400, 100:170], np.s_[60:200, 400:440]
TONES = [(85, 8, 13), (75, 12, 16), (62, 15, 22), (48, 16, 24), (35, 14, 17), (25, 10, 10)]


def photographed(colours):
    shading = np.linspace(0.88, 1.08, len(colours))[:, None, None]
    noise = np.random.default_rng(0).normal(0, 1.5, colours.shape)
    return np.clip(255 * colours * shading + noise, 0, 255).astype(np.uint8)


def test_finds_the_face_and_leaves_the_orange_suit(portrait):
    probability = ns.detect_skin(portrait)
    assert (probability.dtype, probability.shape) == (np.float32, (512, 512))
    assert (probability[CHEEKS] >= 0.5).mean() > 0.98
    assert (probability[SUIT] >= 0.5).mean() < 0.1
    assert (probability[SHUTTLE] >= 0.5).mean() < 0.1
    np.testing.assert_array_equal(ns.detect_skin(portrait), probability)


def test_a_dark_and_a_light_face_are_both_found(portrait):
    head = portrait[:256, 100:356]
    skin = ns.detect_skin(np.hstack([head, (head * [0.42, 0.33, 0.28]).astype(np.uint8)])) >= 0.5
    assert skin[115:130, 95:112].mean() > 0.95
    assert skin[115:130, 351:368].mean() > 0.95


@pytest.mark.parametrize("tone", TONES)
def test_a_close_up_of_any_tone_is_skin(tone):
    assert (ns.detect_skin(photographed(np.ones((120, 120, 1)) * lab_to_srgb(tone))) >= 0.5).mean() > 0.95


@pytest.mark.parametrize("swatch", MONK_SWATCHES)
def test_a_flat_patch_of_any_monk_tone_is_skin(swatch):
    assert (ns.detect_skin(np.full((64, 96, 3), list(bytes.fromhex(swatch)), np.uint8)) >= 0.5).all()


def test_eyes_brows_lips_and_teeth_are_left_out(portrait):
    skin = ns.detect_skin(portrait[40:200, 150:300].repeat(3, axis=0).repeat(3, axis=1))[1::3, 1::3] >= 0.5
    eyes, teeth, lip = (
        (np.s_[60:63, 50:58], np.s_[62:65, 93:101]),
        np.s_[103:107, 66:82],
        np.s_[110:112, 68:80],
    )
    assert [part for part in (*eyes, teeth, lip) if skin[part].mean() > 0.2] == []
    assert skin[75:90, 45:60].all()
    assert skin[78:92, 92:104].all()


def test_edges_are_those_of_the_photograph_and_not_of_the_network(portrait):
    large = portrait[:256, 100:356].repeat(14, axis=0).repeat(14, axis=1)
    wires = np.zeros(large.shape[:2], bool)
    wires[1600:1900, 1330:1460][:, np.arange(130) % 37 < 13] = (
        True  # across a cheek, under two of its pixels wide
    )
    large[wires] = (30, 60, 140)
    skin, cheek = ns.detect_skin(large) >= 0.5, np.s_[1620:1880, 1330:1460]
    assert skin[wires].mean() < 0.01
    assert skin[cheek][~wires[cheek]].mean() > 0.8


def test_labels_steer_over_the_surface_that_they_touch(portrait):
    labels = np.zeros((512, 512), np.uint8)
    labels[330:334, 130:134], labels[122:124, 196:211] = 1, 2
    skin = ns.detect_skin(portrait, labels=labels) >= 0.5
    assert skin[SUIT].mean() > 0.4
    assert skin[CHEEKS].mean() < 0.1
    assert not skin[SHUTTLE].any()


def test_the_flag_and_the_helmet_are_not_skin(portrait):
    skin = ns.detect_skin(portrait) >= 0.5
    assert not skin[:, :95].any()
    assert skin[230:].mean() < 0.002


@pytest.mark.parametrize("name", ["chelsea", "coffee", "rocket"])
def test_nobody_gives_no_skin_and_no_tone(name):
    picture = getattr(data, name)()
    assert (ns.detect_skin(picture) >= 0.5).mean() < 0.01
    assert ns.measure(picture).ita.isna().all()


def test_a_changed_array_is_studied_again(portrait):
    picture = portrait.copy()
    assert (ns.detect_skin(picture)[CHEEKS] >= 0.5).all()
    picture[1:200] = (40, 80, 200)
    assert not (ns.detect_skin(picture)[CHEEKS] >= 0.5).any()


def test_limbs_of_several_tones_are_found_to_their_edges():
    scene, truth = np.ones((300, 1200, 3)) * [0.3, 0.45, 0.6], np.zeros((300, 1200), bool)
    for place, tone in enumerate(TONES[1:]):
        limb = np.s_[71:233, 240 * place + 53 : 240 * place + 182]
        scene[limb], truth[limb] = lab_to_srgb(tone), True
    assert ((ns.detect_skin(photographed(scene)) >= 0.5) != truth).mean() < 0.004


def test_nothing_is_skin_under_a_blue_sky():
    assert ns.detect_skin(photographed(np.ones((90, 90, 1)) * [0.3, 0.5, 0.8])).max() < 0.1


def test_a_dab_teaches_a_colour_that_no_model_calls_skin():
    scene = np.ones((200, 300, 3)) * [0.2, 0.5, 0.2]
    scene[40:160, 30:110] = scene[40:160, 190:270] = [0.4, 0.45, 0.8]
    image, labels = photographed(scene), np.zeros((200, 300), np.uint8)
    assert ns.detect_skin(image, labels=labels).max() < 0.5
    labels[100:103, 70:73] = 1
    skin = ns.detect_skin(image, labels=labels) >= 0.5
    assert skin[45:155, 35:105].mean() > 0.95
    assert not skin[:30].any()


def test_a_stroke_takes_away_a_thing_of_skin_colour():
    scene = np.ones((200, 300, 3)) * [0.2, 0.3, 0.6]
    scene[40:160, 30:110], scene[40:160, 190:270] = lab_to_srgb(TONES[2]), lab_to_srgb(TONES[4])
    image, labels = photographed(scene), np.zeros((200, 300), np.uint8)
    assert (ns.detect_skin(image)[45:155, 195:265] >= 0.5).all()
    labels[50:150, 227:233] = 2
    probability = ns.detect_skin(image, labels=labels)
    assert (probability[45:155, 195:265] >= 0.5).mean() < 0.05
    assert (probability[45:155, 35:105] >= 0.5).all()
    assert not probability[labels == 2].any()


def test_rho_multiplies_the_odds(portrait):
    plain, wider = (ns.detect_skin(portrait, rho=rho).astype(float) for rho in (1, 3))
    np.testing.assert_allclose(logit(wider) - logit(plain), np.log(3), atol=1e-3)


def test_the_matte_is_a_guided_filter():
    random = np.random.default_rng(0)
    picture = gaussian_filter(random.uniform(0, 255, (70, 90, 3)), (1, 1, 0)).astype(np.uint8)
    logits = gaussian_filter(random.normal(0, 12, (70, 90)), 2).clip(-3, 3).astype(np.float32)

    def mean(values):
        cells = values.reshape(35, 2, 45, 2, *values.shape[2:]).mean(axis=(1, 3))
        return uniform_filter(cells, 3, axes=(0, 1))

    colours, wanted = picture.astype(float), 1.4 * logits.astype(float)
    centre = mean(colours)
    spread = mean(colours[..., None] * colours[..., None, :]) - centre[..., None] * centre[..., None, :]
    along = mean(colours * wanted[..., None]) - centre * mean(wanted)[..., None]
    slopes = np.linalg.solve(spread + 1e-4 * 255**2 * np.eye(3), along[..., None])[..., 0]
    lines = np.dstack([slopes, mean(wanted) - (slopes * centre).sum(axis=2)])
    fine = zoom(uniform_filter(lines, 3, axes=(0, 1)), (2, 2, 1), order=1, grid_mode=True, mode="nearest")
    expected = expit((fine[..., :3] * colours).sum(axis=2) + fine[..., 3])
    found = Matte.fitted(picture, logits, (70, 90), None).probability(picture, 1)
    np.testing.assert_allclose(found[6:-6, 6:-6], expected[6:-6, 6:-6], atol=2e-3)


def test_tiles_join_without_seams(portrait):
    labels = np.zeros((512, 512), np.uint8)
    labels[90:110, 220:240], labels[400:420:3, 100:300] = 2, 1
    score = Automatic().scorer(portrait, labels)
    finer = portrait.repeat(3, axis=0).repeat(3, axis=1)
    whole = score(finer, 1)
    for top, left, bottom, right in ((0, 0, 301, 677), (301, 677, 1536, 1536), (1200, 300, 1201, 901)):
        window = tuple(edge / 1536 for edge in (top, left, bottom, right))
        tile = score(finer[top:bottom, left:right], 1, window)
        np.testing.assert_allclose(tile, whole[top:bottom, left:right], atol=1e-5)


def test_depth_and_layout_do_not_matter(portrait):
    expected = ns.detect_skin(portrait)
    for same in (portrait.astype(np.uint16) * 257, portrait / 255, np.asfortranarray(portrait)):
        np.testing.assert_allclose(ns.detect_skin(same), expected, atol=1e-5)


def test_transparent_pixels_are_never_skin(portrait):
    image = np.dstack([portrait, np.full((512, 512), 255, np.uint8)])
    image[CHEEKS][..., 3] = 0
    assert not ns.detect_skin(image, labels=image[..., 3] == 0)[CHEEKS].any()
    assert not ns.detect_skin(image * np.uint8([1, 1, 1, 0])).any()


def test_monochrome_gives_zeros_and_a_warning(portrait):
    with pytest.warns(ns.SkinWarning, match="monochrome"):
        assert not ns.detect_skin(portrait[..., [1, 1, 1]]).any()


def test_stacks_are_taken_plane_by_plane_and_lazy_ones_stay_lazy(portrait):
    stack = np.stack([portrait[:256, 100:356], portrait[:256, 356:100:-1]])
    labels = np.zeros(stack.shape[:-1], np.uint8)
    labels[1, 5:20, 5:20] = 1
    expected = np.stack([ns.detect_skin(plane, labels=own) for plane, own in zip(stack, labels, strict=True)])
    np.testing.assert_array_equal(ns.detect_skin(stack, labels=labels), expected)
    for chunked in (dask.array.from_array(stack, (2, 100, 90, 1)), zarr.array(stack, chunks=(1, 99, 99, 3))):
        lazy = ns.detect_skin(chunked, labels=labels)
        assert isinstance(lazy, dask.array.Array)
        np.testing.assert_array_equal(lazy.compute(), expected)
    np.testing.assert_array_equal(ns.detect_skin(dask.array.from_array(stack[0], 99)).compute(), expected[0])


@given(st.sampled_from([1, 2, 7, 40, 257, 700]), st.sampled_from([1, 3, 33, 600]), st.integers(0, 99))
def test_any_size_gives_probabilities(height, width, seed):
    random = np.random.default_rng(seed)
    image = random.integers([150, 60, 0], [256, 140, 60], (height, width, 3), np.uint8)
    probability = ns.detect_skin(image, labels=random.integers(0, 3, (height, width)) * (seed % 2))
    assert probability.shape == (height, width)
    assert ((probability >= 0) & (probability <= 1)).all()


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((9, 9)), {}, "colour image"),
        (np.zeros((0, 9, 9, 3)), {}, "empty"),
        (np.full((9, 9, 3), np.nan), {}, "NaN"),
        (np.ones((9, 9, 3)) * [0.8, 0.5, 0.4], {"labels": np.ones((9, 8))}, r"shape \(9, 8\)"),
        (np.ones((9, 9, 3)) * [0.8, 0.5, 0.4], {"labels": np.full((9, 9), 255)}, "hold 255"),
        (np.ones((9, 9, 3)), {"rho": 0}, "rho"),
    ],
)
def test_bad_input_is_named(image, options, message):
    with pytest.raises(ns.SkinError, match=message):
        ns.detect_skin(image, **options)
