"""Writing measurements as a table, with their report and its figures beside it."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from napari_skin.auditing.page import page_of
from napari_skin.auditing.summary import summary_of, tidied
from napari_skin.errors import SkinError
from napari_skin.photos.outputs import check_output, write_output
from napari_skin.photos.provenance import is_output
from napari_skin.runtime.tables import encode_csv
from napari_skin.tone.run import Measurements
from napari_skin.tone.visits import follow_visits
from napari_skin.types import PathLike

if TYPE_CHECKING:
    import pandas as pd

Overwrite = bool | Literal["table"]
"""A save dialog asks about the table, but not about the page beside it."""


def report_paths(path: PathLike, *, overwrite: Overwrite = False) -> tuple[Path, Path]:
    """The CSV and the page beside it. Raises a `SkinError` if they cannot be written, or would do harm."""
    table = Path(path).expanduser()
    if table.suffix.lower() != ".csv":
        raise SkinError(f"{path}: the table must be a file whose name ends in .csv.")
    page = table.with_suffix(".html")
    check_output(table, overwrite=bool(overwrite))
    if overwrite is not True and page.is_file() and not is_output(page):
        raise SkinError(f"{page} exists and is not a tone report. Choose another name, or move it.")
    for beside in (page, summary_path(table)):
        check_output(beside, overwrite=overwrite is True)
    return table, page


def visits_path(table: Path) -> Path:
    return table.with_suffix(".visits.csv")


def summary_path(table: Path) -> Path:
    return table.with_suffix(".summary.csv")


def write_tone_report(
    survey: "Measurements | pd.DataFrame", path: PathLike, *, overwrite: Overwrite = False
) -> Path:
    """Write measurements as CSV, and their report beside it as HTML.

    If there are groups or scores, `summarise_tones` is written too, as NAME.summary.csv.
    If regions have names, `follow_visits` is written too, as NAME.visits.csv.

    Parameters
    ----------
    survey : Measurements or DataFrame
        From `measure_files`, or from `measure`, which gives no example crops.
    path : path
        Ends in .csv.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Returns
    -------
    Path
        The report's.

    Examples
    --------
    >>> ns.write_tone_report(ns.measure_files(ns.sample_path()), "tones.csv").name
    'tones.html'
    """
    tidy = tidied(survey)
    measurements = survey if isinstance(survey, Measurements) else Measurements(survey, {}, [], None)
    table, page = report_paths(path, overwrite=overwrite)
    summary, visits, names = summary_of(tidy), None, {"table": table.name}
    if {"name", "captured"} <= set(tidy) and tidy["name"].dropna().astype(bool).any():
        visits, names["visits"] = follow_visits(measurements), visits_path(table).name
        write_output(visits_path(table), encode_csv(visits), overwrite=overwrite is True)
    # One that an earlier run wrote must not stay behind with other figures.
    if {"group", "score"} & set(measurements.table) or summary_path(table).exists():
        names["summary"] = summary_path(table).name
        write_output(summary_path(table), encode_csv(summary), overwrite=overwrite is True)
    report = page_of(measurements, tidy, summary, visits, names).encode("utf-8", "backslashreplace")
    write_output(table, encode_csv(measurements.table), overwrite=bool(overwrite))
    write_output(page, report, overwrite=overwrite is True)
    return page
