"""The calibration of "Measure skin tone": choosing one, marking a chart or a grey card, and showing the fit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import FloatSpinBox
from napari.layers import Shapes
from numpy.typing import ArrayLike
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_skin import plots
from napari_skin.calibration.calibrating import NO_CHART, calibrate
from napari_skin.calibration.calibration import Calibration, load_calibration
from napari_skin.calibration.chart import Chart
from napari_skin.calibration.sittings import GREY_CARD
from napari_skin.defaults import GREY_REFLECTANCE
from napari_skin.errors import SkinError
from napari_skin.labelling.records import GREY
from napari_skin.layers.autosave import saver_of
from napari_skin.layers.calibration import (
    CHART_ROLE,
    chart_layer,
    chart_of,
    grey_card,
    marked_corners,
    offer_corners,
    show_outline,
    show_patches,
)
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import remove_results, take_up_brush, warm_up
from napari_skin.layers.work import savers_of
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, Text, button
from napari_skin.widgets.kit.layout import column, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.pickers import PhotoPicker
from napari_skin.widgets.saved_work import SavedWorkRows

_OWN = {"None": "none", "By its chart": "chart", "By a grey card": "grey"}
_EDITIONS = {"Not known": "auto", "After November 2014": "after-2014", "Before November 2014": "before-2014"}
_CLICK = "Click the four outer corners of its patches, in any order."
_PAINT = "Paint the grey card with the brush."
_LANE = "calibration"


class CalibrationControls:
    """Its `row` goes among a panel's controls, and its `page` in a tab."""

    changed = Signal()
    """Another `calibration` is in force, or one is awaited."""

    def __init__(
        self, panel: Panel, picker: PhotoPicker, work: SavedWorkRows, photo: Callable[[], Photo]
    ) -> None:
        self._panel, self._picker, self._work, self._photo = panel, picker, work, photo
        self.calibration: Calibration | None = None
        self.awaited = ""
        """What must happen before there can be numbers; empty if nothing must."""
        self._made: dict[str, Calibration] = {}
        self._clicks: list[tuple[int, int]] | None = None
        self._heard: list[Shapes] = []
        self._is_showing = False
        self._timer = QTimer(panel)  # superqt's debouncer fails if napari runs the event loop meanwhile
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(panel.guarded(self._refresh))
        self._edits = EditWatcher(self.refresh_soon)

        tip = "Turn apparent colour into true colour, by this photograph or by another of its sitting."
        self.source = Choice(
            lambda: _OWN | {f"From {name}": f"from {name}" for name in self._made}, tooltip=tip
        )
        self.load_button = button("Load…", "Use a saved calibration.", panel.guarded(self._load), role="side")
        self.row = row(self.source, self.load_button, label="Calibration", stretch=0)
        self.summary, self.plot = Text(), Plot(panel, 150)
        self.edition = Choice(
            _EDITIONS, label="Edition", tooltip="When the chart was made, as printed on its back."
        )
        ask = partial(
            dialogs.ask_file, panel, "Load the chart's colours", "Tables (*.csv *.txt *.cie);;All files (*)"
        )
        tip = "Your own measurements of the chart: CIELAB under D50, as CSV or CGATS."
        self.reference_file = PathPicker("Load…", ask, empty="The maker's", label="Colours", tooltip=tip)
        self.reflectance = FloatSpinBox(
            value=100 * GREY_REFLECTANCE,
            min=2,
            max=100,
            step=1,
            label="Reflects (%)",
            tooltip="As printed on the card.",
        )
        self.reflectance.native.setKeyboardTracking(False)
        self.corners_button = button(
            "Click corners", "Mark the chart anew, by its four corners.", self._ask_for_clicks
        )
        self.save_button = button("Save calibration…", "For other photographs of this sitting.", self._save)
        buttons = row(self.corners_button, self.save_button)
        self.page = column(
            self.summary,
            self.plot,
            self.edition,
            self.reference_file,
            self.reflectance,
            buttons,
            grows=[self.plot],
        )

        self.source.changed.connect(self.restart)
        self.edition.changed.connect(self.restart)
        self.reference_file.changed.connect(self.restart)
        self.reflectance.changed.connect(self._on_reflectance)
        work.restored.connect(lambda: self.refresh_soon() if self.source.value == "grey" else None)
        panel.on_canvas_click(self._on_click)
        panel.at_close(self._stop_hearing)

    @property
    def reference(self) -> str | Path:
        return (
            self.reference_file.value
            if isinstance(self.reference_file.value, Path)
            else str(self.edition.value)
        )

    @property
    def is_own(self) -> bool:
        """Whether each photograph is calibrated by itself."""
        return self.source.value in ("chart", "grey")

    @property
    def borrowed(self) -> Calibration | None:
        return (
            self._made.get(self.source.value.removeprefix("from "))
            if self.source.value not in _OWN.values()
            else None
        )

    def restart(self) -> None:
        """For another photograph or another choice. No number of the one before may stay."""
        self._stop_hearing()
        self._panel.jobs.stop(_LANE)
        self._clicks = None
        is_wanted = self.source.value != "none" and self._picker.layer is not None
        self._settle(None, "Calibrating…" * is_wanted)
        if is_wanted:
            self.refresh_soon()

    def refresh_soon(self) -> None:
        self._timer.start(0)

    def _refresh(self) -> None:
        if self._picker.layer is None or self.source.value == "none":
            return
        photo, viewer = self._photo(), self._panel.viewer
        if self.source.value == "chart":
            if self._clicks is None:
                self._fit_chart(marked_corners(viewer, photo))
        elif self.source.value == "grey":
            self._fit_grey(photo)
        elif borrowed := self.borrowed:
            self._panel.run(
                lambda _: borrowed.why_not_for(photo.capture),
                lambda why: self._settle(None if why else borrowed, why),
                doing="Calibrating",
                lane=_LANE,
            )

    def _fit_chart(self, corners: ArrayLike | None) -> None:
        photo, reference = self._photo(), self.reference

        def fit(_: Progress) -> tuple[Chart | None, Calibration | None, str]:
            chart = None
            try:
                warm_up(Shapes)
                chart = chart_of(photo, corners)
                return (
                    chart,
                    calibrate(photo.capture, corners=chart, reference=reference) if chart else None,
                    "",
                )
            except SkinError as error:
                return chart, None, str(error)

        def show(result: tuple[Chart | None, Calibration | None, str]) -> None:
            chart, calibration, fault = result
            if chart is not None:
                show_patches(self._panel.viewer, photo, chart, calibration)
                self._panel.soon(partial(finish, chart, calibration, fault), _LANE)
            elif chart_layer(self._panel.viewer, photo) is None:
                self._ask_for_clicks(fault or NO_CHART)
            else:
                self._settle(calibration, fault)

        def finish(chart: Chart, calibration: Calibration | None, fault: str) -> None:
            self._is_showing = True
            outline = show_outline(self._panel.viewer, photo, chart)
            self._is_showing = False
            if outline not in self._heard:
                self._heard.append(outline)
                outline.events.data.connect(self._on_drag)
                offer_corners(self._panel.viewer, outline)
            self._settle(calibration, fault)

        self._panel.run(fit, show, doing="Calibrating", lane=_LANE)

    def _fit_grey(self, photo: Photo) -> None:
        viewer = self._panel.viewer
        if not self._work.is_restored:
            return  # a saved card must come back first
        layer = grey_card(viewer, photo)
        self._edits.watch(layer)
        saver = saver_of(layer)
        assert saver is not None
        with self.reflectance.changed.blocked():
            notes = saver.notes.setdefault(photo.plane, {GREY_CARD: self.reflectance.value / 100})
            self.reflectance.value = 100 * notes[GREY_CARD]
        if not (card := photo.from_layer(layer.data)).any():
            if self.awaited != _PAINT:
                self._settle(None, _PAINT)
                take_up_brush(viewer, photo, layer)
            return

        def fit(_: Progress) -> tuple[Calibration | None, str]:
            try:
                return calibrate(photo.capture, grey=card, reflectance=notes[GREY_CARD]), ""
            except SkinError as error:
                return None, str(error)

        def show(result: tuple[Calibration | None, str]) -> None:
            if result != (self.calibration, self.awaited):  # the layer also reports mere redraws
                self._settle(*result)
                layer.visible = True

        self._panel.run(fit, show, doing="Calibrating", lane=_LANE)

    def _on_reflectance(self, percent: float) -> None:
        if self._picker.layer is not None:
            for saver in savers_of(self._panel.viewer, self._picker.layer, GREY):
                saver.keep(self._photo().plane, {GREY_CARD: percent / 100})
        self.refresh_soon()

    def _on_drag(self, event: Any) -> None:
        if not self._is_showing and str(event.action) in ("changed", "added", "removed"):
            self.refresh_soon()

    def _ask_for_clicks(self, why: str = "") -> None:
        self._stop_hearing()
        self._panel.jobs.stop(_LANE)
        layer = self._photo().layer
        remove_results(self._panel.viewer, layer, CHART_ROLE)
        self._panel.viewer.layers.selection.active = layer
        self._clicks = []
        self._settle(None, f"{why} {_CLICK}".strip())

    def _on_click(self, position: tuple[float, ...], _: object) -> None:
        if self._clicks is not None and (pixel := self._photo().pixel_at(position)) is not None:
            self._clicks.append(pixel)
            self._settle(None, f"Corner {len(self._clicks)} of 4 is marked.")
            if len(self._clicks) == 4:
                corners, self._clicks = self._clicks, None
                self._fit_chart(corners)

    def _settle(self, calibration: Calibration | None, awaited: str) -> None:
        self.calibration, self.awaited, source = calibration, awaited, self.source.value
        if calibration is not None and self.is_own and self._picker.layer is not None:
            self._made[self._picker.layer.name] = calibration
            self.source.reset_choices()
        hint = " Drag a corner to correct it." * (source == "chart")
        self.summary.value = awaited if calibration is None else calibration.summary() + hint
        has_patches = calibration is not None and bool(calibration.patches)
        self.plot.show_drawing(partial(_draw, calibration) if calibration and has_patches else None)
        self.edition.visible = self.reference_file.visible = self.corners_button.visible = source == "chart"
        self.edition.enabled = not isinstance(self.reference, Path)
        self.reflectance.visible = source == "grey"
        self.corners_button.enabled = self._picker.layer is not None
        self.save_button.enabled = calibration is not None
        self.changed.emit()

    def _stop_hearing(self) -> None:
        self._edits.stop()
        while self._heard:
            self._heard.pop().events.data.disconnect(self._on_drag)

    def _load(self) -> None:
        if path := dialogs.ask_file(
            self._panel, "Load a calibration", "Calibrations (*.json);;All files (*)"
        ):
            self._made[path.name] = load_calibration(path)
            with self.source.changed.blocked():
                self.source.reset_choices()
                self.source.value = f"from {path.name}"
            self.restart()

    def _save(self) -> None:
        if calibration := self.calibration:
            name = f"{Path(calibration.photograph).stem or 'sitting'}-calibration.json"
            self._panel.save_as(
                "Save the calibration",
                name,
                "Calibrations (*.json)",
                partial(calibration.save, overwrite=True),
            )


def _draw(calibration: Calibration, theme: Any) -> Any:
    return plots.patches.plot_calibration(calibration, theme)
