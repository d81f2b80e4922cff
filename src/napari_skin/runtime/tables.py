"""Tables as CSV files that are safe to open in a spreadsheet."""

from typing import TYPE_CHECKING

from napari_skin.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: "pd.DataFrame", path: PathLike) -> None:
    """Write `encode_csv` atomically, over whatever has that name."""
    with replacing(path) as draft:
        draft.write_bytes(encode_csv(table))


def encode_csv(table: "pd.DataFrame") -> bytes:
    """``table`` without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_as_text, na_action="ignore")
    # Without the byte-order mark, Excel misreads names in other scripts.
    return safe.to_csv(index=False).encode("utf-8-sig", "backslashreplace")


def _as_text(cell: object) -> str:
    text = str(cell)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
