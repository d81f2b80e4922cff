"""Picking hits in "Find faces", and copying or tagging them."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from magicgui.widgets import LineEdit
from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices

from napari_skin.errors import counted
from napari_skin.retrieval.picks import checked_keyword, copy_hits, tag_hits
from napari_skin.widgets.find_grid import HitGrid, pick_key
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import button
from napari_skin.widgets.kit.grid import Cell
from napari_skin.widgets.kit.layout import row
from napari_skin.widgets.kit.panel import Panel


class PickControls:
    """Copy and Tag act on the picks, or on the selection while there are none."""

    def __init__(self, panel: Panel, grid: HitGrid, on_return: Callable[[], object]) -> None:
        self._panel, self._grid = panel, grid
        self.pick_button = button(
            "Pick",
            "Keep the selected hits across searches, or let them go: P in the grid.",
            self._pick,
            key="Alt+K",
        )
        self.show_picks = button("Picks", "Show only the picks.")
        self.show_picks.native.setCheckable(True)
        self.show_picks.native.toggled.connect(lambda on: grid.show_picks() if on else on_return())
        self.unfold_button = button(
            "Unfold", "Show the rest of this hit's burst or shot, or fold it again.", grid.unfold
        )
        self.reveal_button = button("Show file", "Show this hit in the file manager.", self._reveal)
        self.keyword = LineEdit(tooltip="The keyword that Tag adds.")
        self.keyword.native.setPlaceholderText("Keyword")
        self.tag_button = button(
            "Tag",
            "Add the keyword to the XMP sidecars of the picks, or else of the selection.",
            panel.guarded(self._tag),
        )
        self.copy_button = button(
            "Copy to…", "Copy the picks, or else the selection, to a folder.", self._copy
        )
        self.parts = (
            row(self.pick_button, self.show_picks, self.unfold_button, self.reveal_button),
            row(self.keyword, self.tag_button, self.copy_button, stretch=0),
        )
        grid.chosen.connect(self.update)
        grid.refolded.connect(self.update)
        grid.doubleClicked.connect(lambda: grid.unfold())
        grid.typed.connect(lambda letter: self._pick() if letter == "P" else None)
        self.update()

    def update(self) -> None:
        grid, has_selection = self._grid, bool(self._grid.places)
        self.pick_button.enabled = self.reveal_button.enabled = has_selection
        self.unfold_button.enabled = grid.can_unfold
        self.unfold_button.text = "Fold" if grid.is_unfolded else "Unfold"
        self.tag_button.enabled = self.copy_button.enabled = has_selection or bool(grid.picks)
        self.show_picks.text = f"Picks: {len(grid.picks):,}"

    def _pick(self) -> None:
        picks, chosen = self._grid.picks, self._grid.chosen_cells()

        def toggle(cells: list[Cell]) -> None:
            keyed = {pick_key(cell.item): cell for cell in cells}
            if keyed.keys() <= picks.keys():
                for key in keyed:
                    del picks[key]
            else:
                picks.update(keyed)
            self._grid.set_cells({})
            self.update()

        self._panel.run(lambda _: chosen(), toggle, doing="Picking", lane=f"pick {id(chosen)}")

    def _act(self, work: Callable[..., list[Path]], doing: str, done: Callable[[str], str]) -> None:
        picks, chosen = list(self._grid.picks.values()), self._grid.chosen_cells()
        self._panel.run(
            lambda progress: work([cell.item for cell in picks or chosen()], progress=progress),
            lambda paths: self._panel.say(
                done(counted(len(paths), "picked file" if picks else "selected file"))
            ),
            doing=doing,
            lane=doing,
        )

    def _tag(self) -> None:
        word = checked_keyword(self.keyword.value)
        self._act(partial(tag_hits, word=word), "Tagging", lambda files: f"Tagged {files} as “{word}”.")

    def _copy(self) -> None:
        if folder := dialogs.ask_folder(self._panel, "Copy to"):
            self._act(
                partial(copy_hits, folder=folder), "Copying", lambda files: f"Copied {files} to {folder}."
            )

    def _reveal(self) -> None:
        if (hit := self._grid.selected) is None:
            return
        if command := {"darwin": ["open", "-R"], "win32": ["explorer", "/select,"]}.get(sys.platform):
            self._panel.run(
                lambda _: subprocess.run([*command, hit.path], check=False), doing="", lane="reveal"
            )
        else:  # the others have no one way to select a file
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(hit.path.parent)))
            self._panel.say(f"It is {hit.path.name}.")
