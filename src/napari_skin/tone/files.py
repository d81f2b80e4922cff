"""Measuring many photographs: a table that accounts for every file, or for every annotation."""

import os
import warnings
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from napari_skin.annotations.facts import read_facts
from napari_skin.annotations.reading import Annotations, read_annotations
from napari_skin.calibration.calibration import CalibrationLike
from napari_skin.calibration.references import ReferenceLike, references_for
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, SkinWarning, check_choice
from napari_skin.labelling.lookup import records_named
from napari_skin.photos.raw import can_read_raw
from napari_skin.photos.walking import Listing, PhotoFile, photographs_to_process
from napari_skin.tone.batch import measure_changed
from napari_skin.tone.measuring import Meter
from napari_skin.tone.one_file import FileMeter, FileTask, MeasuredFile, Rows, blank_table
from napari_skin.tone.palettes import Palette, PaletteLike
from napari_skin.tone.results import LEFT_OUT, Results
from napari_skin.tone.run import Measurements, Run, examples_of
from napari_skin.types import PathLike, Progress, no_progress

if TYPE_CHECKING:
    from distributed import Client

NOT_A_PHOTOGRAPH = "Its name is not a photograph's."
A_TWIN = "It is the same photograph as another file of its name."


def measure_files(
    paths: PathLike | Iterable[PathLike] | Listing,
    *,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
    chart: bool = False,
    calibration: CalibrationLike | None = None,
    reference: ReferenceLike = "auto",
    boxes: PathLike | None = None,
    regions: PathLike | None = None,
    groups: PathLike | None = None,
    scores: PathLike | None = None,
    score: str | None = None,
    masks: PathLike | None = None,
    use_work: bool = True,
    overwrite: bool = False,
    cache: PathLike | None = None,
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
    boxes : path, optional
        COCO JSON, or a CSV file with ``image``, ``x``, ``y``, ``width`` and ``height``. In each box, the face is
        measured, or else the skin. The table then has a row for each annotation, with its ``id``, and no others.
    regions : path, optional
        Masks to measure as they are drawn: a folder of pictures named after the photographs, or COCO JSON.
    groups : path or "subfolders", optional
        A CSV file with ``image`` and ``group``. The table gains ``group``.
    scores : path, optional
        A CSV file with ``image`` and your own model's scores or errors. The table gains ``score``.
    score : str, optional
        The column that holds them. Without ``scores``, it is looked for in ``groups`` and then in ``boxes``.
    masks : path, optional
        A folder for each photograph's regions, as NAME.regions.png.
    use_work : bool
        Heed each photograph's saved labels, mask or regions. The column ``work`` says which counted.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.
    cache : path, optional
        A file that keeps each photograph's result, so that the next call measures only what has changed.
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
    annotated = None
    if boxes is not None or regions is not None:
        annotated = read_annotations(boxes, regions, [*listing.photographs, *listing.twins])
    elif can_read_raw() and (meter.calibration.raw_balance if meter.calibration else chart):
        listing = listing.preferring_raw(
            lambda jpeg, raw: use_work and _has_work(jpeg) and not _has_work(raw)
        )
    wanted = {file: [] for file in listing.photographs} if annotated is None else annotated.by_file
    tasks = [
        FileTask(PhotoFile(file.path.absolute(), file.name), tuple(annotations), meter.calibration, chart)
        for file, annotations in wanted.items()
    ]
    references = references_for(reference) if chart else []
    given = {"Boxes": boxes, "Masks": regions, "Groups": groups, "Scores": scores, "Palette": palette}
    settings = {name: Path(path).name for name, path in given.items() if isinstance(path, str | os.PathLike)}
    if chart or meter.calibration:
        sources = [f"each photograph's chart ({references[0].name})"] if chart else []
        settings["Calibration"] = ", or else ".join(
            sources + ([meter.calibration.name] if meter.calibration else [])
        )
    facts = read_facts(groups, scores, score, boxes, listing, wanted)
    run = Run(by, use_work, meter.palette, settings, _counts(listing, annotated), *facts)
    folder = None if masks is None else Path(masks).expanduser().absolute()
    work = FileMeter(by, meter.palette, references, folder, overwrite, use_work)
    with closing(Results(None if cache is None else Path(cache).expanduser())) as results:
        results.begin()
        reused = measure_changed(work, tasks, results, client, progress)
        rest = FileTask(PhotoFile(Path(), Path(LEFT_OUT)), (), None, seeks_own=False)
        results.put(rest, "", MeasuredFile(_left_out(listing, annotated, meter.palette)))
        results.finish({task.file.name.as_posix(): task.file.path for task in (*tasks, rest)}, run.as_json())
        table, news = run.table(results.rows()), results.news().values()
        examples = examples_of(table, results)
    for remark in (remark for each in news for remark in each.remarks):
        warnings.warn(remark, SkinWarning, stacklevel=2)
    faults = [*listing.faults, *(each.fault for each in news if each.fault)]
    return Measurements(table, examples, faults, meter.palette, run, reused)


def _has_work(path: Path) -> bool:
    return bool(records_named(path.name, path.absolute()))


def _counts(listing: Listing, annotated: Annotations | None) -> dict[str, int]:
    counts = {
        "photographs": len(listing.photographs),
        "other files": len(listing.others) + len(listing.twins),
    }
    if annotated is not None:
        counts["not annotated"] = sum(file not in annotated.by_file for file in listing.photographs)
        counts["astray"] = len(annotated.astray)
    return counts


def _left_out(listing: Listing, annotated: Annotations | None, palette: Palette | None) -> Rows:
    if annotated is not None:
        astray = annotated.astray
        return blank_table(
            [(each.image, each.reason) for each in astray], [each.id for each in astray], palette
        )
    left_out = dict.fromkeys(listing.others, NOT_A_PHOTOGRAPH) | dict.fromkeys(listing.twins, A_TWIN)
    reasons = [(file.name.as_posix(), reason) for file, reason in left_out.items()]
    return blank_table([*(("", fault) for fault in listing.faults), *reasons], None, palette)
