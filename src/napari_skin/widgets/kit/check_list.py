"""A list of things to tick."""

from collections.abc import Collection, Mapping
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QListWidgetItem

from napari_skin.widgets.kit.controls import tooltip

_ROW_HEIGHT = 20


class CheckList(QListWidget):
    """Labels to tick, each standing for a value. A click anywhere on a row ticks it."""

    def __init__(self, tip: str, most_rows: int = 3) -> None:
        super().__init__()
        self.setToolTip(tooltip(tip))
        self.setStyleSheet(f"QListWidget::item {{ height: {_ROW_HEIGHT}px; margin: 0; padding: 0 2px; }}")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._most_rows = most_rows
        self._items: list[tuple[Any, QListWidgetItem]] = []
        self._by_user: dict[Any, bool] = {}
        self.itemChanged.connect(self._remember)

    @property
    def ticked(self) -> list[Any]:
        return [value for value, item in self._items if item.checkState() == Qt.CheckState.Checked]

    def set_options(self, options: Mapping[str, Any], ticked: Collection[Any]) -> None:
        """Refill without a signal. What the user has not ticked or unticked follows ``ticked``."""
        self._by_user = {value: on for value, on in self._by_user.items() if value in options.values()}
        self._items = []
        self.clear()
        for label, value in options.items():
            item = QListWidgetItem(label)
            on = self._by_user.get(value, value in ticked)
            item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
            self.addItem(item)
            self._items.append((value, item))
        self.setFixedHeight(_ROW_HEIGHT * max(1, min(len(options), self._most_rows)) + 6)

    def _remember(self, item: QListWidgetItem) -> None:
        self._by_user[self._items[self.row(item)][0]] = item.checkState() == Qt.CheckState.Checked

    def mouseReleaseEvent(self, event: Any) -> None:
        if item := self.itemAt(event.position().toPoint()):
            on = item.checkState() == Qt.CheckState.Checked
            item.setCheckState(Qt.CheckState.Unchecked if on else Qt.CheckState.Checked)
