"""The "Skin probability" widget."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from qtpy.QtCore import QTimer

from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.labelling.corrections import EDITED_MASK, SKIN_LABELS
from napari_skin.layers.comparison import Tile, add_tile, comparison_makers, draw_tiles, end_comparison
from napari_skin.layers.current import current_of
from napari_skin.layers.edits import EditWatcher
from napari_skin.layers.handles import Viewer
from napari_skin.layers.labelling import find_skin_labels
from napari_skin.layers.overlays import Overlay, OverlayMaker
from napari_skin.layers.photo import NO_PHOTOGRAPH
from napari_skin.layers.probability import PROBABILITY_ROLE, add_mask, add_overlay, mask_maker, overlay_maker
from napari_skin.layers.results import find_result
from napari_skin.layers.shelf import shelf_of
from napari_skin.models.names import AUTOMATIC, DEFAULT_OVERLAY
from napari_skin.widgets.kit.controls import Facts, Slider, Text, button, check_box, row
from napari_skin.widgets.kit.models import export_lut
from napari_skin.widgets.kit.opening import open_in_background
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.pickers import ModelPicker, PhotoPicker
from napari_skin.widgets.kit.work import SavedWorkRows
from napari_skin.widgets.probability_legend import Legend

_WORK_USED = {
    EDITED_MASK: "This is your edited mask. Untick “Use my saved work” to see the detector's own.",
    SKIN_LABELS: "Steered by your skin labels.",
}


class ProbabilityWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self._makers: list[OverlayMaker] = []
        """What is on show, kept so that the slider repeats only the last step."""
        self._rho_moved = False
        self._tiles_to_add: list[Tile] = []
        self._tile_timer = QTimer(self)
        self._tile_timer.timeout.connect(self._add_next_tile)
        self.at_close(self._tiles_to_add.clear)

        form = self.form
        self.photo = form.add("Photograph", PhotoPicker(self))
        self.model = form.add("Model", ModelPicker(self, DEFAULT_OVERLAY, automatic=True))
        rho_tip = "Higher takes in more as skin; 1 is the model as it was made."
        self.rho = form.add(
            "Boundary \N{GREEK SMALL LETTER RHO}",
            Slider(0.1, 10, 1, rho_tip, logarithmic=True, limits=(0.001, 1000), decimals=3),
        )
        planes_tip = "Cover the whole stack, instead of following the plane that is shown."
        self.all_planes = form.add("", check_box("All planes", planes_tip))
        self.show_button = form.add_wide(
            button(
                "Show skin",
                "Lay the skin probability over the photograph.",
                self.show_skin,
                key="Alt+R",
                main=True,
            )
        )
        self.compare_button = button(
            "Compare all", "Lay every model side by side.", self._on_compare, key="Alt+A"
        )
        self.compare_button.setCheckable(True)
        self.mask_button = button(
            "Make mask", "Add the skin as a Labels layer that you can edit.", self._make_mask, key="Alt+M"
        )
        form.add_wide(row(self.compare_button, self.mask_button))
        self.share = form.add_wide(Text())
        self.share.setStyleSheet("font-weight: bold; padding-top: 8px;")
        form.add_wide(Legend())
        self.about = form.add_wide(Text())
        self.about.setStyleSheet("padding-top: 8px;")
        self.figures = form.add_wide(Facts())
        tip = "Save this model, at this boundary, as a .cube 3D LUT that gives a skin matte in grading tools."
        self.export_button = form.add_wide(button("Export LUT…", tip, self._export))
        self.work = SavedWorkRows(self, self.photo, own_part="")
        self.listen(current_of(self.viewer).uses_work_changed, self._refresh)

        self.photo.picked.connect(self._on_photo)
        self.photo.opened.connect(self.show_skin)
        self.photo.altered.connect(self._refresh)
        self.all_planes.toggled.connect(self._refresh)
        self.model.picked.connect(self._on_model)
        self.rho.changed.connect(self._on_rho)
        self._label_edits = EditWatcher(self._steer)
        self.at_close(self._label_edits.stop)
        for emitter in (self.viewer.layers.events.inserted, self.viewer.layers.events.removed):
            self.listen(emitter, self._watch_labels)
        self.rho.show_value(self.model.model.rho)
        self._describe_model()
        self._on_photo()

    def open(self, paths: Sequence[Path]) -> None:
        """Open photographs, and show the skin of the last."""
        open_in_background(self, paths, self.show_skin)

    def show_skin(self) -> None:
        self._stop_comparing()
        self._start()

    def _start(self) -> None:
        self.guarded(self._prepare)()
        self._compute(live=False)

    def _prepare(self, maker: Callable[..., OverlayMaker] = overlay_maker) -> None:
        self._makers = []
        self._watch_labels()
        if self.compare_button.isChecked():
            self._makers = comparison_makers(self.viewer, self.photo.layer)
        else:
            self._makers = [
                maker(self.viewer, self.photo.photo(), self.model.name, current_of(self.viewer).uses_work)
            ]

    def _compute(self, *, live: bool) -> None:
        if self._makers and self.compare_button.isChecked():
            self.run(
                partial(draw_tiles, self._makers, self._rho()), self._show_tiles, doing="Comparing", live=live
            )
        elif self._makers:
            self._make_overlay(self._show_overlay, live=live)

    def _make_overlay(self, then: Callable[[Overlay], None], *, live: bool) -> None:
        maker, rho, all_planes = self._makers[0], self._rho(), self.all_planes.isChecked()
        self.run(
            lambda progress: maker.make(rho, all_planes=all_planes, progress=progress),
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
        self.prepare_for("labels")  # a mask is the likely next step

    def _show_share(self, overlay: Overlay) -> None:
        whole = "this plane" if overlay.photo.plane else "the picture"
        self.share.setText(MONOCHROME if overlay.monochrome else f"{overlay.share:.1%} of {whole} is skin")

    def _show_tiles(self, tiles: list[Tile]) -> None:
        self._tiles_to_add[:] = tiles
        self._tile_timer.start(0)
        self.share.setText(MONOCHROME if tiles[0].monochrome else "")
        self.say("Press Compare all again to go back.")

    def _add_next_tile(self) -> None:
        """One at a time, since napari is slow to add a layer."""
        if self._tiles_to_add:
            add_tile(self.viewer, self._tiles_to_add.pop(0))
        else:
            self._tile_timer.stop()

    def _on_compare(self) -> None:
        if not self.compare_button.isChecked():
            self._stop_comparing()
        self._start()

    def _stop_comparing(self) -> None:
        self._tiles_to_add.clear()
        self.compare_button.setChecked(False)
        end_comparison(self.viewer)

    def _make_mask(self) -> None:
        self._stop_comparing()
        self.guarded(partial(self._prepare, mask_maker))()
        if self._makers:
            self._make_overlay(self._show_mask, live=False)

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
        if self.compare_button.isChecked():
            QTimer.singleShot(0, self._stop_comparing)  # not while napari is changing its layer list
        for control in (self.show_button, self.compare_button, self.mask_button):
            control.setEnabled(layer is not None)
        self.form.set_shown(self.all_planes, layer is not None and layer.ndim > 2)
        self.share.setText("")
        self.say(NO_PHOTOGRAPH if layer is None else "")

    def _watch_labels(self) -> None:
        layer = self.photo.layer
        self._label_edits.watch(None if layer is None else find_skin_labels(self.viewer, layer))

    def _steer(self) -> None:
        if self._makers and self.model.name == AUTOMATIC and not self.compare_button.isChecked():
            shown = find_result(self.viewer, self.photo.layer, PROBABILITY_ROLE + AUTOMATIC)
            if shown is not None and shown.visible:
                self.guarded(self._prepare)()
                self._compute(live=True)

    def _refresh(self) -> None:
        if self._makers:
            self._start()

    def _on_model(self) -> None:
        self._rho_moved = False
        self.rho.show_value(self.model.model.rho)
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
        model = self.model.model
        self.about.setText(model.description)
        self.figures.show_facts(model.with_rho(self.rho.value).figures())
        self.export_button.setVisible(model.name != AUTOMATIC)

    def _export(self) -> None:
        model, rho = shelf_of(self.viewer).get(self.model.name), self._rho()
        export_lut(self, model if rho is None else model.with_rho(rho))
