"""Measuring many photographs: a table that accounts for every file, and a few example crops."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from napari_skin.calibration.calibration import Calibration, CalibrationLike
from napari_skin.calibration.references import ReferenceLike, references_for
from napari_skin.calibration.sittings import of_same_sitting
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, SkinWarning, check_choice
from napari_skin.labelling.lookup import records_named
from napari_skin.photos.capture import Capture
from napari_skin.photos.metadata import Shot
from napari_skin.photos.outputs import WriteReport
from napari_skin.photos.raw import can_read_raw
from napari_skin.photos.walking import Listing, PhotoFile, photographs_to_process
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.tone.measuring import Meter, as_table
from napari_skin.tone.one_file import ExampleCrop, FileMeter, FileTask, MeasuredFile, unmeasured
from napari_skin.tone.palettes import Palette, PaletteLike
from napari_skin.types import PathLike, Progress, no_progress

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

NOT_A_PHOTOGRAPH = "Its name is not a photograph's."
A_TWIN = "It is the same photograph as another file of its name."
UNCALIBRATED = "No chart was found in it, or in another photograph of its sitting."
BINNED_BY = ("monk", "ita_class", "swatch")
EXAMPLES_PER_BIN = 8


@dataclass(frozen=True, eq=False)
class Measurements:
    table: "pd.DataFrame"
    """The columns of `measure`, after ``file`` and ``region``, with each region's box, ``work`` and ``captured``."""
    examples: dict[tuple[str, object], list[ExampleCrop]]
    """By one of the columns `BINNED_BY` and its value."""
    faults: list[str]
    """What could not be read, each with the reason."""
    palette: Palette | None


def measure_files(
    paths: PathLike | Iterable[PathLike] | Listing,
    *,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
    chart: bool = False,
    calibration: CalibrationLike | None = None,
    reference: ReferenceLike = "auto",
    masks: PathLike | None = None,
    use_work: bool = True,
    overwrite: bool = False,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Measurements:
    """Measure photographs, and folders of them.

    Parameters
    ----------
    paths : path or list of paths
    by, palette, calibration
        As for `measure`.
    chart : bool
        Calibrate each photograph by its own chart or marked grey card. One with neither takes ``calibration``,
        or else that of the nearest photograph of its sitting. Of a raw file and its JPEG, the raw is measured,
        unless only the JPEG has saved work.
    reference
        As for `calibrate`.
    masks : path, optional
        A folder for each photograph's regions, as NAME.regions.png.
    use_work : bool
        Heed each photograph's saved labels, mask or regions. The column ``work`` says which counted.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.
    client : distributed.Client, optional
        Run on its cluster, whose workers must see the files at the same paths.
    progress : callable, optional
        Called with (done, total). An exception raised in it stops the work.

    Returns
    -------
    Measurements
        Its ``table`` has a row for every file, with numbers or with a reason. ``faults`` lists the failures.

    Examples
    --------
    >>> ns.measure_files(ns.sample_path()).table["file"].tolist()
    ['astronaut.png']
    """
    check_choice("kind of region", by, By)
    meter = Meter.of(palette, calibration)
    listing = paths if isinstance(paths, Listing) else photographs_to_process(paths)
    if not listing.photographs:
        raise SkinError("\n".join(listing.faults) or "There are no photographs to measure.")
    if can_read_raw() and (meter.calibration.raw_balance if meter.calibration else chart):
        listing = listing.preferring_raw(
            lambda jpeg, raw: use_work and _has_work(jpeg) and not _has_work(raw)
        )
    folder = None if masks is None else Path(masks).expanduser().absolute()
    work = FileMeter(
        by, meter.palette, references_for(reference) if chart else [], folder, overwrite, use_work
    )
    gathered = _Gathered(listing, meter.palette)
    waiting = [
        FileTask(PhotoFile(found.path.absolute(), found.name), meter.calibration, chart)
        for found in listing.photographs
    ]
    while waiting:  # twice at most: what has no chart waits until its neighbours' are known
        with closing(run_batch(work, waiting, client=client)) as outcomes:
            for outcome in outcomes:
                gathered.add(outcome.item.file, outcome.result)
                progress(gathered.done, len(listing.photographs))
        waiting = gathered.second_round()
    gathered.written.warn()
    gathered.parts.sort(key=lambda part: part["file"][0])
    return Measurements(as_table(gathered.parts), dict(gathered.examples), gathered.faults, meter.palette)


def _has_work(path: Path) -> bool:
    return bool(records_named(path.name, path.absolute()))


class _Gathered:
    def __init__(self, listing: Listing, palette: Palette | None) -> None:
        self.faults, self.done, self.written = list(listing.faults), 0, WriteReport()
        self.examples: dict[tuple[str, object], list[ExampleCrop]] = defaultdict(list)
        self.parts = [unmeasured("", fault, palette) for fault in self.faults]
        left_out = dict.fromkeys(listing.others, NOT_A_PHOTOGRAPH) | dict.fromkeys(listing.twins, A_TWIN)
        self.parts += [unmeasured(file.name.as_posix(), reason, palette) for file, reason in left_out.items()]
        self._palette = palette
        self._by_folder: dict[Path, list[tuple[Shot, Calibration]]] = defaultdict(list)
        self._uncalibrated: list[tuple[PhotoFile, Capture]] = []

    def add(self, file: PhotoFile, result: MeasuredFile | Capture | Failure) -> None:
        if isinstance(result, Capture):
            self._uncalibrated.append((file, result))
            return
        self.done += 1
        if isinstance(result, Failure):
            self.faults.append(result.reason)
            cause = result.reason.removeprefix(f"{file}: ")
            self.parts.append(unmeasured(file.name.as_posix(), f"Failed: {cause}", self._palette))
            return
        for remark in result.remarks:
            warnings.warn(remark, SkinWarning, stacklevel=3)
        self.written.add(result.written)
        self.parts.append(columns := result.columns)
        if result.own_calibration:
            self._by_folder[file.path.parent].append(result.own_calibration)
        for row, example in result.examples.items():
            for kept in (self.examples[name, columns[name][row]] for name in BINNED_BY if name in columns):
                kept[:] = sorted([*kept, example])[:EXAMPLES_PER_BIN]

    def second_round(self) -> list[FileTask]:
        tasks, waiting, self._uncalibrated = [], self._uncalibrated, []
        for file, header in waiting:
            if calibration := of_same_sitting(header, self._by_folder[file.path.parent]):
                tasks.append(FileTask(file, calibration, seeks_own=False))
            else:
                self.done += 1
                self.parts.append(unmeasured(file.name.as_posix(), UNCALIBRATED, self._palette, header.shot))
        return tasks
