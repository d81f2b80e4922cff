"""The measured regions of "Measure skin tone": their table, and the chosen one's name, card and plot."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from magicgui.widgets import LineEdit
from napari.layers import Labels
from psygnal import Signal

from napari_skin import plots
from napari_skin.layers.tone import label_colours
from napari_skin.layers.tone_regions import name_region
from napari_skin.tone.palettes import Palette
from napari_skin.widgets.kit.controls import Text, button
from napari_skin.widgets.kit.layout import column, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, ResultTable
from napari_skin.widgets.tone_card import tone_card

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "region": Column("Label", tip="The label, and its colour on the layer.", swatch="painted"),
    "L": Column("L*", ".1f", "The median colour, and its lightness.", swatch="srgb"),
    "a": Column("a*", ".1f", "Median redness, under D65."),
    "b": Column("b*", ".1f", "Median yellowness, under D65."),
    "hue": Column("Hue", ".0f", "The hue angle, in degrees."),
    "ita": Column("ITA", ".1f", "The individual typology angle, in degrees. Higher is lighter."),
    "monk": Column("Monk", ".0f", "The nearest swatch of the Monk Skin Tone scale."),
    "pixels": Column("Pixels", ",d", "How many pixels were measured."),
}


class RegionsView:
    """Its `page` goes in a tab."""

    renamed = Signal()

    def __init__(self, panel: Panel, on_add: Callable[[], object]) -> None:
        self._panel = panel
        self._labels: Labels | None = None
        self._palette: Palette | None = None
        self.table = ResultTable(_COLUMNS, "A row for each label. Choose one to see more.", 70)
        self.name = LineEdit(tooltip="Name the chosen region, to follow it from visit to visit in a report.")
        self.add_button = button("Add region", "Paint another region with the brush.", on_add)
        self.card = Text(rich=True, tooltip="ΔE is the CIEDE2000 difference. IQR is the interquartile range.")
        self.plot = Plot(panel, 120)
        naming = row(self.name, self.add_button, stretch=0)
        self.page = column(self.table, naming, self.card, self.plot, grows=[self.table, self.plot])

        line = self.name.native  # a typed name counts once it is whole, and a script's at once
        line.setPlaceholderText("Name, such as left forearm")
        self.name.changed.connect(lambda: None if line.isModified() else self._rename())
        line.editingFinished.connect(lambda: self._rename() if line.isModified() else None)
        self.table.row_picked.connect(self._on_row)

    def clear(self) -> None:
        self._labels = None
        self.table.show_frame(None)
        self._show_selected()

    def show(self, rows: "pd.DataFrame", labels: Labels, palette: Palette | None) -> None:
        """The region that is being painted becomes the chosen one."""
        self._labels, self._palette, keys, has_names = labels, palette, rows["label"], any(rows["name"])
        if "plane" in rows:
            keys = rows["plane"].astype(str) + ": " + keys.astype(str)
        titles = rows["name"].where(rows["name"] != "", keys.astype(str)) if has_names else keys
        frame = rows.assign(region=titles, painted=label_colours(labels, rows["label"].to_numpy()))
        frame = frame.set_index(keys.rename(None))
        chosen = None if self.table.selected in frame.index else keys.iat[0]
        is_painting = labels.mode == "paint" and labels.selected_label in frame.index
        self.table.show_frame(frame, labels.selected_label if is_painting else chosen)
        for name in ("hue", "pixels"):  # to make room for names
            self.table.native.setColumnHidden(list(_COLUMNS).index(name), has_names)
        self._show_selected()

    def _on_row(self, key: Any) -> None:
        if self._labels is not None and self.table.frame is not None:
            self._labels.selected_label = int(self.table.frame["label"][key])
        self._show_selected()

    def _show_selected(self) -> None:
        frame, key = self.table.frame, self.table.selected
        self.card.value = "" if frame is None else tone_card(frame.loc[key], self._palette)
        self.name.enabled = frame is not None
        if not self.name.native.isModified():
            with self.name.changed.blocked():
                self.name.value = "" if frame is None else str(frame["name"][key])
        if frame is None:
            self.plot.show_drawing(None)
        else:
            ringed = key if len(frame) > 1 else None
            self.plot.show_drawing(lambda theme: plots.tone.plot_tones(frame, theme, selected=ringed))

    def _rename(self) -> None:
        self.name.native.setModified(False)
        self.name.native.clearFocus()  # or it would take napari's keys
        frame, key = self.table.frame, self.table.selected
        if frame is not None and key is not None:
            name_region(self._panel.viewer, int(frame["label"][key]), self.name.value, self._labels)
            self.renamed.emit()
