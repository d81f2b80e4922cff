"""The figures of an audit, as one long table."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_skin.arrays import Array
from napari_skin.auditing.bootstrap import Bootstrap
from napari_skin.errors import SkinError
from napari_skin.tone.run import Measurements
from napari_skin.tone.scales import ITA_CLASSES, LIGHT_ABOVE, QUADRANTS, YELLOW_ABOVE, about_skin, quadrant
from napari_skin.tone.verdicts import ACCEPTED, REJECTED

if TYPE_CHECKING:
    import pandas as pd

ALL, UNFLAGGED, NO_TONE = "all", "unflagged", "no tone"
MOST_GROUPS = 40

_MOST_PAIRED = 4
_NEEDED = ("label", "L", "a", "b", "hue", "srgb", "ita", "ita_class", "monk")
_TEXTS = ("file", "region", "reason", "calibration", "flags", "verdict", "ita_class", "group", "work")
_COLUMNS = ("rows", "by", "level", "against", "measure", "regions", "photographs", "value", "low", "high")


def tidied(given: object) -> "pd.DataFrame":
    """With the columns that one picture's table lacks, and without the NaN that a CSV file gives for empty text."""
    import pandas as pd

    table = given.table if isinstance(given, Measurements) else given
    if not isinstance(table, pd.DataFrame):
        raise SkinError(f"A report needs what measure or measure_files gives, not {type(given).__name__}.")
    if missing := [name for name in _NEEDED if name not in table]:
        raise SkinError(f"The table lacks columns that measure gives: {', '.join(missing)}.")
    texts = {
        name: table[name].astype(object).map(str).where(table[name].notna(), "") if name in table else ""
        for name in _TEXTS
    }
    table = table.assign(**texts, quadrant=quadrant(table["L"], table["hue"]), hue=about_skin(table["hue"]))
    return table.assign(flagged=(table["flags"] != "") & (table["verdict"] != ACCEPTED)).reset_index(
        drop=True
    )


def summarise_tones(table: "Measurements | pd.DataFrame") -> "pd.DataFrame":
    """Give the shares of each tone, compare groups, and break scores down by tone, all with 95% intervals.

    The intervals resample photographs, not faces, and are the same on every run.

    Parameters
    ----------
    table : Measurements or DataFrame
        From `measure_files`. Its columns ``group`` and ``score`` are used if it has them; add your own if you like.

    Returns
    -------
    DataFrame
        A row for each figure. ``rows`` is "all", or "unflagged" for those with no flag or accepted in review.
        ``by`` and ``level`` say which regions: such as "group" and its name, or "quadrant" and "dark red".
        ``value`` is their mean ``measure``, less that of the level ``against`` if there is one, and lies
        between ``low`` and ``high``. Fewer than 5 photographs get no interval. The 40 largest groups are given.

    Examples
    --------
    >>> figures = ns.summarise_tones(ns.measure_files(ns.sample_path()))
    >>> figures.query("rows == 'all' and measure == 'share light yellow'")["value"].tolist()
    [1.0]
    """
    return summary_of(tidied(table))


def summary_of(table: "pd.DataFrame") -> "pd.DataFrame":
    """`summarise_tones` of a `tidied` table."""
    import pandas as pd

    bootstrap, has_tone = (
        Bootstrap(pd.factorize(table["file"], sort=True)[0]),
        (table["reason"] == "").to_numpy(),
    )
    tones = {name: table[name] for name in ("L", "hue", "ita")}
    tones |= {f"share {name}": table["quadrant"] == name for name in QUADRANTS}
    tones["share flagged"] = table["flagged"]
    bins = {f"share {name} ITA": table["ita_class"] == name for name in ITA_CLASSES}
    bins |= {f"share Monk {number}": table["monk"] == number for number in range(1, 11)}
    scores = {"score": pd.to_numeric(table["score"], errors="coerce")} if "score" in table else {}
    sizes = table.loc[has_tone & (table["group"] != ""), "group"].value_counts()
    groups = sorted(sizes.index, key=lambda name: (-sizes[name], name))[:MOST_GROUPS]
    is_light, is_yellow = table["L"] > LIGHT_ABOVE, table["hue"] > YELLOW_ABOVE
    breakdowns: list[tuple[str, Any, Sequence[Any], dict[str, Any], bool]] = [
        ("", np.full(len(table), ""), [""], tones | bins | scores, False),
        ("group", table["group"], groups, tones | scores, True),
    ]
    if scores:
        breakdowns += [
            ("lightness", np.where(is_light, "light", "dark"), ["light", "dark"], scores, True),
            ("hue", np.where(is_yellow, "yellow", "red"), ["red", "yellow"], scores, True),
            ("quadrant", table["quadrant"], QUADRANTS, scores, False),
            ("ita_class", table["ita_class"], ITA_CLASSES, scores, False),
            ("monk", table["monk"], range(1, 11), scores, False),
        ]
    found = []
    for subset, chosen in ((ALL, has_tone), (UNFLAGGED, has_tone & ~table["flagged"].to_numpy())):
        for by, column, levels, measures, are_compared in breakdowns:
            members = {str(level): np.flatnonzero(chosen & np.asarray(column == level)) for level in levels}
            found += [(subset, by, *row) for row in level_figures(bootstrap, members, measures, are_compared)]
    if scores:
        without = np.flatnonzero(~has_tone & (table["verdict"] != REJECTED))
        found += [
            (ALL, "lightness", *row) for row in level_figures(bootstrap, {NO_TONE: without}, scores, False)
        ]
    summary = pd.DataFrame(found, columns=_COLUMNS)
    is_void = (summary["rows"] == UNFLAGGED) & (summary["measure"] == "share flagged")
    return summary[~is_void].reset_index(drop=True)


def level_figures(
    bootstrap: Bootstrap, members: dict[str, Array], measures: dict[str, Any], are_compared: bool
) -> Iterator[tuple[Any, ...]]:
    """A few levels are compared each with each, and more each with the first."""
    values = np.column_stack([np.asarray(column, float) for column in measures.values()])
    are_shares = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    means = {
        (level, ""): bootstrap.means(rows, values, are_shares) for level, rows in members.items() if len(rows)
    }
    for base, level in combinations(members if are_compared else (), 2):
        is_wanted = len(members) <= _MOST_PAIRED or base == next(iter(members))
        if is_wanted and (level, "") in means and (base, "") in means:
            means[level, base] = means[level, ""].minus(means[base, ""])
    for names, each in means.items():
        figures = zip(measures, each.rows, each.photographs, each.values, each.intervals(), strict=True)
        for measure, rows, photographs, value, ends in figures:
            if not np.isnan(value):  # to six figures, which the order of a sum does not reach
                yield (
                    *names,
                    measure,
                    rows,
                    photographs,
                    *(float(f"{round(x, 12) + 0:.6g}") for x in (value, *ends)),
                )
