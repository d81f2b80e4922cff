"""Choosing what to train or evaluate on: open layers, or a folder and its subfolders."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from os.path import commonpath
from pathlib import Path
from typing import Any

from napari_skin.errors import SkinError
from napari_skin.labelling.folders import find_labelled
from napari_skin.labelling.pairs import Pair
from napari_skin.layers.keeping import keepers
from napari_skin.layers.training import NO_LABELS, is_users_own, pair_name, pairs_of, possible_pairs
from napari_skin.layers.work import browsed_folder
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.check_list import CheckList
from napari_skin.widgets.kit.controls import SIDE_BUTTON_WIDTH, Choice, button, row
from napari_skin.widgets.kit.panel import Panel


class LabelledPicker:
    """Adds its rows to a panel's form. It starts on the folder that "Label skin" is browsing, if any."""

    def __init__(self, panel: Panel, label: str) -> None:
        self._panel = panel
        self._folders: list[Path] = []
        self._listed: list[Any] = []
        self._users_choice = False
        self.source = Choice({}, "The labelled photographs: those that are open, or those in a folder.")
        tip = "Choose a folder of photographs with saved labels, or with images/ beside masks/."
        self.button = button("Folder…", tip, self._ask)
        self.button.setFixedWidth(SIDE_BUTTON_WIDTH)
        panel.form.add(label, row(self.source, self.button, stretch=0))
        self.parts = panel.form.add("", CheckList("Untick some to use a subset, such as one group."))
        self.source.activated.connect(self._on_chosen)
        events = panel.viewer.layers.events
        for emitter in (events.inserted, events.removed, events.reordered, events.renamed):
            panel.listen(emitter, self._on_layers)
        panel.on_front(self.refresh)
        self._offer()
        self._on_layers()

    def refresh(self) -> None:
        """List the parts again, since labels may have been saved meanwhile."""
        folder = self.source.value
        if folder is None:
            self._panel.jobs.stop("parts")
            possible = possible_pairs(self._panel.viewer)
            layers = [(image, labels) for labels in reversed(possible) for image in possible[labels]]
            sure = [pair for pair in layers if is_users_own(pair[1]) and len(possible[pair[1]]) == 1]
            self._show_parts({pair_name(*pair): pair for pair in layers}, sure, fewest=1)
            return

        def count(_: object) -> dict[str, Path]:
            with suppress(SkinError):  # said when the user trains
                groups = _groups(folder).items()
                return {f"{part.relative_to(folder.parent)} ({len(pairs):,})": part for part, pairs in groups}
            return {}

        self._panel.run(
            count, lambda o: self._show_parts(o, set(o.values()), 2), doing="Listing", lane="parts"
        )

    def reader(self) -> Callable[[], list[Pair]]:
        """What gives the chosen pairs, on any thread."""
        folder, ticked = self.source.value, self.parts.ticked
        if self.parts.count() and not ticked and not self.parts.isHidden():
            raise SkinError("Tick at least one set of labels.")
        if folder is None:
            pairs = pairs_of(self._panel.viewer, ticked)
            return lambda: pairs
        unticked, unsaved = set(self._listed) - set(ticked), keepers(self._panel.viewer)

        def read() -> list[Pair]:
            for keeper in unsaved:
                keeper.save()
            groups = _groups(folder)
            if len(groups) == 1 or not unticked:
                return [pair for pairs in groups.values() for pair in pairs]
            return [
                replace(p, source=str(part)) for part in groups if part not in unticked for p in groups[part]
            ]

        return read

    @property
    def subset_name(self) -> str:
        """The one subfolder that is ticked, if there are others."""
        ticked = self.parts.ticked
        return ticked[0].name if self.source.value and len(ticked) == 1 < self.parts.count() else ""

    @property
    def hint(self) -> str:
        """What to do if there is nothing to choose."""
        return NO_LABELS if self.source.value is None and not self.parts.count() else ""

    def _show_parts(self, options: Mapping[str, Any], ticked: Collection[Any], fewest: int) -> None:
        self._listed = list(options.values())
        self.parts.set_options(options, ticked)
        self._panel.form.set_shown(self.parts, len(options) >= fewest)
        if self._panel.status.message.text() in ("", NO_LABELS):
            self._panel.say(self.hint)

    def _offer(self, folder: Path | None = None) -> None:
        if folder is not None and folder not in self._folders:
            self._folders.append(folder)
        names = [each.name for each in self._folders]
        labels = {f"Folder: {f.name if names.count(f.name) == 1 else f}": f for f in self._folders}
        self.source.set_options({"Open layers": None} | labels)
        self.source.value = folder
        self._show_parts({}, (), 1)

    def _on_layers(self) -> None:
        browsed = browsed_folder(self._panel.viewer)
        if browsed is not None and browsed != self.source.value and not self._users_choice:
            self._offer(browsed)
            self.refresh()
        elif self.source.value is None:
            self.refresh()

    def _on_chosen(self) -> None:
        self._users_choice = True
        self._show_parts({}, (), 1)
        self.refresh()

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self._panel, "Choose labelled photographs"):
            self._offer(folder.absolute())
            self._on_chosen()


def left_out(faults: list[str]) -> str:
    """A line to end a message with."""
    more = f" And {len(faults) - 1:,} more like it." if len(faults) > 1 else ""
    return f"\nLeft out: {faults[0]}{more}" if faults else ""


def _groups(folder: Path) -> dict[Path, list[Pair]]:
    """The pairs by the subfolder that first tells them apart."""
    pairs = find_labelled(folder)
    homes = [Path(pair.name).parent for pair in pairs]
    if not all(home.is_relative_to(folder) for home in homes):  # masks/ or skin-labels/ itself
        return {folder: pairs}
    depth = len(Path(commonpath(homes)).parts) + 1
    groups = defaultdict(list)
    for pair, home in zip(pairs, homes, strict=True):
        groups[Path(*home.parts[:depth])].append(pair)
    return groups
