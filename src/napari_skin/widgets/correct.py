"""The "Correct skin colour" widget."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, LineEdit
from napari.components import ViewerModel
from superqt.utils import qdebounced

import napari_skin as ns
from napari_skin.annotations.pieces import slices, widened
from napari_skin.colorimetry.spaces import convert
from napari_skin.correction.correction import Correction
from napari_skin.correction.cube import export_cube
from napari_skin.correction.files import Corrected
from napari_skin.correction.one_file import save_corrected
from napari_skin.correction.targets import Skin, Target, move_for, read_target
from napari_skin.defaults import AUTOMATIC, PREFERRED
from napari_skin.detection.people import people_in
from napari_skin.detection.soft import SkinWeights
from napari_skin.errors import SkinError, counted
from napari_skin.labelling.corrections import Corrections
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.current import current_of
from napari_skin.layers.photo import NO_PHOTOGRAPH, Photo
from napari_skin.layers.work import corrections_reader
from napari_skin.models.loading import load_model
from napari_skin.types import Progress
from napari_skin.widgets.correct_pages import ComparePage, MattePage
from napari_skin.widgets.correct_preview import Fit, LivePreview
from napari_skin.widgets.correct_scope import Cloud
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, button
from napari_skin.widgets.kit.layout import column, row, tabs
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.pickers import PHOTOGRAPHS, PhotoPicker

_TARGETS = {
    "Preferred colour": PREFERRED,
    "A reference": "reference",
    "A chosen colour": "colour",
}
_LEAST_TAB_HEIGHT, _PICKED_SIDE = 440, 5


class CorrectWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._photo: Photo | None = None
        self._people = 0
        self._is_started = False
        self._weights: Callable[[], SkinWeights] | None = None
        self._goal: Callable[[], Target] | None = None
        # Not while napari is changing its layer list.
        self._start_soon = qdebounced(
            lambda: self.is_open and self.guarded(self._start)(), timeout=0, parent=self
        )

        self.photo, self.preview = PhotoPicker(self), LivePreview(self)
        self.strength, self.wipe = self.preview.strength, self.preview.wipe
        self.person = Choice(
            lambda: (
                {"Everyone": 0}
                | {f"Person {number} from the left": number for number in range(1, self._people + 1)}
            ),
            label="Skin of",
            tooltip="Whose skin is corrected, or goes in the matte.",
        )
        tip = "The preferred colour moves hue and chroma only, and suits each skin's own lightness."
        self.target = Choice(_TARGETS, tooltip=tip)
        self.correct_button = button(
            "Correct",
            "Move the skin towards the target.",
            self.guarded(self._start),
            key="Alt+R",
            role="main",
        )
        ask = partial(dialogs.ask_file, self, "Choose a reference", PHOTOGRAPHS)
        self.reference = PathPicker(
            "File…", ask, empty="None chosen", label="Reference", tooltip="Its skin's colour is the target."
        )
        self.colour = LineEdit(tooltip="L*, a* and b* under D65, or an sRGB colour.")
        self.colour.native.setPlaceholderText("65, 17, 18 or #c68e70")
        self.pick = button("Pick", "Take the colour from the next click on a photograph.", role="side")
        self.pick.native.setCheckable(True)
        self._colour_row = row(self.colour, self.pick, label="Colour", stretch=0)
        tip = "Make the skin as light or as dark as the target. By default, its lightness is kept."
        self.match_lightness = CheckBox(text="Match lightness too", tooltip=tip)
        self.save_button = button(
            "Save…", "Save a corrected copy, with its metadata.", self._save, key="Alt+E"
        )
        self.lut_button = button(
            "Export LUT…", "Save the same move by colour alone, as a .cube.", self._export
        )
        self.folder_button = button(
            "A folder…", "Correct a folder's photographs, into another.", self.guarded(self._correct_folder)
        )
        self.shared = CheckBox(
            text="One shared move for a folder",
            tooltip="As suits one sitting. Otherwise each goes to the target.",
        )
        self.matting, self.comparing = MattePage(self, self.photo, self._weigher), ComparePage(self)
        self.feather, self.grow, self.bits = self.matting.feather, self.matting.grow, self.matting.bits
        self.compare, self.a, self.b = self.comparing.kind, self.comparing.a, self.comparing.b
        self._lightness_row = row(self.match_lightness, label=" ")
        correcting = column(
            row(self.target, self.correct_button, label="Target", stretch=0),
            self.reference,
            self._colour_row,
            self._lightness_row,
            self.strength,
            self.wipe,
            self.preview.scope,
            self.preview.probe,
            row(self.save_button, self.lut_button, self.folder_button),
            self.shared,
            grows=[self.preview.scope],
        )
        pages = {"Correct": correcting, "Matte": self.matting.page, "Compare": self.comparing.page}
        self.tabs = tabs(pages, _LEAST_TAB_HEIGHT)
        self.lay_out(self.photo.row, self.person, self.tabs, grows=[self.tabs])

        line = self.colour.native  # a typed colour counts once it is whole, and a script's at once
        self.colour.changed.connect(lambda: None if line.isModified() else self._on_target())
        line.editingFinished.connect(lambda: self._on_target() if line.isModified() else None)
        for control in (self.target, self.reference, self.match_lightness):
            control.changed.connect(self._on_target)
        self.person.changed.connect(self._on_skin)
        self.matting.show_button.clicked.connect(lambda: setattr(self, "_is_started", True))
        self.tabs.currentChanged.connect(lambda at: self._restart() if at < 2 else None)
        self.photo.picked.connect(self._on_photo)
        self.photo.altered.connect(self._on_photo)
        self.photo.opened.connect(self.guarded(self._start))
        self.on_front(self._on_skin)  # labels or a mask may have been edited meanwhile
        self.listen(current_of(self.viewer).uses_work_changed, self._on_skin)
        self.on_canvas_click(self._on_click)
        self._on_target()
        self._on_photo()

    def _on_photo(self) -> None:
        self._photo, self._people = None, 0
        with self.person.changed.blocked():
            self.person.reset_choices()
        for control in (self.correct_button, self.matting.page):
            control.enabled = self.photo.layer is not None
        self.jobs.stop("matte")
        self._weights = None
        self._drop(NO_PHOTOGRAPH if self.photo.layer is None else "")
        self._restart()

    def _restart(self) -> None:
        if self._is_started and self.in_front and self.photo.layer is not None and not self.pick.value:
            self._start_soon()

    def _on_skin(self) -> None:
        self._weights = None
        self._restart()

    def _on_target(self) -> None:
        kind, self._goal = self.target.value, None
        self.colour.native.setModified(False)
        self.reference.visible, self._colour_row.visible = kind == "reference", kind == "colour"
        self._lightness_row.visible = kind != PREFERRED
        self._restart()

    def _drop(self, message: str) -> None:
        self.jobs.stop("main")
        self.preview.show(None)
        self.save_button.enabled = self.lut_button.enabled = False
        self.say(message)

    def _current_photo(self) -> Photo:
        self._photo = self._photo or self.photo.photo()
        return self._photo

    def _corrections(self) -> Callable[[], Corrections]:
        uses_work = current_of(self.viewer).uses_work
        return (
            cache(corrections_reader(self.viewer, self._current_photo(), AUTOMATIC))
            if uses_work
            else Corrections
        )

    def _weigher(self) -> Callable[[], SkinWeights]:
        if self._weights is None:
            photo, read, person = self._current_photo(), self._corrections(), self.person.value or None
            self._weights = cache(lambda: SkinWeights.of(photo.pixels, read(), person))
            self.run(
                lambda _: len(people_in(photo.pixels)),
                partial(self._count_people, photo),
                doing="",
                lane="people",
            )
        return self._weights

    def _count_people(self, photo: Photo, count: int) -> None:
        if photo is self._photo:
            self._people = count * (count > 1)
            self.person.reset_choices()

    @property
    def _typed_target(self) -> Any:
        given = {"reference": self.reference.value, "colour": self.colour.value.strip()}.get(
            self.target.value, PREFERRED
        )
        if not given:
            raise SkinError(
                "Choose a reference photograph."
                if self.target.value == "reference"
                else "Type or pick a colour."
            )
        return given

    @property
    def _matches_lightness(self) -> bool:
        return bool(self.match_lightness.value and self.target.value != PREFERRED)

    def _start(self) -> None:
        self._is_started = True
        if self.tabs.currentIndex() == 1:
            self.matting.show()
            return
        try:
            self._goal = goal = self._goal or cache(partial(read_target, self._typed_target))
        except SkinError as error:
            self._drop(str(error))
            return
        photo, weigh, read, matches, person = (
            self._current_photo(),
            self._weigher(),
            self._corrections(),
            self._matches_lightness,
            self.person.value or None,
        )

        def fit(_: object) -> Fit | SkinError:
            try:
                skin = Skin.of(photo.capture, weigh(), read(), person)
                correction = Correction.of(skin, move_for(skin, goal(), matches), weigh(), person)
            except SkinError as error:
                return error
            return Fit(photo, correction, weigh(), Cloud.of(correction, load_model("ellipsoid")))

        self.run(fit, self._show, doing="Correcting")

    def _show(self, fit: Fit | SkinError) -> None:
        if isinstance(fit, SkinError):
            self._drop(str(fit))
            return
        self.preview.show(fit)
        self.save_button.enabled = self.lut_button.enabled = True
        self.say(fit.correction.with_strength(self.strength.value).summary())

    def _on_click(self, position: tuple[float, ...], modifiers: frozenset[str]) -> None:
        if (
            self.pick.value
            and self.photo.layer is not None
            and (at := (photo := self._current_photo()).pixel_at(position))
        ):
            patch = photo.pixels[slices(widened((*at, at[0] + 1, at[1] + 1), _PICKED_SIDE / 2, photo.shape))]
            self.pick.value = False
            self.colour.value = "{:.1f}, {:.1f}, {:.1f}".format(
                *np.median(convert(patch, "cielab-d65"), axis=(0, 1))
            )

    def _save(self) -> None:
        fit, correction = self.preview.fit, self.preview.correction
        if fit is None or correction is None:
            return
        source = None if fit.photo.plane and fit.photo.file is None else fit.photo.path
        name = source or Path(f"{Path(fit.photo.layer.name).stem}.png")
        if path := dialogs.ask_save(
            self, "Save a corrected copy", str(name.with_stem(f"{name.stem} corrected")), PHOTOGRAPHS
        ):
            save = partial(save_corrected, source, fit.photo.pixels, correction, path)
            self.run(
                lambda _: save(),
                lambda named: self.say(f"Saved {named}."),
                doing="Saving",
                lane=f"save {path}",
            )

    def _export(self) -> None:
        if (correction := self.preview.correction) is not None:
            self.save_as(
                "Export the move as a LUT",
                "skin-correction.cube",
                "3D LUT (*.cube)",
                partial(export_cube, correction, overwrite=True),
            )

    def _correct_folder(self) -> None:
        target, strength, unsaved = self._typed_target, self.strength.value, savers(self.viewer)
        options: dict[str, Any] = {
            "shared": self.shared.value,
            "match_lightness": self._matches_lightness,
            "use_work": current_of(self.viewer).uses_work,
        }
        folder = dialogs.ask_folder(self, "The photographs to correct")
        if not (folder and (out := dialogs.ask_folder(self, "The folder for the corrected copies"))):
            return

        def correct(progress: Progress) -> Corrected:
            save_all(unsaved)
            return ns.correct_files(folder, out, target, strength, progress=progress, **options)

        def show(corrected: Corrected) -> None:
            self.a.value, self.b.value, self.compare.value = folder, out, True
            failed = (
                f" {counted(len(corrected.faults), 'file')} failed: {corrected.faults[0]}"
                if corrected.faults
                else ""
            )
            self.say(f"Wrote {counted(len(corrected.files), 'photograph')} in {out}.{failed}")

        self.run(correct, show, doing="Correcting", lane="folder")
