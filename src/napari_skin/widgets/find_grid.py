"""The scrolling grid of hits. It loads only what is in view, so its size costs nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from PIL.ImageQt import ImageQt
from qtpy.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt, Signal
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLabel,
    QScrollBar,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
)

from napari_skin.retrieval.contact_sheet import outlined_thumbnail
from napari_skin.retrieval.hits import Hit, Results
from napari_skin.retrieval.index import Index
from napari_skin.widgets.kit.controls import rich_tip, untinted
from napari_skin.widgets.kit.panel import Panel

Cell = tuple[Hit, QImage] | None
"""None where the picture has left the index since the search."""

_LEAST_CELL_WIDTH, _PADDING, _CELLS_KEPT = 104, 8, 600


class _Cells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.count, self.columns, self.loaded = 0, 1, dict[int, Cell]()

    def rowCount(self, parent: Any = None) -> int:
        return -(-self.count // self.columns)

    def columnCount(self, parent: Any = None) -> int:
        return self.columns

    def at(self, index: QModelIndex) -> Cell:
        return self.loaded.get(index.row() * self.columns + index.column()) if index.isValid() else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if cell := self.at(index):
            if role == Qt.ItemDataRole.DecorationRole:
                return untinted(QPixmap.fromImage(cell[1]))
            return {
                Qt.ItemDataRole.DisplayRole: cell[0].caption,
                Qt.ItemDataRole.ToolTipRole: rich_tip(_about(cell[0])),
            }.get(role)  # type: ignore[call-overload]
        return None


class _CaptionBeneath(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: QModelIndex) -> None:
        size = QSize(option.decorationSize)  # the same for every shape of picture, so that captions line up
        super().initStyleOption(option, index)
        option.decorationPosition, option.decorationSize = QStyleOptionViewItem.Position.Top, size
        option.decorationAlignment = option.displayAlignment = (
            Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        )


class HitGrid(QTableView):
    hit_clicked = Signal(object)

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.results: Results | None = None
        self.cells, self._panel, self._message = _Cells(), panel, QLabel()
        self._index: Index | None = None
        self._headers = [cast(QHeaderView, h) for h in (self.horizontalHeader(), self.verticalHeader())]
        self.bar = cast(QScrollBar, self.verticalScrollBar())
        self.setModel(self.cells)
        self.setItemDelegate(_CaptionBeneath(self))
        self.setShowGrid(False)
        self.setMinimumHeight(190)
        self.setStyleSheet("QTableView { background: transparent; border: none; }")
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for header in self._headers:
            header.hide()
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setTextFormat(Qt.TextFormat.PlainText)
        self._message.setWordWrap(True)
        QVBoxLayout(self).addWidget(self._message)
        self.bar.valueChanged.connect(self._load_visible)

    @property
    def selected(self) -> Hit | None:
        return next((cell[0] for cell in map(self.cells.at, self.selectedIndexes()) if cell), None)

    def show_results(
        self, index: Index | None, results: Results | None, first: dict[int, Cell], message: str = ""
    ) -> None:
        """``first`` holds the cells at the top, so that a new ranking appears without a flicker."""
        self._panel.jobs.stop("thumbnails")
        self._index, self.results = index, results
        self._message.setText(message)
        self._message.setVisible(bool(message))
        # Were the bar to come and go with the rows, the columns would change with it.
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if results else policy.ScrollBarAlwaysOff)
        self._reset(count=len(results or ()), loaded=first)
        self.scrollToTop()
        self._load_visible()

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if hit := self.selected:
            self.hit_clicked.emit(hit)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if (columns := max(1, event.size().width() // _LEAST_CELL_WIDTH)) != self.cells.columns:
            self._reset(columns=columns)
        width = event.size().width() // columns
        self.setIconSize(QSize(width - _PADDING, width * 7 // 8 - _PADDING))
        for header, size in zip(
            self._headers, (width, width * 7 // 8 + self.fontMetrics().height()), strict=True
        ):
            header.setDefaultSectionSize(size)
        self._load_visible()

    def _reset(self, **changes: Any) -> None:
        self.cells.beginResetModel()
        vars(self.cells).update(changes)
        self.cells.endResetModel()

    def _load_visible(self) -> None:
        index, results, columns, top = self._index, self.results, self.cells.columns, self.rowAt(0)
        bottom = top + self.height() // self._headers[1].defaultSectionSize()
        near = range(max(top - 3, 0) * columns, min((bottom + 4) * columns, self.cells.count))
        if index is not None and results and (missing := [at for at in near if at not in self.cells.loaded]):
            load = partial(load_cells, index, results, missing)
            self._panel.run(
                lambda _: load(), self._keep, doing="Loading thumbnails", lane="thumbnails", live=True
            )

    def _keep(self, cells: dict[int, Cell]) -> None:
        here, loaded = self.rowAt(0) * self.cells.columns, self.cells.loaded | cells
        self.cells.loaded = {
            at: loaded[at] for at in sorted(loaded, key=lambda at: abs(at - here))[:_CELLS_KEPT]
        }
        self.cells.layoutChanged.emit()


def load_cells(index: Index, results: Results, places: Sequence[int]) -> dict[int, Cell]:
    hits = results.hits(places)
    pictures = (
        ImageQt(outlined_thumbnail(*pair)).copy() if pair[1] else QImage()
        for pair in zip(hits.values(), index.thumbnails(hits.values()), strict=True)
    )
    return dict.fromkeys(places) | dict(zip(hits, zip(hits.values(), pictures, strict=True), strict=True))


def _about(hit: Hit) -> str:
    lines = [str(hit.path), f"Score {hit.caption}; faces: {hit.faces}"]
    if hit.face:
        lines.append(f"Face probability {hit.face.probability:.2f}; {hit.face.area_share:.1%} of the picture")
    if hit.monk:
        lines.append(f"Monk {hit.monk}" + ("" if hit.ita is None else f"; ITA {hit.ita:.0f}° (D65)"))
    return "\n".join(lines)
