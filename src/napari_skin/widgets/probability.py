"""The "Skin probability" widget."""

import html
from collections.abc import Callable
from functools import partial

from magicgui.widgets import CheckBox, Container, Widget
from napari.components import ViewerModel
from napari.layers import Image, Labels
from qtpy.QtCore import QTimer
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QLabel
from superqt.utils import signals_blocked

from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.defaults import AUTOMATIC, BOUNDARY
from napari_skin.detection.detectors import Detector
from napari_skin.labelling.corrections import EDITED_MASK, SKIN_LABELS
from napari_skin.layers.comparison import Tile, add_tile, comparison_makers, draw_tiles, end_comparison
from napari_skin.layers.current import current_of
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.labelling import find_skin_labels
from napari_skin.layers.overlays import Overlay, OverlayMaker
from napari_skin.layers.photo import NO_PHOTOGRAPH
from napari_skin.layers.probability import PROBABILITY_ROLE, add_mask, add_overlay, mask_maker, overlay_maker
from napari_skin.layers.registry import models_of
from napari_skin.layers.results import find_result
from napari_skin.photos.overlay import RAMP_COLOURS, RAMP_STOPS
from napari_skin.widgets.kit.controls import RHO, Slider, Text, button
from napari_skin.widgets.kit.layout import column, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.pickers import ModelPicker, PhotoPicker, save_model
from napari_skin.widgets.saved_work import SavedWorkRows

_WORK_USED = {
    EDITED_MASK: "This is your edited mask. Untick “Use my saved work” to see the detector's own.",
    SKIN_LABELS: "Steered by your skin labels.",
}


class ProbabilityWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._makers: list[OverlayMaker] = []
        """What is on show, kept so that the slider repeats only the last step."""
        self._rho_moved = False
        self._tiles_to_add: list[Tile] = []
        self._tile_timer = QTimer(self)
        self._tile_timer.timeout.connect(self._add_next_tile)
        self.at_close(self._tiles_to_add.clear)

        self.photo, self.model = PhotoPicker(self), ModelPicker(self, AUTOMATIC)
        tip = "Higher takes in more as skin; 1 is the model as it was made."
        self.rho = Slider(
            1, (0.1, 10), limits=(0.001, 1000), decimals=3, log=True, label=f"Boundary {RHO}", tooltip=tip
        )
        tip = "Cover the whole stack, instead of following the plane that is shown."
        self.all_planes = CheckBox(text="All planes", tooltip=tip)
        tip = "Lay the skin probability over the photograph."
        self.show_button = button("Show skin", tip, self.show_skin, key="Alt+R", role="main")
        self.compare = button("Compare all", "Lay every model side by side.", key="Alt+A")
        self.compare.native.setCheckable(True)
        self.compare.native.toggled.connect(self._on_compare)
        tip = "Add the skin as a Labels layer that you can edit."
        self.mask_button = button("Make mask", tip, self._make_mask, key="Alt+M")
        self.share, self.about = Text("font-weight: bold; padding-top: 8px;"), Text("padding-top: 8px;")
        self.figures = Text(rich=True)
        tip = "Save this model, at this boundary, as a .cube 3D LUT that gives a skin matte in grading tools."
        self.export_button = button("Export LUT…", tip, self._export)
        self.work = SavedWorkRows(self, self.photo, own_part="")
        self.use_work = self.work.use
        self.lay_out(
            self.photo.row,
            self.model.row,
            self.rho,
            self.all_planes,
            self.show_button,
            row(self.compare, self.mask_button),
            self.share,
            _legend(),
            self.about,
            self.figures,
            self.export_button,
            *self.work.parts,
        )

        self._label_edits = EditWatcher(self._steer)
        self.at_close(self._label_edits.stop)
        self.on_layers(self._watch_labels)
        self.listen(current_of(self.viewer).uses_work_changed, self._refresh)
        self.photo.picked.connect(self._on_photo)
        self.photo.opened.connect(self.show_skin)
        self.photo.altered.connect(self._refresh)
        self.all_planes.changed.connect(self._refresh)
        self.model.changed.connect(self._on_model)
        self.rho.changed.connect(self._on_rho)
        self.rho.show_value(self._detector.rho)
        self._describe_model()
        self._on_photo()
        self.work.refresh()

    @property
    def _detector(self) -> Detector:
        return models_of(self.viewer).detector(self.model.value)

    def show_skin(self) -> None:
        self._stop_comparing()
        self._start()

    def _start(self) -> None:
        self.guarded(self._prepare)()
        self._compute(live=False)

    def _prepare(self, maker: Callable[..., OverlayMaker] = overlay_maker) -> None:
        self._makers = []
        self._watch_labels()
        if self.compare.value:
            self._makers = comparison_makers(self.viewer, self.photo.layer)
        else:
            self._makers = [
                maker(self.viewer, self.photo.photo(), self.model.value, current_of(self.viewer).uses_work)
            ]

    def _compute(self, *, live: bool) -> None:
        if self._makers and self.compare.value:
            self.run(
                partial(draw_tiles, self._makers, self._rho()), self._show_tiles, doing="Comparing", live=live
            )
        elif self._makers:
            self._make_overlay(self._show_overlay, live=live)

    def _make_overlay(self, then: Callable[[Overlay], None], *, live: bool, as_mask: bool = False) -> None:
        maker, rho, all_planes = self._makers[0], self._rho(), self.all_planes.value
        self.run(
            lambda progress: maker.make(rho, all_planes=all_planes, as_mask=as_mask, progress=progress),
            then,
            doing="Finding skin",
            live=live and not all_planes,
        )

    def _rho(self) -> float | None:
        """None until the slider is moved, so that each model keeps its own, to every decimal."""
        return self.rho.value if self._rho_moved else None

    def _show_overlay(self, overlay: Overlay) -> None:
        add_overlay(self.viewer, overlay)
        self._show_share(overlay)
        self.say(_WORK_USED.get(overlay.work, ""))
        self.prepare_for(Labels)  # a mask is the likely next step

    def _show_share(self, overlay: Overlay) -> None:
        whole = "this plane" if overlay.photo.plane else "the picture"
        self.share.value = MONOCHROME if overlay.monochrome else f"{overlay.share:.1%} of {whole} is skin"

    def _show_tiles(self, tiles: list[Tile]) -> None:
        self._tiles_to_add[:] = tiles
        self._tile_timer.start(0)
        self.share.value = MONOCHROME if tiles[0].monochrome else ""
        self.say("Press Compare all again to go back.")

    def _add_next_tile(self) -> None:
        """One at a time, since napari is slow to add a layer."""
        if self._tiles_to_add:
            add_tile(self.viewer, self._tiles_to_add.pop(0))
        else:
            self._tile_timer.stop()

    def _on_compare(self) -> None:
        if not self.compare.value:
            self._stop_comparing()
        self._start()

    def _stop_comparing(self) -> None:
        self._tiles_to_add.clear()
        with signals_blocked(self.compare.native):
            self.compare.value = False
        end_comparison(self.viewer)

    def _make_mask(self) -> None:
        self._stop_comparing()
        self.guarded(partial(self._prepare, mask_maker))()
        if self._makers:
            self._make_overlay(self._show_mask, live=False, as_mask=True)

    def _show_mask(self, overlay: Overlay) -> None:
        add_mask(self.viewer, overlay)
        self._show_share(overlay)
        self._makers = []  # so that the slider starts from the mask as it is then
        back = "Your edited mask is back. Press Make mask again for a fresh one." * (
            overlay.work == EDITED_MASK
        )
        self.say(back or "Edit the mask with napari's brush and eraser. Edits are saved as you go.")

    def _on_photo(self) -> None:
        layer = self.photo.layer
        self.jobs.stop("main")
        self._makers = []
        self._watch_labels()
        if self.compare.value:
            QTimer.singleShot(0, self._stop_comparing)  # not while napari is changing its layer list
        for control in (self.show_button, self.compare, self.mask_button):
            control.enabled = layer is not None
        self.all_planes.visible = self.photo.is_stack
        self.share.value = ""
        self.say(NO_PHOTOGRAPH if layer is None else "")

    def _watch_labels(self) -> None:
        layer = self.photo.layer
        self._label_edits.watch(None if layer is None else find_skin_labels(self.viewer, layer))

    def _steer(self) -> None:
        if self._makers and self.model.value == AUTOMATIC and not self.compare.value:
            shown = find_result(self.viewer, self._makers[0].photo.layer, PROBABILITY_ROLE + AUTOMATIC, Image)
            if shown is not None and shown.visible:
                self.guarded(self._prepare)()
                self._compute(live=True)

    def _refresh(self) -> None:
        if self._makers:
            self._start()

    def _on_model(self) -> None:
        self._rho_moved = False
        self.rho.show_value(self._detector.rho)
        self._describe_model()
        if self.photo.layer is not None:
            self.show_skin()

    def _on_rho(self) -> None:
        self._rho_moved = True
        self._describe_model()
        if self._makers:
            self._compute(live=True)
        elif self.photo.layer is not None:
            self._start()

    def _describe_model(self) -> None:
        model = self._detector
        self.about.value = model.description
        cell = '<td style="padding: 1px 12px 1px 0">{}</td>'.format
        lines = (
            "".join(cell(html.escape(text)) for text in fact)
            for fact in model.with_rho(self.rho.value).figures().items()
        )
        self.figures.value = "".join(f"<tr>{line}</tr>" for line in lines)
        self.export_button.visible = model.name != AUTOMATIC

    def _export(self) -> None:
        model, rho = self.model.model, self._rho()
        save_model(self, model if rho is None else model.with_rho(rho), as_lut=True)


def _legend() -> Container[Widget]:
    bar = QLabel()
    colours = (QColor.fromRgbF(*colour).name(QColor.NameFormat.HexArgb) for colour in RAMP_COLOURS)
    stops = ", ".join(f"stop: {stop} {colour}" for stop, colour in zip(RAMP_STOPS, colours, strict=True))
    bar.setStyleSheet(f"background: qlineargradient(x1: 0, x2: 1, {stops}); border: 1px solid #40808080;")
    bar.setFixedHeight(10)
    ticks = [Text(f"qproperty-alignment: Align{side};") for side in ("Left", "HCenter", "Right")]
    for tick, text in zip(ticks, ("0  not skin", str(BOUNDARY), "skin  1"), strict=True):
        tick.value = text
    legend = column(bar, row(*ticks))
    legend.tooltip = f"Skin probability: a score that is {BOUNDARY} on the boundary, not a calibrated chance."
    return legend
