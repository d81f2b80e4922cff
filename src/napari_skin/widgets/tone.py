"""The "Measure skin tone" widget."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from superqt.utils import qdebounced

import napari_skin as ns
from napari_skin.errors import SkinError
from napari_skin.labelling.records import REGIONS
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.current import current_of
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.photo import NO_PHOTOGRAPH, Photo, Plane
from napari_skin.layers.probability import hide_overlays
from napari_skin.layers.tone import LabelledPhoto, can_measure
from napari_skin.layers.tone_regions import (
    add_regions,
    are_tone_regions,
    planes_without_regions,
    region_finder,
    regions_to_paint,
)
from napari_skin.layers.work import savers_of
from napari_skin.tone.measuring import Meter
from napari_skin.tone.palettes import Palette, load_palette
from napari_skin.tone.regions import Regions
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, button
from napari_skin.widgets.kit.layout import fold, row, tabs
from napari_skin.widgets.kit.panel import CSV, Panel
from napari_skin.widgets.pickers import REGION_CHOICES, PhotoPicker
from napari_skin.widgets.saved_work import SavedWorkRows
from napari_skin.widgets.tone_calibration import CalibrationControls
from napari_skin.widgets.tone_regions import RegionsView

if TYPE_CHECKING:
    import pandas as pd

_LEAST_TAB_HEIGHT = 335
_FOUND_UNDER = "found under calibration"
_NO_LABELS = "Press Find regions, or paint a Labels layer of your own."
_CAUTION = "Apparent colour under this photograph's light, in CIELAB (D65). Paint the labels to change it."


class ToneWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.measurements: pd.DataFrame | None = None
        self._photo: Photo | None = None
        """Kept, so that a brush stroke does not read the pixels again."""
        self._palette: Palette | None = None
        self._palette_path: object = None
        # One measurement for a burst of events, once napari has finished its own.
        self._request = qdebounced(self._measure, timeout=0, parent=self)
        self._edits = EditWatcher(self._request)

        self.photo = PhotoPicker(self)
        tip = "Which regions to find. The first choice takes all the skin where there is no face."
        self.by = Choice(REGION_CHOICES, tooltip=tip)
        tip = "Find the bare skin of cheeks and foreheads, or all the skin, as labels that you can edit."
        self.find_button = button("Find regions", tip, self.guarded(self._find), key="Alt+R", role="main")
        tip = "The Labels layer to measure, as it is drawn. Of skin labels, only the skin counts."
        self.labels = Choice(self._measurable_layers, label="Labels", tooltip=tip)
        self.labels.native.setPlaceholderText("None yet")
        self.all_planes = CheckBox(text="All planes", tooltip="Find and measure on every plane of the stack.")
        regions = self._regions = RegionsView(self, self.guarded(self._add))
        self.table, self.card, self.plot = regions.table, regions.card, regions.plot
        self.region_name, self.add_button = regions.name, regions.add_button
        self.save_button = button("Save table…", "Save every column as CSV.", self._save, key="Alt+E")
        tip = "Measure a folder of photographs, and write a CSV table and an HTML report."
        self.report_button = button("Report on a folder…", tip, self._report, key="Alt+O")
        self.work = SavedWorkRows(self, self.photo, REGIONS)
        self.use_work = self.work.use
        ask = partial(dialogs.ask_file, self, "Load a palette", "Palettes (*.txt *.csv *.tsv);;All files (*)")
        tip = "Your own swatches, beside Monk's: a hexadecimal colour, and perhaps a name, on each line."
        self.palette_file = PathPicker("Load…", ask, empty="Monk only", label="Palette", tooltip=tip)
        self.plot_button = button(
            "Save plot…", "Save it as PNG or SVG.", lambda: self.plot.ask_and_save("skin-tone.png")
        )
        self.calibrating = CalibrationControls(self, self.photo, self.work, self._current_photo)
        self.calibrate_by, self.edition = self.calibrating.source, self.calibrating.edition
        self.reference_file, self.reflectance = self.calibrating.reference_file, self.calibrating.reflectance
        self.tabs = tabs({"Regions": regions.page, "Calibration": self.calibrating.page}, _LEAST_TAB_HEIGHT)
        self.options = fold("Options", self.palette_file, self.plot_button)
        self.lay_out(
            self.photo.row,
            row(self.by, self.find_button, label="Measure", stretch=0),
            self.labels,
            self.calibrating.row,
            self.all_planes,
            self.tabs,
            row(self.save_button, self.report_button),
            *self.work.parts,
            self.options,
            grows=[self.tabs],
        )

        self.photo.picked.connect(self._on_photo)
        self.photo.opened.connect(self.guarded(self._find))
        self.photo.altered.connect(self._on_altered)
        self.work.restored.connect(self._on_restored)
        self.labels.changed.connect(self._on_labels)
        self.by.changed.connect(self.guarded(self._find))
        self.all_planes.changed.connect(self._on_all_planes)
        self.palette_file.changed.connect(self.guarded(self._load_palette))
        self.calibrating.changed.connect(self._on_calibration)
        self.calibrate_by.changed.connect(lambda: self.tabs.setCurrentIndex(int(self.calibrating.is_own)))
        regions.renamed.connect(lambda: self._request())
        self.on_layers(self.labels.reset_choices)
        self.listen(self.viewer.layers.selection.events.active, self._follow_selection)
        self.at_close(self._edits.stop)
        self.prepare_for(Labels)
        self._on_photo()
        self._follow_selection()
        self.work.refresh()

    def _measurable_layers(self) -> dict[str, Layer]:
        return {
            c.name: c for c in reversed(self.viewer.layers) if can_measure(self.viewer, c, self.photo.layer)
        }

    def _follow_selection(self) -> None:
        if (active := self.viewer.layers.selection.active) in self.labels.choices:
            self.labels.value = active

    def _on_photo(self) -> None:
        layer = self.photo.layer
        self.jobs.stop("find")
        self._photo = None
        for control in (self.by, self.find_button, self.add_button):
            control.enabled = layer is not None
        self.all_planes.visible = self.photo.is_stack
        self.labels.reset_choices()
        self._on_labels()
        self.calibrating.restart()

    def _on_restored(self) -> None:
        for saver in savers_of(self.viewer, self.photo.photo().layer, REGIONS):
            saver.layer.visible = True
            self.labels.value = saver.layer

    def _on_altered(self) -> None:
        self._photo = None
        if self.calibrate_by.value != "none":
            self.calibrating.restart()
        self._request()

    def _on_calibration(self) -> None:
        bar = self.tabs.tabBar()
        assert bar is not None
        bar.setVisible(self.calibrate_by.value != "none")
        if self.calibrating.awaited:
            self.jobs.stop("find")
            self._clear(self.calibrating.awaited)
        elif self.photo.layer is not None:
            labels = self.labels.value
            is_stale = self.calibrating.calibration != (labels and labels.metadata.get(_FOUND_UNDER))
            if is_stale and (labels is None or are_tone_regions(labels)):
                self._find_on(self._current_photo().planes(self.all_planes.value), select=False)
            else:
                self._on_labels()

    def _add(self) -> None:
        self.labels.value = regions_to_paint(self.viewer, self._current_photo())
        self.say("Paint the region with the brush, and then name it.")

    def _on_labels(self) -> None:
        self._edits.watch(layer := self.labels.value)
        self._clear(NO_PHOTOGRAPH if self.photo.layer is None else _NO_LABELS if layer is None else "")
        self._request()

    def _on_all_planes(self) -> None:
        self.jobs.stop("main")
        self._request()

    def _current_photo(self) -> Photo:
        self._photo = self._photo or self.photo.photo()
        return self._photo

    def _find(self) -> None:
        self._find_on(self._current_photo().planes(self.all_planes.value))

    def _find_on(self, planes: list[Plane], *, select: bool = True) -> None:
        if awaited := self.calibrating.awaited:
            self.say(awaited)
            return
        photo, calibration = self._current_photo(), self.calibrating.calibration
        uses_work = current_of(self.viewer).uses_work or not select  # only a press replaces edited regions
        work = region_finder(self.viewer, photo, planes, self.by.value, uses_work, calibration)

        def show(found: dict[Plane, Regions]) -> None:
            layer = add_regions(self.viewer, photo, found)
            layer.metadata[_FOUND_UNDER] = calibration
            if select:
                self.viewer.layers.selection.active = layer
                self.tabs.setCurrentIndex(0)
            self.labels.value = layer
            hide_overlays(self.viewer, photo.layer)
            self.measurements = None  # so that the note is said again
            self._request()

        self.run(work, show, doing="Finding regions", lane="find")

    def _measure(self) -> None:
        labels, all_planes = self.labels.value, self.all_planes.value
        if self.calibrating.awaited:
            self._clear(self.calibrating.awaited)
            return
        if labels is None or self.photo.layer is None:
            return
        try:
            photo = self._current_photo()
            labelled = LabelledPhoto.of(photo, labels)
        except SkinError as error:
            self._clear(str(error))
            return
        if planes := planes_without_regions(labels, photo, all_planes):
            self._find_on(planes)
        else:
            self.run(
                partial(labelled.table, Meter(self._palette, self.calibrating.calibration), all_planes),
                self._show,
                doing="Measuring",
                live=True,
            )

    def _clear(self, message: str) -> None:
        self.jobs.stop("main")
        self._show_nothing(message)

    def _show_nothing(self, message: str) -> None:
        self.measurements = None
        self.save_button.enabled = self.plot_button.enabled = False
        self._regions.clear()
        self.say(message)

    def _show(self, table: "pd.DataFrame") -> None:
        if self.measurements is not None and table.equals(self.measurements):
            return
        if (found := table[table["label"] != 0]).empty:
            self._show_nothing(str(table["reason"].iat[0]))
            return
        self.measurements = table
        self.save_button.enabled = self.plot_button.enabled = True
        self._regions.show(found, self.labels.value, self._palette)
        work, calibration = self.labels.value.metadata.get("work"), self.calibrating.calibration
        basis = _CAUTION if calibration is None else f"Calibrated by the {calibration.name}, in CIELAB (D65)."
        self.say(f"From your {work}. " * bool(work) + (found["flags"].iat[0] or basis))

    def _load_palette(self) -> None:
        try:
            path = self.palette_file.value
            self._palette = load_palette(path) if isinstance(path, Path) else None
            self._palette_path = path
            self._request()
        finally:  # a file that cannot be used leaves the one before it in force
            with self.palette_file.changed.blocked():
                self.palette_file.line_edit.value = str(self._palette_path or "")

    def _save(self) -> None:
        if (table := self.measurements) is not None:
            self.save_table("Save the table", "skin-tone.csv", lambda: table)

    def _report(self) -> None:
        folder = dialogs.ask_folder(self, "The folder to measure")
        path = folder and dialogs.ask_save(self, "Save the table and its report", f"{folder}-tones.csv", CSV)
        calibrating = self.calibrating
        options: dict[str, Any] = {"by": self.by.value, "palette": self._palette, "chart": calibrating.is_own}
        options |= {"calibration": calibrating.borrowed, "reference": calibrating.reference}
        savers_now = savers(self.viewer)

        def write(progress: Progress) -> tuple[Path, int]:
            assert folder is not None
            assert path is not None
            save_all(savers_now)
            measured = ns.audit(folder, path, overwrite="table", progress=progress, **options)
            return path.with_suffix(".html"), len(measured.faults)

        if path:
            self.run(write, self._show_report, doing="Measuring the folder", lane="report")

    def _show_report(self, written: tuple[Path, int]) -> None:
        page, failures = written
        self.say(
            f"Wrote {page}. Review it in “Audit a data set”."
            + f" Files that failed: {failures:,}." * bool(failures)
        )
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(page.absolute())))
