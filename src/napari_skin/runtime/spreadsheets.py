"""Reading a table as spreadsheets save it: under any delimiter, title rows and way of writing numbers."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from napari_skin.errors import SkinError
from napari_skin.runtime.files import read_text
from napari_skin.runtime.tables import FORMULA_STARTS
from napari_skin.types import PathLike

Names = Sequence[str]
"""The headings that one column goes by, as `heading_key` gives them, the likeliest first."""

_LARGEST_FILE, _MOST_TITLE_ROWS = 256 << 20, 50
_UNIT = re.compile(r"[(\[].*?[)\]]|[ _]px$")
_NOT_OF_THE_NUMBER = re.compile(r"[\s'\u2019]|px$|%$")
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class NoSuchColumnError(SkinError):
    """The table may be sound, but is not the one that is wanted."""


def heading_key(heading: str) -> str:
    """The same for "Image name", "image_name" and "IMAGE NAME (text)"."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.strip().casefold()))


@dataclass(frozen=True)
class Sheet:
    path: PathLike
    headings: list[str]
    lines: list[int]
    rows: list[list[str]]
    delimiter: str

    def find(self, names: Names) -> int | None:
        keys = [*map(heading_key, self.headings)]
        name = next((name for name in names if name in keys), None)
        if keys.count(str(name)) > 1:
            raise SkinError(f"{self.path}: two columns are called {name}. Rename one.")
        return None if name is None else keys.index(name)

    def texts(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def numbers(self, columns: Sequence[int]) -> list[list[float]]:
        """Of each row; NaN where a cell holds none. The columns are read together, as they share a decimal mark."""
        cells = [[_bare(row[column]) for column in columns] for row in self.rows]
        marks = {mark for row in cells for cell in row if (mark := _decimal_mark(cell))}
        if not marks and self.delimiter != ";" and not any("," in cell for row in cells for cell in row):
            marks = {"."}

        def number(cell: str, typed: str, line: int) -> float:
            if not (mark := _decimal_mark(cell)) and _THOUSANDS.fullmatch(cell):
                if len(marks) != 1:
                    raise SkinError(
                        f"{self.path}: line {line} has {typed}, which could be a decimal or thousands. "
                        "Save numbers without a thousands separator, or with more decimals."
                    )
                (mark,) = marks
            plain = cell.replace(".", "").replace(",", ".") if mark == "," else cell.replace(",", "")
            value = float(plain) if _PLAIN.fullmatch(plain) else _TRUTHS.get(cell, math.nan)
            return value / 100 if typed.endswith("%") else value

        return [
            [number(cell, row[column], line) for cell, column in zip(bare, columns, strict=True)]
            for bare, row, line in zip(cells, self.rows, self.lines, strict=True)
        ]


def read_sheet(path: PathLike, needed: Mapping[str, Names]) -> Sheet:
    """The rows under the first line that has all the ``needed`` columns. Empty rows are left out."""
    text, nearest = read_text(Path(path), _LARGEST_FILE), list(needed)
    for delimiter in ",;\t| ":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
        try:
            for headings in islice(reader, _MOST_TITLE_ROWS):
                keys = set(map(heading_key, headings))
                if not (missing := [name for name, names in needed.items() if keys.isdisjoint(names)]):
                    sheet, header = Sheet(path, [*map(_cell, headings)], [], [], delimiter), reader.line_num
                    for row in reader:
                        _add(sheet, [*map(_cell, row)], header + 1, reader.line_num)
                        header = reader.line_num
                    return sheet
                nearest = min(nearest, missing, key=len)
        except csv.Error as error:
            raise SkinError(f"{path}: line {reader.line_num} cannot be read ({error}).") from None
    raise NoSuchColumnError(
        f"{path}: it needs the columns {', '.join(needed)}, and has no {', '.join(nearest)}."
    )


def _add(sheet: Sheet, cells: list[str], line: int, last_line: int) -> None:
    width = len(sheet.headings)
    if last_line > line and sum(map(bool, cells)) < sum(map(bool, sheet.headings)):
        raise SkinError(f"{sheet.path}: line {line} opens a quotation mark that it does not close.")
    if any(cells[width:]):
        raise SkinError(
            f"{sheet.path}: line {line} has more cells than there are headings. "
            f"Put quotation marks round a cell that holds “{sheet.delimiter}”."
        )
    cells = (cells + [""] * width)[:width]
    is_comment = cells[0].startswith("#") and not any(cells[1:]) if cells else True
    if any(cells) and cells != sheet.headings and not is_comment:
        sheet.lines.append(line)
        sheet.rows.append(cells)


def _cell(text: str) -> str:
    """Without what was added to keep it text: our own apostrophe, or Excel's ="007"."""
    text = text.strip().strip("\ufeff\u200b\x1a")
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _bare(cell: str) -> str:
    return _NOT_OF_THE_NUMBER.sub("", unicodedata.normalize("NFKC", cell).lower()).replace(
        "\N{MINUS SIGN}", "-"
    )


def _decimal_mark(cell: str) -> str:
    """Empty if the cell does not show which it is."""
    last = max(cell.rfind("."), cell.rfind(","))
    if last < 0 or not cell[last + 1 : last + 2].isdigit():
        return ""
    if _THOUSANDS.fullmatch(cell):
        return "" if cell.count(cell[last]) == 1 else ",."[cell[last] == ","]
    return cell[last]
