import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import lab2rgb

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.tone.scales import MONK_SWATCHES, ita, ita_interval, quadrant


def relit(picture, gains):
    return np.uint8(srgb.encode(srgb.decode(picture / 255) * gains) * 255 + 0.5)


def with_skin(portrait, reflectance):
    return relit(portrait, 1 + ns.detect_skin(portrait)[..., None] * (np.array(reflectance) - 1))


def flags(picture, labels=None):
    return ns.measure(picture, labels)["flags"][0]


TONES = [(1, 1, 1), (0.55, 0.46, 0.4), (0.26, 0.2, 0.17), (0.12, 0.09, 0.08)]
RIGHT_HALF = (np.arange(512) > 225)[:, None]


@pytest.mark.parametrize("tone", TONES)
def test_the_light_is_judged_alike_on_every_tone(portrait, tone):
    picture = with_skin(portrait, tone)
    assert flags(picture) == ""
    assert "underexposed" in flags(relit(picture, 0.25))
    assert "colour cast" in flags(relit(picture, (1, 0.65, 0.35)))


def test_light_skin_in_dim_light_is_told_from_dark_skin_of_the_same_lightness(portrait):
    dim, dark = (
        ns.measure(each).iloc[0] for each in (relit(portrait, 0.22), with_skin(portrait, (0.22,) * 3))
    )
    assert dim["L"] == pytest.approx(dark["L"], abs=1)
    assert (dim["flags"], dark["flags"]) == ("underexposed", "")


def test_each_other_flag(portrait):
    masked = portrait.copy()
    masked[118:175, 178:275] = (120, 170, 220)
    assert "overexposed" in flags(relit(portrait, 1.6))
    assert "uneven light" in flags(relit(portrait, np.where(RIGHT_HALF, 0.3, 1)))
    assert "uneven light" in flags(relit(portrait, np.where(RIGHT_HALF, 0.3, 1)), ns.skin_regions(portrait))
    assert "few pixels" in flags(portrait[::6, ::6])
    assert "covered face" in flags(masked)


@pytest.mark.parametrize("backdrop", [(0, 0, 0), (118, 118, 118), (255, 255, 255), (90, 150, 230), None])
def test_no_monk_swatch_is_flagged_on_a_plain_backdrop(backdrop):
    for code in MONK_SWATCHES:
        picture, labels = (
            np.full((90, 90, 3), backdrop or srgb.from_hex(code), np.uint8),
            np.zeros((90, 90), int),
        )
        picture[30:60, 30:60], labels[30:60, 30:60] = srgb.from_hex(code), 1
        assert flags(picture, labels) == "", code


@pytest.mark.parametrize(("lightness", "b"), [(60, 2), (46, 2), (53, 7), (40, 5), (65, 7)])
def test_ita_near_its_pivot_is_flagged_and_has_a_wide_interval(lightness, b):
    row = ns.measure(lab2rgb(np.full((20, 20, 3), (lightness, 5.0, b))), np.ones((20, 20), int)).iloc[0]
    assert row["flags"] == "unstable ITA"
    assert row["ita_low"] < row["ita"] < row["ita_high"] > row["ita_low"] + 12


@given(st.floats(5, 95), st.floats(0.5, 40), st.floats(0.2, 9), st.floats(0.2, 9))
def test_the_interval_is_the_range_of_ita_over_the_error_ellipse(lightness, b, by_lightness, by_b):
    rim = np.exp(1j * np.linspace(0, 2 * np.pi, 200_000))
    angles = ita(np.column_stack([lightness + by_lightness * rim.real, rim.real, b + by_b * rim.imag]))
    found = ita_interval(np.array([[lightness, 0, b]]), np.array([[by_lightness, by_b]]))
    assert np.ravel(found) == pytest.approx([np.nanmin(angles), np.nanmax(angles)], abs=0.5)


def test_quadrants_part_at_60_and_55_and_pinks_are_red():
    names = quadrant([60.1, 60.1, 60, 60, 70, 70], [55, 55.1, 55, 55.1, 355, np.nan])
    assert names.tolist() == ["light red", "light yellow", "dark red", "dark yellow", "light red", ""]
