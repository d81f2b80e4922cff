"""A column of labelled controls."""

from typing import TypeVar

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QToolButton, QWidget

Control = TypeVar("Control", bound=QWidget)

_LABEL_WIDTH = 70


class Form(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        self._grid.setColumnMinimumWidth(0, _LABEL_WIDTH)
        self._grid.setColumnStretch(1, 1)
        self._labels: dict[QWidget, QLabel] = {}
        self.has_growing_part = False

    def add(self, label: str, control: Control) -> Control:
        """A control with its label on the left."""
        line = self._grid.rowCount()
        self._labels[control] = QLabel(label)
        self._labels[control].setToolTip(control.toolTip())
        self._grid.addWidget(self._labels[control], line, 0)
        self._grid.addWidget(control, line, 1)
        return control

    def add_wide(self, control: Control, *, grows: bool = False) -> Control:
        """A control over the whole width. One that ``grows`` takes the spare height."""
        line = self._grid.rowCount()
        self._grid.addWidget(control, line, 0, 1, 2)
        self._grid.setRowStretch(line, int(grows))
        self.has_growing_part |= grows
        return control

    def add_folded(self, title: str = "Options") -> "FoldedForm":
        """A form that stays shut until its title is clicked. Its ``toggle`` is that title."""
        return self.add_wide(FoldedForm(self.add_wide(QToolButton()), title))

    def set_shown(self, control: QWidget, shown: bool) -> None:
        """Show or hide a control together with its label."""
        control.setVisible(shown)
        if control in self._labels:
            self._labels[control].setVisible(shown)


class FoldedForm(Form):
    def __init__(self, toggle: QToolButton, title: str) -> None:
        super().__init__()
        self.toggle = toggle
        self._title = title
        toggle.setObjectName("fold")
        toggle.setCheckable(True)
        toggle.setCursor(Qt.CursorShape.PointingHandCursor)
        toggle.setToolTip(f"Show or hide: {title.lower()}")
        toggle.toggled.connect(self._set_open)
        self._set_open(False)

    def set_title(self, title: str) -> None:
        self._title = title
        self._set_open(self.toggle.isChecked())

    def _set_open(self, is_open: bool) -> None:
        self.toggle.setText(f"{'▾' if is_open else '▸'} {self._title}")
        self.setVisible(is_open)
