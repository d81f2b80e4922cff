"""magicgui's controls, with the few habits that all the widgets want of them."""

import html
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from magicgui.widgets import (
    ComboBox,
    FileEdit,
    FloatSlider,
    FloatSpinBox,
    Label,
    LogSlider,
    PushButton,
    Select,
)
from magicgui.widgets.bases import ValuedContainerWidget
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QImage, QKeySequence, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QAbstractSpinBox, QBoxLayout, QComboBox, QSizePolicy, QSlider

from napari_skin.arrays import Array

RHO = "\N{GREEK SMALL LETTER RHO}"
ANY_HEIGHT = 16777215
"""Qt's maximum for a widget that has none."""

_SIDE_BUTTON_WIDTH, _LIST_ROW = 76, 20


def rich_tip(text: str) -> str:
    """``text`` as a tooltip that wraps, and in which users' text stays text."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>"


def swatch(colour: str) -> QIcon:
    (square := QPixmap(14, 14)).fill(QColor(colour))
    return untinted(square)


def as_qimage(picture: Array) -> QImage:
    """From uint8 RGB."""
    height, width = picture.shape[:2]
    return QImage(picture.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def untinted(picture: QPixmap) -> QIcon:
    """An icon that keeps its colours when it is selected."""
    (icon := QIcon(picture)).addPixmap(picture, QIcon.Mode.Selected)
    return icon


def button(
    text: str, tip: str, on_click: Callable[[], object] = lambda: None, *, key: str = "", role: str = ""
) -> PushButton:
    """``key``, such as "Alt+R", presses it while its widget is in front. Its ``role`` is "main" or "side"."""
    native_key = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
    made = PushButton(text=text, tooltip=f"{tip} ({native_key})" if key else tip)
    made.clicked.connect(lambda: on_click())
    made.native.setProperty("key", key)
    made.native.setProperty("main", role == "main")
    if role == "side":
        made.native.setFixedWidth(_SIDE_BUTTON_WIDTH)
    return made


class Text(Label):
    """A label that wraps, takes no room when it is empty, and reads no markup unless it is ``rich``."""

    def __init__(self, style: str = "", *, rich: bool = False, tooltip: str = "") -> None:
        super().__init__(tooltip=tooltip)
        self.native.setStyleSheet(f"QLabel {{ {style} }}")
        self.native.setTextFormat(Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
        self.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.native.setWordWrap(True)
        self.native.setMinimumWidth(40)  # or one long file name would widen the dock
        self.value = ""

    @property
    def value(self) -> str:
        return str(self.native.text())

    @value.setter
    def value(self, text: str) -> None:
        self.native.setText(text)
        self.native.setMaximumHeight(ANY_HEIGHT if text else 0)


class Choice(ComboBox):
    """Labels that stand for values. If ``options`` is a function, `reset_choices` asks it again."""

    def __init__(self, options: Mapping[str, Any] | Callable[[], Mapping[str, Any]], **settings: Any) -> None:
        self._options = options
        super().__init__(**settings)
        self.native.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.native.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.native.setMinimumContentsLength(6)

    def reset_choices(self, *_: Any) -> None:
        """magicgui's own loses the order, and the value of a layer that was renamed."""
        kept, options = self.value, self._options() if callable(self._options) else self._options
        if [(self.native.itemText(i), value) for i, value in enumerate(self.choices)] == list(
            options.items()
        ):
            return
        with self.changed.blocked():
            self.choices = ()
            self.choices = list(options.items())
            if kept in self.choices:
                self.value = kept
        if self.value != kept:
            self.changed.emit(self.value)


class Slider(ValuedContainerWidget[float]):
    """A slider beside a box for typing, which may go past the slider's ``ends`` to ``limits``."""

    def __init__(
        self,
        value: float,
        ends: tuple[float, float],
        *,
        limits: tuple[float, float] | None = None,
        decimals: int = 2,
        log: bool = False,
        **settings: Any,
    ) -> None:
        self._ends, (least, most) = ends, limits or ends
        self.slider = LogSlider(*ends, max_pos=1000) if log else FloatSlider(min=ends[0], max=ends[1])  # type: ignore[call-arg]
        self.slider.native.findChild(QAbstractSpinBox).hide()
        self.box = FloatSpinBox(min=least, max=most)
        box = self.box.native
        box.setDecimals(decimals)
        box.setRange(least, most)
        box.setKeyboardTracking(False)
        box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.setStyleSheet("min-width: 44px; max-width: 44px; padding: 1px 4px;")
        box.editingFinished.connect(box.clearFocus)  # or it would take Ctrl+Z for its own text
        super().__init__(widgets=[self.box, self.slider], layout="horizontal", labels=False, **settings)
        self.native.layout().setDirection(QBoxLayout.Direction.RightToLeft)
        self.margins = (0, 0, 0, 0)
        self.slider.changed.connect(self.set_value)
        self.box.changed.connect(self._on_box)
        self.show_value(value)

    def get_value(self) -> float:
        return float(self.box.value)

    def set_value(self, value: float) -> None:
        self.box.value = value

    def show_value(self, value: float) -> None:
        """Set the value without a signal."""
        with self.changed.blocked():
            self.box.native.setValue(value)
            self._on_box()

    def _on_box(self) -> None:
        if not self.slider.native.findChild(QSlider).isSliderDown():
            with self.slider.changed.blocked():
                self.slider.value = min(max(self.value, self._ends[0]), self._ends[1])
        self.changed.emit(self.value)


class CheckList(Select):
    """Names to tick. A click anywhere on a row ticks it."""

    def __init__(self, most_rows: int = 3, **settings: Any) -> None:
        self._most_rows, self._by_user = most_rows, dict[str, bool]()
        self._shown: list[str] = []
        super().__init__(**settings)
        self.native.setSelectionMode(QAbstractItemView.SelectionMode.MultiSelection)
        self.native.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.native.setStyleSheet(
            f"QListWidget::item {{ height: {_LIST_ROW}px; margin: 0; padding: 0 2px; background: none; }}"
        )
        self.changed.connect(self._on_change)

    def reset_choices(self, *_: Any) -> None:
        """Only `offer` changes them."""

    def offer(self, names: Sequence[str], ticked: Collection[str]) -> None:
        """Refill without a signal. What the user has not ticked or unticked follows ``ticked``."""
        with self.changed.blocked():
            self.choices = ()
            self.choices = list(names)
            self._shown = self.value = [name for name in names if self._by_user.get(name, name in ticked)]
        self._on_change()
        self.native.setFixedHeight(_LIST_ROW * max(1, min(len(names), self._most_rows)) + 6)

    def _on_change(self) -> None:
        before, self._shown = set(self._shown), self.value
        self._by_user |= {name: name not in before for name in before.symmetric_difference(self._shown)}
        for item in map(self.native.item, range(len(self))):
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setCheckState(Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)


class PathPicker(FileEdit):
    """A file or folder. A typed one counts once it is whole, and an empty one is None."""

    def __init__(
        self, text: str, ask: Callable[[], Path | None], *, empty: str, key: str = "", **settings: Any
    ) -> None:
        super().__init__(nullable=True, **settings)
        self.choose_btn.hide()
        choose = button(text, self.tooltip or "", lambda: self._take(ask()), key=key, role="side")
        self.native.layout().addWidget(choose.native)
        self.button, line = choose, self.line_edit.native
        line.setPlaceholderText(empty)
        line.setClearButtonEnabled(True)
        self.line_edit.changed.disconnect()
        self.line_edit.changed.connect(lambda text: None if text and line.isModified() else self._announce())
        line.editingFinished.connect(lambda: self._announce() if line.isModified() else None)

    def _take(self, path: Path | None) -> None:
        if path is not None:
            with self.line_edit.changed.blocked():
                self.value = path.absolute()
            self._announce()

    def _announce(self) -> None:
        self.line_edit.native.setModified(False)
        self.changed.emit(self.value)
