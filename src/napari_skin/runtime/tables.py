"""Tables as CSV files that are safe to open in a spreadsheet."""

from typing import TYPE_CHECKING

from napari_skin.types import BBOX_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def encode_csv(table: "pd.DataFrame") -> bytes:
    """``table`` without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.astype({name: "Int64" for name in ("monk", *BBOX_COLUMNS) if name in table})  # 6, not 6.0
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_as_text, na_action="ignore")
    # Without the byte-order mark, Excel misreads names in other scripts.
    return safe.to_csv(index=False).encode("utf-8-sig", "backslashreplace")


def _as_text(cell: object) -> str:
    text = str(cell)
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
