"""The controls that say what "Find faces" looks for."""

from qtpy.QtCore import QObject, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QCheckBox, QColorDialog, QLabel, QSpinBox

from napari_skin.faces.settings import DEFAULT_METHOD, FACE_MODEL
from napari_skin.layers.shelf import shelf_of
from napari_skin.retrieval.query import Example, Query
from napari_skin.retrieval.settings import MEMORY, Rank
from napari_skin.widgets.kit.controls import (
    SIDE_BUTTON_WIDTH,
    Choice,
    Slider,
    Text,
    button,
    check_box,
    row,
    tooltip,
)
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.pickers import ModelPicker

_ALIKE_IN_COLOUR, _ALIKE_IN_SCALE = 0.3, 1.3
_ANY, _EXACTLY, _AT_LEAST = range(3)


class Range:
    """Two boxes, which filter nothing while they stand at their ends."""

    def __init__(self, lowest: int, highest: int, tip: str) -> None:
        self.low, self.high = (_whole_number(lowest, highest, start, tip) for start in (lowest, highest))
        between = QLabel("to")
        between.setFixedWidth(16)
        self.control = row(self.low, between, self.high)
        self.control.setToolTip(tooltip(tip))

    @property
    def value(self) -> tuple[int, int] | None:
        low, high = sorted((self.low.value(), self.high.value()))
        return None if (low, high) == (self.low.minimum(), self.high.maximum()) else (low, high)


class QueryControls(QObject):
    changed = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self._panel, form = panel, panel.form
        self.example: Example | None = None
        self.swatch, self.example_text = QLabel(), Text()
        self.swatch.setFixedSize(22, 22)
        self.colour_button = button("Colour…", "Use a colour as the example.", self._ask_colour)
        self.colour_button.setFixedWidth(SIDE_BUTTON_WIDTH)
        form.add("Example", row(self.swatch, self.example_text, self.colour_button, stretch=1))
        ranks = {"Skin colour": "similarity", "Face size": "scale", "Number of faces": "count"}
        self.rank = form.add("Rank by", Choice(ranks, "What puts a picture first."))
        tip = "Keep only pictures with this many faces."
        self.count_rule = Choice({"Any number": _ANY, "Exactly": _EXACTLY, "At least": _AT_LEAST}, tip)
        self.count = _whole_number(0, 99, 1, tip)
        form.add("Faces", row(self.count_rule, self.count))
        memory_tip = "The paper's m: 0 follows the example's colour, and 1 looks for skin in general."
        self.memory = form.add("Memory m", Slider(0, 1, MEMORY["similarity"], memory_tip))

        self.options = more = form.add_folded("Filters and options")
        self.alike_in_colour = check_box(
            "Skin colour", f"Keep faces with a similarity of {_ALIKE_IN_COLOUR} or more."
        )
        self.alike_in_scale = check_box(
            "Face size", f"Keep faces within {_ALIKE_IN_SCALE} times the example's size."
        )
        more.add("Alike in", row(self.alike_in_colour, self.alike_in_scale))
        self.monk = Range(1, 10, "Keep faces whose apparent colour is nearest to these Monk swatches.")
        self.ita = Range(-90, 90, "Keep faces whose apparent ITA (D65) lies in this range, in degrees.")
        more.add("Monk", self.monk.control)
        more.add("ITA", self.ita.control)
        methods = {"Appearance and colour": DEFAULT_METHOD, "Colour and shape (paper)": "colour"}
        self.method = more.add("Faces by", Choice(methods, "How a face is told from other things."))
        self.model = more.add("Model", ModelPicker(panel, FACE_MODEL))

        self.rank.currentIndexChanged.connect(self._on_rank)
        boxes = (self.count, self.monk.low, self.monk.high, self.ita.low, self.ita.high)
        for signal in (
            self.count_rule.currentIndexChanged,
            self.method.currentIndexChanged,
            self.alike_in_colour.toggled,
            self.alike_in_scale.toggled,
            self.memory.changed,
            self.model.picked,
            *(box.valueChanged for box in boxes),
        ):
            signal.connect(self._on_change)
        self.set_example(None, "Click a face in the viewer")

    def set_example(self, example: Example | None, description: str) -> None:
        self.example = example
        colour = _as_qt(example).name() if example and example.colour else "transparent"
        self.swatch.setStyleSheet(f"background: {colour}; border: 1px solid gray; border-radius: 3px;")
        self.example_text.setText(description)
        if example is not None and not (example.area_share if self.rank.value == "scale" else example.colour):
            self.rank.value = "similarity" if example.colour else "scale"
        self._on_change()

    def query(self) -> Query:
        """Until there is an example, it lists the pictures with faces."""
        example, rule = self.example, self.count_rule.value
        rank: Rank = "count" if example is None else self.rank.value
        any_face = rank == "count" and rule == _ANY
        return Query(
            example=example,
            rank=rank,
            memory=self.memory.value,
            faces=1 if any_face else None if rule == _ANY else self.count.value(),
            at_least=any_face or rule == _AT_LEAST,
            min_similarity=_ALIKE_IN_COLOUR if _in_force(self.alike_in_colour) else None,
            scale_within=_ALIKE_IN_SCALE if _in_force(self.alike_in_scale) else None,
            ita=self.ita.value,
            monk=self.monk.value,
            method=self.method.value,
            model=shelf_of(self._panel.viewer).get(self.model.name),
        )

    def _on_rank(self) -> None:
        self.memory.show_value(MEMORY[self.rank.value])
        if self.rank.value == "count" and self.count_rule.value == _ANY:
            self.count_rule.value = _EXACTLY
        self._on_change()

    def _on_change(self) -> None:
        has_colour = bool(self.example and self.example.colour)
        self.count.setEnabled(self.count_rule.value != _ANY)
        self.alike_in_colour.setEnabled(has_colour)
        self.alike_in_scale.setEnabled(bool(self.example and self.example.area_share))
        by_size_alone = (
            self.rank.value == "scale"
            and self.method.value != "colour"
            and not self.alike_in_colour.isChecked()
        )
        self.memory.setEnabled(has_colour and not by_size_alone)
        self.changed.emit()

    def _ask_colour(self) -> None:
        start = _as_qt(self.example) if self.example and self.example.colour else QColor("#a07e56")
        colour = QColorDialog.getColor(start, self._panel, "The skin colour to look for")
        if colour.isValid():
            self.set_example(Example((colour.redF(), colour.greenF(), colour.blueF())), colour.name())


def _in_force(box: QCheckBox) -> bool:
    return box.isEnabled() and box.isChecked()


def _as_qt(example: Example) -> QColor:
    return QColor.fromRgbF(*example.colour or ())


def _whole_number(lowest: int, highest: int, value: int, tip: str) -> QSpinBox:
    box = QSpinBox()
    box.setRange(lowest, highest)
    box.setValue(value)
    box.setKeyboardTracking(False)
    box.setAlignment(Qt.AlignmentFlag.AlignCenter)
    box.setToolTip(tooltip(tip))
    return box
