import dask.array
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

import napari_skin as ns
from napari_skin.tone.regions import skin_regions
from napari_skin.tone.scales import MONK_SWATCHES

EVERYWHERE = np.ones((10, 10), np.uint8)


def patch(colour):
    return np.full((10, 10, len(colour)), colour, np.uint8)


def test_the_worked_example():
    row = ns.measure(patch((160, 126, 86)), EVERYWHERE).iloc[0]
    assert row[["L", "a", "b", "ita"]].astype(float).round(1).tolist() == [55.1, 7.8, 26.7, 10.9]
    assert (round(row.hue), row.ita_class, row.monk, row.srgb, row.reason) == (74, "tan", 6, "#a07e56", "")
    assert (row.pixels, row.L_iqr) == (100, 0)


@pytest.mark.parametrize("number", range(1, 11))
def test_each_monk_swatch_measures_as_itself_even_as_a_spot_on_black(number):
    image, labels = np.zeros((200, 200, 3), np.uint8), np.zeros((200, 200), bool)
    image[50:60, 50:60], labels[50:60, 50:60] = list(bytes.fromhex(MONK_SWATCHES[number - 1])), True
    row = ns.measure(image, labels).iloc[0]
    assert (row.monk, row.reason) == (number, "")
    assert row.monk_delta_e < 0.02


@given(st.integers(0, 999), st.sampled_from([np.uint8, np.int32, np.uint64, np.float32]), st.integers(1, 9))
def test_quartiles_agree_with_brute_force(seed, dtype, run):
    random = np.random.default_rng(seed)
    image = random.integers(1, 250, (400, 9 * run * 3, 3), np.uint8)
    labels = random.choice([0, 3, 7, 200], (400, 27)).repeat(run, axis=1).astype(dtype)
    table, lab = ns.measure(image, labels), rgb2lab(image)
    assert table.label.tolist() == [3, 7, 200]
    for row in table.itertuples():
        lower, median, upper = np.quantile(lab[labels == row.label], [0.25, 0.5, 0.75], axis=0)
        assert row.pixels == (labels == row.label).sum()
        np.testing.assert_allclose([row.L, row.a, row.b], median, atol=0.02)
        np.testing.assert_allclose([row.L_iqr, row.a_iqr, row.b_iqr], upper - lower, atol=0.03)


def test_many_small_labels_with_large_numbers(portrait):
    labels = (np.arange(128 * 128).reshape(128, 128) + 2**40).repeat(4, axis=0).repeat(4, axis=1)
    table = ns.measure(portrait, labels)
    expected = np.median(rgb2lab(portrait)[..., 0].reshape(128, 4, 128, 4), axis=(1, 3)).ravel()
    assert table.label.tolist() == np.unique(labels).tolist()
    assert table.L.notna().mean() > 0.8
    np.testing.assert_allclose(table.L.dropna(), expected[table.L.notna()], atol=0.02)


@pytest.mark.parametrize(
    ("image", "labels", "reason", "missing"),
    [
        (patch((160, 126, 86)), np.eye(10), "fewer than", ["L", "ita", "monk"]),
        (patch((255, 230, 200)), EVERYWHERE, "clipped", ["L", "ita", "monk"]),
        (patch((0, 0, 0)), EVERYWHERE, "clipped", ["L", "ita", "monk"]),
        (patch((120, 120, 120)), EVERYWHERE, "monochrome", ["a", "hue", "ita", "monk"]),
        (patch((150, 140, 190)), EVERYWHERE, "no ITA", ["ita", "monk"]),
        (patch((160, 126, 86, 0)), EVERYWHERE, "fewer than", ["L", "ita", "monk"]),
    ],
)
def test_it_declines_with_a_reason(image, labels, reason, missing):
    row = ns.measure(image, labels).iloc[0]
    assert reason in row.reason
    assert all(isinstance(row[name], float) and np.isnan(row[name]) for name in missing)


def test_sepia_is_not_skin_colour(portrait):
    sepia = (portrait[..., 1:2] * [1, 0.85, 0.65]).astype(np.uint8)
    for table in (ns.measure(sepia, skin_regions(portrait)), ns.measure(sepia)):
        assert "monochrome" in table.reason[0]
        assert table.ita.isna().all()


def test_a_grey_region_of_a_colour_picture_has_no_ita():
    image = np.hstack([patch((200, 200, 200)), patch((160, 126, 86))])
    assert ns.measure(image, np.hstack([EVERYWHERE, 2 * EVERYWHERE])).ita.isna().tolist() == [True, False]


def test_transparent_pixels_do_not_count():
    image = patch((160, 126, 86, 255))
    image[:7] = (10, 200, 10, 0)
    row = ns.measure(image, EVERYWHERE).iloc[0]
    assert (row.pixels, row.srgb) == (30, "#a07e56")


def test_no_labels_give_no_rows_and_no_skin_gives_a_reason():
    empty = ns.measure(patch((160, 126, 86)), 0 * EVERYWHERE)
    nothing = ns.measure(patch((40, 90, 200)))
    assert (len(empty), list(empty)) == (0, list(nothing))
    assert nothing[["label", "pixels", "reason"]].to_numpy().tolist() == [[0, 0, "No skin was found."]]
    assert ns.measure(patch((160, 110, 86)), by="faces").reason[0] == "No face was found."
    assert ns.measure(patch((160, 110, 86))).srgb[0] == "#a06e56"


def test_the_users_palette():
    row = ns.measure(patch((160, 126, 86)), EVERYWHERE, palette={"pale": "#f6ede4", "mine": "A07E56"}).iloc[0]
    assert row.swatch == "mine"
    assert row.swatch_delta_e < 0.02


def test_depths_and_stacks_give_the_same_numbers(portrait):
    labels = skin_regions(portrait)
    expected = ns.measure(portrait)
    for same in (portrait, portrait.astype(np.uint16) * 257, portrait / 255):
        pd.testing.assert_frame_equal(ns.measure(same, labels), expected, atol=0.01)
    stacked = ns.measure(dask.array.stack([portrait // 2, portrait]), labels)
    assert stacked.plane.tolist() == [0, 1]
    assert stacked.L[0] < stacked.L[1] == expected.L[0]


@pytest.mark.parametrize("by", ["faces", "skin"])
def test_automatic_regions_leave_out_eyes_lips_and_highlights(portrait, by):
    image = portrait.copy()
    image[78:84, 215:225] = (253, 250, 245)
    regions = skin_regions(image, by=by)
    assert regions[113:126, 195:207].mean() > 0.9
    assert regions[116:129, 240:252].mean() > 0.9
    for part in (
        np.s_[99:103, 200:208],
        np.s_[101:105, 243:251],
        np.s_[143:150, 213:235],
        np.s_[78:84, 215:225],
    ):
        assert regions[part].mean() < 0.15


def test_each_face_is_a_region_numbered_from_the_left(portrait):
    head = portrait[:256, 100:356]
    table = ns.measure(np.hstack([(head * [0.42, 0.33, 0.28]).astype(np.uint8), head]))
    assert table.label.tolist() == [1, 2]
    assert table.ita[0] < -30
    assert table.ita[1] > 45


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": np.ones((10, 9))}, r"shape \(10, 9\), but the image has \(10, 10\)"),
        ({"labels": np.full((10, 10), 0.7)}, "whole numbers"),
        ({"labels": np.full((10, 10), "a")}, "must be numbers"),
        ({"by": "hands"}, "Choose from"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ns.SkinError, match=message):
        ns.measure(patch((160, 126, 86)), **options)
