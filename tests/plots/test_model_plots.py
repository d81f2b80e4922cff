import numpy as np
import pytest
from labelled import scenes
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import pdist

import napari_skin as ns
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.models.ellipses import MultiEllipse
from napari_skin.models.geometry import Outline
from napari_skin.plots.boundaries import boundary
from napari_skin.plots.coefficients import plot_coefficients
from napari_skin.plots.colours import plot_cloud, plot_slices
from napari_skin.plots.lightness import plot_shape, plot_u
from napari_skin.plots.roc import nearest_point, plot_roc
from napari_skin.plots.solid import plot_solid
from napari_skin.plots.theme import DARK, LIGHT, save_figure
from napari_skin.training.fitting import train_recipe
from napari_skin.training.recipe import Recipe

NAME = "_my $x^$ model"


@pytest.mark.parametrize("kind", ["multi-ellipse", "histogram", "gaussian"])
@pytest.mark.parametrize("plot", [plot_cloud, plot_slices, plot_shape, plot_u, plot_solid])
def test_each_plot_draws_each_kind(tmp_path, plot, kind):
    model, cloud = train_recipe(scenes(4), Recipe(kind), NAME)
    figure = plot([model, "ellipsoid"], cloud)
    save_figure(figure, tmp_path / "plot.svg")
    assert any(len(line.get_xdata()) > 20 for axes in figure.axes for line in axes.lines)
    assert figure.legends[0].get_texts()[-1].get_text() == "ellipsoid"


@pytest.mark.parametrize("name", ["ellipsoid", "multi-ellipse", "gaussian"])
def test_a_slices_boundary_lies_where_the_probability_is_a_half(name):
    (line,) = boundary(ns.load_model(name), "cielab", 55)
    colours = lab_to_srgb(np.insert(line, 0, 55, axis=1))[None]
    assert ns.load_model(name).probability(colours) == pytest.approx(0.5, abs=0.04)


def test_the_table_shows_the_papers_row():
    texts = [text.get_text() for text in plot_coefficients(["table1-asian"]).axes[0].texts]
    assert texts[-5:] == ["18.0", "21.0", "31.0", "1.90", "60"]


def test_a_point_on_the_roc_curve_gives_its_rho():
    result = ns.evaluate(scenes(4), "ellipsoid")
    dot = plot_roc(result).axes[0].lines[1].get_xydata()[0]
    position, rho = nearest_point(result, "all", *dot)
    assert result.scores[position].curve.at(rho)[:2] == tuple(dot[::-1])
    assert nearest_point(result, "all", 0.95, 0.05) is None


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_no_two_models_get_like_colours(theme):
    lab = ns.to_lab(to_rgba_array([theme.colour(position) for position in range(16)])[None, :, :3])[0]
    assert pdist(lab).min() > 20


def test_an_angle_that_wraps_is_drawn_without_a_leap():
    slices = [(at, 20, 20, *Outline.from_axes((20, 20), 9, 4, 160 + at / 2).u) for at in range(20, 101, 10)]
    (line, _) = plot_shape([MultiEllipse(name="turning", slices=slices)]).axes[2].lines
    assert line.get_ydata() == pytest.approx(line.get_xdata() / 2 - 20, abs=0.3)
