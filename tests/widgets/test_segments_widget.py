import numpy as np
import pandas as pd
import pytest
from driving import groove
from qtpy.QtCore import QPoint, Qt

import napari_skin as ns
from napari_skin.faces.tables import describe_segments
from napari_skin.layers.labelling import skin_labels

NAME = "Segments and faces"


def click_row(screen, table, position):
    screen.click(table.native.viewport(), QPoint(20, table.native.rowViewportPosition(position) + 5))


def test_segment_pick_adapt_label_and_export(screen, portrait, tmp_path):
    widget, layers = screen.open(NAME), screen.viewer.layers
    assert "Open a photograph" in widget.status.message.value
    assert not widget.segment_button.enabled
    image = screen.viewer.add_image(portrait)
    screen.press("R", Qt.KeyboardModifier.AltModifier)
    assert widget.summary.value == "20 segments, 1 face"
    assert layers["Faces"].features["probability"].tolist() == [ns.find_faces(portrait)[0].probability]

    slider = groove(widget.detail)
    screen.click(slider, QPoint(slider.width() * 2 // 3, slider.height() // 2))
    labels = ns.segment(portrait, int(widget.detail.value))
    assert labels.max() > 20
    np.testing.assert_array_equal(layers["Segments"].data, labels)

    screen.click_canvas(125, 200)
    cheek = labels[125, 200]
    assert widget.table.selected == cheek
    assert layers["Outlines"].data[labels == cheek].max() == 2
    screen.choose(widget.view, "Face probability")
    screen.type_value(widget.memory.box, 0.1)
    model = ns.load_model("gaussian").adapted(portrait[labels == cheek].mean(axis=0) / 255, 0.1)
    expected = describe_segments(portrait, labels, model)["face_probability"]
    np.testing.assert_allclose(widget.table.frame["face_probability"], expected, atol=1e-3)
    assert layers["Segments"].get_color(cheek)[0] == pytest.approx(expected[cheek - 1], abs=1e-3)

    screen.click(widget.send_button)
    np.testing.assert_array_equal(skin_labels(screen.viewer, image).data, labels == cheek)

    header = widget.table.header
    screen.click(header.viewport(), QPoint(header.sectionViewportPosition(4) + 10, 8))
    widget.table.native.scrollToTop()
    click_row(screen, widget.table, 0)
    smallest = widget.table.selected
    assert (labels == smallest).sum() == np.bincount(labels.ravel())[1:].min()
    assert layers["Outlines"].data[labels == smallest].max() == 2

    screen.click(widget.reset_button)
    assert layers["Outlines"].data.max() == 1
    screen.answer_dialogs(tmp_path / "table")
    screen.click(widget.export_button)
    saved = pd.read_csv(tmp_path / "table.csv").sort_values("label", ignore_index=True)
    pd.testing.assert_frame_equal(saved, describe_segments(portrait, labels), check_dtype=False)
    assert screen.notifications == []


def test_a_stack_follows_its_plane_or_is_segmented_whole(screen, portrait):
    stack = np.stack([portrait[256:, :256], portrait[:256, 100:356]])
    screen.viewer.add_image(stack, rgb=True)
    widget, layers = screen.open(NAME), screen.viewer.layers
    screen.click(widget.segment_button)
    assert widget.summary.value == "20 segments, no faces"
    screen.viewer.dims.set_point(0, 1)
    screen.settle()
    np.testing.assert_array_equal(layers["Segments"].data[0], ns.segment(stack[1]))
    assert widget.summary.value == "20 segments, 1 face"
    screen.click(widget.all_planes)
    assert widget.summary.value == "40 segments, 1 face"
    click_row(screen, widget.table, 2)
    assert screen.viewer.dims.point[0] == 0
    assert widget.table.selected == 3
    assert screen.notifications == []


def test_options_deleting_layers_and_closing_during_a_job(screen, portrait):
    image = screen.viewer.add_image(portrait)
    widget, layers = screen.open(NAME), screen.viewer.layers
    screen.click(widget.segment_button)
    screen.click(widget.options)
    screen.choose(widget.criterion, "Avrithis et al.'s eq. 1")
    screen.choose(widget.method, "Colour and shape (Avrithis et al.)")
    np.testing.assert_array_equal(layers["Segments"].data, ns.segment(portrait, criterion="paper"))
    assert len(layers["Faces"].data) == len(ns.find_faces(portrait, method="colour"))

    layers.remove("Segments")
    screen.click_canvas(125, 200)
    assert "Segments" not in layers
    assert not widget.export_button.enabled
    screen.click(widget.segment_button, wait=False)
    layers.remove(image)
    screen.settle()
    assert "Segments" not in layers

    screen.viewer.add_image(portrait)
    callbacks = len(screen.viewer.mouse_drag_callbacks)
    screen.click(widget.segment_button, wait=False)
    screen.viewer.window.remove_dock_widget(widget)
    screen.settle()
    assert len(screen.viewer.mouse_drag_callbacks) == callbacks - 1
    assert "Segments" not in layers
    assert screen.notifications == []
