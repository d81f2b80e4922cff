"""The "Audit a data set" widget."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import CheckBox, LineEdit
from napari.components import ViewerModel
from napari.layers import Labels

import napari_skin as ns
from napari_skin.defaults import SUBFOLDERS
from napari_skin.errors import SkinError
from napari_skin.layers.autosave import save_all, savers
from napari_skin.tone.run import Measurements
from napari_skin.types import Progress
from napari_skin.widgets.audit_review import ReviewPage
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, button
from napari_skin.widgets.kit.layout import column, row, tabs
from napari_skin.widgets.kit.panel import CSV, Panel
from napari_skin.widgets.pickers import REGION_CHOICES

_TABLES = "Tables and COCO (*.csv *.tsv *.txt *.json);;All files (*)"
_LEAST_TAB_HEIGHT = 400


class AuditWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.measurements: Measurements | None = None
        self._measured: Path | None = None

        def table(label: str, empty: str, tip: str) -> PathPicker:
            ask = partial(dialogs.ask_file, self, f"Choose the {label.lower()}", _TABLES)
            return PathPicker("File…", ask, empty=empty, label=label, tooltip=tip)

        def folder(label: str, empty: str, tip: str) -> PathPicker:
            ask = partial(dialogs.ask_folder, self, f"Choose the {label.lower()}")
            return PathPicker("Folder…", ask, empty=empty, mode="d", label=label, tooltip=tip)

        self.folder = folder("Photographs", "None chosen", "The data set. Its subfolders are searched too.")
        self.boxes = table(
            "Boxes", "Find the faces", "COCO JSON, or a CSV file with image, x, y, width and height."
        )
        self.regions = folder(
            "Masks", "None", "Masks named after the photographs, to be measured as they are drawn."
        )
        self.groups = table("Groups", "None", "A CSV file with image and group.")
        self.by_subfolder = CheckBox(
            text="Each subfolder is a group", tooltip="In place of a table of groups."
        )
        self.scores = table("Scores", "None", "A CSV file with image, and your own model's scores or errors.")
        self.score = LineEdit(
            label="Their column", tooltip="It may be in the table of scores, of groups or of boxes."
        )
        self.score.native.setPlaceholderText("score or error")
        self.by = Choice(
            REGION_CHOICES, label="Measure", tooltip="What to look for, in the photographs or the boxes."
        )
        self.chart = CheckBox(
            text="Calibrate by colour charts", tooltip="Each photograph by its own, or its sitting's."
        )
        tip = "Write a table and its report. Only what has changed since the last time is measured."
        self.measure_button = button("Measure…", tip, self.guarded(self._measure), key="Alt+R", role="main")
        self.reviewing = ReviewPage(self)
        self.result, self.shown, self.grid = self.reviewing.result, self.reviewing.shown, self.reviewing.grid
        settings = column(
            self.folder,
            self.boxes,
            self.regions,
            self.groups,
            row(self.by_subfolder, label=" "),
            self.scores,
            self.score,
            self.by,
            row(self.chart, label=" "),
            self.measure_button,
        )
        settings.native.layout().addStretch()
        self.tabs = tabs({"Measure": settings, "Review": self.reviewing.page}, _LEAST_TAB_HEIGHT)
        self.lay_out(self.tabs, grows=[self.tabs])

        self.by_subfolder.changed.connect(lambda ticked: setattr(self.groups, "enabled", not ticked))
        self.result.changed.connect(lambda: self.tabs.setCurrentIndex(1))
        self.prepare_for(Labels)
        self.say("Choose the photographs, and what you know of them. Or open an earlier result under Review.")

    def _measure(self) -> None:
        if not isinstance(folder := self.folder.value, Path):
            self.say("Choose the photographs first.")
            return
        earlier, unsaved = self.reviewing.review, savers(self.viewer)
        suggestion = (
            str(earlier.path) if earlier and self._measured == folder else f"{folder.absolute()}-tones.csv"
        )
        if (path := dialogs.ask_save(self, "Save the table and its report", suggestion, CSV)) is None:
            return
        options: dict[str, Any] = {
            name: getattr(self, name).value for name in ("boxes", "regions", "scores", "by", "chart")
        }
        options["groups"] = SUBFOLDERS if self.by_subfolder.value else self.groups.value
        options["score"] = self.score.value.strip() or None

        def measure(progress: Progress) -> Measurements:
            save_all(unsaved)
            if earlier is not None:
                with suppress(SkinError):  # measuring again is the cure for whatever ails it
                    earlier.save()
            return ns.audit(folder, path, overwrite="table", progress=progress, **options)

        def show(measurements: Measurements) -> None:
            self.measurements, self._measured, failures = measurements, folder, len(measurements.faults)
            notes = [
                measurements.outcome,
                *measurements.notes,
                *[f"Files that failed: {failures:,}."] * bool(failures),
            ]
            self.tabs.setCurrentIndex(1)
            self.reviewing.open(path, " ".join(notes))

        self.run(measure, show, doing="Measuring")
