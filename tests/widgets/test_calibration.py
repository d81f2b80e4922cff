"""Calibrating and naming regions in Measure skin tone."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from photo_files import turned
from PIL import Image
from qtpy.QtGui import QDesktopServices

import napari_skin as ns
from napari_skin.layers import calibration as chart_layers

CORNERS = np.array([(320, 240), (320, 474), (474, 474), (474, 240)]) - 0.5


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "sitting").mkdir()
    Image.fromarray(ns.sample_chart()).save(folder / "chart.png")
    Image.fromarray(ns.sample_chart()[:300]).save(folder / "plain.png")
    return folder


def opened(screen, *paths):
    ns.open_photographs(screen.viewer, paths)
    return screen.open("Measure skin tone")


def test_a_chart_is_found_dragged_saved_and_lent(screen, folder, tmp_path):
    widget = opened(screen, folder / "plain.png", folder / "chart.png")
    screen.choose(widget.calibrate_by, "By its chart")
    wanted = ns.measure(folder / "chart.png", calibration=ns.calibrate(folder / "chart.png"))
    pd.testing.assert_frame_equal(widget.measurements, wanted)
    assert len(widget.calibrating.plot.figure.axes[0].texts) == 24
    assert not (folder / "skin-labels").exists()

    screen.drag_canvas(CORNERS[2], (250, 400))
    assert widget.measurements is None
    assert "corners" in widget.calibrating.summary.value
    screen.drag_canvas((250, 400), CORNERS[2] + 4)
    dragged = widget.calibrating.calibration
    np.testing.assert_allclose(dragged.corners[2], CORNERS[2] + 4, atol=1.5)
    assert ns.measure_files(folder / "chart.png", chart=True).table["calibration"].item() == dragged.name
    assert ns.show_calibration(screen.viewer) == dragged
    screen.answer_dialogs(tmp_path / "saved.json")
    screen.click(widget.calibrating.save_button)

    screen.choose(widget.photo, "plain.png")
    assert widget.measurements is None
    assert "No chart was found" in widget.status.message.value
    screen.choose(widget.calibrate_by, "From chart.png")
    assert widget.measurements["ita"].item() == pytest.approx(wanted["ita"].item(), abs=2)
    lent = widget.measurements
    screen.choose(widget.calibrate_by, "None")
    pd.testing.assert_frame_equal(widget.measurements, ns.measure(folder / "plain.png"))
    screen.click(widget.calibrating.load_button)
    pd.testing.assert_frame_equal(widget.measurements, lent)
    assert not screen.notifications


def test_corners_are_clicked_on_a_photograph_that_lies_on_its_side(screen, tmp_path, monkeypatch):
    monkeypatch.setattr(chart_layers, "locate_chart", lambda *_: None)
    turned(tmp_path / "a.png", ns.sample_chart(), 6)
    screen.viewer.open(tmp_path / "a.png", plugin="napari")
    widget = screen.open("Measure skin tone")
    screen.choose(widget.calibrate_by, "By its chart")
    assert "Click the four" in widget.status.message.value
    for row, column in CORNERS[[0, 2, 1, 3]]:
        screen.click_canvas(511 - column, row)
    np.testing.assert_allclose(widget.calibrating.calibration.corners, CORNERS, atol=2)
    np.testing.assert_allclose(screen.viewer.layers["Chart: a"].data[0][0], (511 - 239.5, 319.5), atol=2)
    assert widget.measurements["melanin"].notna().all()


def test_a_grey_card_and_names_come_back(screen, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    widget = opened(screen, folder / "chart.png")
    screen.choose(widget.calibrate_by, "By a grey card")
    assert "Paint the grey card" in widget.status.message.value
    screen.click_canvas(457, 337)
    screen.type_value(widget.reflectance, 36)
    calibration = widget.calibrating.calibration
    assert calibration.reference == "36%"
    by_chart = ns.measure(folder / "chart.png", calibration=ns.calibrate(folder / "chart.png"))
    assert widget.measurements["ita"].item() == pytest.approx(by_chart["ita"].item(), abs=2)

    screen.click(widget.tabs.tabBar(), widget.tabs.tabBar().tabRect(0).center())
    screen.type_value(widget.region_name, "=cheeks")
    screen.click(widget.add_button)
    screen.click_canvas(200, 225)
    screen.type_value(widget.region_name, "<b>neck")
    assert widget.measurements["name"].tolist() == ["=cheeks", "<b>neck"]
    first = widget.measurements

    screen.viewer.layers.clear()
    widget.reflectance.value = 18
    ns.open_photographs(screen.viewer, folder / "chart.png")
    screen.settle()
    pd.testing.assert_frame_equal(widget.measurements, first)
    screen.answer_dialogs(tmp_path / "t.csv", folder=folder)
    screen.click(widget.report_button)
    table = pd.read_csv(tmp_path / "t.csv").dropna(subset="ita")
    assert (table["name"].tolist(), table["ita"].tolist()) == (["'=cheeks", "<b>neck"], first["ita"].tolist())
    assert "&lt;b&gt;neck" in (tmp_path / "t.html").read_text("utf-8")
    assert not screen.notifications


KINDS = {
    "rgba float": lambda p: {
        "data": np.dstack([p, np.full(p.shape[:2], 255)]) / 255,
        "rotate": 30,
        "scale": (2, 2),
    },
    "lazy stack": lambda p: {"data": da.from_array(np.stack([p[:, ::-1], p]), chunks=(1, 512, 512, 3))},
}


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_of_layer_and_deleting_them(screen, kind):
    viewer = screen.viewer
    layer = viewer.add_image(**KINDS[kind](ns.sample_chart()), rgb=True, name="a")
    widget = screen.open("Measure skin tone")
    screen.choose(widget.calibrate_by, "By its chart")
    if kind == "lazy stack":
        viewer.dims.set_current_step(0, 1)
        screen.settle()
    outline = viewer.layers["Chart: a"]
    wanted = layer.data_to_world((1, *CORNERS[0])[-layer.ndim :])
    np.testing.assert_allclose(outline.data_to_world(outline.data[0][0]), wanted, atol=2)
    assert widget.measurements["melanin"].notna().all()
    widget.calibrating.restart()
    while viewer.layers:
        viewer.layers.pop()
    screen.settle()
    assert (widget.measurements, screen.notifications, len(viewer.layers)) == (None, [], 0)
