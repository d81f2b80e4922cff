"""Measurements as a CSV file and one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from napari_skin import plots
from napari_skin.errors import SkinError
from napari_skin.photos.outputs import check_output, write_output
from napari_skin.photos.provenance import is_output
from napari_skin.runtime.tables import encode_csv
from napari_skin.tone.files import Measurements
from napari_skin.tone.scales import ITA_BOUNDS, ITA_CLASSES, MONK_SWATCHES
from napari_skin.tone.visits import follow_visits
from napari_skin.types import PathLike

if TYPE_CHECKING:
    import pandas as pd

Overwrite = bool | Literal["table"]
"""A save dialog asks about the table, but not about the page beside it."""

_GENERATOR = '<meta name="generator" content="napari-skin tone report 1">'
_MOST_NAMED = 200
_NEEDED_COLUMNS = ("label", "L", "a", "b", "a_iqr", "b_iqr", "hue", "srgb", "ita", "ita_class", "monk")


def report_paths(path: PathLike, *, overwrite: Overwrite = False) -> tuple[Path, Path]:
    """The CSV and the page beside it. Raises a `SkinError` if they cannot be written, or would do harm."""
    table = Path(path).expanduser()
    if table.suffix.lower() != ".csv":
        raise SkinError(f"{path}: the table must be a file whose name ends in .csv.")
    page = table.with_suffix(".html")
    check_output(table, overwrite=bool(overwrite))
    if overwrite is not True and page.is_file() and not is_output(page):
        raise SkinError(f"{page} exists and is not a tone report. Choose another name, or move it.")
    check_output(page, overwrite=overwrite is True)
    return table, page


def visits_path(table: Path) -> Path:
    return table.with_suffix(".visits.csv")


def write_tone_report(
    survey: "Measurements | pd.DataFrame", path: PathLike, *, overwrite: Overwrite = False
) -> Path:
    """Write measurements as CSV, and their report beside it as HTML.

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
    measurements = _as_measurements(survey)
    table, page = report_paths(path, overwrite=overwrite)
    visits = follow_visits(measurements) if {"name", "captured"} <= set(measurements.table) else None
    if visits is not None and len(visits):
        write_output(visits_path(table), encode_csv(visits), overwrite=overwrite is True)
    report = _page(measurements, visits, table).encode("utf-8", "backslashreplace")
    write_output(table, encode_csv(measurements.table), overwrite=bool(overwrite))
    write_output(page, report, overwrite=overwrite is True)
    return page


def _as_measurements(given: object) -> Measurements:
    import pandas as pd

    if isinstance(given, Measurements):
        return given
    if not isinstance(given, pd.DataFrame):
        raise SkinError(f"A report needs what measure or measure_files gives, not {type(given).__name__}.")
    if missing := [name for name in _NEEDED_COLUMNS if name not in given]:
        raise SkinError(f"The table lacks columns that measure gives: {', '.join(missing)}.")
    return Measurements(given, {}, [], None)


def _page(measurements: Measurements, visits: "pd.DataFrame | None", path: Path) -> str:
    import jinja2

    # One picture's table names no file or region, and one read from CSV has NaN for empty text.
    texts = ("file", "region", "reason", "calibration", "flags")
    table = measurements.table.assign(**{name: measurements.table.get(name, "") for name in texts})
    table = table.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, ""))
    measured, skipped = table[table["reason"] == ""], table[table["reason"] != ""]

    def bins(
        column: str, values: Sequence[object], names: Sequence[str], colours: Sequence[str]
    ) -> list[Any]:
        counts = measured[column].value_counts()
        return [
            {
                "name": name,
                "colour": colour,
                "count": int(counts.get(value, 0)),
                "examples": measurements.examples.get((column, value), []),
            }
            for value, name, colour in zip(values, names, colours, strict=True)
        ]

    ranges = [
        f"above {ITA_BOUNDS[0]}°",
        *(f"{low}° to {high}°" for high, low in pairwise(ITA_BOUNDS)),
        f"{ITA_BOUNDS[-1]}° or below",
    ]
    classes = [f"{name.capitalize()}\n{span}" for name, span in zip(ITA_CLASSES, ranges, strict=True)]
    scales = {
        "Nearest Monk swatch": bins("monk", range(1, 11), [f"Monk {n}" for n in range(1, 11)], MONK_SWATCHES),
        "ITA class": bins("ita_class", ITA_CLASSES, classes, [""] * len(classes)),
    }
    if measurements.palette is not None:
        swatches = dict(zip(measurements.palette.names, measurements.palette.codes, strict=True))
        own = bins("swatch", list(swatches), list(swatches), list(swatches.values()))
        scales["Nearest swatch of your palette"] = [entry for entry in own if entry["count"]]

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = files(__package__).joinpath("tone_report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        generator=_GENERATOR,
        table_name=path.name,
        calibrations=[
            (name, rows["calibration_error"].iat[0], rows["file"].nunique())
            for name, rows in measured[measured["calibration"] != ""].groupby("calibration")
        ],
        flags=measured.loc[measured["flags"] != "", "flags"].value_counts().items(),
        visits=[] if visits is None else visits.to_dict("records"),
        visits_name=visits_path(path).name,
        visits_plot=_png(plots.visits.plot_visits(visits))
        if visits is not None and visits["days"].notna().any()
        else b"",
        files=table.loc[table["file"] != "", "file"].nunique() or 1,
        measured=len(measured),
        faces=int((measured["region"] == "face").sum()),
        median_ita=measured["ita"].median(),
        scales=scales,
        plot=_png(plots.tone.plot_tones(measured)) if len(measured) else b"",
        skipped=sorted(
            (
                (str(reason), list(zip(rows["file"], rows["region"], rows["label"], strict=True)))
                for reason, rows in skipped.groupby("reason")
            ),
            key=lambda group: -len(group[1]),
        ),
        skipped_count=len(skipped),
        most_named=_MOST_NAMED,
    )


def _png(figure: Any) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=200)
    return picture.getvalue()
