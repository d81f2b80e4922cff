"""Measuring into a table and a report that can be run again, resumed and reviewed."""

import os
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from napari_skin.annotations.coco import is_coco
from napari_skin.auditing.coco import encode_coco
from napari_skin.auditing.report import Overwrite, report_paths, summary_path, visits_path, write_tone_report
from napari_skin.errors import SkinError
from napari_skin.photos.outputs import check_output, write_output
from napari_skin.photos.walking import Listing
from napari_skin.tone.files import measure_files
from napari_skin.tone.results import Results, results_path
from napari_skin.tone.run import Measurements
from napari_skin.types import PathLike

_INPUTS = ("palette", "reference", "calibration", "boxes", "regions", "groups", "scores")


def audit(
    paths: PathLike | Iterable[PathLike] | Listing,
    out: PathLike,
    *,
    coco: PathLike | None = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> Measurements:
    """Measure photographs, and write their table and its report, as ``napari-skin measure`` does.

    A later call with the same ``out`` measures only what has changed, and goes on from a call that was stopped.

    Parameters
    ----------
    paths : path or list of paths
        As for `measure_files`, which takes the ``options`` too: ``boxes``, ``groups``, ``scores`` and the rest.
    out : path
        Ends in .csv. See `write_tone_report` for the files beside it, and `open_review` to correct its rows.
    coco : path, optional
        Also write the faces and the measured pixels as COCO JSON.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Returns
    -------
    Measurements

    Examples
    --------
    >>> [ns.audit(ns.sample_path(), "tones.csv").reused for run in range(2)]
    [0, 1]
    """
    table, _ = report_paths(out, overwrite=True)  # an input in the way must not be blamed on --overwrite
    outputs = [table, table.with_suffix(".html"), summary_path(table), visits_path(table)]
    if coco is not None:
        if not is_coco(coco):
            raise SkinError(f"{coco}: a COCO file's name must end in .json.")
        check_output(coco, overwrite=overwrite is True)
        outputs.append(Path(coco).expanduser())
    for noun in _INPUTS:
        if isinstance(given := options.get(noun), str | os.PathLike) and Path(
            given
        ).expanduser().resolve() in map(Path.resolve, outputs):
            raise SkinError(f"{given} is the {noun}. Choose another name for the output.")
    report_paths(out, overwrite=overwrite)
    measurements = measure_files(paths, cache=results_path(table), overwrite=overwrite is True, **options)
    write_tone_report(measurements, table, overwrite=overwrite)
    if coco is not None:
        with closing(Results(results_path(table), may_begin=False)) as results:
            write_output(coco, encode_coco(measurements.table, results), overwrite=overwrite is True)
    return measurements
