"""Small controls with the tooltips, sizes and text handling that all widgets share."""

import html
import math
from collections.abc import Callable, Mapping
from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSlider,
    QWidget,
)

SIDE_BUTTON_WIDTH = 76
"""For a button at the end of a row, so that the rows line up."""

ANY_HEIGHT = 16777215
"""Qt's maximum for a widget that has none."""


def tooltip(text: str) -> str:
    """``text`` as a tooltip that wraps, and in which users' text stays text."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>"


class Text(QLabel):
    """A wrapping label that never reads its text as markup, and takes no room when it is empty."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setMinimumWidth(40)  # or one long file name would widen the dock
        self.setText(text)

    def setText(self, text: str | None) -> None:
        super().setText(text)
        self.setMaximumHeight(ANY_HEIGHT if text else 0)


def button(
    text: str, tip: str, on_click: Callable[[], object], *, key: str = "", main: bool = False
) -> QPushButton:
    """``key``, such as "Alt+R", presses it while its widget is in front. The ``main`` button stands out."""
    made = QPushButton(text)
    made.setProperty("main", main)
    made.clicked.connect(lambda: on_click())
    if key:
        made.setProperty("key", key)  # its panel sets the shortcut while it is in front
        tip += f" ({QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)})"
    made.setToolTip(tooltip(tip))
    return made


def check_box(text: str, tip: str, *, checked: bool = False) -> QCheckBox:
    made = QCheckBox(text)
    made.setToolTip(tooltip(tip))
    made.setChecked(checked)
    return made


def row(*parts: QWidget, stretch: int | None = None) -> QWidget:
    """Controls side by side, sharing the width, or giving what is spare to the one at ``stretch``."""
    made = QWidget()
    layout = QHBoxLayout(made)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for position, part in enumerate(parts):
        layout.addWidget(part, int(stretch in (None, position)))
    return made


class Choice(QComboBox):
    """A drop-down list of labels, each standing for a value."""

    def __init__(self, options: Mapping[str, Any], tip: str) -> None:
        super().__init__()
        self.setToolTip(tooltip(tip))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumContentsLength(6)
        self._values: list[Any] = []
        self.set_options(options)

    @property
    def value(self) -> Any:
        """None while the list is empty."""
        return self._values[self.currentIndex()] if 0 <= self.currentIndex() < len(self._values) else None

    @value.setter
    def value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value))

    def set_options(self, options: Mapping[str, Any]) -> None:
        """Refill the list without a signal, keeping the value if it is still there."""
        kept = self.value
        blocked = self.blockSignals(True)
        self.clear()
        self._values = list(options.values())
        self.addItems(list(options))
        if kept in self._values:
            self.value = kept
        self.blockSignals(blocked)


class Slider(QWidget):
    """A slider beside a box for typing the value, which may go past the slider's ends to ``limits``."""

    changed = Signal(float)
    _STEPS = 1000

    def __init__(
        self,
        lowest: float,
        highest: float,
        value: float,
        tip: str,
        *,
        decimals: int = 2,
        logarithmic: bool = False,
        limits: tuple[float, float] | None = None,
    ) -> None:
        super().__init__()
        self.setToolTip(tooltip(tip))
        self._scale: Callable[[float], float] = math.log if logarithmic else float
        self._unscale: Callable[[float], float] = math.exp if logarithmic else float
        self._start, self._span = self._scale(lowest), self._scale(highest) - self._scale(lowest)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, self._STEPS)
        self.slider.setSingleStep(10)
        self.slider.setPageStep(100)
        self.box = QDoubleSpinBox()
        self.box.setDecimals(decimals)
        self.box.setRange(*(limits or (lowest, highest)))
        self.box.setKeyboardTracking(False)
        self.box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.box.setStyleSheet("min-width: 44px; max-width: 44px; padding: 1px 4px;")
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.slider, 1)
        layout.addWidget(self.box)
        self.slider.valueChanged.connect(self._on_slid)
        self.box.valueChanged.connect(self._on_value)
        # A box that kept the keys would take Ctrl+Z for its own text.
        self.box.editingFinished.connect(lambda: self.box.hasFocus() and self.slider.setFocus())
        self.show_value(value)

    @property
    def value(self) -> float:
        return self.box.value()

    @value.setter
    def value(self, value: float) -> None:
        self.box.setValue(value)

    def show_value(self, value: float) -> None:
        """Set the value without a signal."""
        blocked = self.blockSignals(True)
        self.box.setValue(value)
        self._on_value(self.value)
        self.blockSignals(blocked)

    def _on_slid(self, step: int) -> None:
        self.box.setValue(self._unscale(self._start + self._span * step / self._STEPS))

    def _on_value(self, value: float) -> None:
        if not self.slider.isSliderDown():
            blocked = self.slider.blockSignals(True)
            self.slider.setValue(round((self._scale(value) - self._start) / self._span * self._STEPS))
            self.slider.blockSignals(blocked)
        self.changed.emit(value)


class Facts(QLabel):
    """Names and their values, in two columns."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)

    def show_facts(self, facts: Mapping[str, str]) -> None:
        cell = '<td style="padding: 1px 12px 1px 0">{}</td>'.format
        rows = (
            f"<tr>{cell(html.escape(name))}{cell(html.escape(text))}</tr>" for name, text in facts.items()
        )
        self.setText(f"<table>{''.join(rows)}</table>" if facts else "")
