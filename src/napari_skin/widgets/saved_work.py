"""Bringing back the current photograph's saved work, and saying how it stands."""

from functools import partial

from magicgui.widgets import CheckBox
from qtpy.QtCore import QObject, Signal

from napari_skin.labelling.records import GREY, LABELS, REGIONS
from napari_skin.layers.autosave import save_all
from napari_skin.layers.current import current_of
from napari_skin.layers.restoring import SavedParts, open_parts, read_parts, restore
from napari_skin.layers.work import LayerWork, savers_of, work_of
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Text, button
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.pickers import PhotoPicker

_OFFER = "Earlier work on a picture like this one was kept."
_NO_FILE = "This picture has no file, so its work is only kept as a spare. Choose a folder for both."


class SavedWorkRows(QObject):
    """Its `parts` go in a panel. It has no Qt parent, so that news of a late save finds it alive."""

    restored = Signal()
    """The photograph's saved work, if any, is now in layers."""
    saved = Signal()

    def __init__(self, panel: Panel, picker: PhotoPicker, own_part: str) -> None:
        """Layers of other parts than ``own_part`` come back hidden."""
        super().__init__()
        self._panel, self._picker, self._own_part = panel, picker, own_part
        self._current = current_of(panel.viewer)
        self._heard: list[LayerWork] = []
        self._is_restored = False
        self._ring = self.saved.emit
        tip = "Let this photograph's skin labels, edited mask and edited regions shape what is found."
        self.use = CheckBox(text="Use my saved work", value=self._current.uses_work, tooltip=tip)
        self.note = Text()
        tip = "Take that work up for this photograph. Its own files stay as they are."
        self.attach_button = button("Attach it", tip, partial(self._read, attach=True))
        tip = "Save a copy of the photograph and your work in a folder, and keep them up to date there."
        self.keep_button = button("Save in a folder…", tip, self._keep_in_folder)
        self.parts = self.use, self.note, self.attach_button, self.keep_button

        self.use.changed.connect(self._current.use_work)
        panel.listen(self._current.uses_work_changed, self._on_use)
        picker.picked.connect(self.refresh)
        picker.altered.connect(self.refresh)
        panel.on_front(self._read)
        self.saved.connect(self._show)
        panel.at_close(self._stop_hearing)

    def _on_use(self) -> None:
        self.use.value = self._current.uses_work

    @property
    def is_restored(self) -> bool:
        return self._is_restored

    def refresh(self) -> None:
        self._stop_hearing()
        self._is_restored = False
        self._panel.jobs.stop("saved work")
        if self._picker.layer is not None:
            self._heard.append(work := work_of(self._picker.layer))
            work.listeners.append(self._ring)
        self._show()
        if self._panel.in_front:
            self._read()

    def _stop_hearing(self) -> None:
        while self._heard:
            self._heard.pop().listeners.remove(self._ring)

    def _read(self, attach: bool = False) -> None:
        if self._picker.layer is not None and (attach or not self._is_restored):
            photo = self._picker.photo()
            but = open_parts(self._panel.viewer, photo)
            self._panel.run(
                lambda _: read_parts(photo, but, attach=attach),
                self._restore,
                doing="Opening",
                lane="saved work",
            )
        self._show()

    def _restore(self, parts: SavedParts) -> None:
        self._is_restored = True
        for part, layer in restore(self._panel.viewer, parts).items():
            layer.visible = part == self._own_part
        self._show()
        self.restored.emit()

    def _show(self) -> None:
        if not self._panel.is_open:
            return
        layer = self._picker.layer if self._heard else None
        saved = None if layer is None else work_of(layer).known(self._picker.photo().plane)
        savers = [] if layer is None else savers_of(self._panel.viewer, layer)
        faults = [saver.fault for saver in savers if saver.fault]
        parts, lines = [] if saved is None else saved.parts, []
        if saved is not None:
            lines = saved.remarks or [_OFFER] * saved.has_offer
            if parts and saved.photograph is None:
                lines.append(_NO_FILE)
            elif parts and (path := saved.path_of(parts[0])):
                names = sorted(
                    {{LABELS: "labels", REGIONS: "regions", GREY: "grey card"}.get(p, "mask") for p in parts}
                )
                lines.insert(0, f"Saved {', '.join(names)}: {path.parent.parent.name}/{path.parent.name}")
        self.note.value = "\n".join(lines)
        self.use.visible = bool(parts) and self._own_part != LABELS
        self.attach_button.visible = saved is not None and saved.has_offer and not parts
        self.keep_button.visible = bool(faults) or _NO_FILE in lines
        if faults and self._panel.in_front:
            self._panel.report(faults[0])

    def _keep_in_folder(self) -> None:
        layer = self._picker.layer
        if layer is not None and (folder := dialogs.ask_folder(self._panel, "Choose a folder for your work")):
            work_of(layer).keep_in(folder.absolute())
            savers = savers_of(self._panel.viewer, layer)
            self._panel.run(lambda _: save_all(savers, again=True), doing="Saving", lane="save")
