"""The "Find faces" widget."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QPlainTextEdit

from napari_skin.colorimetry.pixels import Array
from napari_skin.errors import SkinError
from napari_skin.faces.face import Face
from napari_skin.faces.settings import FACE_MODEL
from napari_skin.layers.current import current_of
from napari_skin.layers.handles import Viewer
from napari_skin.layers.marks import is_photograph
from napari_skin.layers.photo import Photo
from napari_skin.layers.retrieval import add_hit, mark_example, read_hit
from napari_skin.layers.segments import DEFAULT_VIEW, add_segments
from napari_skin.layers.segments_work import judge, segment_photo
from napari_skin.models.loading import load_model
from napari_skin.retrieval.building import AWAY
from napari_skin.retrieval.examples import example_at
from napari_skin.retrieval.hits import Hit, Results, write_hits
from napari_skin.retrieval.index import Index, Skipped, index_location
from napari_skin.retrieval.query import as_example
from napari_skin.retrieval.sample_folder import sample_folder
from napari_skin.runtime.progress import Progress
from napari_skin.segments.features import Segment
from napari_skin.segments.segmentation import segment
from napari_skin.widgets.find_grid import Cell, HitGrid, load_cells
from napari_skin.widgets.find_query import QueryControls
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import SIDE_BUTTON_WIDTH, Text, button, row, tooltip
from napari_skin.widgets.kit.panel import Panel

_EMPTY = "Choose a folder of photographs to search, or try the sample folder."
_MILLISECONDS_BETWEEN_REFRESHES = 3000
_FIRST_CELLS, _SKIPPED_LISTED = 24, 1000


class FindWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.index: Index | None = None
        self._current = current_of(self.viewer)
        self.on_canvas_click(self._on_canvas_click)
        self.prepare_for("labels", "shapes")
        self._growing = QTimer(self)
        self._growing.timeout.connect(self._search_as_it_grows)

        form = self.form
        self.folder_name = Text("None chosen")
        self.update_button = button(
            "Update", "Index what is new or changed in the folder.", self._update, key="Alt+U"
        )
        self.folder_button = button(
            "Choose…", "Choose the folder to index and search.", self._ask_folder, key="Alt+O"
        )
        self.folder_button.setFixedWidth(SIDE_BUTTON_WIDTH)
        form.add("Folder", row(self.folder_name, self.update_button, self.folder_button, stretch=0))
        self.sample_button = button(
            "Try the sample folder",
            "Search a few pictures that scikit-image ships.",
            self._try_sample,
            main=True,
        )
        form.add_wide(self.sample_button)
        self.controls = QueryControls(self)
        self.summary = form.add_wide(Text())
        self.summary.setStyleSheet("font-weight: bold;")
        self.grid = form.add_wide(HitGrid(self), grows=True)
        self.more_button = button(
            "More like this", "Search from the selected hit's face.", self._more, key="Alt+R", main=True
        )
        self.export_button = button("Export CSV…", "Save every hit as a table.", self._export, key="Alt+E")
        form.add_wide(row(self.more_button, self.export_button))
        self._skipped_form = form.add_folded("Skipped files")
        self.skipped = self._skipped_form.add_wide(QPlainTextEdit())
        self.skipped.setReadOnly(True)
        self.skipped.setFixedHeight(90)

        self.controls.changed.connect(self._search)
        self.grid.hit_clicked.connect(self._open)
        self.update_button.hide()
        self._show_skipped([])
        self._show_nothing(_EMPTY)

    def use_folder(self, folder: Path) -> None:
        """Search what is indexed of ``folder`` at once, while its index is brought up to date."""
        self._begin(lambda: folder)

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Choose a folder to search"):
            self.use_folder(folder)

    def _try_sample(self) -> None:
        self._begin(sample_folder)

    def _begin(self, folder: Callable[[], Path]) -> None:
        self.run(
            lambda _: Index(*index_location(folder(), None)), self._use_index, doing="Opening", lane="index"
        )

    def _use_index(self, index: Index) -> None:
        self.index = index
        self.jobs.stop("main")
        self.folder_name.setText(index.folder.name or str(index.folder))
        self.folder_name.setToolTip(tooltip(f"{index.folder}\nIndex: {index.path}"))
        self.sample_button.hide()
        self.update_button.show()
        self._show_nothing("Pictures appear here as they are indexed.")
        self._search()
        self._update()

    def _update(self) -> None:
        if (index := self.index) is None:
            return

        def build(progress: Progress) -> list[Skipped]:
            built = Index.build(index.folder, index.path, progress=progress)
            return [Skipped(folder, AWAY) for folder in built.changes.away] + built.skipped

        self.say("")
        self.run(build, self._on_built, doing="Indexing", lane="index")
        self._growing.start(_MILLISECONDS_BETWEEN_REFRESHES)

    def _on_built(self, skipped: list[Skipped]) -> None:
        self._growing.stop()
        self._show_skipped(skipped)
        self._search_unless_browsing()

    def _search_as_it_grows(self) -> None:
        if not any(job.lane == "index" for job in self.jobs.active):  # cancelled, or failed
            self._growing.stop()
        self._search_unless_browsing()

    def _search_unless_browsing(self) -> None:
        """The grid must not move under the user's hand."""
        if self.grid.selected is None and not self.grid.bar.value():
            self._search()
        elif not self._growing.isActive():
            self.say("Indexing has ended. The next search takes in any new pictures.")

    def _show_skipped(self, skipped: list[Skipped]) -> None:
        lines = [str(file) for file in sorted(skipped, key=lambda file: not file.failed)[:_SKIPPED_LISTED]]
        if len(skipped) > len(lines):
            lines.append(f"The command napari-skin index lists all {len(skipped):,}.")
        self.skipped.setPlainText("\n".join(lines))
        self._skipped_form.set_title(f"Skipped files: {len(skipped):,}")
        self._skipped_form.toggle.setChecked(False)
        self._skipped_form.toggle.setVisible(bool(skipped))

    def _search(self) -> None:
        index = self.index
        if index is None or not index.path.exists() or not index.path.stat().st_size:
            return
        try:
            query = self.controls.query()
        except SkinError as error:
            self.jobs.stop("main")
            self._show_nothing(str(error))
            return

        def search(progress: Progress) -> tuple[Results, dict[int, Cell]]:
            results = index.results(query)
            return results, load_cells(index, results, range(min(_FIRST_CELLS, len(results))))

        self.run(search, lambda found: self._show_results(*found), doing="Searching", live=True)

    def _show_results(self, results: Results, first: dict[int, Cell]) -> None:
        total = len(results.ranking.faces.pictures)
        if results:
            self.grid.show_results(self.index, results, first)
            self._enable_buttons()
        else:
            self._show_nothing(
                "No picture matches." if total else "No picture of this folder is indexed yet."
            )
        self.summary.setText(f"{len(results):,} of {total:,} pictures" if total else "")

    def _show_nothing(self, why: str) -> None:
        self.grid.show_message(why)
        self.summary.setText("")
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        self.more_button.setEnabled(bool(self.grid.selected and self.grid.selected.face))
        self.export_button.setEnabled(bool(self.grid.results))

    def _open(self, hit: Hit) -> None:
        self._enable_buttons()
        self.run(lambda _: read_hit(hit), partial(self._show_hit, hit), doing="Opening", lane="open")

    def _show_hit(self, hit: Hit, pixels: Array) -> None:
        photo = add_hit(self.viewer, hit, pixels)
        self.run(
            lambda _: judge(segment_photo(photo, segment, False), load_model(FACE_MODEL)),
            lambda judged: (
                photo.layer is self._current.layer and add_segments(self.viewer, judged, DEFAULT_VIEW)
            ),
            doing="Segmenting",
            lane="open",
        )

    def _more(self) -> None:
        if hit := self.grid.selected:
            self.controls.set_example(as_example(hit), f"Face in {hit.path.name}")

    def _on_canvas_click(self, position: tuple[float, ...], modifiers: frozenset[str]) -> None:
        for layer in reversed(self.viewer.layers):
            if is_photograph(layer) and layer.visible:
                photo = Photo.of(self.viewer, layer)
                if (point := photo.pixel_at(position)) is not None:
                    self._pick(photo, point)
                    return

    def _pick(self, photo: Photo, point: tuple[int, int]) -> None:
        def use(picked: Face | Segment) -> None:
            if photo.layer in self.viewer.layers:
                mark_example(self.viewer, photo, picked)
            kind = "Face" if isinstance(picked, Face) else "Region"
            self.controls.set_example(as_example(picked), f"{kind} in {photo.layer.name}")

        self.run(
            lambda _: example_at(photo.pixels, point), use, doing="Looking at the example", lane="example"
        )

    def _export(self) -> None:
        results = self.grid.results
        if results and (path := dialogs.ask_save(self, "Export the hits", "hits.csv", "CSV (*.csv)")):
            self.run(
                lambda _: write_hits(results.hits().values(), path, overwrite=True),
                lambda _: self.say(f"Saved {path}."),
                doing="Exporting",
                lane="export",
            )
