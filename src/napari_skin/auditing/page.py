"""The report: one HTML page that holds all that it shows. Its charts are plain marks, so it has no script."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_skin import plots
from napari_skin.auditing.bootstrap import FEWEST_PHOTOGRAPHS, RESAMPLES
from napari_skin.auditing.summary import MOST_GROUPS
from napari_skin.errors import counted
from napari_skin.tone.flags import MEANINGS, split_flags
from napari_skin.tone.run import Measurements
from napari_skin.tone.scales import ITA_BOUNDS, ITA_CLASSES, LIGHT_ABOVE, MONK_SWATCHES, QUADRANTS
from napari_skin.tone.verdicts import ACCEPTED, REJECTED

if TYPE_CHECKING:
    import jinja2
    import pandas as pd

_MOST_DOTS, _MOST_NAMED, _MOST_REASONS, _MOST_SWATCHES = 3000, 200, 25, 40
_HUES, _BARS = (0, 110), 22


def page_of(
    measurements: Measurements,
    table: "pd.DataFrame",
    summary: "pd.DataFrame",
    visits: "pd.DataFrame | None",
    names: dict[str, str],
) -> str:
    """From the `tidied` table. ``names`` are those of the files beside the page."""
    measured, skipped = table[table["reason"] == ""], table[table["reason"] != ""]
    figures: dict[tuple[str, ...], dict[Any, Any]] = {}
    for row in summary.itertuples(index=False):
        figures.setdefault((str(row.by), str(row.measure)), {}).setdefault((row.level, row.against), {})[
            row.rows
        ] = row
    reasons = sorted(skipped.groupby("reason"), key=lambda group: -len(group[1]))
    return template("report.html").render(
        names=names,
        run=measurements.run,
        limits={
            "named": _MOST_NAMED,
            "groups": MOST_GROUPS,
            "resamples": RESAMPLES,
            "fewest": FEWEST_PHOTOGRAPHS,
        },
        count=_counts(table, measured, skipped),
        figures=figures,
        dots=_dots(measured),
        hues=_HUES,
        scales=_scales(measurements, measured),
        flags=_flags(measured),
        spreads=_spreads(
            measured, [level for level, against in figures.get(("group", "L"), ()) if not against]
        ),
        calibrations=[
            (name, rows["calibration_error"].iat[0], rows["file"].nunique())
            for name, rows in measured[measured["calibration"] != ""].groupby("calibration")
        ],
        visits=[] if visits is None else visits.head(_MOST_NAMED).to_dict("records"),
        visits_plot=_png(plots.visits.plot_visits(visits))
        if visits is not None and visits["days"].notna().any()
        else b"",
        skipped=[
            (reason, len(rows), rows.head(_MOST_NAMED).to_dict("records"))
            for reason, rows in reasons[:_MOST_REASONS]
        ],
    )


@cache
def template(name: str) -> "jinja2.Template":
    import jinja2

    loader = jinja2.PackageLoader("napari_skin.auditing")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "whole": "{:,}".format,
        "counted": counted,
        "number": _number,
        "axis": _axis,
    }
    return environment.get_template(name)


def _number(value: float, style: str = ".1f") -> str:
    return (
        "\N{EN DASH}"
        if np.isnan(value)
        else format(value, style.replace("+", "+z") if "f" in style else style).replace("-", "\N{MINUS SIGN}")
    )


def _axis(levels: list[dict[str, Any]], around_zero: bool) -> dict[str, Any]:
    """The ends of a scale that holds every interval, and a format that tells its values apart."""
    ends = [end for level in levels for row in level.values() for end in (row.value, row.low, row.high)]
    low, high = np.nanmin(ends + [0] * around_zero), np.nanmax(ends + [0] * around_zero)
    span = high - low or abs(high) or 1
    decimals = 2 - int(np.floor(np.log10(span * 2)))
    return {
        "start": low - span / 20,
        "span": 1.1 * span,
        "style": f"{'+' * around_zero},.{max(decimals, 1)}f",
    }


def _counts(table: "pd.DataFrame", measured: "pd.DataFrame", skipped: "pd.DataFrame") -> dict[str, Any]:
    is_grouped = measured["group"] != ""
    return {
        "rows": len(table),
        "photographs": measured["file"].nunique(),
        "measured": len(measured),
        "faces": (measured["region"] == "face").sum(),
        "flagged": measured["flagged"].sum(),
        "unflagged": (~measured["flagged"]).sum(),
        "accepted": (measured["verdict"] == ACCEPTED).sum(),
        "rejected": (rejected := (skipped["verdict"] == REJECTED).sum()),
        "skipped": len(skipped) - rejected,
        "edited": table.loc[table["work"] != "", "file"].nunique(),
        "groups": measured.loc[is_grouped, "group"].nunique(),
        "ungrouped": (~is_grouped).sum(),
        "distance": measured["monk_delta_e"].median() if "monk_delta_e" in measured else np.nan,
    }


def _dots(measured: "pd.DataFrame") -> list[tuple[float, float, str, bool]]:
    """Each one's place in hundredths of the plot. The flagged lie beneath."""
    rows = measured.iloc[:: len(measured) // (_MOST_DOTS + 1) + 1].sort_values(
        "flagged", ascending=False, kind="stable"
    )
    across = ((rows["hue"] - _HUES[0]) / np.ptp(_HUES)).clip(0, 1) * 100
    return list(
        zip(
            across.round(1),
            (100 - rows["L"]).clip(0, 100).round(1),
            rows["srgb"],
            rows["flagged"],
            strict=True,
        )
    )


def _scales(measurements: Measurements, measured: "pd.DataFrame") -> dict[str, list[dict[str, Any]]]:
    def bins(
        column: str, values: Sequence[Any], names: Sequence[str], colours: Sequence[str] = ()
    ) -> list[dict[str, Any]]:
        groups, distance = measured.groupby(column), f"{column}_delta_e"
        counts, flagged = groups.size(), groups["flagged"].sum()
        distances: Any = groups[distance].median() if distance in measured else {}
        return [
            {
                "value": value,
                "name": name,
                "colour": colours[at] if colours else "",
                "count": int(counts.get(value, 0)),
                "unflagged": int(counts.get(value, 0) - flagged.get(value, 0)),
                "distance": distances.get(value, np.nan),
                "examples": measurements.examples.get((column, value), []),
            }
            for at, (value, name) in enumerate(zip(values, names, strict=True))
        ]

    ranges = [
        f"above {ITA_BOUNDS[0]}°",
        *(f"{_number(low, 'd')}° to {high}°" for high, low in pairwise(ITA_BOUNDS)),
        f"{_number(ITA_BOUNDS[-1], 'd')}° or below",
    ]
    classes = [f"{name.capitalize()}\n{span}" for name, span in zip(ITA_CLASSES, ranges, strict=True)]
    scales = {
        "quadrant": bins("quadrant", QUADRANTS, [*map(str.capitalize, QUADRANTS)]),
        "monk": bins("monk", range(1, 11), [f"Monk {n}" for n in range(1, 11)], MONK_SWATCHES),
        "ita": bins("ita_class", ITA_CLASSES, classes),
    }
    if measurements.palette is not None:
        swatches = dict(zip(measurements.palette.names, measurements.palette.codes, strict=True))
        fullest = set(measured["swatch"].value_counts().index[:_MOST_SWATCHES])
        used = [name for name in swatches if name in fullest]
        scales["palette"] = bins("swatch", used, used, [swatches[name] for name in used])
    return scales


def _flags(measured: "pd.DataFrame") -> list[dict[str, Any]]:
    """Each flag's count, and its share of the light and of the dark regions."""
    tallies, sizes = {True: Counter[str](), False: Counter[str]()}, Counter(measured["L"] > LIGHT_ABOVE)
    for (is_light, text), count in Counter(
        zip(measured["L"] > LIGHT_ABOVE, measured["flags"], strict=True)
    ).items():
        tallies[is_light].update(dict.fromkeys(split_flags(text), count))
    return [
        {"name": flag, "meaning": MEANINGS.get(flag, ""), "count": count}
        | {
            key: tallies[is_light][flag] / (sizes[is_light] or np.nan)
            for key, is_light in (("light", True), ("dark", False))
        }
        for flag, count in sorted(
            (tallies[True] + tallies[False]).items(), key=lambda item: (-item[1], item[0])
        )[:_MOST_REASONS]
    ]


def _spreads(measured: "pd.DataFrame", groups: list[str]) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """Each group's histograms: the height of each bar and of its unflagged part, in hundredths of the tallest."""
    spreads: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for name, rows in measured[measured["group"].isin(groups)].groupby("group"):
        for measure, ends in (("L", (0, 100)), ("hue", _HUES)):
            values = rows[measure].clip(*ends)
            every, sound = (np.histogram(each, _BARS, ends)[0] for each in (values, values[~rows["flagged"]]))
            heights = np.round(np.array([every, sound]) * 100 / every.max()).T.tolist()
            spreads.setdefault(str(name), {})[measure] = [*map(tuple, heights)]
    return spreads


def _png(figure: Any) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=200)
    return picture.getvalue()
