import warnings

import numpy as np

from napari_skin.tone.scales import (
    MONK_SWATCHES,
    hue_angle,
    ita,
    ita_class,
    monk_lab,
    nearest_monk,
    nearest_swatch,
)

with warnings.catch_warnings(action="ignore"):
    import colour


def test_ciede2000_agrees_with_colour_science():
    colours = np.random.default_rng(0).uniform([0, -100, -100], [100, 100, 100], (5000, 3))
    differences = colour.delta_E(colours[:, None], monk_lab()).min(axis=1)
    np.testing.assert_allclose(nearest_swatch(colours, monk_lab())[1], differences, atol=1e-9)


def test_the_nearest_monk_swatch_agrees_with_colour_science():
    swatches = colour.XYZ_to_Lab(colour.sRGB_to_XYZ(colour.notation.HEX_to_RGB(list(MONK_SWATCHES))))
    np.testing.assert_allclose(monk_lab(), swatches, atol=0.03)
    colours = np.random.default_rng(1).uniform([5, 0, 0], [100, 30, 40], (100, 90, 3))
    expected = colour.delta_E(colours[..., None, :], monk_lab()).argmin(axis=-1) + 1
    np.testing.assert_array_equal(nearest_monk(colours), expected)


def test_ita_needs_a_positive_b():
    np.testing.assert_allclose(
        ita([[70, 9, 20], [30, 9, 20], [70, 9, 0], [70, 9, -3]]), [45, -45, np.nan, np.nan]
    )


def test_a_bound_belongs_to_the_darker_class():
    assert ita_class([55.01, 55, 41, 28, 10, -30, np.nan]).tolist() == [
        "very light",
        "light",
        "intermediate",
        "tan",
        "brown",
        "dark",
        "",
    ]


def test_a_grey_has_no_hue():
    np.testing.assert_allclose(hue_angle([[50, 5, 5], [50, 0, -5], [50, 0, 0]]), [45, 270, np.nan])
