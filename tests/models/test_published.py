"""The built-in models against the figures that Zeng and Luo print."""

import numpy as np
import oracles
import pytest

import napari_skin as ns
from napari_skin.colorimetry.cielab import lab_to_srgb

SPREAD = np.array([[1404.6, -110.2, -125.8], [-110.2, 349.1, 223.7], [-125.8, 223.7, 656.0]])
COLOURS = np.random.default_rng(2).integers(0, 256, (300, 300, 3), dtype=np.uint8)


def turned_phi(x, y, major, minor, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return ((x * cos + y * sin) / major) ** 2 + ((y * cos - x * sin) / minor) ** 2


def exact_phi(name, lab):
    lightness, a, b = np.moveaxis(lab, -1, 0)
    if name == "ellipsoid":
        return np.einsum("...i,ij,...j", lab - [59, 19, 20], np.linalg.inv(SPREAD), lab - [59, 19, 20])
    if name == "ellipse":
        return turned_phi(a - 19, b - 20, 27, 15, 62)
    chroma, t = -0.00004 * lightness**3 - 0.0013 * lightness**2 + 0.4226 * lightness + 16.848, lightness / 100
    x, y = a - chroma * np.cos(np.radians(47.35)), b - chroma * np.sin(np.radians(47.35))
    if name == "multi-ellipse":
        major = 0.000004 * lightness**3 - 0.0127 * lightness**2 + 1.3331 * lightness - 5.0139
        minor = -65.452 * t**3 + 67.657 * t**2 - 5.2756 * t + 5.5431
        phi = turned_phi(x, y, major, minor, 49 + 0.23 * lightness)
    else:
        u1 = 0.0218 * t**3 - 0.0678 * t**2 + 0.0684 * t - 0.0258
        u2 = 0.0205 * t**3 - 0.0055 * t**2 - 0.0184 * t + 0.0108
        phi = (0.005 + 0.006 * ((lightness - 60) / 30) ** 2) * x**2 + u1 * x * y + u2 * y**2
    return np.where(lightness < 10, np.inf, phi)


@pytest.mark.parametrize("name", ["ellipse", "ellipsoid", "multi-ellipse", "multi-ellipse-u"])
@pytest.mark.parametrize("rho", [0.4, 1, 3])
def test_probability_is_the_papers_formula(name, rho):
    wanted = 2 ** (-exact_phi(name, oracles.lab(COLOURS / 255)) / rho)
    np.testing.assert_allclose(ns.load_model(name).probability(COLOURS, rho=rho), wanted, atol=0.005)


def test_ellipsoid_axes_directions_and_coefficients():
    model = ns.load_model("ellipsoid")
    lengths, directions = model.principal_axes()
    np.testing.assert_allclose(lengths, [38.02, 27.10, 15.16], atol=0.005)
    printed = [(0.97, -0.14, -0.19), (0.24, 0.44, 0.87), (0.04, 0.89, -0.46)]
    np.testing.assert_allclose(directions, printed, atol=0.01)
    np.testing.assert_allclose(model.u, [0.00073, 0.00036, 0.00371, 0.00016, -0.00246, 0.00196], atol=5e-6)


def test_angles_run_anticlockwise_as_the_ellipsoids_shadow_shows():
    shadow, ellipse = ns.load_model("ellipsoid").outline(), ns.load_model("ellipse").outline()
    np.testing.assert_allclose([*shadow.axes, shadow.angle], [27.8, 15.2, 62.2], atol=0.05)
    np.testing.assert_allclose([*ellipse.axes, ellipse.angle], [27, 15, 62])


def test_equation_6_gives_the_minor_axis_so_it_is_not_used():
    outline = ns.load_model("ellipse").outline()
    u0, u1, u2 = outline.u
    assert abs(np.degrees(0.5 * np.arctan(u1 / (u2 - u0)))) == pytest.approx(90 - outline.angle)


def test_corrected_polynomials_agree_with_the_u_form():
    by_axes, by_u = ns.load_model("multi-ellipse"), ns.load_model("multi-ellipse-u")
    for lightness, minor in ((55, 12.2), (65, 12.7)):
        assert by_axes.outline(lightness).axes[1] == pytest.approx(minor, abs=0.05)
        assert by_u.outline(lightness).axes[1] == pytest.approx(minor, abs=0.5)
    for lightness, angle in ((55, 59), (75, 70)):
        assert by_u.outline(lightness).angle == pytest.approx(angle, abs=0.6)
        assert by_axes.outline(lightness).angle == pytest.approx(angle, abs=4)
    assert by_axes.outline(9) is None


def test_ellipsoid_slices_are_those_of_figure_12():
    model = ns.load_model("ellipsoid")
    assert model.outline(15) is None
    assert all(model.outline(lightness) for lightness in range(25, 96, 10))
    rim = np.column_stack([np.full(181, 70), model.outline(70).points()])
    np.testing.assert_allclose(exact_phi("ellipsoid", rim), 1)


@pytest.mark.parametrize(
    ("group", "row"),
    [
        ("caucasian", (17, 16, 29, 1.7, 52)),
        ("asian", (18, 21, 31, 1.9, 60)),
        ("african", (21, 29, 35, 3.0, 58)),
    ],
)
def test_table_1(group, row):
    outline = ns.load_model(f"table1-{group}").outline()
    major, minor = outline.axes
    np.testing.assert_allclose([*outline.centre, major, major / minor, outline.angle], row)


def test_gaussian_holds_90_percent_of_the_ellipsoids_distribution():
    drawn = np.random.default_rng(3).multivariate_normal([59, 19, 20], SPREAD / 6.2514, (200, 200))
    assert ns.load_model("gaussian").mask(lab_to_srgb(drawn)).mean() == pytest.approx(0.9, abs=0.01)


def test_box_is_the_classic_rule_and_scales_about_its_centre():
    _, cr, cb = np.moveaxis(oracles.ycrcb(COLOURS / 255), -1, 0)
    classic = (abs(np.rint(cr) - 153) <= 20) & (abs(np.rint(cb) - 102) <= 25)
    box = ns.load_model("cbcr-box")
    assert (box.mask(COLOURS) != classic).mean() < 3e-4
    assert (box.mask(COLOURS, rho=2) != ((abs(cr - 153) <= 41) & (abs(cb - 102) <= 51))).mean() < 1e-3
