"""The "Find faces" widget."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from magicgui.widgets import TextEdit
from napari.components import ViewerModel
from napari.layers import Labels, Shapes
from qtpy.QtCore import QTimer

from napari_skin.arrays import Array
from napari_skin.defaults import FACE_MODEL
from napari_skin.errors import SkinError
from napari_skin.faces.face import Face
from napari_skin.layers.current import current_of
from napari_skin.layers.marks import is_photo_layer
from napari_skin.layers.photo import Photo
from napari_skin.layers.retrieval import add_hit, mark_example, mark_hit, read_hit
from napari_skin.layers.segments import DEFAULT_VIEW, add_segments
from napari_skin.layers.segments_work import score_segments, segment_photo
from napari_skin.models.loading import load_model
from napari_skin.retrieval.building import AWAY
from napari_skin.retrieval.examples import example_at
from napari_skin.retrieval.hits import Hit, Results, write_hits
from napari_skin.retrieval.index import Index, Skipped, index_location
from napari_skin.retrieval.location import recent_folders, remember_folder
from napari_skin.retrieval.sample_folder import sample_folder
from napari_skin.segments.features import Segment
from napari_skin.segments.segmentation import segment
from napari_skin.types import Progress
from napari_skin.widgets.find_grid import HitGrid, load_cells
from napari_skin.widgets.find_picks import PickControls
from napari_skin.widgets.find_query import QueryPanel
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, Text, button
from napari_skin.widgets.kit.grid import Cells
from napari_skin.widgets.kit.layout import fold, row
from napari_skin.widgets.kit.panel import CSV

_EMPTY = "Choose a folder of photographs to search, or try the sample folder."
_MILLISECONDS_BETWEEN_REFRESHES = 3000
_FIRST_CELLS, _SKIPPED_LISTED = 24, 1000


class FindWidget(QueryPanel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.index: Index | None = None
        self._current = current_of(self.viewer)
        self.on_canvas_click(self._on_canvas_click)
        self.prepare_for(Labels, Shapes)
        self._growing = QTimer(self)
        self._growing.timeout.connect(self._search_as_it_grows)

        ask = partial(dialogs.ask_folder, self, "Choose a folder to search")
        tip = "The folder to index and search."
        self.folder = PathPicker(
            "Choose…", ask, empty="The folder to search", key="Alt+O", mode="d", tooltip=tip
        )
        self.update_button = button(
            "Update", "Index what is new or changed in the folder.", self._update, key="Alt+U"
        )
        tip = "Search a few pictures that scikit-image ships."
        self.sample_button = button(
            "Try the sample folder", tip, partial(self._begin, sample_folder), role="main"
        )
        self.summary, self.grid = Text("font-weight: bold;"), HitGrid(self)
        tip = "Search from the selected hit's face."
        self.more_button = button("More like this", tip, self._more, key="Alt+R", role="main")
        self.export_button = button("Export CSV…", "Save every hit as a table.", self._export, key="Alt+E")
        self.picking = PickControls(self, self.grid, self._search)
        self.keyword = self.picking.keyword
        self.recent = Choice(_recent, tooltip="The folders that you searched lately.")
        self.recent.native.setFixedWidth(self.fontMetrics().horizontalAdvance("Recent") + 50)
        self.recent.native.view().setMinimumWidth(320)
        self.skipped = TextEdit(tooltip="The files that are not in the index, and why.")
        self.skipped.read_only, self.skipped.max_height = True, 90
        self._skipped_fold = fold("Skipped files", self.skipped)
        self.lay_out(
            row(self.folder, self.recent, stretch=0),
            self.sample_button,
            *self.query_parts,
            self.summary,
            self.grid,
            *self.picking.parts,
            row(self.more_button, self.export_button, self.update_button),
            self._skipped_fold,
            grows=[self.grid],
        )

        self.folder.changed.connect(lambda folder: self._begin(lambda: folder) if folder else None)
        self.recent.changed.connect(lambda folder: self._begin(lambda: folder) if folder else None)
        self.query_changed.connect(self._ask_again)
        self.grid.hit_clicked.connect(self._open)
        self.picking.show_picks.native.toggled.connect(self._on_picks_shown)
        self.update_button.hide()
        self._show_skipped([])
        self._show_nothing(_EMPTY)

    def _begin(self, folder: Callable[[], Path]) -> None:
        self.run(
            lambda _: Index(*index_location(folder(), None)), self._use_index, doing="Opening", lane="index"
        )

    def _use_index(self, index: Index) -> None:
        self.index = index
        self.jobs.stop("main")
        with self.folder.changed.blocked():
            self.folder.value = index.folder
        remember_folder(index.folder)
        with self.recent.changed.blocked(), self.subfolder.changed.blocked():
            self.recent.reset_choices()
            self.recent.native.setCurrentIndex(0)
            self.subfolder.line_edit.value = ""
        self.picking.show_picks.value = False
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
        self.skipped.native.setPlainText("\n".join(lines))
        self._skipped_fold.setText(f"Skipped files: {len(skipped):,}")
        self._skipped_fold.setHidden(not skipped)

    def _ask_again(self) -> None:
        self.picking.show_picks.value = False
        self._search()

    def _search(self) -> None:
        index = self.index
        if (
            index is None
            or self.picking.show_picks.value
            or not index.path.exists()
            or not index.path.stat().st_size
        ):
            return
        try:
            query = self.query()
        except SkinError as error:
            self.jobs.stop("main")
            self._show_nothing(str(error))
            return

        def search(progress: Progress) -> tuple[Results, Cells]:
            results = index.results(query)
            return results, load_cells(index, results, range(min(_FIRST_CELLS, len(results))))

        self.run(search, lambda found: self._show_results(*found), doing="Searching", live=True)

    def _show_results(self, results: Results, first: Cells) -> None:
        if self.picking.show_picks.value:
            return
        ranking = results.ranking
        total, matched = len(ranking.faces.pictures), len((ranking.whole or ranking).positions)
        if results:
            self.grid.show_results(self.index, results, first)
            self._enable_buttons()
        else:
            self._show_nothing(
                "No picture matches." if total else "No picture of this folder is indexed yet."
            )
        folded = f", folded into {len(results):,}" * (matched > len(results))
        self.summary.value = f"{matched:,} of {total:,} pictures{folded}" * bool(total)

    def _show_nothing(self, why: str) -> None:
        self.grid.show_results(None, None, {}, why)
        self.summary.value = ""
        self._enable_buttons()

    def _on_picks_shown(self, is_shown: bool) -> None:
        self.summary.value = "Your picks" * is_shown
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        self.more_button.enabled = bool(self.grid.selected and self.grid.selected.face)
        self.export_button.enabled = bool(self.grid.results)
        self.picking.update()

    def _open(self, hit: Hit) -> None:
        self._enable_buttons()
        self.run(lambda _: read_hit(hit), partial(self._show_hit, hit), doing="Opening", lane="open")

    def _show_hit(self, hit: Hit, pixels: Array) -> None:
        self.after_a_step(partial(self._mark_hit, hit, add_hit(self.viewer, hit, pixels)))

    def _mark_hit(self, hit: Hit, photo: Photo) -> None:
        mark_hit(self.viewer, photo, hit)
        if not self.with_segments.value:
            return
        self.run(
            lambda _: score_segments(segment_photo(photo, segment, False), load_model(FACE_MODEL)),
            lambda scored: (
                photo.layer is self._current.layer and add_segments(self.viewer, scored, DEFAULT_VIEW)
            ),
            doing="Segmenting",
            lane="segments",
        )

    def _more(self) -> None:
        if hit := self.grid.selected:
            self.set_example(hit, f"Face in {hit.path.name}")

    def _on_canvas_click(self, position: tuple[float, ...], modifiers: frozenset[str]) -> None:
        for layer in reversed(self.viewer.layers):
            if is_photo_layer(layer) and layer.visible:
                photo = Photo.of(self.viewer, layer)
                if (point := photo.pixel_at(position)) is not None:
                    self._pick(photo, point)
                    return

    def _pick(self, photo: Photo, point: tuple[int, int]) -> None:
        def use(picked: Face | Segment) -> None:
            if photo.layer in self.viewer.layers:
                mark_example(self.viewer, photo, picked)
            kind = "Face" if isinstance(picked, Face) else "Region"
            self.set_example(picked, f"{kind} in {photo.layer.name}")

        self.run(
            lambda _: example_at(photo.pixels, point), use, doing="Looking at the example", lane="example"
        )

    def _export(self) -> None:
        if shown := self.grid.results:
            results = replace(shown, ranking=shown.ranking.whole or shown.ranking)
            write = partial(write_hits, overwrite=True)
            self.save_as(
                "Export the hits", "hits.csv", CSV, lambda path: write(results.hits().values(), path)
            )


def _recent() -> dict[str, Path | None]:
    return {"Recent": None} | {str(folder): folder for folder in recent_folders()}
