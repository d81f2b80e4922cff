"""What "Correct skin colour" shows of a correction: the live preview, the vectorscope and the probe."""

from typing import NamedTuple

import numpy as np
from napari.layers import Image
from superqt.utils import qdebounced, qthrottled

from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.correction.correction import Correction
from napari_skin.defaults import MOST_STRENGTH
from napari_skin.detection.soft import SkinWeights
from napari_skin.layers.correction import Preview, View, add_preview
from napari_skin.layers.photo import Photo
from napari_skin.tone.scales import hue_angle, ita
from napari_skin.widgets.correct_scope import Cloud, Vectorscope
from napari_skin.widgets.kit.controls import Slider, Text
from napari_skin.widgets.kit.panel import Panel

_MILLISECONDS_TO_SETTLE, _MILLISECONDS_BETWEEN_SCOPES = 60, 125


class Fit(NamedTuple):
    photo: Photo
    correction: Correction
    weights: SkinWeights
    cloud: Cloud


class LivePreview:
    def __init__(self, panel: Panel) -> None:
        self.fit: Fit | None = None
        self._panel, self._viewer = panel, panel.viewer
        self._preview: Preview | None = None
        self._layer: Image | None = None
        tip = "0 changes nothing, and 1 goes all the way to the target."
        self.strength = Slider(1, (0, 1), limits=(0, MOST_STRENGTH), label="Strength", tooltip=tip)
        self.wipe = Slider(
            0, (0, 1), label="Wipe", tooltip="To the left of this share of the view, the skin is as it was."
        )
        self.scope = Vectorscope(panel)
        self.probe = Text(tooltip="The colour under the cursor, before and after, in CIELAB under D65.")
        self.probe.native.setWordWrap(False)
        self.probe.value = " \n "
        self.probe.native.setFixedHeight(self.probe.native.sizeHint().height())
        # The photograph has first call on a frame's time.
        self._describe_soon = qthrottled(self._describe, timeout=_MILLISECONDS_BETWEEN_SCOPES, parent=panel)
        follow = qdebounced(self._follow_view, timeout=_MILLISECONDS_TO_SETTLE, parent=panel)
        self._on_camera = lambda: follow()
        for event in (self._viewer.scene.camera.events.center, self._viewer.scene.camera.events.zoom):
            panel.listen(event, self._on_camera)
        panel.listen(self._viewer.cursor.events.position, self._on_cursor)
        self.strength.changed.connect(self._draw)
        self.wipe.changed.connect(self._draw)

    @property
    def correction(self) -> Correction | None:
        return None if self.fit is None else self.fit.correction.with_strength(self.strength.value)

    def show(self, fit: Fit | None) -> None:
        """None hides what is there, since it no longer matches the controls or the photograph."""
        self._panel.jobs.stop("preview")
        self.fit, self._preview = fit, None
        self.probe.value = " \n "
        self.scope.show_move(fit.cloud if fit else None, self.correction)
        if fit is not None:
            self._follow_view(is_asked=True)
        elif self._layer is not None:
            self._layer.visible, self._layer = False, None

    def _follow_view(self, is_asked: bool = False) -> None:
        fit, layer = self.fit, self._layer
        if (
            fit is None
            or not self._panel.is_open
            or not (is_asked or (layer in self._viewer.layers and layer and layer.visible))
        ):
            return
        view = View.of(self._viewer, fit.photo, self._panel.devicePixelRatioF())
        if is_asked or self._preview is None or view != self._preview.view:
            self._panel.run(
                lambda _: Preview.of(fit.photo, fit.weights, view),
                self._take,
                doing="",
                lane="preview",
                live=True,
            )

    def _take(self, preview: Preview) -> None:
        if (correction := self.correction) is not None:
            self._preview = preview
            self._layer = add_preview(self._viewer, preview, preview.frame(correction, self.wipe.value))

    def _describe(self) -> None:
        if self.fit is not None and (correction := self.correction) is not None:
            self.scope.show_move(self.fit.cloud, correction)
            self._panel.say(correction.summary())

    def _draw(self) -> None:
        if self.fit is None or (correction := self.correction) is None:
            return
        self._describe_soon()
        if (
            self._preview is None
            or self._layer is None
            or self._layer not in self._viewer.layers
            or not self._layer.visible
        ):
            self._follow_view(is_asked=True)
            return
        self._layer.data[:] = self._preview.frame(correction, self.wipe.value)
        self._layer.events.set_data()  # `refresh` would slice it again, and repaint the layer list

    def _on_cursor(self) -> None:
        fit, correction = self.fit, self.correction
        if (
            fit is None
            or correction is None
            or not self._panel.in_front
            or (at := fit.photo.pixel_at(self._viewer.cursor.position)) is None
        ):
            return
        window = tuple(slice(place, place + 1, 1) for place in at)
        probability, pixel = fit.weights.probability(*window), fit.photo.pixels[window]
        after = correction.moved_pixels(pixel, probability)
        lab = convert_colours(np.vstack([pixel[0], after[0]]), "cielab-d65")
        figures = zip(lab[:, 0], np.hypot(*lab[:, 1:].T), hue_angle(lab), ita(lab), strict=True)
        lines = (
            "L* {:.1f}   C* {:.1f}   hue {:.0f}°   ITA {:.0f}°".format(*each).replace("nan°", "\N{EN DASH}")
            for each in figures
        )
        self.probe.value = f"{next(lines)}   skin {probability[0, 0]:.2f}\n{next(lines)}   after"
