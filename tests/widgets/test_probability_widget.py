import numpy as np
from driving import groove
from photo_files import write_form
from qtpy.QtCore import QPoint, Qt

import napari_skin as ns
from napari_skin.photos.sample import sample_path


def test_from_an_empty_viewer_to_a_mask(screen, portrait):
    widget, layers = screen.open("Skin probability"), screen.viewer.layers
    assert "Open a photograph" in widget.status.message.value
    assert not widget.show_button.enabled
    screen.answer_dialogs(sample_path())
    screen.click(widget.photo.button)
    screen.choose(widget.model, "ellipse")
    model = ns.load_model("ellipse")
    np.testing.assert_array_equal(layers["Skin: ellipse"].data, model.probability(portrait))
    assert widget.share.value == f"{model.mask(portrait).mean():.1%} of the picture is skin"
    assert "27.0, 15.0" in widget.figures.value

    slider = groove(widget.rho)
    screen.click(slider, QPoint(slider.width() - 8, slider.height() // 2))
    assert widget.rho.value > 1
    np.testing.assert_array_equal(layers[-1].data, model.probability(portrait, rho=widget.rho.value))
    screen.click(widget.show_button)
    assert [layer.name for layer in layers[1:]] == ["Skin: automatic", "Skin: ellipse"]

    screen.press("M", Qt.KeyboardModifier.AltModifier)
    np.testing.assert_array_equal(layers["Mask: ellipse"].data, model.mask(portrait, rho=widget.rho.value))
    assert layers[-1].editable


def test_the_automatic_overlay_follows_labels_and_undo(screen, portrait):
    screen.viewer.add_image(portrait)
    widget, suit = screen.open("Skin probability"), (340, 135)
    screen.click(widget.show_button)
    overlay = screen.viewer.layers["Skin: automatic"]
    assert overlay.data[suit] < 0.1
    labels = ns.skin_labels(screen.viewer)
    labels.brush_size = 5
    labels.paint((330, 132), 1)
    screen.settle()
    assert overlay.data[suit] > 0.5
    labels.visible = False
    labels.undo()
    screen.settle()
    assert overlay.data[suit] < 0.1


def test_compare_all_and_back(screen, portrait):
    screen.viewer.add_image(portrait[:200, 100:350])
    widget = screen.open("Skin probability")
    screen.click(widget.compare)
    screen.qtbot.waitUntil(
        lambda: len(screen.viewer.layers) == 1 + widget.model.native.count(), timeout=60_000
    )
    assert screen.viewer.canvas.grid.enabled
    screen.click(widget.compare)
    assert len(screen.viewer.layers) == 2
    assert not screen.viewer.canvas.grid.enabled


def test_bad_input_is_a_notification_and_the_widget_goes_on(screen, tmp_path, portrait):
    widget = screen.open("Skin probability")
    (tmp_path / "&lt;bad.jpg").write_text("no")
    screen.answer_dialogs(tmp_path / "&lt;bad.jpg", write_form(tmp_path, "turn6.png", portrait[:90]))
    screen.click(widget.photo.button)
    screen.click(widget.model.button)
    screen.viewer.add_image(np.full((40, 40, 3), np.nan), name="holes", rgb=True, contrast_limits=(0, 1))
    screen.click(widget.show_button)
    told = [note.message for note in screen.notifications]
    assert ["&lt;bad.jpg: not a JPEG" in told[0], "not JSON" in told[1], "NaN" in told[2]] == [True] * 3
    screen.choose(widget.photo, "turn6.png")
    screen.click(widget.show_button)
    assert screen.viewer.layers["Skin: automatic"].data.shape == (90, 512)


def test_monochrome_is_said(screen, portrait):
    screen.viewer.add_image(portrait[..., 0])
    widget = screen.open("Skin probability")
    screen.click(widget.show_button)
    assert "monochrome" in widget.share.value


def test_a_stack_follows_the_shown_plane(screen, portrait):
    stack, model = np.stack([portrait[:150], portrait[150:300]]), ns.load_model("gaussian")
    screen.viewer.add_image(stack)
    widget = screen.open("Skin probability")
    screen.choose(widget.model, "gaussian")
    for plane in (1, 0):
        screen.viewer.dims.set_point(0, plane)
        screen.settle()
        np.testing.assert_array_equal(screen.viewer.layers[-1].data[0], model.probability(stack[plane]))
    screen.click(widget.all_planes)
    np.testing.assert_array_equal(screen.viewer.layers[-1].data, model.probability(stack))


def test_deleting_the_photograph_during_a_job_adds_nothing(screen, portrait):
    screen.viewer.add_image(portrait)
    widget = screen.open("Skin probability")
    screen.click(widget.show_button, wait=False)
    screen.viewer.layers.clear()
    screen.settle()
    assert (len(screen.viewer.layers), screen.notifications) == (0, [])


def test_after_a_refused_mask_the_slider_still_gives_probabilities(screen, portrait, monkeypatch):
    monkeypatch.setattr("napari_skin.layers.overlays._LARGEST_MASK", 0)
    screen.viewer.add_image(stack := np.stack([portrait, portrait[::-1]]), rgb=True)
    widget = screen.open("Skin probability")
    screen.choose(widget.model, "ellipse")
    screen.click(widget.all_planes)
    screen.click(widget.mask_button)
    assert "Make one for the shown plane" in screen.notifications.pop().message
    screen.type_value(widget.rho.box, 1.5)
    wanted = ns.load_model("ellipse").probability(stack, rho=1.5)
    np.testing.assert_array_equal(screen.viewer.layers["Skin: ellipse"].data, wanted)
