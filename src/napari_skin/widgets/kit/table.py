"""A DataFrame as a magicgui table, with formats, swatches and sorting by value."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from magicgui.widgets import Table
from psygnal import Signal
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate
from superqt.utils import signals_blocked

from napari_skin.widgets.kit.controls import rich_tip, swatch

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 500  # Qt makes an object of each cell


class Column(NamedTuple):
    title: str
    style: str = ""
    """A format specification, such as ".1f". With none, the value is text."""
    tip: str = ""
    swatch: str | None = None
    """The frame's column of "#rrggbb" colours to show beside this one."""


class ResultTable(Table):
    """Shows the ``columns`` of a DataFrame, whose index names the rows."""

    row_picked = Signal(object)
    """The index value of the row that the user chose."""

    def __new__(cls, *_: object) -> Self:
        return cast(Self, super().__new__(cls))

    def __init__(self, columns: Mapping[str, Column], tooltip: str, height: int = 140) -> None:
        super().__init__(tooltip=tooltip)
        self.frame: pd.DataFrame | None = None
        """All the rows, in the order shown."""
        self._columns, self._keys = columns, list[Any]()
        self.read_only, self.min_height, view = True, height, self.native
        view.setItemDelegate(QStyledItemDelegate(view))  # magicgui's would format the numbers again
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(22)
        header = self.header = view.horizontalHeader()
        header.setStyleSheet("QHeaderView::section { padding: 2px 4px; }")
        header.setMinimumSectionSize(28)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(lambda: self.show_frame(self.frame))
        view.itemSelectionChanged.connect(
            lambda: None if self.selected is None else self.row_picked.emit(self.selected)
        )
        self.show_frame(None)

    @property
    def selected(self) -> Any:
        """The index value of the selected row, or None."""
        return next(
            (self._keys[i.row()] for i in self.native.selectedIndexes() if i.row() < len(self._keys)), None
        )

    @selected.setter
    def selected(self, key: Any) -> None:
        if key in self._keys:
            self.native.selectRow(self._keys.index(key))

    def show_frame(self, frame: "pd.DataFrame | None", select: Any = None) -> None:
        """New rows, in the user's order. ``select`` or else the selection is kept, without a signal."""
        selected, section = self.selected if select is None else select, self.header.sortIndicatorSection()
        shown: dict[Any, Any] = {}
        if frame is not None:
            if 0 <= section < len(self._columns):
                rising = self.header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
                frame = frame.sort_values(list(self._columns)[section], ascending=rising, kind="stable")
            shown = frame[frame.index.isin([*frame.index[:_MOST_ROWS], selected])].to_dict("index")
        self.frame, self._keys = frame, list(shown)
        cells = [
            [_text(values[name], c.style) for name, c in self._columns.items()] for values in shown.values()
        ]
        if frame is not None and len(frame) > len(shown):
            cells.append([f"{len(frame) - len(shown):,} more", *[""] * (len(self._columns) - 1)])
        with signals_blocked(self.native):
            self.header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)  # or each cell would measure all
            self.native.clearSelection()
            self.value = {"data": cells, "index": (), "columns": [c.title for c in self._columns.values()]}
            self._decorate(list(shown.values()))
            self.selected = selected

    def _decorate(self, rows: list[dict[str, Any]]) -> None:
        for across, spec in enumerate(self._columns.values()):
            self.native.horizontalHeaderItem(across).setToolTip(rich_tip(spec.tip or spec.title))
            for down, values in enumerate(rows):
                item = self.native.item(down, across)
                if spec.style:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                if spec.swatch and values[spec.swatch]:
                    item.setIcon(swatch(values[spec.swatch]))
        self.header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header.setSectionResizeMode(
            0, QHeaderView.ResizeMode.Stretch
        )  # so that every figure stays in view


def _text(value: object, style: str) -> str:
    return "\N{EN DASH}" if value is None or str(value) in ("nan", "<NA>") else format(value, style)
