"""The user's own swatches, from a text file or a list."""

import csv
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from napari_skin.arrays import Doubles
from napari_skin.colorimetry import srgb
from napari_skin.errors import SkinError
from napari_skin.runtime.files import read_text
from napari_skin.tone.scales import lab_of_hex
from napari_skin.types import PathLike

MOST_SWATCHES = 5000

_LONGEST_FILE = 1 << 20
_WORD = re.compile(r"#?[\w.+]+")
_NEARLY_A_COLOUR = re.compile(
    r"#\w|\b(?=[a-z]*\d)(?=\w{5,8}\b)[0-9a-f]*\w[0-9a-f]*\b|\d+[,;\s]+\d+[,;\s]+\d+|\de\+\d", re.IGNORECASE
)
_COMMENT = re.compile(r"#(\s(?!\s*[0-9a-fA-F]{6}$)|#|$)|//")
_PUNCTUATION = " \t\N{NO-BREAK SPACE},;:=|/-#\"'[]{}“”"
_HOW = "Write each colour as six hexadecimal digits, such as #a07e56."
_UNCLEAR = "is not one colour with a name, nor colours alone. Give each colour a line, and put # before it."


@dataclass(frozen=True)
class Palette:
    """Named sRGB swatches. Make one with `load_palette`."""

    names: tuple[str, ...]
    codes: tuple[str, ...]
    """Six lower-case hexadecimal digits each."""

    @cached_property
    def lab(self) -> Doubles:
        return lab_of_hex(self.codes)


PaletteLike = Palette | PathLike | Sequence[str] | Mapping[str, str]


def load_palette(palette: PaletteLike) -> Palette:
    """Get swatches to compare skin with. A swatch without a name is called by its colour.

    Parameters
    ----------
    palette : path, list of hexadecimal colours, or mapping of names to them
        A line of a file holds one colour and perhaps its name, or several colours.

    Returns
    -------
    Palette
        Its ``names``, and its ``codes`` of six hexadecimal digits.

    Examples
    --------
    >>> ns.load_palette(["#A07E56", "604134"]).names
    ('#a07e56', '#604134')
    """
    if isinstance(palette, Palette):
        return palette
    if isinstance(palette, str | os.PathLike):
        text = read_text(Path(palette), _LONGEST_FILE)
        try:
            return _palette(_parse(text))
        except SkinError as error:
            raise SkinError(f"{palette}: {error}") from None
    if not hasattr(palette, "__iter__"):
        raise SkinError(f"A palette is a file, or a list of colours, not {palette!r}.")
    swatches = list(palette.items()) if isinstance(palette, Mapping) else [("", colour) for colour in palette]
    for _, colour in swatches:
        if not (isinstance(colour, str) and srgb.from_hex(colour)):
            raise SkinError(f"{colour!r} in the palette is not a colour. {_HOW}")
    return _palette([(str(name), colour) for name, colour in swatches])


def _palette(swatches: list[tuple[str, str]]) -> Palette:
    if not 0 < len(swatches) <= MOST_SWATCHES:
        raise SkinError(
            f"A palette needs 1 to {MOST_SWATCHES:,} colours, and this has {len(swatches):,}. {_HOW}"
        )
    codes = tuple(code[1:] for code in srgb.to_hex(np.array([srgb.from_hex(c) for _, c in swatches]) / 255))
    names = [name or f"#{code}" for (name, _), code in zip(swatches, codes, strict=True)]
    uses = Counter(name for name, _ in set(zip(names, codes, strict=True)))
    distinct = (
        name if uses[name] == 1 else f"{name} #{code}" for name, code in zip(names, codes, strict=True)
    )
    return Palette(tuple(distinct), codes)


def _parse(text: str) -> list[tuple[str, str]]:
    """Each swatch's name and colour."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    rows = [(number, line) for number, line in lines if line.strip(_PUNCTUATION) and not _COMMENT.match(line)]
    header = ""
    while len(rows) > 1 and not (_colours_in(rows[0][1]) or _NEARLY_A_COLOUR.search(rows[0][1])):
        header = rows.pop(0)[1]
    # A name such as "facade" or "100234" reads as a colour too, so it matters whether there are names.
    named = len(_names_in(header, [])) > 1 or any(_names_in(line, _colours_in(line)) for _, line in rows)
    swatches = []
    for number, line in rows:
        try:
            swatches += _swatches_on(line, named, alone=len(rows) == 1)
        except SkinError as error:
            raise SkinError(f"line {number} ({line[:60]!r}) {error}") from None
    return swatches


def _swatches_on(line: str, named: bool, *, alone: bool) -> list[tuple[str, str]]:
    if not (colours := _colours_in(line)):
        raise SkinError(f"has no colour. {_HOW}")
    if len(marked := [colour for colour in colours if colour.startswith("#")]) == 1:
        if named or all(colour.isalpha() for colour in colours if colour not in marked):
            colours = marked
        elif not alone:
            raise SkinError(_UNCLEAR)
    if len(colours) > 1 and not named:
        return [("", colour) for colour in colours]
    name = min(_names_in(line, colours), key=str.isdigit, default="")  # the first that is more than a number
    if (
        len(colours) > 1
        or len(re.findall(r"#\w{5}", line)) > len(marked[:1])
        or (alone and _NEARLY_A_COLOUR.fullmatch(name))
    ):
        raise SkinError(_UNCLEAR)
    return [(name, colours[0])]


def _colours_in(line: str) -> list[str]:
    return [word for word in (word.rstrip(".") for word in _WORD.findall(line)) if srgb.from_hex(word)]


def _names_in(line: str, colours: list[str]) -> list[str]:
    """The line's cells that hold more than those colours."""
    for colour in colours:
        line = re.sub(rf"\(?{colour}\)?", "", line, count=1)
    cells = next(csv.reader([line], delimiter=max("\t;|,", key=line.count), skipinitialspace=True), [])
    return [name for cell in cells if (name := cell.strip(_PUNCTUATION))]
