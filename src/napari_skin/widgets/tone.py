"""The "Measure skin tone" widget."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QTimer, QUrl
from qtpy.QtGui import QDesktopServices

from napari_skin.errors import SkinError
from napari_skin.labelling.records import REGIONS
from napari_skin.layers.current import current_of
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.handles import Viewer
from napari_skin.layers.photo import NO_PHOTOGRAPH, Photo, Plane
from napari_skin.layers.probability import hide_overlays
from napari_skin.layers.tone import (
    Measurable,
    add_regions,
    can_measure,
    label_colours,
    planes_without_regions,
    region_finder,
)
from napari_skin.layers.work import keepers_of
from napari_skin.runtime.progress import Progress
from napari_skin.tone.modes import DEFAULT_BY, By
from napari_skin.tone.palettes import Palette, load_palette
from napari_skin.tone.regions import Regions
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, button, check_box, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.pickers import LayerPicker, PhotoPicker
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, Table
from napari_skin.widgets.kit.work import SavedWorkRows
from napari_skin.widgets.tone_card import ToneCard

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from napari_skin.plots.theme import Theme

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
_NO_LABELS = "Press Find regions, or paint a Labels layer of your own."
_CAUTION = "Apparent colour under this photograph's light, in CIELAB (D65). Paint the labels to change it."
_CSV = "CSV (*.csv)"


class ToneWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.measurements: pd.DataFrame | None = None
        self._photo: Photo | None = None
        """Kept, so that a brush stroke does not read the pixels again."""
        self._edits = EditWatcher(self._request)
        self._soon = QTimer(self)  # one measurement for a burst of events, once napari has finished its own
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._measure)

        form = self.form
        self.photo = form.add("Photograph", PhotoPicker(self))
        self.by = Choice(
            {"Faces or skin": "auto", "Each face": "faces", "All the skin": "skin"},
            "Which regions to find. The first choice takes all the skin where there is no face.",
        )
        self.by.value = DEFAULT_BY
        find_tip = "Find the bare skin of cheeks and foreheads, or all the skin, as labels that you can edit."
        self.find_button = button("Find regions", find_tip, self.guarded(self._find), key="Alt+R", main=True)
        form.add("Measure", row(self.by, self.find_button, stretch=0))
        self.labels = form.add(
            "Labels",
            LayerPicker(
                self,
                lambda layer: can_measure(self.viewer, layer, self.photo.layer),
                "The Labels layer to measure, as it is drawn. Of skin labels, only the skin counts.",
                empty="None yet",
            ),
        )
        self.all_planes = form.add(
            "", check_box("All planes", "Find and measure on every plane of the stack.")
        )
        self.table = form.add_wide(
            Table(_COLUMNS, "A row for each label. Choose one to see more.", 96), grows=True
        )
        self.card = form.add_wide(ToneCard())
        self.plot = form.add_wide(Plot(self, 160), grows=True)
        self.save_button = button("Save table…", "Save every column as CSV.", self._save, key="Alt+E")
        report_tip = "Measure a folder of photographs, and write a CSV table and an HTML report."
        self.report_button = button("Report on a folder…", report_tip, self._report, key="Alt+O")
        form.add_wide(row(self.save_button, self.report_button))
        self.work = SavedWorkRows(self, self.photo, REGIONS)
        self.options = form.add_folded()
        self.swatches = Choice({"Monk only": None}, "Your own swatches, to compare with beside Monk's.")
        palette_tip = "Load a text file with a hexadecimal colour, and perhaps a name, on each line."
        self.palette_button = button("Load…", palette_tip, self.guarded(self._load_palette))
        self.options.add("Palette", row(self.swatches, self.palette_button, stretch=0))
        self.plot_button = self.options.add_wide(
            button(
                "Save plot…", "Save the plot as PNG or SVG.", lambda: self.plot.ask_and_save("skin-tone.png")
            )
        )

        self.photo.picked.connect(self._on_photo)
        self.photo.opened.connect(self.guarded(self._find))
        self.photo.altered.connect(self._on_altered)
        self.work.restored.connect(self._on_restored)
        self.labels.picked.connect(self._on_labels)
        self.by.activated.connect(self.guarded(self._find))
        self.all_planes.toggled.connect(self._on_all_planes)
        self.swatches.currentIndexChanged.connect(lambda: self._request())
        self.table.row_picked.connect(self._on_row)
        self.at_close(self._edits.stop)
        self.prepare_for("labels")
        self._on_photo()

    def _on_photo(self) -> None:
        layer = self.photo.layer
        self.jobs.stop("find")
        self._photo = None
        for control in (self.by, self.find_button):
            control.setEnabled(layer is not None)
        self.form.set_shown(self.all_planes, layer is not None and layer.ndim > 2)
        self.labels.refresh()
        self._on_labels()

    def _on_restored(self) -> None:
        for keeper in keepers_of(self.viewer, self.photo.layer, REGIONS):
            keeper.layer.visible = True
            self.labels.value = keeper.layer

    def _on_altered(self) -> None:
        self._photo = None
        self._request()

    def _on_labels(self) -> None:
        self._edits.watch(layer := self.labels.value)
        self._clear(NO_PHOTOGRAPH if self.photo.layer is None else _NO_LABELS if layer is None else "")
        self._request()

    def _on_all_planes(self) -> None:
        self.jobs.stop("main")
        self._request()

    def _request(self) -> None:
        self._soon.start(0)

    def _current_photo(self) -> Photo:
        self._photo = self._photo or self.photo.photo()
        return self._photo

    def _find(self) -> None:
        self._find_on(self._current_photo().planes(self.all_planes.isChecked()))

    def _find_on(self, planes: list[Plane]) -> None:
        photo = self._current_photo()
        work = region_finder(self.viewer, photo, planes, self.by.value, current_of(self.viewer).uses_work)
        self.run(work, partial(self._show_regions, photo), doing="Finding regions", lane="find")

    def _show_regions(self, photo: Photo, found: dict[Plane, Regions]) -> None:
        layer = add_regions(self.viewer, photo, found)
        self.viewer.layers.selection.active = layer
        self.labels.value = layer
        hide_overlays(self.viewer, photo.layer)
        self.measurements = None  # so that the note is said again
        self._request()

    def _measure(self) -> None:
        labels, all_planes = self.labels.value, self.all_planes.isChecked()
        if labels is None or self.photo.layer is None:
            return
        try:
            photo = self._current_photo()
            measurable = Measurable.of(photo, labels)
        except SkinError as error:
            self._clear(str(error))
            return
        if planes := planes_without_regions(labels, photo, all_planes):
            self._find_on(planes)
        else:
            self.run(
                partial(measurable.table, self.swatches.value, all_planes),
                self._show,
                doing="Measuring",
                live=True,
            )

    def _clear(self, message: str) -> None:
        self.jobs.stop("main")
        self.measurements = None
        self.table.show_frame(None)
        self._show_selected()
        self.say(message)

    def _show(self, table: "pd.DataFrame") -> None:
        if self.measurements is not None and table.equals(self.measurements):
            return
        found = table[table["label"] != 0]
        if found.empty:
            self.measurements = None
            self.table.show_frame(None)
            self.say(str(table["reason"].iat[0]))
        else:
            self.measurements = table
            names = found["label"]
            if "plane" in found:
                names = found["plane"].astype(str) + ": " + names.astype(str)
            painted = label_colours(self.labels.value, found["label"].to_numpy())
            self.table.show_frame(found.assign(region=names, painted=painted).set_index(names.rename(None)))
            if self.table.selected is None:
                self.table.select(names.iat[0])
            work = self.labels.value.metadata.get("work")
            self.say(f"From your {work}. {_CAUTION}" if work else _CAUTION)
        self._show_selected()

    def _on_row(self, key: Any) -> None:
        assert self.table.frame is not None
        self.labels.value.selected_label = int(self.table.frame.at[key, "label"])  # type: ignore[arg-type]
        self._show_selected()

    def _show_selected(self) -> None:
        frame, key = self.table.frame, self.table.selected
        self.card.show_row(None if frame is None else frame.loc[key], self.swatches.value)
        self.plot.show_drawing(
            None if frame is None else partial(_draw, frame, key if len(frame) > 1 else None)
        )
        for control in (self.save_button, self.plot_button):
            control.setEnabled(frame is not None)

    def _load_palette(self) -> None:
        if path := dialogs.ask_file(self, "Load a palette", "Palettes (*.txt *.csv *.tsv);;All files (*)"):
            palette = load_palette(path)
            self.swatches.set_options({"Monk only": None, f"Monk and {path.name}": palette})
            self.swatches.value = palette
            self._request()

    def _save(self) -> None:
        table = self.measurements
        if table is not None and (path := dialogs.ask_save(self, "Save the table", "skin-tone.csv", _CSV)):
            self.run(
                partial(_write_table, table, path),
                lambda _: self.say(f"Saved {path}."),
                doing="Saving",
                lane="save",
            )

    def _report(self) -> None:
        folder = dialogs.ask_folder(self, "The folder to measure")
        if folder and (
            path := dialogs.ask_save(self, "Save the table and its report", f"{folder}-tones.csv", _CSV)
        ):
            work = partial(_write_report, folder, path, self.by.value, self.swatches.value)
            self.run(work, self._show_report, doing="Measuring the folder", lane="report")

    def _show_report(self, written: tuple[Path, int]) -> None:
        page, failures = written
        self.say(f"Wrote {page}." + f" Files that failed: {failures:,}." * bool(failures))
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(page.absolute())))


def _draw(table: "pd.DataFrame", selected: object, theme: "Theme") -> "Figure":
    from napari_skin.plots.tone import plot_tones

    return plot_tones(table, theme, selected=selected)


def _write_table(table: "pd.DataFrame", path: Path, progress: Progress) -> None:
    from napari_skin.tone.survey import write_measurements

    write_measurements(table, path)


def _write_report(
    folder: Path, path: Path, by: By, palette: Palette | None, progress: Progress
) -> tuple[Path, int]:
    from napari_skin.plots.tone_report import report_paths, write_tone_report
    from napari_skin.tone.survey import measure_files

    report_paths(path, overwrite="table")
    survey = measure_files(folder, by=by, palette=palette, progress=progress)
    return write_tone_report(survey, path, overwrite="table"), len(survey.faults)
