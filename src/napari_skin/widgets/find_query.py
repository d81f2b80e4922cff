"""The controls that say what "Find faces" looks for."""

from functools import partial
from typing import Any

from magicgui.widgets import CheckBox, LineEdit, RangeSlider, SpinBox
from napari.components import ViewerModel
from qtpy.QtCore import Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QLabel
from superqt import QLabeledRangeSlider

from napari_skin.colorimetry import srgb
from napari_skin.defaults import FACE_MODEL, FRAMINGS, MEMORY, Rank
from napari_skin.retrieval.hits import Hit
from napari_skin.retrieval.query import Example, ExampleLike, Query, as_example
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, Slider, Text, button
from napari_skin.widgets.kit.layout import fold, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.pickers import FACE_METHODS, ModelPicker

_ALIKE_IN_COLOUR, _ALIKE_IN_SCALE = 0.3, 1.3
_RANKS = {"Skin colour": "similarity", "Face size": "scale", "Number of faces": "count"}
_FRAMINGS = {"Any framing": "any", **{name.capitalize(): name for name in FRAMINGS}, "No people": "nobody"}
_COUNT_RULES = {"Any number": "any", "Exactly": "exactly", "At least": "at least"}


class QueryPanel(Panel):
    """The half of the widget that makes a `Query`. Its ``query_parts`` are for the other half to lay out."""

    query_changed = Signal()

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__(viewer)
        self.example: Example | None = None
        self._swatch, self.example_text = QLabel(), Text()
        self._swatch.setFixedSize(22, 22)
        self.colour_button = button("Colour…", "Use a colour as the example.", self._ask_colour, role="side")
        self.rank = Choice(_RANKS, tooltip="What puts a picture first.")
        tip = "Keep only pictures with this many faces."
        self.count_rule, self.faces = Choice(_COUNT_RULES, tooltip=tip), SpinBox(value=1, max=99, tooltip=tip)
        tip = "Avrithis et al.'s m: 0 follows the example's colour, and 1 looks for skin in general."
        self.memory = Slider(MEMORY["similarity"], (0, 1), label="Memory m", tooltip=tip)
        tip = f"Keep faces with a similarity of {_ALIKE_IN_COLOUR} or more."
        self.alike_in_colour = CheckBox(text="Skin colour", tooltip=tip)
        tip = f"Keep faces within {_ALIKE_IN_SCALE} times the example's size."
        self.alike_in_scale = CheckBox(text="Face size", tooltip=tip)
        tip = "Keep faces whose apparent colour is nearest to these Monk swatches."
        self.monk = RangeSlider(value=(1, 10), min=1, max=10, label="Monk", tooltip=tip)
        tip = "Keep faces whose apparent ITA (D65) lies in this range, in degrees."
        self.ita = RangeSlider(value=(-90, 90), min=-90, max=90, label="ITA", tooltip=tip)
        for slider in (self.monk, self.ita):
            slider.native.setEdgeLabelMode(QLabeledRangeSlider.EdgeLabelMode.NoLabel)
        self.method = Choice(FACE_METHODS, label="Faces by", tooltip="How a face is told from other things.")
        self.model = ModelPicker(self, FACE_MODEL)
        alike = row(self.alike_in_colour, self.alike_in_scale, label="Alike in")
        self.framing = Choice(
            _FRAMINGS, tooltip="Keep pictures by their largest face, or those with no face and no skin."
        )
        tip = "Keep pictures whose largest face has this size, in hundredths: the root of its share of the area."
        self.face_size = RangeSlider(value=(0, 100), min=0, max=100, label="Face size %", tooltip=tip)
        self.skin = RangeSlider(
            value=(0, 100), min=0, max=100, label="Skin %", tooltip="Keep pictures with this share of skin."
        )
        for slider in (self.face_size, self.skin):
            slider.native.setEdgeLabelMode(QLabeledRangeSlider.EdgeLabelMode.NoLabel)
        ask = partial(dialogs.ask_folder, self, "Choose a subfolder")
        self.subfolder = PathPicker(
            "Choose…", ask, empty="All", mode="d", label="Subfolder", tooltip="Keep pictures under it."
        )
        tip = "Keep photographs that were taken in this time: 2019, 2019-05 or 2019-05-17."
        self.since, self.until = LineEdit(tooltip=tip), LineEdit(tooltip=tip)
        self.since.native.setPlaceholderText("From")
        self.until.native.setPlaceholderText("To")
        self.fold_bursts = CheckBox(
            text="Fold bursts", value=True, tooltip="One hit for each burst, and each shot of a clip."
        )
        self.with_segments = CheckBox(text="Open with segments", tooltip="Outline a hit's segments too.")
        self.options = fold(
            "Filters and options",
            self.subfolder,
            row(self.since, self.until, label="Taken"),
            self.face_size,
            self.skin,
            alike,
            self.monk,
            self.ita,
            self.memory,
            self.method,
            self.model.row,
            row(self.fold_bursts, self.with_segments),
        )
        self.query_parts = (
            row(self._swatch, self.example_text, self.colour_button, label="Example", stretch=1),
            row(self.rank, self.framing, label="Rank by"),
            row(self.count_rule, self.faces, label="Faces"),
            self.options,
        )

        self.rank.changed.connect(self._on_rank)
        for control in (
            self.count_rule,
            self.faces,
            self.memory,
            alike,
            self.monk,
            self.ita,
            self.method,
            self.model,
            self.framing,
            self.face_size,
            self.skin,
            self.subfolder,
            self.since,
            self.until,
            self.fold_bursts,
        ):
            control.changed.connect(self._on_change)
        self.set_example(None, "Click a face in the viewer")

    def set_example(self, given: ExampleLike | Hit | None, description: str = "") -> None:
        """From anything that `Index.search` takes as an example."""
        example = self.example = None if given is None else as_example(given)
        self._swatch.setStyleSheet(
            f"background: {self._colour('transparent')}; border: 1px solid gray; border-radius: 3px;"
        )
        self.example_text.value = description or self._colour("")
        if example is not None and not (example.area_share if self.rank.value == "scale" else example.colour):
            self.rank.value = "similarity" if example.colour else "scale"
        if example is not None and self.framing.value == "nobody":
            self.framing.value = "any"
        self._on_change()

    def query(self) -> Query:
        """Until there is an example, it lists the pictures with faces, or all that pass the filters."""
        rank: Rank = "count" if self.example is None else self.rank.value
        rule = self.count_rule.value
        any_face = rank == "count" and rule == "any"
        where: dict[str, Any] = {
            name: getattr(self, name).value.strip() or None for name in ("since", "until")
        }
        where |= {
            "subfolder": self.subfolder.value,
            "skin": _narrowed(self.skin, 100),
            "fold": self.fold_bursts.value,
        }
        if (framing := self.framing.value) == "nobody":
            return Query(rank="count", faces=0, nobody=True, **where)
        fewest = int(not any(where[name] for name in ("since", "until", "subfolder", "skin")))
        return Query(
            **where,
            size=_narrowed(self.face_size, 100) if framing == "any" else framing,
            example=self.example,
            rank=rank,
            memory=self.memory.value,
            faces=fewest if any_face else None if rule == "any" else self.faces.value,
            at_least=any_face or rule == "at least",
            min_similarity=_ALIKE_IN_COLOUR
            if self.alike_in_colour.enabled and self.alike_in_colour.value
            else None,
            scale_within=_ALIKE_IN_SCALE
            if self.alike_in_scale.enabled and self.alike_in_scale.value
            else None,
            ita=_narrowed(self.ita),
            monk=_narrowed(self.monk),
            method=self.method.value,
            model=self.model.model,
        )

    def _on_rank(self) -> None:
        self.memory.show_value(MEMORY[self.rank.value])
        if self.rank.value == "count" and self.count_rule.value == "any":
            self.count_rule.value = "exactly"
        self._on_change()

    def _on_change(self) -> None:
        has_colour = self.alike_in_colour.enabled = bool(self.example and self.example.colour)
        self.alike_in_scale.enabled = bool(self.example and self.example.area_share)
        self.face_size.enabled = self.framing.value == "any"
        self.faces.enabled = self.count_rule.value != "any"
        heeds_colour = (
            self.rank.value != "scale" or self.method.value == "colour" or self.alike_in_colour.value
        )
        self.memory.enabled = has_colour and heeds_colour
        self.query_changed.emit()

    def _colour(self, otherwise: str) -> str:
        return srgb.to_hex([self.example.colour])[0] if self.example and self.example.colour else otherwise

    def _ask_colour(self) -> None:
        if (
            colour := QColorDialog.getColor(
                QColor(self._colour("#a07e56")), self, "The skin colour to look for"
            )
        ).isValid():
            self.set_example(colour.name())


def _narrowed(slider: RangeSlider, unit: int = 1) -> Any:
    """A range filters nothing while it stands at its ends."""
    return (
        None if tuple(slider.value) == (slider.min, slider.max) else tuple(end / unit for end in slider.value)
    )
