"""What a chart's patches truly are: the maker's figures for both editions, or the user's own measurements."""

import csv
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles
from napari_skin.calibration.chart import PATCH_NAMES
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear, linear_to_lab
from napari_skin.colorimetry.science import colour_science
from napari_skin.errors import SkinError, counted
from napari_skin.runtime.files import read_text
from napari_skin.types import PathLike

EDITIONS = {
    "after-2014": "ColorChecker24 - After November 2014",
    "before-2014": "ColorChecker24 - Before November 2014",
}
ReferenceLike = str | PathLike | ArrayLike

_LONGEST_FILE, _MOST_UNLIKE = 1 << 20, 25
_HOW = "Give a row for each of the 24 patches, under the headings L, a and b, in CIELAB under D50."
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_HEADING = re.compile(r"(?:(?:cie)?lab[_ ]?|cie ?)?([lab])\*?(?:[_ ]?\(?d(?:50|65)\)?)?", re.IGNORECASE)


class Reference(NamedTuple):
    name: str
    lab: Doubles
    """24 x 3, under D65."""


def references_for(given: ReferenceLike) -> list[Reference]:
    """Those to choose from, the likelier first."""
    if isinstance(given, str) and given in ("auto", *EDITIONS):
        editions = [_edition(name) for name in EDITIONS if given in ("auto", name)]
        # A camera's own errors are larger than the gap between them, so it seldom shows which the chart is.
        between = Reference("between editions", np.mean([edition.lab for edition in editions], axis=0))
        return [between, *editions] if given == "auto" else editions
    if not isinstance(given, str | os.PathLike):
        return [_matched("own values", given, is_d65=False)]
    if not os.path.lexists(path := Path(given).expanduser()):
        raise SkinError(f"{given}: no such file, and not one of auto, {', '.join(EDITIONS)}.")
    text = read_text(path, _LONGEST_FILE)
    try:
        return [_matched(path.name, _parse(text), is_d65="d65" in text.lower() and "d50" not in text.lower())]
    except (SkinError, csv.Error) as error:
        raise SkinError(f"{given}: {error}") from None


@cache
def _edition(name: str) -> Reference:
    colour = colour_science()
    checker = colour.CCS_COLOURCHECKERS[EDITIONS[name]]
    lab = colour.XYZ_to_Lab(colour.xyY_to_XYZ(list(checker.data.values())), checker.illuminant)
    return Reference(name, _under_d65(lab))


def _under_d65(lab: Doubles) -> Doubles:
    """Bradford's adaptation, and then what that misses of these pigments, as their spectra show it."""
    return np.asarray(_adapted(lab) + _missed_by_adaptation())


def _adapted(lab: Doubles) -> Doubles:
    return linear_to_lab(lab_to_linear(lab), white=srgb.D65)


@cache
def _missed_by_adaptation() -> Doubles:
    colour, lengths = colour_science(), np.arange(380, 731, 10)
    spectra = np.array([patch.values for patch in colour.SDS_COLOURCHECKERS["BabelColor Average"].values()])
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"]
    eye = observer.values[np.isin(observer.wavelengths, lengths)]

    def lab_under(name: str) -> Any:
        light = colour.SDS_ILLUMINANTS[name]
        weights = eye * np.interp(lengths, light.wavelengths, light.values)[:, None]
        return colour.XYZ_to_Lab(
            spectra @ weights / weights[:, 1].sum(), colour.XYZ_to_xy(weights.sum(axis=0))
        )

    return np.asarray(lab_under("D65") - _adapted(lab_under("D50")))


def _matched(name: str, values: Any, *, is_d65: bool) -> Reference:
    """Each row goes to the patch that it is most like, since instruments list them in several orders."""
    from scipy.optimize import linear_sum_assignment

    lab: Array = np.empty(0)
    with suppress(TypeError, ValueError):
        lab = np.array(values, float)
    if lab.shape != (24, 3) or not np.isfinite(lab).all():
        raise SkinError(f"The reference has {counted(lab.size // 3, 'colour')}. {_HOW}")
    apart = np.linalg.norm(_edition("after-2014").lab[:, None] - lab, axis=2)
    patches, rows = linear_sum_assignment(apart**2)
    if (worst := apart[patches, rows]).max() > _MOST_UNLIKE:
        raise SkinError(f"None of the reference's colours is like {PATCH_NAMES[worst.argmax()]}. {_HOW}")
    return Reference(name, lab[rows] if is_d65 else _under_d65(lab[rows]))


def _parse(text: str) -> list[list[float]]:
    """CSV or CGATS, under whichever delimiter gives the most colours."""
    colours, unread = max((_rows(text, delimiter) for delimiter in "\t;, "), key=lambda rows: len(rows[0]))
    if 0 < len(colours) < 24 and unread:
        raise SkinError(f"line {unread[0]} does not hold three plain numbers. {_HOW}")
    return colours


def _rows(text: str, delimiter: str) -> tuple[list[list[float]], list[int]]:
    """The colours, by default a row's last three cells; and the lines that hold only part of one."""
    columns, colours, unread = [-3, -2, -1], list[list[float]](), list[int]()
    lines = (line.strip() if delimiter == " " else line for line in text.splitlines())
    for number, row in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
        headings = [match[1].lower() if (match := _HEADING.fullmatch(cell.strip())) else "" for cell in row]
        if {"l", "a", "b"} <= set(headings):
            # The b that is nearest to the a, since there may be an R, a G and a B too.
            a = headings.index("a")
            b = min(
                (at for at, heading in enumerate(headings) if heading == "b"),
                key=lambda at: abs(at - a - 0.1),
            )
            columns, colours, unread = [headings.index("l"), a, b], [], []
        elif len(row) >= 3 and max(columns) < len(row):
            cells = [row[at].strip().replace(",", ".").replace("\N{MINUS SIGN}", "-") for at in columns]
            if len(numbers := [float(cell) for cell in cells if _NUMBER.fullmatch(cell)]) == 3:
                colours.append(numbers)
            elif numbers:
                unread.append(number)
    return colours, unread
