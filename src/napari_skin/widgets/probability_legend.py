"""The key to the overlay's colours."""

from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from napari_skin.photos.overlay import RAMP_COLOURS, RAMP_STOPS
from napari_skin.widgets.kit.controls import tooltip

_BAR_HEIGHT = 10


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_BAR_HEIGHT + self.fontMetrics().height() + 4)
        self.setToolTip(
            tooltip("Skin probability: a score that is 0.5 on the boundary, not a calibrated chance.")
        )

    def paintEvent(self, event: QPaintEvent | None) -> None:
        ramp = QLinearGradient(0, 0, self.width(), 0)
        for stop, colour in zip(RAMP_STOPS, RAMP_COLOURS, strict=True):
            ramp.setColorAt(stop, QColor.fromRgbF(*colour))
        painter = QPainter(self)
        bar = QRectF(0, 0, self.width(), _BAR_HEIGHT)
        painter.fillRect(bar, QColor(128, 128, 128, 50))
        painter.fillRect(bar, ramp)
        sides = Qt.AlignmentFlag
        for text, side in (
            ("0  not skin", sides.AlignLeft),
            ("0.5", sides.AlignHCenter),
            ("skin  1", sides.AlignRight),
        ):
            painter.drawText(self.rect(), side | sides.AlignBottom, text)
        painter.end()
