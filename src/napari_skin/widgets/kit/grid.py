"""A scrolling grid of pictures. It loads only what is in view, so its size costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from qtpy.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QSize,
    Qt,
    Signal,
)
from qtpy.QtGui import QImage, QKeyEvent, QPixmap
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
from superqt.utils import signals_blocked

from napari_skin.widgets.kit.controls import rich_tip, untinted
from napari_skin.widgets.kit.panel import Panel

_PADDING, _CELLS_KEPT = 8, 600


class Cell(NamedTuple):
    item: Any
    picture: QImage
    caption: str
    tip: str


Cells = dict[int, Cell | None]
"""By place. None where the item has gone."""


class _Cells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.count, self.columns, self.loaded = 0, 1, Cells()
        self.caption_of: Callable[[Cell], str] = lambda cell: cell.caption

    def rowCount(self, parent: Any = None) -> int:
        return -(-self.count // self.columns)

    def columnCount(self, parent: Any = None) -> int:
        return self.columns

    def place_of(self, index: QModelIndex) -> int:
        return index.row() * self.columns + index.column() if index.isValid() else -1

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return super().flags(index) if self.place_of(index) < self.count else Qt.ItemFlag.NoItemFlags

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if cell := self.loaded.get(self.place_of(index)):
            if role == Qt.ItemDataRole.DecorationRole:
                return untinted(QPixmap.fromImage(cell.picture))
            if role == Qt.ItemDataRole.ToolTipRole:
                return rich_tip(cell.tip)
            return self.caption_of(cell) if role == Qt.ItemDataRole.DisplayRole else None
        return None


class _CaptionBeneath(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: QModelIndex) -> None:
        size = QSize(option.decorationSize)  # the same for every shape of picture, so that captions line up
        super().initStyleOption(option, index)
        option.decorationPosition, option.decorationSize = QStyleOptionViewItem.Position.Top, size
        option.decorationAlignment = option.displayAlignment = (
            Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        )


class PictureGrid(QTableView):
    chosen = Signal()
    """The selection has changed."""
    typed = Signal(str)
    """A letter, in capitals."""

    def __init__(self, panel: Panel, least_cell_width: int, proportion: float) -> None:
        """``proportion`` is a picture's greatest height over its cell's width."""
        super().__init__()
        self.cells, self._panel, self._message = _Cells(), panel, QLabel()
        self._least_width, self._proportion = least_cell_width, proportion
        self.load: Callable[[Sequence[int]], Cells] | None = None
        self._headers = [cast(QHeaderView, h) for h in (self.horizontalHeader(), self.verticalHeader())]
        self.bar = cast(QScrollBar, self.verticalScrollBar())
        self.setModel(self.cells)
        self.setItemDelegate(_CaptionBeneath(self))
        self.setShowGrid(False)
        self.setMinimumHeight(120)
        self.setStyleSheet("QTableView { background: transparent; border: none; }")
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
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
    def places(self) -> list[int]:
        """Those that are selected."""
        return sorted(map(self.cells.place_of, self.selectedIndexes()))

    def select(self, place: int) -> None:
        self.setCurrentIndex(self.cells.index(*divmod(place, self.cells.columns)))

    def show_cells(
        self, count: int, load: Callable[[Sequence[int]], Cells] | None, first: Cells, message: str = ""
    ) -> None:
        """``load`` runs on a thread. ``first`` holds the cells at the top, so that they appear without a flicker."""
        self._panel.jobs.stop("thumbnails")
        self.load = load
        self._message.setText(message)
        self._message.setVisible(bool(message))
        # Were the bar to come and go with the rows, the columns would change with it.
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if count else policy.ScrollBarAlwaysOff)
        self._reset(count=count, loaded=first)
        self.scrollToTop()
        self._load_visible()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is not None and Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z and not event.modifiers():
            self.typed.emit(chr(event.key()))
        else:
            super().keyPressEvent(event)

    def setSelection(self, rect: Any, command: Any) -> None:
        """A run in reading order, where a table would take a block."""
        ends = [self.indexAt(corner) for corner in (rect.topLeft(), rect.bottomRight())]
        if all(end.isValid() for end in ends):
            first, last = sorted((end.row(), end.column()) for end in ends)
            right, run = self.cells.columns - 1, QItemSelection()
            blocks = [(first, last)]
            if first[0] < last[0]:
                blocks = [(first, (first[0], right)), ((last[0], 0), last)]
            if first[0] + 1 < last[0]:
                blocks.append(((first[0] + 1, 0), (last[0] - 1, right)))
            for start, end in blocks:
                run.select(self.cells.index(*start), self.cells.index(*end))
            cast(QItemSelectionModel, self.selectionModel()).select(run, command)

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        self.chosen.emit()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if (columns := max(1, event.size().width() // self._least_width)) != self.cells.columns:
            places = self.places
            self._reset(columns=columns)
            with signals_blocked(self):
                for place in places[:1]:
                    self.select(place)
        width = event.size().width() // columns
        height = round(width * self._proportion)
        self.setIconSize(QSize(width - _PADDING, height - _PADDING))
        for header, size in zip(self._headers, (width, height + self.fontMetrics().height()), strict=True):
            header.setDefaultSectionSize(size)
        self._load_visible()

    def _reset(self, **changes: Any) -> None:
        self.cells.beginResetModel()
        vars(self.cells).update(changes)
        self.cells.endResetModel()

    def _load_visible(self) -> None:
        load, columns, top = self.load, self.cells.columns, self.rowAt(0)
        bottom = top + self.height() // self._headers[1].defaultSectionSize()
        near = range(max(top - 3, 0) * columns, min((bottom + 4) * columns, self.cells.count))
        if load is not None and (missing := [at for at in near if at not in self.cells.loaded]):
            self._panel.run(
                lambda _: load(missing),
                self._keep_new,
                doing="Loading thumbnails",
                lane="thumbnails",
                live=True,
            )

    def _keep_new(self, cells: Cells) -> None:
        """One that was set meanwhile is newer."""
        self.set_cells({at: cell for at, cell in cells.items() if at not in self.cells.loaded})

    def set_cells(self, cells: Cells) -> None:
        here, loaded = self.rowAt(0) * self.cells.columns, self.cells.loaded | cells
        self.cells.loaded = {
            at: loaded[at] for at in sorted(loaded, key=lambda at: abs(at - here))[:_CELLS_KEPT]
        }
        self.cells.layoutChanged.emit()
