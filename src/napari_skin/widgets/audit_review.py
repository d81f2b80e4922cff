"""The review page of "Audit a data set"."""

import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from qtpy.QtCore import QObject, QUrl, Signal
from qtpy.QtGui import QDesktopServices
from superqt.utils import qdebounced

from napari_skin.auditing.review import Review, RowKey, open_review
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.layers.photo import Photo
from napari_skin.layers.review import face_to_paint, open_row
from napari_skin.layers.stepping import Loaded, stepper_of, zoom_to
from napari_skin.tone.verdicts import ACCEPTED, REJECTED, Verdict
from napari_skin.types import Progress
from napari_skin.widgets.audit_grid import CloserLook, ReviewGrid, review_cells
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, Text, button
from napari_skin.widgets.kit.grid import Cells
from napari_skin.widgets.kit.layout import column, row
from napari_skin.widgets.kit.panel import Panel

_SHOWN = {
    "All, most doubtful first": "all",
    "Flagged": "flagged",
    "Without a number": "no number",
    "Accepted": "accepted",
    "Rejected": "rejected",
}
_KEYS = "Keys: A accepts, R rejects, U undoes, E repaints, N adds a face."
_FIRST_CELLS, _MILLISECONDS_TO_GATHER = 32, 400


class ReviewPage(QObject):
    """Its `page` goes in a tab. It has no Qt parent, so that news of a late save finds it alive."""

    _edited = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.review: Review | None = None
        self.queue: list[RowKey] = []
        self._panel = panel
        self._ahead: dict[str, Loaded] = {}
        self._last: list[int] = []
        self._before: dict[str, set[RowKey]] = {}
        """The rows that each photograph had when it was opened."""
        self._save_soon = qdebounced(self._save, timeout=_MILLISECONDS_TO_GATHER, parent=panel)

        ask = partial(dialogs.ask_file, panel, "Open a result", "Tables and reports (*.csv *.html)")
        tip = "A table that Measure, or napari-skin measure, has written."
        self.result = PathPicker("Open…", ask, empty="None open", label="Result", tooltip=tip)
        self.shown = Choice(_SHOWN, tooltip="Which rows the grid holds.")
        self.tally, self.look, self.grid = Text(), CloserLook(), ReviewGrid(panel)
        actions: dict[str, Callable[[], object]] = {
            "A": partial(self._judge, ACCEPTED),
            "R": partial(self._judge, REJECTED),
            "E": self._open_photograph,
            "N": partial(self._open_photograph, add=True),
            "U": self._undo,
        }
        self.accept_button = button(
            "Accept", "It is right, whatever its flags: A in the grid.", actions["A"], key="Alt+A"
        )
        self.reject_button = button("Reject", "Leave it out: R in the grid.", actions["R"], key="Alt+X")
        self.repaint_button = button(
            "Repaint", "Open the photograph to paint this region: E in the grid.", actions["E"]
        )
        self.add_button = button(
            "Add face", "Paint a face that was missed: N in the grid.", actions["N"], key="Alt+N"
        )
        self.report_button = button("Open report", "Show the report in your browser.", self._open_report)
        self.coco_button = button(
            "Save as COCO…", "Save the faces and their measured pixels.", self._save_coco
        )
        self._verdicts = row(self.accept_button, self.reject_button, self.repaint_button, self.add_button)
        self._outputs = row(self.report_button, self.coco_button)
        self.tally.native.setWordWrap(False)
        parts = (
            self.result,
            row(self.shown, self.tally, stretch=0),
            self.look,
            self.grid,
            self._verdicts,
            self._outputs,
        )
        self.page = column(*parts, grows=[self.grid])

        self.result.changed.connect(lambda: self.open(self.result.value))
        self.shown.changed.connect(self._list)
        self.grid.chosen.connect(self._on_chosen)
        self.grid.typed.connect(lambda letter: actions[letter]() if letter in actions else None)
        self.grid.doubleClicked.connect(lambda: self._open_photograph())
        self._edited.connect(self._save)
        panel.at_close(self._finish)
        self._take(None)

    def open(self, path: object, note: str = "") -> None:
        self._finish()
        if not isinstance(path, Path):
            self._take(None)
            return
        with self.result.changed.blocked():
            self.result.value = path
        self._panel.run(
            lambda _: open_review(path), partial(self._take, note=note), doing="Opening", lane="review"
        )

    def _finish(self) -> None:
        """Verdicts are saved though the widget goes, and Python waits for that before it exits."""
        if (review := self.review) is not None:
            threading.Thread(target=_save_unasked, args=(review,), name="napari-skin-save").start()

    def _take(self, review: Review | None, note: str = "") -> None:
        self.review, self._ahead, self._before = review, {}, {}
        self._outputs.enabled = self.shown.enabled = review is not None
        if review is not None:
            review.on_edit = self._edited.emit
            self._panel.say(f"{note} {_KEYS}".strip())
        self._list()

    def _list(self) -> None:
        if (review := self.review) is None:
            self._show(([], {}))
            return
        shown = self.shown.value

        def arrange(_: object) -> tuple[list[RowKey], Cells]:
            review.save()
            queue = review.queue(shown)
            return queue, review_cells(review, queue, range(min(_FIRST_CELLS, len(queue))))

        self._panel.run(arrange, self._show, doing="Sorting", lane="review")

    def _show(self, arranged: tuple[list[RowKey], Cells], place: int = 0, focus: bool = True) -> None:
        (self.queue, first), review, self._last = arranged, self.review, []
        empty = "Measure a data set, or open a result." if review is None else "There are none."
        load = None if review is None else partial(review_cells, review, self.queue)
        self.grid.show_cells(len(self.queue), load, first, "" if self.queue else empty)
        if self.queue:
            self.grid.select(min(place, len(self.queue) - 1))
            if focus:
                self.grid.setFocus()
        self._on_chosen()

    @property
    def _chosen(self) -> RowKey | None:
        return next((self.queue[at] for at in self.grid.places), None)

    def _on_chosen(self) -> None:
        review, key = self.review, self._chosen
        self._verdicts.enabled = key is not None
        self.tally.value = f"{self.grid.places[0] + 1:,} of {len(self.queue):,}" if key else ""
        if review is None or key is None:
            self.look.show_row(None, None)
            return
        self.look.show_row(review.row(key), review.results.crop(*key))
        at, ahead = self.grid.places[0], self._ahead
        files = dict.fromkeys(file for file, _ in self.queue[at : at + 2])

        def read_ahead(progress: Progress) -> dict[str, Loaded]:
            found = {}
            for file in files:
                with suppress(SkinError):  # said if it is asked for
                    found[file] = ahead.get(file) or Loaded.read(review.details(file).task.file.path)
            return found

        if files.keys() - ahead.keys():
            self._panel.run(read_ahead, partial(setattr, self, "_ahead"), doing="", lane="ahead", live=True)

    def _judge(self, verdict: Verdict) -> None:
        if self.review is None or not (places := self.grid.places):
            return
        for at in places:
            self.review.mark(self.queue[at], verdict)
        self._last = places if verdict else []
        self._redraw(places)
        self.grid.clearSelection()
        self.grid.select(min(places[-1] + 1, len(self.queue) - 1) if verdict else places[0])
        self.grid.setFocus()
        self._save_soon()

    def _undo(self) -> None:
        """Take back the chosen rows' verdicts; if they have none, the last that were given."""
        review, key = self.review, self._chosen
        if (
            review is not None
            and key is not None
            and not (review.row(key) or {}).get("verdict")
            and self._last
        ):
            for at in self._last[1:]:
                review.mark(self.queue[at], "")
            self._redraw(self._last)
            self.grid.clearSelection()
            self.grid.select(self._last[0])
        self._judge("")

    def _redraw(self, places: Iterable[int]) -> None:
        if self.review is not None:
            loaded = [at for at in places if at in self.grid.cells.loaded]
            self.grid.set_cells(review_cells(self.review, self.queue, loaded))

    def _save(self) -> None:
        if (review := self.review) is not None and self._panel.is_open:
            self._panel.run(
                lambda _: review.save(), partial(self._on_saved, review), doing="", lane="verdicts", live=True
            )

    def _on_saved(self, review: Review, files: list[str]) -> None:
        """Rows keep their places. Those of a photograph that an edit has added or removed come and go."""
        if review is not self.review or not files:
            return
        now, changed = {key for key in review.keys_of(*files) if review.results.crop(*key)}, set(files)
        gone = {key for key in self.queue if key[0] in changed and review.row(key) is None}
        added = sorted(key for key in now - {*self.queue} if key not in self._before.get(key[0], now))
        if gone or added:
            at = next(iter(self.grid.places), 0)
            queue = [key for key in (*self.queue[: at + 1], *added, *self.queue[at + 1 :]) if key not in gone]
            place = queue.index(added[0]) if added else at
            near = range(max(place - _FIRST_CELLS, 0), min(place + _FIRST_CELLS, len(queue)))
            self._show((queue, review_cells(review, queue, near)), place, focus=False)
        else:
            self._redraw(at for at in list(self.grid.cells.loaded) if self.queue[at][0] in changed)
            self._on_chosen()
        verdicts = review.table["verdict"].value_counts()
        self._panel.say(
            f"{review.path.name} and its report are up to date: "
            f"{verdicts.get(ACCEPTED, 0):,} accepted, {verdicts.get(REJECTED, 0):,} rejected."
        )

    def _open_photograph(self, add: bool = False) -> None:
        review, key, viewer = self.review, self._chosen, self._panel.viewer
        if review is None or key is None:
            return

        def show(loaded: Loaded) -> None:
            self._ahead.pop(key[0], None)  # its record now belongs to the layer
            self._before[key[0]] = {*review.keys_of(key[0])}
            stepper_of(viewer, "review").show(loaded, clear=False)
            self._panel.after_a_step(partial(take_up, loaded))

        def take_up(loaded: Loaded) -> None:
            open_row(viewer, review, key, loaded)
            if add and key[1]:
                face_to_paint(viewer, photo := Photo.of(viewer))
                zoom_to(viewer, photo, None)
            what = "Paint the missed face's cheeks and forehead" if add or not key[1] else "Paint or erase"
            self._panel.say(f"{what}. Alt+A accepts it and goes on, and Alt+X rejects it.")

        ready = self._ahead.get(key[0])
        self._panel.run(
            lambda _: ready or Loaded.read(review.details(key[0]).task.file.path),
            show,
            doing="Opening",
            lane="open",
        )

    def _open_report(self) -> None:
        if (review := self.review) is not None:
            page = QUrl.fromLocalFile(str(review.path.with_suffix(".html")))
            self._panel.run(
                lambda _: review.save(),
                lambda _: QDesktopServices.openUrl(page),
                doing="Saving",
                lane="report",
            )

    def _save_coco(self) -> None:
        if (review := self.review) is not None:
            write = partial(review.write_coco, overwrite=True)
            self._panel.save_as(
                "Save as COCO", str(review.path.with_suffix(".coco.json")), "COCO (*.json)", write
            )


def _save_unasked(review: Review) -> None:
    try:
        review.save()
    except SkinError as error:
        warnings.warn(str(error), SkinWarning, stacklevel=1)
