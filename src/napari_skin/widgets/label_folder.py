"""Stepping through a folder's photographs in the "Label skin" widget."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import Select
from napari.layers import Image
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractItemView

from napari_skin.arrays import Array
from napari_skin.labelling.folders import photographs_to_label
from napari_skin.labelling.records import LABELS, labelled_names
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.labelling import add_skin_labels
from napari_skin.layers.photo import PATH_KEY, Photo
from napari_skin.layers.stepping import Loaded, Stepper, zoom_to
from napari_skin.layers.work import FOLDER_KEY, savers_of, work_of
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import PathPicker, Text, button
from napari_skin.widgets.kit.layout import row
from napari_skin.widgets.kit.panel import Panel

_LABELLED, _NOT_YET = "\N{BLACK CIRCLE}", "\N{WHITE CIRCLE}"


class FileList(Select):
    """Its value is one path. magicgui's own way of filling a list is quadratic."""

    paths: Sequence[Path] = ()

    @property
    def value(self) -> Any:
        return self.paths[at] if (at := self.native.currentRow()) >= 0 else None

    @value.setter
    def value(self, path: Any) -> None:
        self.native.setCurrentRow(self.paths.index(Path(path).absolute()))

    def reset_choices(self, *_: Any) -> None:
        """Only listing a folder changes them."""


class FolderBrowser:
    """Its `parts` go in a panel. It keeps one of the folder's photographs open at a time."""

    def __init__(self, panel: Panel, on_opened: Callable[[], object]) -> None:
        self._panel, self._on_opened = panel, on_opened
        self._root, self._labelled = Path(), set[Path]()
        self._stepper = Stepper(panel.viewer)
        ask = partial(dialogs.ask_folder, panel, "Choose a folder of photographs")
        tip = "Label a folder's photographs one after another."
        self.folder = PathPicker("Folder…", ask, empty="None chosen", mode="d", label="Browse", tooltip=tip)
        self.previous_button = button(
            "Previous", "The previous photograph.", partial(self._step, -1), key="Alt+B"
        )
        self.next_button = button(
            "Next", "The next photograph.", partial(self._step, 1), key="Alt+R", role="main"
        )
        self.tally = Text()
        self.files = FileList(tooltip=f"The folder's photographs. {_LABELLED} marks those with saved labels.")
        self.parts = self.folder, row(self.previous_button, self.next_button), self.tally, self.files
        view = self._view = self.files.native
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        view.setUniformItemSizes(True)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # or napari's tool keys would search the list
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.currentRowChanged.connect(self._open)
        self.folder.changed.connect(self._browse)

    def _browse(self, folder: Path | None) -> None:
        """List a folder, and open its first photograph that has no labels yet."""

        def find(_: object) -> tuple[list[Path], set[Path]]:
            paths = [] if folder is None else photographs_to_label(folder)
            homes = {path.parent for path in paths}
            return paths, {home / name for home in homes for name in labelled_names(home)} & {*paths}

        def show(found: tuple[list[Path], set[Path]]) -> None:
            self._view.clear()
            self._root, (self.files.paths, self._labelled) = Path(folder or "").absolute(), found
            self._view.addItems([self._text(path) for path in found[0]])
            self._view.setCurrentRow(next((i for i, path in enumerate(found[0]) if path not in found[1]), 0))
            self.update_controls()

        self._panel.run(find, show, doing="Listing", lane="folder")

    def mark_labelled(self) -> None:
        """Mark the open photographs whose labels have been saved."""
        for layer in self._panel.viewer.layers:
            path = Path(layer.metadata.get(PATH_KEY, ""))
            if path not in self._labelled and path in self.files.paths and work_of(layer).files(LABELS):
                self._labelled.add(path)
                self._view.item(self.files.paths.index(path)).setText(self._text(path))
                self.update_controls()

    def update_controls(self) -> None:
        at, count = self._view.currentRow(), self._view.count()
        self.files.visible, self.previous_button.enabled, self.next_button.enabled = (
            count > 0,
            at > 0,
            at < count - 1,
        )
        self.tally.value = f"Photograph {at + 1:,} of {count:,}; {len(self._labelled):,} labelled" * bool(
            count
        )

    def _text(self, path: Path) -> str:
        return f"{_LABELLED if path in self._labelled else _NOT_YET} {path.relative_to(self._root)}"

    def _step(self, by: int) -> None:
        self._view.setCurrentRow(min(max(self._view.currentRow() + by, 0), self._view.count() - 1))

    def _open(self, position: int) -> None:
        self.update_controls()
        if position < 0:
            return
        path, unsaved = self.files.paths[position], savers(self._panel.viewer)

        def read(_: object) -> tuple[Loaded, Array | None]:
            save_all(unsaved)  # here, so that the window need not wait for it
            return (loaded := Loaded.read(path)), loaded.saved.read(LABELS)

        self._panel.run(read, lambda found: self._show(*found), doing="Opening", lane="folder")

    def _show(self, loaded: Loaded, saved_labels: Array | None) -> None:
        viewer = self._panel.viewer
        save_all(savers(viewer))  # edits made while the next photograph was read
        self.mark_labelled()
        layer = self._stepper.show(loaded, clear=False)
        layer.metadata[FOLDER_KEY] = str(self._root)
        zoom_to(viewer, Photo.of(viewer, layer), None)
        self._panel.after_a_step(partial(self._add_labels, layer, loaded, saved_labels))

    def _add_labels(self, layer: Image, loaded: Loaded, saved_labels: Array | None) -> None:
        if layer not in (viewer := self._panel.viewer).layers:
            return
        photo = Photo.of(viewer, layer)
        own = work_of(layer).saved(photo)  # another, if the user had this photograph open already
        if own is not loaded.saved:
            saved_labels = own.read(LABELS, to_edit=not savers_of(viewer, layer, LABELS))
        viewer.layers.selection.active = add_skin_labels(viewer, photo, saved_labels)
        self._on_opened()
