"""Opening photographs by hand, with the reading done in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path

from napari_skin.colorimetry.pixels import Array
from napari_skin.errors import SkinError
from napari_skin.layers.opening import add_photograph, paths_to_open
from napari_skin.photos.reading import read_image
from napari_skin.photos.suffixes import PHOTO_SUFFIXES
from napari_skin.runtime.batch import Failure, Outcome, run_batch
from napari_skin.runtime.progress import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.panel import Panel

_KINDS = f"Photographs ({' '.join(f'*{s} *{s.upper()}' for s in PHOTO_SUFFIXES)});;All files (*)"


def ask_and_open(panel: Panel, then: Callable[[], object]) -> None:
    if paths := dialogs.ask_files(panel, "Open photographs", _KINDS):
        open_in_background(panel, paths, then)


def open_in_background(panel: Panel, paths: Sequence[Path], then: Callable[[], object]) -> None:
    """Add each file that can be read as a layer, and report the others."""

    def read(progress: Progress) -> list[Outcome[Path, Array]]:
        wanted, outcomes = paths_to_open(paths), {}
        for outcome in run_batch(read_image, wanted):
            outcomes[outcome.item] = outcome
            progress(len(outcomes), len(wanted))
        return [outcomes[path] for path in wanted]

    def add(outcomes: list[Outcome[Path, Array]]) -> None:
        faults = [outcome.result.reason for outcome in outcomes if isinstance(outcome.result, Failure)]
        for outcome in outcomes:
            if not isinstance(outcome.result, Failure):
                add_photograph(panel.viewer, outcome.item, outcome.result)
        if len(faults) < len(outcomes):
            then()
        if faults:
            raise SkinError("\n".join(faults))

    panel.run(read, add, doing="Opening", lane="open")
