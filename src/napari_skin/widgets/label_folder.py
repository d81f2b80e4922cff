"""Stepping through a folder's photographs in the "Label skin" widget."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget

from napari_skin.colorimetry.pixels import Array
from napari_skin.labelling.folders import photographs_to_label
from napari_skin.labelling.records import LABELS, labelled_names
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.current import current_of
from napari_skin.layers.handles import Layer
from napari_skin.layers.keeping import keepers
from napari_skin.layers.labelling import add_skin_labels
from napari_skin.layers.opening import add_photograph
from napari_skin.layers.photo import PATH_KEY, Photo
from napari_skin.layers.results import remove_layers, results_of
from napari_skin.layers.work import FOLDER_KEY, keepers_of, work_of
from napari_skin.photos.reading import read_image
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Text, button, row, tooltip
from napari_skin.widgets.kit.panel import Panel

_LABELLED, _NOT_YET = "\N{BLACK CIRCLE}", "\N{WHITE CIRCLE}"


@dataclass(frozen=True)
class _Listing:
    folder: Path
    paths: list[Path]
    labelled: set[Path]


class FolderBrowser:
    """Adds its rows to a panel's form, and keeps one of the folder's photographs open at a time."""

    def __init__(self, panel: Panel, on_opened: Callable[[], object]) -> None:
        self._panel, self._on_opened = panel, on_opened
        self._listing = _Listing(Path(), [], set())
        self._opened: Layer | None = None
        """The layer that the last step added, and that the next one takes away."""
        self.folder_button = button("Folder…", "Label a folder's photographs one after another.", self._ask)
        self.previous_button = button(
            "Previous", "The previous photograph.", lambda: self._step(-1), key="Alt+B"
        )
        self.next_button = button(
            "Next", "The next photograph.", lambda: self._step(1), key="Alt+R", main=True
        )
        panel.form.add_wide(row(self.folder_button, self.previous_button, self.next_button))
        self.tally = panel.form.add_wide(Text())
        self.list = QListWidget()
        panel.form.add_wide(row(self.list), grows=True)
        self.list.setToolTip(tooltip(f"The folder's photographs. {_LABELLED} marks those with saved labels."))
        self.list.setUniformItemSizes(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # or napari's tool keys would search the list
        self.list.setMinimumHeight(60)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._open)
        self._update_controls()

    def browse(self, folder: Path) -> None:
        """List a folder, and open its first photograph that has no labels yet."""

        def find(_: object) -> _Listing:
            paths = photographs_to_label(folder)
            labelled = {
                home / name for home in {path.parent for path in paths} for name in labelled_names(home)
            }
            return _Listing(folder.absolute(), paths, labelled & {*paths})

        def show(listing: _Listing) -> None:
            self.list.clear()
            self._listing = listing
            self.list.addItems([self._text(path) for path in listing.paths])
            self.list.setCurrentRow(
                next((i for i, p in enumerate(listing.paths) if p not in listing.labelled), 0)
            )

        self._panel.run(find, show, doing="Listing", lane="folder")

    def mark_labelled(self) -> None:
        """Mark the open photographs whose labels have been saved."""
        listing = self._listing
        for layer in self._panel.viewer.layers:
            path = Path(layer.metadata.get(PATH_KEY, ""))
            if path not in listing.labelled and path in listing.paths and work_of(layer).files(LABELS):
                listing.labelled.add(path)
                if item := self.list.item(listing.paths.index(path)):
                    item.setText(self._text(path))
                self._update_controls()

    def _text(self, path: Path) -> str:
        return f"{_LABELLED if path in self._listing.labelled else _NOT_YET} {path.relative_to(self._listing.folder)}"

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self._panel, "Choose a folder of photographs"):
            self.browse(folder)

    def _step(self, by: int) -> None:
        self.list.setCurrentRow(min(max(self.list.currentRow() + by, 0), self.list.count() - 1))

    def _update_controls(self) -> None:
        at, count, done = self.list.currentRow(), self.list.count(), len(self._listing.labelled)
        self.list.setVisible(count > 0)
        self.previous_button.setEnabled(at > 0)
        self.next_button.setEnabled(at < count - 1)
        self.tally.setText(f"Photograph {at + 1:,} of {count:,}; {done:,} labelled" if count else "")

    def _open(self, position: int) -> None:
        self._update_controls()
        if position < 0:
            return
        path, unsaved = self._listing.paths[position], keepers(self._panel.viewer)

        def read(_: object) -> tuple[Array, SavedWork, Array | None]:
            for keeper in unsaved:  # if this fails, the photograph that is open stays open
                keeper.save()
            saved = SavedWork(path, pixels := read_image(path))
            return pixels, saved, saved.read(LABELS)

        self._panel.run(read, lambda found: self._show(path, *found), doing="Opening", lane="folder")

    def _show(self, path: Path, pixels: Array, saved: SavedWork, saved_labels: Array | None) -> None:
        viewer, old = self._panel.viewer, self._opened
        for keeper in keepers(viewer):  # edits made while the next photograph was read
            keeper.save()
        self.mark_labelled()
        layer = next((c for c in viewer.layers if c.metadata.get(PATH_KEY) == str(path)), None)
        if old is not layer:
            self._opened = None
            if old is not None and old in viewer.layers:
                remove_layers(viewer, [*results_of(viewer, old), old])
        if layer is None:
            with current_of(viewer).holding_still():
                layer = self._opened = add_photograph(viewer, path, pixels)
                work_of(layer).adopt(saved)
        layer.metadata[FOLDER_KEY] = str(self._listing.folder)
        current_of(viewer).choose(layer)
        photo = Photo.of(viewer, layer)
        own = work_of(layer).saved(photo)  # another, if the user had this photograph open already
        labels = add_skin_labels(
            viewer,
            photo,
            saved_labels if own is saved else own.read(LABELS, to_edit=not keepers_of(viewer, layer, LABELS)),
        )
        viewer.layers.selection.active = labels
        viewer.reset_view()
        self._on_opened()
