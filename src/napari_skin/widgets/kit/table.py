"""A sortable table of results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from napari_skin.widgets.kit.controls import tooltip

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Column:
    title: str
    style: str = ""
    """A format specification, such as ".1f". With none, the value is text."""
    tip: str = ""
    swatch: str | None = None
    """The table's column of "#rrggbb" colours to show beside this one."""


class _Rows(QAbstractTableModel):
    def __init__(self, columns: Mapping[str, Column]) -> None:
        super().__init__()
        self.columns = list(columns.items())
        self.frame: pd.DataFrame | None = None

    def rowCount(self, parent: Any = None) -> int:
        return 0 if self.frame is None else len(self.frame)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section][1]
        texts = {
            Qt.ItemDataRole.DisplayRole: column.title,
            Qt.ItemDataRole.ToolTipRole: tooltip(column.tip or column.title),
        }
        return texts.get(Qt.ItemDataRole(role))

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        assert self.frame is not None
        name, column = self.columns[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            value = self.frame[name].iat[index.row()]
            if value is None or str(value) in ("nan", "<NA>"):
                return "\N{EN DASH}"
            return format(value, column.style)
        if role == Qt.ItemDataRole.TextAlignmentRole and column.style:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Qt.ItemDataRole.DecorationRole and column.swatch:
            colour = self.frame[column.swatch].iat[index.row()]
            return _swatch(colour) if isinstance(colour, str) and colour else None
        return None


def _swatch(colour: str) -> QIcon:
    """The same when selected, since Qt would tint it."""
    square, icon = QPixmap(14, 14), QIcon()
    square.fill(QColor(colour))
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
        icon.addPixmap(square, mode)
    return icon


class Table(QTableView):
    """Shows the ``columns`` of a DataFrame, whose index names the rows."""

    row_picked = Signal(object)
    """The index value of the row that the user chose."""

    def __init__(self, columns: Mapping[str, Column], tip: str, height: int = 140) -> None:
        super().__init__()
        self._rows = _Rows(columns)
        self._quiet = False
        self.setModel(self._rows)
        self.setToolTip(tooltip(tip))
        self.setMinimumHeight(height)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        side, header = self.verticalHeader(), self.horizontalHeader()
        assert side is not None
        assert header is not None
        side.hide()
        side.setDefaultSectionSize(22)
        self.header: QHeaderView = header
        header.setStyleSheet("QHeaderView::section { padding: 2px 4px; }")
        header.setMinimumSectionSize(28)
        header.setResizeContentsPrecision(30)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)  # so that every figure stays in view
        header.setHighlightSections(False)
        header.setSectionsClickable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(lambda: self.show_frame(self.frame))

    @property
    def frame(self) -> "pd.DataFrame | None":
        """The rows, in the order shown."""
        return self._rows.frame

    @property
    def selected(self) -> Any:
        """The index value of the selected row, or None."""
        chosen = self.selectedIndexes()
        return self.frame.index[chosen[0].row()] if chosen and self.frame is not None else None

    def show_frame(self, frame: "pd.DataFrame | None") -> None:
        """New rows, in the user's sort order and with their selection kept. None clears the table."""
        selected, section = self.selected, self.header.sortIndicatorSection()
        if frame is not None and 0 <= section < len(self._rows.columns):
            rising = self.header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
            frame = frame.sort_values(self._rows.columns[section][0], ascending=rising, kind="stable")
        self._rows.beginResetModel()
        self._rows.frame = frame
        self._rows.endResetModel()
        self.select(selected)

    def select(self, key: Any) -> None:
        """Select the row with this index value, if there is one, without a signal."""
        self._quiet = True
        if self.frame is not None and key is not None and key in self.frame.index:
            self.selectRow(int((self.frame.index == key).argmax()))
        else:
            self.clearSelection()
        self._quiet = False

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._quiet and self.selected is not None:
            self.row_picked.emit(self.selected)
