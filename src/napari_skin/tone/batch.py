"""Measuring those files whose stored results are out of date."""

import hashlib
import json
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from napari_skin.calibration.calibration import Calibration
from napari_skin.calibration.sittings import of_same_sitting
from napari_skin.errors import SkinError
from napari_skin.labelling import records
from napari_skin.labelling.lookup import records_named
from napari_skin.labelling.records import GREY, LABELS, MASK, REGIONS
from napari_skin.photos.capture import Capture
from napari_skin.photos.metadata import Shot, sidecar_names
from napari_skin.photos.outputs import WriteReport
from napari_skin.photos.reading import open_image_file
from napari_skin.photos.walking import PhotoFile
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.tone.one_file import FileMeter, FileTask, MeasuredFile
from napari_skin.tone.results import Results
from napari_skin.tone.run import code_checksum
from napari_skin.types import Progress

if TYPE_CHECKING:
    from distributed import Client

UNCALIBRATED = "No chart was found in it, or in another photograph of its sitting."

_BORROWS = ":"
"""In a key, between what the photograph gives and the calibration that it took from another."""


def measure_changed(
    meter: FileMeter, tasks: list[FileTask], results: Results, client: "Client | None", progress: Progress
) -> int:
    """Return how many photographs were not measured again."""
    known, keys, waiting, chartless = results.keys(), dict[PhotoFile, str](), [], []
    shared = repr(
        (
            code_checksum(),
            meter.by,
            meter.palette,
            meter.use_work,
            meter.masks,
            [(r.name, r.lab.tolist()) for r in meter.references],
        )
    )

    def whole_key(task: FileTask) -> str:
        """A mask that was written may since have been replaced or removed."""
        mask = "" if meter.masks is None else _digest((meter.overwrite, _stamp(meter.mask_path(task.file))))
        return keys[task.file] + mask

    for task in tasks:
        progress(0, len(tasks))
        key = keys[task.file] = _key(shared, task, meter.use_work)
        stored = known.get(task.file.name.as_posix(), "")
        if stored.startswith(key + _BORROWS):
            chartless.append(task)
        elif stored != whole_key(task):
            waiting.append(task)
    reused = done = len(tasks) - len(waiting) - len(chartless)
    written = WriteReport()

    def measure(some: list[FileTask]) -> None:
        nonlocal done
        with closing(run_batch(meter, some, client=client)) as outcomes:
            for outcome in outcomes:
                task, result = outcome.item, outcome.result
                if result is None:
                    chartless.append(task)
                    continue
                if isinstance(result, Failure):  # with no key, since the next try may work
                    cause = result.reason.removeprefix(f"{task.file}: ")
                    results.put(
                        task,
                        "",
                        MeasuredFile(meter.unmeasured(task, f"Failed: {cause}"), fault=result.reason),
                    )
                else:
                    results.put(task, whole_key(task), result)
                    written.add(result.written)
                progress(done := done + 1, len(tasks))

    measure(waiting)
    # What has no chart has waited until its neighbours' are known.
    without = {task.file for task in chartless}
    waiting, sittings = (
        [],
        _calibrations([t for t in tasks if t.file not in without] if without else [], results),
    )
    for task in chartless:
        header = _header(task.file.path)
        calibration = of_same_sitting(header, sittings.get(task.file.path.parent, ()))
        keys[task.file] += _BORROWS + _digest(calibration and calibration.model_dump_json())
        if known.get(task.file.name.as_posix()) == whole_key(task):
            reused += 1
        elif calibration:
            waiting.append(task._replace(calibration=calibration, seeks_own=False))
        else:
            results.put(
                task, keys[task.file], MeasuredFile(meter.unmeasured(task, UNCALIBRATED, header.shot))
            )
    progress(done := done + len(chartless) - len(waiting), len(tasks))
    measure(waiting)
    written.warn()
    return reused


def _key(shared: str, task: FileTask, use_work: bool) -> str:
    """It changes with anything that the file's rows depend on."""
    path = task.file.path
    inputs = [path, *map(path.with_name, sidecar_names(path.name))]
    inputs += [Path(each.mask_file) for each in task.annotations if each.mask_file]
    for record in records_named(path.name, path) if use_work else ():
        inputs += [record, *(records.part_path(record, part) for part in (LABELS, MASK, REGIONS, GREY))]
    calibration = task.calibration and task.calibration.model_dump_json()
    return _digest((shared, [*map(_stamp, inputs)], task.annotations, calibration, task.seeks_own))


def _digest(values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=12).hexdigest()


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Programs that keep a file's date when they change it cannot keep the time of its last change of status."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _calibrations(tasks: list[FileTask], results: Results) -> dict[Path, list[tuple[Shot, Calibration]]]:
    news, by_folder = results.news(), defaultdict(list)
    for task in tasks:
        name = task.file.name.as_posix()
        if (
            name in news
            and news[name].has_own_calibration
            and (details := results.details(name))
            and details.task.calibration
        ):
            by_folder[task.file.path.parent].append((_header(task.file.path).shot, details.task.calibration))
    return by_folder


def _header(path: Path) -> Capture:
    """Without its pixels."""
    nothing = np.zeros((1, 1, 3), np.uint8)
    with suppress(SkinError), open_image_file(path) as file:
        return Capture(nothing, file.encoding, file.shot, path.name)
    return Capture(nothing)
