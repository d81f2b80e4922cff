"""The user's own swatches, from a text file or a list."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from napari_skin.colorimetry.srgb import Doubles
from napari_skin.errors import SkinError
from napari_skin.runtime.files import PathLike
from napari_skin.tone.scales import lab_of_hex

MOST_SWATCHES = 5000

_LONGEST_FILE = 1 << 20
_COLOUR = re.compile(r"(?<![\w#.+])(?:(?:#|0x)?[0-9a-f]{6}|#[0-9a-f]{3})(?![\w+]|\.\d)", re.IGNORECASE)
_NEARLY_A_COLOUR = re.compile(
    r"#\w|\b(?=[a-z]*\d)(?=\w{5,8}\b)[0-9a-f]*\w[0-9a-f]*\b|\d+[,;\s]+\d+[,;\s]+\d+|\de\+\d", re.IGNORECASE
)
_FIELD = re.compile(r'\s*"[^",;][^"]*"|[^,;\t|]+')
_COMMENT = re.compile(r"#(\s|#|$)|//")
_SPACED_HASH = re.compile(r"^#\s+(?=[0-9a-f]{6}$)", re.IGNORECASE)
_SEPARATORS = (
    " \t\N{NO-BREAK SPACE},;:=|/-\"'[]{}\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
)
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
    """Swatches from a text file's path, a list of hexadecimal colours, or a mapping of names to them.

    A line of a file holds one colour and perhaps its name, or several colours. A header, blank lines
    and comments are passed over. A swatch without a name is called by its colour.

    Examples
    --------
    >>> load_palette(["#A07E56", "604134"]).names
    ('#a07e56', '#604134')
    """
    if isinstance(palette, Palette):
        return palette
    if isinstance(palette, str | os.PathLike):
        try:
            return _palette(_parse(_read(Path(palette).expanduser())))
        except SkinError as error:
            raise SkinError(f"{palette}: {error}") from None
    if not hasattr(palette, "__iter__"):
        raise SkinError(f"A palette is a file, or a list of colours, not {palette!r}.")
    swatches = list(palette.items()) if isinstance(palette, Mapping) else [("", colour) for colour in palette]
    for _, colour in swatches:
        if not (isinstance(colour, str) and _COLOUR.fullmatch(colour.strip())):
            raise SkinError(f"{colour!r} in the palette is not a colour. {_HOW}")
    return _palette([(str(name), colour.strip()) for name, colour in swatches])


def _palette(swatches: list[tuple[str, str]]) -> Palette:
    if not 0 < len(swatches) <= MOST_SWATCHES:
        raise SkinError(
            f"A palette needs 1 to {MOST_SWATCHES:,} colours, and this has {len(swatches):,}. {_HOW}"
        )
    digits = (colour.lower().removeprefix("0x").removeprefix("#") for _, colour in swatches)
    codes = tuple(code if len(code) == 6 else "".join(2 * digit for digit in code) for code in digits)
    names = [name or f"#{code}" for (name, _), code in zip(swatches, codes, strict=True)]
    uses = Counter(name for name, _ in set(zip(names, codes, strict=True)))
    distinct = (
        name if uses[name] == 1 else f"{name} #{code}" for name, code in zip(names, codes, strict=True)
    )
    return Palette(tuple(distinct), codes)


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_FILE + 1)
    except OSError as error:
        raise SkinError(f"{error.strerror}.") from None
    except UnicodeError:
        raise SkinError("the palette is not UTF-8 text. Save it as UTF-8, or as CSV UTF-8.") from None
    if len(text) > _LONGEST_FILE:
        raise SkinError("a palette file cannot pass 1 MB.")
    return text


def _parse(text: str) -> list[tuple[str, str]]:
    """Each swatch's name and colour."""
    lines = (_SPACED_HASH.sub("#", line.strip()) for line in text.split("\n"))
    rows = [
        (number, line) for number, line in enumerate(lines, 1) if _trimmed(line) and not _COMMENT.match(line)
    ]
    header = 0
    while header < len(rows) - 1 and not any(
        kind.search(rows[header][1]) for kind in (_COLOUR, _NEARLY_A_COLOUR)
    ):
        header += 1
    # A name such as "facade" or "100234" reads as a colour too, so it matters whether there are names.
    named = any(_trimmed(_COLOUR.sub("", line)) for _, line in rows[header:])
    named |= header > 0 and len(_fields(rows[header - 1][1])) > 1
    swatches = []
    for number, line in rows[header:]:
        try:
            swatches += _swatches_on(line, named, alone=len(rows) - header == 1)
        except SkinError as error:
            raise SkinError(f"line {number} ({line[:60]!r}) {error}") from None
    return swatches


def _swatches_on(line: str, named: bool, *, alone: bool) -> list[tuple[str, str]]:
    found = list(_COLOUR.finditer(line))
    if not found:
        raise SkinError(f"has no colour. {_HOW}")
    bare = [colour[0] for colour in found if not colour[0].startswith("#")]
    if len(found) - len(bare) == 1:
        if named or all(map(str.isalpha, bare)):
            found = [colour for colour in found if colour[0].startswith("#")]
        elif not alone:
            raise SkinError(_UNCLEAR)
    if len(found) > 1 and not named:
        return [("", colour[0]) for colour in found]
    before, after = line[: found[0].start()].rstrip('("'), line[found[0].end() :].lstrip(')"')
    fields = _fields(before) + _fields(after)
    name = min(fields, key=str.isdigit, default="")  # the first that is more than a serial number
    if len(found) > 1 or re.search(r"#\w{5}", before + after) or (alone and _NEARLY_A_COLOUR.fullmatch(name)):
        raise SkinError(_UNCLEAR)
    return [(name, found[0][0])]


def _fields(text: str) -> list[str]:
    return list(filter(None, map(_trimmed, _FIELD.findall(text))))


def _trimmed(text: str) -> str:
    return text.strip(_SEPARATORS)
