"""A vectorscope of the skin. Qt paints it, since it must keep up with a slider."""

from typing import NamedTuple, Self

import numpy as np
from napari.utils.theme import get_theme
from qtpy.QtCore import QPointF, QRectF
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear, linear_to_lab
from napari_skin.correction.correction import Correction
from napari_skin.correction.targets import moved
from napari_skin.models.base import SkinModel
from napari_skin.widgets.kit.panel import Panel

_MOST_POINTS, _LEGEND_WIDTH, _GRID = 800, 92, 10
_AFTER, _TARGET, _BOUNDARY = "#e8955f", "#12b886", "#4d9fff"


class Cloud(NamedTuple):
    """In CIELAB under D65."""

    samples: Doubles
    boundary: list[Doubles]
    """The model's, in a* and b*, at the skin's lightness."""
    corners: Doubles
    """Of the a* and b* that must be in view."""

    @classmethod
    def of(cls, correction: Correction, model: SkinModel) -> Self:
        """On any thread."""
        from napari_skin.plots.boundaries import boundary

        lightness = float(correction.before[0])
        lines = boundary(model, "cielab", lightness) or boundary(model, "cielab")
        under_d50 = (np.insert(line, 0, lightness, axis=1) for line in lines)
        samples = correction.samples[:: len(correction.samples) // _MOST_POINTS + 1]
        lines = [linear_to_lab(lab_to_linear(line), white=srgb.D65)[:, 1:] for line in under_d50]
        ends = [
            np.quantile(each[:, 1:], [0.01, 0.99], axis=0)
            for each in (samples, moved(samples, correction.move))
        ]
        return cls(samples, lines, np.quantile(np.vstack([[(0, 0)], *ends, *lines]), [0, 1], axis=0))


class Vectorscope(QWidget):
    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.cloud: Cloud | None = None
        self.correction: Correction | None = None
        self._viewer = panel.viewer
        self.setMinimumHeight(130)
        self.setToolTip(
            "The skin's a* and b* before and after, the target, and the model's boundary at its lightness."
        )

    def show_move(self, cloud: Cloud | None, correction: Correction | None) -> None:
        self.cloud, self.correction = cloud, correction
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.cloud is None or self.correction is None:
            return
        (samples, boundary, every), correction, theme = (
            self.cloud,
            self.correction,
            get_theme(self._viewer.theme),
        )
        text, faint = QColor(theme.text.as_hex(format="long")), QColor(128, 128, 128, 70)
        area = QRectF(0, 0, self.width() - _LEGEND_WIDTH, self.height())
        scale = min(np.divide((area.width(), area.height()), np.ptp(every, axis=0) + 8))
        origin = np.array([area.width(), area.height()]) / 2 - (every.min(axis=0) + every.max(axis=0)) / 2 * (
            scale,
            -scale,
        )

        def points(colours: Array) -> QPolygonF:
            return QPolygonF(
                [QPointF(x, y) for x, y in (origin + np.reshape(colours, (-1, 2)) * (scale, -scale)).tolist()]
            )

        painter = QPainter(self)
        painter.setClipRect(area)
        for level in range(-100, 101, _GRID):
            colour = faint if level else QColor(128, 128, 128)
            painter.fillRect(QRectF(round(origin[0] + level * scale), 0, 1, area.height()), colour)
            painter.fillRect(QRectF(0, round(origin[1] - level * scale), area.width(), 1), colour)
        before, after = QColor(140, 146, 156, 130), QColor(_AFTER)
        for colour, lab in (
            (before, samples),
            (after, moved(samples, correction.strength * correction.move)),
        ):
            painter.setPen(QPen(colour, 2))
            painter.drawPoints(points(lab[:, 1:]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(_BOUNDARY), 1.3))
        for line in boundary:
            painter.drawPolyline(points(line))
        painter.setPen(QPen(text, 1.5))
        painter.drawPolyline(points(np.array([correction.before[1:], correction.after[1:]])))
        painter.setPen(QPen(QColor(_TARGET), 2.5))
        painter.drawEllipse(points(correction.target[1:])[0], 5, 5)
        painter.setPen(text)
        painter.drawText(QPointF(area.width() - 16, origin[1] - 4), "a*")
        painter.drawText(QPointF(origin[0] + 4, 12), "b*")
        painter.setClipping(False)
        legend = {"Before": before, "After": after, "Target": QColor(_TARGET), "Model": QColor(_BOUNDARY)}
        for at, (name, colour) in enumerate(legend.items()):
            painter.fillRect(QRectF(area.width() + 10, 18 * at + 6, 9, 9), colour)
            painter.drawText(QPointF(area.width() + 24, 18 * at + 15), name)
        painter.drawText(QPointF(area.width() + 10, self.height() - 4), f"Grid: {_GRID}")
        painter.end()
