"""The grid of hits."""

from collections.abc import Sequence
from functools import partial

from PIL.ImageQt import ImageQt
from qtpy.QtCore import Signal
from qtpy.QtGui import QImage

from napari_skin.retrieval.contact_sheet import outlined_thumbnail
from napari_skin.retrieval.hits import Hit, Results
from napari_skin.retrieval.index import Index
from napari_skin.widgets.kit.grid import Cell, Cells, PictureGrid
from napari_skin.widgets.kit.panel import Panel


class HitGrid(PictureGrid):
    hit_clicked = Signal(object)

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel, 104, 7 / 8)
        self.results: Results | None = None
        self.setMinimumHeight(190)
        self.chosen.connect(lambda: self.selected and self.hit_clicked.emit(self.selected))

    @property
    def selected(self) -> Hit | None:
        return next((cell.item for cell in map(self.cells.loaded.get, self.places) if cell), None)

    def show_results(
        self, index: Index | None, results: Results | None, first: Cells, message: str = ""
    ) -> None:
        self.results = results
        load = partial(load_cells, index, results) if index is not None and results else None
        self.show_cells(len(results or ()), load, first, message)


def load_cells(index: Index, results: Results, places: Sequence[int]) -> Cells:
    hits = results.hits(places)
    return dict.fromkeys(places) | {
        at: Cell(
            hit, ImageQt(outlined_thumbnail(hit, jpeg)).copy() if jpeg else QImage(), hit.caption, _about(hit)
        )
        for (at, hit), jpeg in zip(hits.items(), index.thumbnails(hits.values()), strict=True)
    }


def _about(hit: Hit) -> str:
    lines = [str(hit.path), f"Score {hit.caption}; faces: {hit.faces}"]
    if hit.face:
        lines.append(f"Face probability {hit.face.probability:.2f}; {hit.face.area_share:.1%} of the picture")
    if hit.monk:
        lines.append(f"Monk {hit.monk}" + ("" if hit.ita is None else f"; ITA {hit.ita:.0f}° (D65)"))
    return "\n".join(lines)
