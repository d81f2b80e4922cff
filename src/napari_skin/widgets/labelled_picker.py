"""Choosing what to train or evaluate on: open layers, or a folder and its subfolders."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os.path import commonpath
from pathlib import Path
from typing import Any, TypeVar

from napari_skin.errors import SkinError
from napari_skin.labelling.folders import find_labelled
from napari_skin.labelling.pairs import Pair
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.training import NO_LABELS, is_users_own, pair_name, pairs_of, possible_pairs
from napari_skin.layers.work import browsed_folder
from napari_skin.training.sources import naming_faults
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import CheckList, PathPicker
from napari_skin.widgets.kit.panel import Panel

Result = TypeVar("Result")


class LabelledPicker:
    """With no `folder`, the open layers count. It starts on the folder that "Label skin" is browsing, if any."""

    def __init__(self, panel: Panel, label: str) -> None:
        self._panel, self._is_users_choice = panel, False
        self._sets: dict[str, Any] = {}
        ask = partial(dialogs.ask_folder, panel, "Choose labelled photographs")
        tip = "A folder with saved labels, or with images/ beside masks/. Leave it empty for the open layers."
        self.folder = PathPicker("Folder…", ask, empty="Open layers", mode="d", label=label, tooltip=tip)
        self.sets = CheckList(label=" ", tooltip="Untick some to use a subset, such as one group.")
        self.folder.changed.connect(self._on_chosen)
        panel.on_layers(self._on_layers)
        panel.on_front(self._on_layers)
        panel.on_front(self._list)  # labels may have been saved meanwhile

    def reader(self) -> Callable[[], list[Pair]]:
        """What gives the chosen pairs, on any thread."""
        folder, ticked = self._folder, [self._sets[name] for name in self.sets.value]
        if self._sets and not ticked:
            raise SkinError("Tick at least one set of labels.")
        if folder is None:
            pairs = pairs_of(self._panel.viewer, ticked)
            return lambda: pairs
        unticked, unsaved = set(self._sets.values()) - set(ticked), savers(self._panel.viewer)

        def read() -> list[Pair]:
            save_all(unsaved)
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
        return str(self._sets[self.sets.value[0]].name) if self._folder and len(self.sets.value) == 1 else ""

    @property
    def _folder(self) -> Path | None:
        return self.folder.value.absolute() if isinstance(self.folder.value, Path) else None

    def _list(self) -> None:
        if (folder := self._folder) is None:
            self._panel.jobs.stop("sets")
            possible = possible_pairs(self._panel.viewer)
            sets = {pair_name(image, c): (image, c) for c in reversed(possible) for image in possible[c]}
            self._show(
                sets, [name for name, (_, c) in sets.items() if is_users_own(c) and len(possible[c]) == 1]
            )
            return

        def count(_: object) -> dict[str, Path]:
            with suppress(SkinError):  # said when the user trains
                if len(groups := _groups(folder)) > 1:
                    return {
                        f"{part.relative_to(folder.parent)} ({len(groups[part]):,})": part for part in groups
                    }
            return {}

        self._panel.run(count, lambda sets: self._show(sets, sets), doing="Listing", lane="sets")

    def _show(self, sets: dict[str, Any], ticked: Collection[str]) -> None:
        self._sets, self.sets.visible = sets, bool(sets)
        self.sets.offer(list(sets), ticked)
        if self._panel.status.message.value in ("", NO_LABELS):
            self._panel.say("" if sets or self._folder else NO_LABELS)

    def _on_layers(self) -> None:
        if not self._is_users_choice and (browsed := browsed_folder(self._panel.viewer)) not in (
            None,
            self._folder,
        ):
            self.folder.value, self._is_users_choice = browsed, False
        elif self._folder is None:
            self._list()

    def _on_chosen(self) -> None:
        self._is_users_choice = True
        self._show({}, ())
        self._list()


def run_on_pairs(
    panel: Panel,
    picker: LabelledPicker,
    work: Callable[..., Result],
    show: Callable[[Result], str],
    doing: str,
) -> None:
    """Call ``work(pairs, progress=, on_failure=)`` on a thread. Say what ``show`` returns, and what was left out."""
    read, faults = picker.reader(), list[str]()

    def attempt(progress: Progress) -> Result:
        with naming_faults(faults):
            return work(read(), progress=progress, on_failure=faults.append)

    def finish(result: Result) -> None:
        more = f" And {len(faults) - 1:,} more like it." * (len(faults) > 1)
        panel.say(show(result) + (f"\nLeft out: {faults[0]}{more}" if faults else ""))

    panel.run(attempt, finish, doing=doing)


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
