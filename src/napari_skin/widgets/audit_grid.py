"""The review's crops: a grid that is worked through by keys, and a closer look at the chosen one."""

import html
import math
from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPixmap
from qtpy.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QWidget

from napari_skin.arrays import Array
from napari_skin.auditing.review import Review, RowKey
from napari_skin.tone.crops import RowCrop
from napari_skin.tone.verdicts import ACCEPTED, REJECTED
from napari_skin.widgets.kit.controls import Text, as_qimage, rich_tip
from napari_skin.widgets.kit.grid import Cell, Cells, PictureGrid
from napari_skin.widgets.kit.panel import Panel

_SIDE, _CLOSER_SIDE = 160, 104
_BADGES = {ACCEPTED: ("#17894f", "\N{CHECK MARK}"), REJECTED: ("#cf3434", "\N{MULTIPLICATION X}")}
_FLAGGED = ("#b87700", "!")


class ReviewGrid(PictureGrid):
    def __init__(self, panel: Panel) -> None:
        super().__init__(panel, 76, 1)

    def select(self, place: int) -> None:
        """With the row after it in view."""
        following = min(place + self.cells.columns, self.cells.count - 1)
        self.scrollTo(self.cells.index(*divmod(following, self.cells.columns)))
        super().select(place)


def review_cells(review: Review, queue: Sequence[RowKey], places: Sequence[int]) -> Cells:
    cells: Cells = dict.fromkeys(places)
    for at in places:
        if (row := review.row(queue[at])) and (crop := review.results.crop(*queue[at])):
            caption = "no number" if math.isnan(row["L"]) else f"L* {row['L']:.0f}"
            picture = _badged(_scaled(crop.picture(), _SIDE), row)
            cells[at] = Cell(queue[at], picture, row["verdict"] or caption, f"{row['file']}\n{_doubts(row)}")
    return cells


class CloserLook(QWidget):
    """The crop, the same with its measured pixels tinted, and what is known of it."""

    def __init__(self) -> None:
        super().__init__()
        self._pictures, self.text, layout = (QLabel(), QLabel()), Text(rich=True), QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for picture in self._pictures:
            picture.setFixedSize(_CLOSER_SIDE, _CLOSER_SIDE)
            picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(picture)
        self._pictures[1].setToolTip("The pixels that were measured are tinted.")
        self.text.native.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout.addWidget(self.text.native, 1)
        self.setFixedHeight(_CLOSER_SIDE)

    def show_row(self, row: dict[str, Any] | None, crop: RowCrop | None) -> None:
        ratio = self.devicePixelRatioF()
        for label, tinted in zip(self._pictures, (False, True), strict=True):
            image = (
                QImage()
                if crop is None
                else _scaled(crop.picture(tinted=tinted), round(_CLOSER_SIDE * ratio))
            )
            image.setDevicePixelRatio(ratio)
            label.setPixmap(QPixmap.fromImage(image))
        self.text.value = "" if row is None else _about(row)
        self.text.tooltip = "" if row is None else rich_tip(f"{row['file']}\n{_doubts(row)}")


def _scaled(picture: Array, side: int) -> QImage:
    return as_qimage(picture).scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )


def _badged(picture: QImage, row: dict[str, Any]) -> QImage:
    if row["verdict"] or row["flags"]:
        colour, sign = _BADGES.get(row["verdict"], _FLAGGED)
        painter, place = QPainter(picture), QRectF(4, 4, 42, 42)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(picture.rect(), QColor(0, 0, 0, 140 * (row["verdict"] == REJECTED)))
        painter.setPen(QColor("white"))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(place)
        (font := painter.font()).setPixelSize(30)
        font.setBold(True)
        painter.setFont(font)
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, sign)
        painter.end()
    return picture


def _doubts(row: dict[str, Any]) -> str:
    return str(row["reason"] or row["flags"][:1].upper() + row["flags"][1:] or "No flags")


def _about(row: dict[str, Any]) -> str:
    lines = [f"<b>{html.escape(_doubts(row))}</b>"]
    if not math.isnan(row["ita"]):
        numbers = "L* {L:.0f}, hue {hue:.0f}°<br>ITA {ita:.0f}° ({ita_low:.0f} to {ita_high:.0f})"
        lines.append(numbers.format_map(row).replace("-", "\N{MINUS SIGN}"))
    return "<br>".join(lines)
