"""The scrolling grid of hits. It paints and loads only what is in view, so its size costs nothing."""

import math
from collections import OrderedDict
from collections.abc import Sequence

from napari.utils.theme import get_theme
from qtpy.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from qtpy.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from qtpy.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar, QToolTip, QWidget

from napari_skin.faces.face import BOX_COLOUR
from napari_skin.retrieval.hits import Hit, Results
from napari_skin.retrieval.index import Index
from napari_skin.runtime.progress import Progress
from napari_skin.widgets.kit.controls import tooltip
from napari_skin.widgets.kit.panel import Panel

Cell = tuple[Hit, QImage] | None
"""None where the picture has left the index since the search."""

_LEAST_CELL_WIDTH, _PADDING = 104, 4
_CELLS_KEPT = 600


class HitGrid(QAbstractScrollArea):
    hit_clicked = Signal(object)

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(190)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.results: Results | None = None
        self.cells: OrderedDict[int, Cell] = OrderedDict()
        self._panel = panel
        self._index: Index | None = None
        self._selected: int | None = None
        self._message = ""
        bar, surface = self.verticalScrollBar(), self.viewport()
        assert bar is not None
        assert surface is not None
        self.bar: QScrollBar = bar
        self.surface: QWidget = surface
        bar.valueChanged.connect(self._load_visible)

    @property
    def selected(self) -> Hit | None:
        cell = None if self._selected is None else self.cells.get(self._selected)
        return cell and cell[0]

    def show_message(self, message: str) -> None:
        """Empty the grid, and say why in its place."""
        self._message = message
        self.show_results(None, None, {})

    def show_results(self, index: Index | None, results: Results | None, first: dict[int, Cell]) -> None:
        """``first`` holds the cells at the top, so that a new ranking appears without a flicker."""
        self._panel.jobs.stop("thumbnails")
        self._index, self.results, self.cells, self._selected = index, results, OrderedDict(first), None
        # Were the bar to come and go with the rows, the columns would change with it.
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policies.ScrollBarAlwaysOn if results else policies.ScrollBarAlwaysOff
        )
        self.bar.setValue(0)
        self._lay_out()

    def cell_rect(self, place: int) -> QRect:
        columns, width, height = self._geometry()
        return QRect(place % columns * width, place // columns * height - self.bar.value(), width, height)

    def _geometry(self) -> tuple[int, int, int]:
        columns = max(1, self.surface.width() // _LEAST_CELL_WIDTH)
        width = max(self.surface.width() // columns, 1)
        return columns, width, width * 7 // 8 + self.fontMetrics().height()

    def _visible(self, margin_rows: int = 0) -> range:
        columns, _, height = self._geometry()
        top, bottom = self.bar.value() // height, (self.bar.value() + self.surface.height()) // height + 1
        return range(
            max(top - margin_rows, 0) * columns,
            min((bottom + margin_rows) * columns, len(self.results or ())),
        )

    def _place_at(self, point: QPoint) -> int | None:
        return next((place for place in self._visible() if self.cell_rect(place).contains(point)), None)

    def _lay_out(self) -> None:
        columns, _, height = self._geometry()
        self.bar.setRange(
            0, max(0, math.ceil(len(self.results or ()) / columns) * height - self.surface.height())
        )
        self.bar.setPageStep(self.surface.height())
        self.bar.setSingleStep(height // 3)
        self._load_visible()

    def _load_visible(self) -> None:
        self.surface.update()
        index, results = self._index, self.results
        missing = [place for place in self._visible(margin_rows=3) if place not in self.cells]
        if index is not None and results is not None and missing:

            def load(progress: Progress) -> dict[int, Cell]:
                return load_cells(index, results, missing)

            self._panel.run(load, self._keep, doing="Loading thumbnails", lane="thumbnails", live=True)

    def _keep(self, cells: dict[int, Cell]) -> None:
        self.cells.update(cells)
        for place in (*self._visible(), self._selected):
            if place is not None and place in self.cells:
                self.cells.move_to_end(place)
        while len(self.cells) > _CELLS_KEPT:
            self.cells.popitem(last=False)
        self.surface.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        theme, painter = get_theme(self._panel.viewer.theme), QPainter(self.surface)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        text = QColor(theme.text.as_hex())
        painter.setPen(text)
        if not self.results:
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.surface.rect().adjusted(24, 0, -24, 0), centred, self._message)
        for place in self._visible():
            rect = self.cell_rect(place)
            if place == self._selected:
                painter.fillRect(rect, QColor(theme.current.as_hex()))
            frame = rect.adjusted(_PADDING, _PADDING, -_PADDING, -self.fontMetrics().height() - _PADDING)
            if cell := self.cells.get(place):
                _draw_thumbnail(painter, frame, *cell)
                painter.setPen(text)
                beneath = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
                painter.drawText(rect.adjusted(0, 0, 0, -2), beneath, cell[0].caption)
            else:
                painter.fillRect(frame, QColor(theme.foreground.as_hex()))
        painter.end()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and event.button() == Qt.MouseButton.LeftButton:
            self._choose(self._place_at(event.position().toPoint()))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        """The first click has opened it already."""

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        columns, _, height = self._geometry()
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -columns, Qt.Key.Key_Down: columns}
        step = next((step for key, step in steps.items() if event is not None and event.key() == key), None)
        if step is None or not self.results:
            super().keyPressEvent(event)
            return
        place = 0 if self._selected is None else min(max(self._selected + step, 0), len(self.results) - 1)
        top = place // columns * height
        self.bar.setValue(max(min(self.bar.value(), top), top + height - self.surface.height()))
        self._choose(place)

    def viewportEvent(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = self._place_at(event.pos())
            cell = None if place is None else self.cells.get(place)
            QToolTip.showText(event.globalPos(), tooltip(_about(cell[0])) if cell else "", self)
            return True
        return super().viewportEvent(event)

    def _choose(self, place: int | None) -> None:
        if place is not None and (cell := self.cells.get(place)):
            self._selected = place
            self.surface.update()
            self.hit_clicked.emit(cell[0])


def load_cells(index: Index, results: Results, places: Sequence[int]) -> dict[int, Cell]:
    hits = results.hits(places)
    pictures = map(QImage.fromData, index.thumbnails(hits.values()))
    return dict.fromkeys(places) | dict(zip(hits, zip(hits.values(), pictures, strict=True), strict=True))


def _draw_thumbnail(painter: QPainter, frame: QRect, hit: Hit, picture: QImage) -> None:
    height, width = hit.shape
    zoom = min(frame.width() / width, frame.height() / height)
    x, y = frame.x() + (frame.width() - width * zoom) / 2, frame.y() + frame.height() - height * zoom
    painter.drawImage(QRectF(x, y, width * zoom, height * zoom), picture)
    if hit.face:
        top, left, bottom, right = (edge * zoom for edge in hit.face.bbox)
        painter.setPen(QPen(QColor(BOX_COLOUR), 1.5))
        painter.drawRect(QRectF(x + left, y + top, right - left, bottom - top))


def _about(hit: Hit) -> str:
    lines = [str(hit.path), f"Score {hit.caption}; faces: {hit.faces}"]
    if hit.face:
        lines.append(f"Face probability {hit.face.probability:.2f}; {hit.face.area_share:.1%} of the picture")
    if hit.monk:
        lines.append(f"Monk {hit.monk}" + ("" if hit.ita is None else f"; ITA {hit.ita:.0f}° (D65)"))
    return "\n".join(lines)
