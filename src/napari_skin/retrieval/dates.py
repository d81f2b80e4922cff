"""The dates that a search takes."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from napari_skin.errors import SkinError
from napari_skin.retrieval.records import seconds_of


def period(given: Any) -> tuple[float, float]:
    """The first second, and the one past the last, of "2019", "2019-05", "2019-05-17" or a date."""
    if isinstance(given, datetime):
        return (start := seconds_of(given.replace(tzinfo=None))), start + 1
    text = given.isoformat() if isinstance(given, date) else str(given).strip()
    if parts := re.fullmatch(r"(\d{4})(?:[-/:.](\d\d?)(?:[-/:.](\d\d?))?)?", text):
        year, month, day = (None if part is None else int(part) for part in parts.groups())
        with suppress(ValueError, OverflowError):
            first = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
            following = first + timedelta(1 if day else 31 if month else 366)
            return seconds_of(first), seconds_of(following if day else following.replace(day=1))
    raise SkinError(f"{given!r} is no date. Write the year first: 2019, 2019-05 or 2019-05-17.")
