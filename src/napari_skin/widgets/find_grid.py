"""The grid of hits, in which bursts unfold and picks are marked."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL.ImageQt import ImageQt
from qtpy.QtCore import Signal
from qtpy.QtGui import QImage
from superqt.utils import signals_blocked

from napari_skin.retrieval.contact_sheet import outlined_thumbnail
from napari_skin.retrieval.hits import Hit, Results
from napari_skin.retrieval.index import Index
from napari_skin.widgets.kit.grid import Cell, Cells, PictureGrid
from napari_skin.widgets.kit.panel import Panel

PickKey = tuple[Path, float | None]

_STAR = "\N{BLACK STAR} "


def pick_key(hit: Hit) -> PickKey:
    """The same in every search, and after the index is brought up to date."""
    return hit.path, hit.time


class HitGrid(PictureGrid):
    hit_clicked = Signal(object)
    refolded = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel, 104, 7 / 8)
        self.results: Results | None = None
        self.picks: dict[PickKey, Cell] = {}
        """They last from one search to the next."""
        self._index: Index | None = None
        self._unfolded: set[int] = set()
        self.setMinimumHeight(150)
        self.cells.caption_of = lambda cell: _STAR * (pick_key(cell.item) in self.picks) + cell.caption
        self.chosen.connect(
            lambda: len(self.places) == 1 and self.selected and self.hit_clicked.emit(self.selected)
        )

    @property
    def selected(self) -> Hit | None:
        return next((cell.item for cell in map(self.cells.loaded.get, self.places) if cell), None)

    def chosen_cells(self) -> Callable[[], list[Cell]]:
        """What gives the selected cells, on any thread. Many of them may never have been in view."""
        load, places = self.load, self.places
        return lambda: [cell for cell in load(places).values() if cell] if load else []

    def show_results(
        self, index: Index | None, results: Results | None, first: Cells, message: str = ""
    ) -> None:
        self._index, self.results, self._unfolded = index, results, set()
        load = partial(load_cells, index, results) if index is not None and results else None
        self.show_cells(len(results or ()), load, first, message)

    def show_picks(self) -> None:
        cells = list(self.picks.values())
        self.results = None
        self.show_cells(
            len(cells),
            lambda places: {at: cells[at] for at in places},
            {},
            "" if cells else "Nothing is picked yet.",
        )

    @property
    def can_unfold(self) -> bool:
        return bool(self.results and len(self.places) == 1 and self.results.ranking.hidden[self.places[0]])

    @property
    def is_unfolded(self) -> bool:
        return self.can_unfold and self._burst_at(self.places[0]) in self._unfolded

    def _burst_at(self, place: int) -> int:
        assert self.results is not None
        return int(self.results.ranking.faces.bursts[self.results.ranking.positions[place]])

    def unfold(self) -> None:
        """Show the rest of the selected hit's burst after it, or fold it again."""
        if self.results is None or self._index is None or not self.can_unfold:
            return
        (place,), ranking, scrolled = self.places, self.results.ranking, self.bar.value()
        self._unfolded ^= {self._burst_at(place)}
        self.results = replace(self.results, ranking=ranking.folded(self._unfolded))
        before = {at: cell for at, cell in self.cells.loaded.items() if at <= place}
        self.show_cells(len(self.results), partial(load_cells, self._index, self.results), before)
        with signals_blocked(self):
            self.select(place)
        self.bar.setValue(scrolled)
        self.refolded.emit()


def load_cells(index: Index, results: Results, places: Sequence[int]) -> Cells:
    hits = results.hits(places)
    cells: Cells = dict.fromkeys(places)
    for (at, hit), jpeg in zip(hits.items(), index.thumbnails(hits.values()), strict=True):
        picture, more = (
            ImageQt(outlined_thumbnail(hit, jpeg)).copy() if jpeg else QImage(),
            int(results.ranking.hidden[at]),
        )
        burst = f"\nDouble-click for {more:,} more of its burst." * bool(more)
        cells[at] = Cell(hit, picture, hit.caption + f"  +{more:,}" * bool(more), _about(hit) + burst)
    return cells


def _about(hit: Hit) -> str:
    lines = [str(hit.path), f"Score {hit.caption}; faces: {hit.faces}"]
    if hit.face:
        lines.append(f"Face probability {hit.face.probability:.2f}; {hit.face.area_share:.1%} of the picture")
    if hit.monk:
        lines.append(f"Monk {hit.monk}" + ("" if hit.ita is None else f"; ITA {hit.ita:.0f}° (D65)"))
    return "\n".join(lines)
