"""A survey as a CSV file and one self-contained HTML page."""

import base64
import io
import os
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

from napari_skin.errors import SkinError
from napari_skin.runtime.files import PathLike, write_text
from napari_skin.tone.scales import ITA_BOUNDS, ITA_CLASSES, MONK_SWATCHES
from napari_skin.tone.survey import Survey, write_measurements

_GENERATOR = '<meta name="generator" content="napari-skin tone report 1">'
_MOST_NAMED = 200


def report_paths(path: PathLike) -> tuple[Path, Path]:
    """The CSV and the page beside it. Raises a `SkinError` if they cannot be written, or would do harm."""
    table = Path(path).expanduser()
    if table.suffix.lower() != ".csv" or table.is_dir():
        raise SkinError(f"{path}: the table must be a file whose name ends in .csv.")
    page = table.with_suffix(".html")
    home = next(folder for folder in table.absolute().parents if folder.exists())
    if not (home.is_dir() and os.access(home, os.W_OK)):
        raise SkinError(f"{path}: cannot be written in {home}.")
    if page.exists() and not _is_report(page):
        raise SkinError(f"{page} exists and is not a tone report. Choose another name, or move it.")
    return table, page


def _is_report(page: Path) -> bool:
    try:
        with page.open(encoding="utf-8", errors="replace") as file:
            return _GENERATOR in file.read(500)
    except OSError:
        return False


def write_tone_report(survey: Survey, path: PathLike) -> Path:
    """Write the table of `measure_files` to a .csv ``path`` and its report beside it, and return the report."""
    table, page = report_paths(path)
    write_measurements(survey.table, table)
    write_text(page, _page(survey, table.name))
    return page


def _page(survey: Survey, table_name: str) -> str:
    import jinja2

    table = survey.table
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
                "examples": survey.examples.get((column, value), []),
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
    if survey.palette is not None:
        swatches = dict(zip(survey.palette.names, survey.palette.codes, strict=True))
        own = bins("swatch", list(swatches), list(swatches), list(swatches.values()))
        scales["Nearest swatch of your palette"] = [entry for entry in own if entry["count"]]

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = files(__package__).joinpath("tone_report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        generator=_GENERATOR,
        table_name=table_name,
        files=table.loc[table["file"] != "", "file"].nunique(),
        measured=len(measured),
        faces=int((measured["region"] == "face").sum()),
        median_ita=measured["ita"].median(),
        scales=scales,
        plot=_plot(measured) if len(measured) else b"",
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


def _plot(measured: Any) -> bytes:
    from napari_skin.plots.tone import plot_tones

    picture = io.BytesIO()
    plot_tones(measured).savefig(picture, format="png", dpi=200)
    return picture.getvalue()
