"""The "Label skin" widget."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.labelling.classes import CLASS_COLOURS, CLASS_NAMES, NOT_SKIN, SKIN, UNLABELLED
from napari_skin.labelling.growing import TOLERANCE, grow_window
from napari_skin.labelling.records import LABELS, Growth, Seed
from napari_skin.layers.labelling import add_skin_labels, find_skin_labels, labels_reader, labels_saver
from napari_skin.layers.labelling_seeds import SOFT_MASK_ROLE, Grown, SeedPainter, add_soft_mask, grow, soften
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import remove_results
from napari_skin.widgets.kit.controls import Choice, Slider, button, swatch
from napari_skin.widgets.kit.layout import fold, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.label_folder import FolderBrowser
from napari_skin.widgets.pickers import PhotoPicker
from napari_skin.widgets.saved_work import SavedWorkRows

_BEGIN = "Open a photograph, or choose a folder to step through."
_HOW = "Click to label a region. Shift-click takes labels away, and Ctrl+Z undoes."
_SUBTRACT = "Shift"


class LabelWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._photo: Photo | None = None
        self._painter: SeedPainter | None = None
        self._clicks: list[tuple[Photo, Seed]] = []
        """Those not painted yet. None is dropped for a later one."""
        self._releases: list[Callable[[], object]] = []
        self.on_canvas_click(self._on_click)
        self.on_front(self._prepare)
        self.prepare_for(Labels)
        self.at_close(partial(_release, self._releases))

        self.photo = PhotoPicker(self)
        classes = {name.capitalize(): value for value, name in CLASS_NAMES.items()}
        self.label_class = Choice(classes, tooltip="What a click or the brush labels.")
        switch = button("Switch", "Switch between skin and not skin.", self._switch, key="Alt+X", role="side")
        tip = "How far a colour may be from the one that you click. Moving this grows the last click again."
        self.tolerance = Slider(
            TOLERANCE, (0, 50), limits=(0, 450), decimals=1, label="Tolerance", tooltip=tip
        )
        tip = "Zeng and Luo's “Color+Object” keeps what touches the click; their “Color” takes it anywhere."
        self.connected = Choice(
            {"Connected region": True, "Whole picture": False}, label="Grow over", tooltip=tip
        )
        tip = "The CIE76 colour difference, which follows the eye, or the distance in 8-bit RGB levels."
        self.distance = Choice({"CIELAB": "cielab", "RGB": "rgb"}, label="Distance", tooltip=tip)
        tip = "Show the last click's 8-bit mask as a layer: 0 at its colour, and 255 at the tolerance."
        self.soft_mask = CheckBox(text="Show soft mask", tooltip=tip)
        self.options = fold("Options", self.distance, self.soft_mask)
        self.work = SavedWorkRows(self, self.photo, LABELS)
        self.use_work = self.work.use
        self.browser = FolderBrowser(self, self._prepare)
        self.folder, self.files = self.browser.folder, self.browser.files
        self.lay_out(
            self.photo.row,
            row(self.label_class, switch, label="Label as", stretch=0),
            self.tolerance,
            self.connected,
            self.options,
            *self.work.parts,
            *self.browser.parts,
            grows=[self.files],
        )
        for position, colour in enumerate(srgb.to_hex(np.divide(list(CLASS_COLOURS.values()), 255))):
            self.label_class.native.setItemIcon(position, swatch(colour))

        self.work.restored.connect(self._take_up)
        self.work.saved.connect(self.browser.mark_labelled)
        self.photo.picked.connect(self._on_photo)
        self.photo.altered.connect(self._on_photo)
        self.label_class.changed.connect(self._on_class)
        for control in (self.tolerance, self.connected, self.distance):
            control.changed.connect(self._regrow)
        self.soft_mask.changed.connect(self._update_soft_mask)
        self.jobs.changed.connect(self._on_jobs)
        self.listen(self.viewer.layers.events.removed, self._on_removed)
        self._on_photo()
        self.work.refresh()
        self.browser.update_controls()

    def _growth(self) -> Growth:
        return Growth(
            tolerance=self.tolerance.value, connected=self.connected.value, metric=self.distance.value
        )

    def _on_photo(self) -> None:
        self._photo = None if self.photo.layer is None else self.photo.photo()
        self._use(None)
        self.say(_BEGIN if self._photo is None else _HOW)
        if self.in_front:
            self._prepare()

    def _on_removed(self) -> None:
        if self._painter and self._painter.layer not in self.viewer.layers:
            self._use(None)

    def _prepare(self) -> None:
        """Have the kernels compiled before the first click."""
        if (photo := self._photo) is not None:
            self._take_up()
            self.run(lambda _: grow_window(photo.pixels[:1, :1], (0, 0)), doing="Preparing", lane="prepare")

    def _take_up(self) -> None:
        layer = None if self._photo is None else find_skin_labels(self.viewer, self._photo.layer)
        if layer is not None and self._painter is None:
            layer.visible = True
            self._use(SeedPainter(layer))

    def _use(self, painter: SeedPainter | None) -> None:
        _release(self._releases)
        self._painter = painter
        if painter is not None:
            layer, saver = painter.layer, labels_saver(painter.layer)
            layer.events.selected_label.connect(self._on_selected_label)
            self._releases += [
                painter.close,
                partial(layer.events.selected_label.disconnect, self._on_selected_label),
            ]
            if any(saver.seeds.values()):
                growth = saver.growth
                self.tolerance.show_value(growth.tolerance)
                self.connected.value, self.distance.value = growth.connected, growth.metric
            self._on_class()

    def _on_click(self, position: tuple[float, ...], modifiers: frozenset[str]) -> None:
        if self._photo is None or (pixel := self._photo.pixel_at(position)) is None:
            return
        value: Any = UNLABELLED if _SUBTRACT in modifiers else self.label_class.value
        self._clicks.append(
            (self._photo, Seed(row=pixel[0], column=pixel[1], value=value, growth=self._growth()))
        )
        self._grow_clicks()

    def _grow_clicks(self) -> None:
        waiting = [(photo, seed, labels_reader(self.viewer, photo)) for photo, seed in self._clicks]

        def work(_: object) -> list[tuple[Grown, Array | None]]:
            return [(grow(photo, seed), read_saved()) for photo, seed, read_saved in waiting]

        def show(results: list[tuple[Grown, Array | None]]) -> None:
            for grown, saved in results:
                self._paint(grown, saved)
            self._update_soft_mask()

        self.run(work, show, doing="Growing")

    def _on_jobs(self) -> None:
        """The clicks are done, have failed or were cancelled."""
        if not any(job.lane == "main" for job in self.jobs.active):
            self._clicks.clear()

    def _paint(self, grown: Grown, saved: Array | None) -> None:
        if grown.photo is not self._photo:  # the user has moved on
            return
        if self._painter is None:
            self._use(SeedPainter(add_skin_labels(self.viewer, grown.photo, saved)))
        assert self._painter is not None
        self._painter.layer.visible = True
        self.viewer.layers.selection.active = self._painter.layer  # for undo and the brush
        self._painter.add(grown)

    def _regrow(self) -> None:
        painter = self._painter
        if painter is None or self._clicks or (last := painter.last) is None:
            return
        seed = last.seed.model_copy(update={"growth": self._growth()})

        def show(grown: Grown) -> None:
            painter.regrow(grown)
            self._update_soft_mask()

        self.run(lambda _: grow(last.photo, seed), show, doing="Growing", live=True)

    def _update_soft_mask(self) -> None:
        last = self._painter and self._painter.last
        if not self.soft_mask.value:
            self.jobs.stop("soft mask")
            if self._photo is not None:
                remove_results(self.viewer, self._photo.layer, SOFT_MASK_ROLE)
        elif last:
            self.run(
                lambda _: soften(last.photo, last.seed),
                lambda soft: last.photo is self._photo and add_soft_mask(self.viewer, last.photo, soft),
                lane="soft mask",
                live=True,
            )

    def _switch(self) -> None:
        self.label_class.value = NOT_SKIN if self.label_class.value == SKIN else SKIN

    def _on_class(self) -> None:
        if self._painter is not None:
            self._painter.layer.selected_label = self.label_class.value

    def _on_selected_label(self) -> None:
        if self._painter is not None and self._painter.layer.selected_label in CLASS_NAMES:
            self.label_class.value = self._painter.layer.selected_label


def _release(releases: list[Callable[[], object]]) -> None:
    while releases:
        releases.pop()()
