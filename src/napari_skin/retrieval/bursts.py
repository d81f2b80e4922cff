"""Finding bursts, and the shots of a clip: neighbours in one folder that follow closely and look alike."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from napari_skin.retrieval.store import Store

ALONE = 0
"""The ``burst`` of a picture that is in none. Any other is the id of its burst's first picture."""

_SECONDS = 3
# Mean differences of sketches, in levels. Without capture times, only near copies are surely a burst.
_IN_A_BURST, _IN_A_SHOT, _WITHOUT_TIMES = 22, 16, 5
_FOLDERS = """SELECT DISTINCT directory FROM details JOIN pictures USING (id) JOIN files ON files.id = file
              WHERE burst IS NULL"""
_PICTURES = """SELECT pictures.id, file, time, taken, burst, sketch, height * 20 / width FROM files
               JOIN pictures ON files.id = file JOIN details ON details.id = pictures.id
               WHERE directory = ? ORDER BY taken, name, time"""


class _Row(NamedTuple):
    id: int
    file: int
    time: float | None
    taken: float | None
    burst: int | None
    sketch: bytes
    proportions: int


def group_bursts(store: Store) -> None:
    """In each folder that has new pictures."""
    for (directory,) in store.execute(_FOLDERS).fetchall():
        store.while_waiting()
        with store.transaction(writing=True):
            rows = [*map(_Row._make, store.execute(_PICTURES, (directory,)))]
            bursts = [ALONE] * len(rows)
            for at, (before, row) in enumerate(pairwise(rows)):
                if _follows(before, row):
                    bursts[at + 1] = bursts[at] = bursts[at] or before.id
            changes = [(burst, row) for burst, row in zip(bursts, rows, strict=True) if burst != row.burst]
            store.connection.executemany(
                "UPDATE details SET burst = ? WHERE id = ?", ((burst, row.id) for burst, row in changes)
            )
            if any(burst != (row.burst or ALONE) for burst, row in changes):
                store.tell_readers()


def _follows(before: _Row, row: _Row) -> bool:
    if before.time is not None or row.time is not None:
        most = _IN_A_SHOT * (before.file == row.file)
    elif before.taken is not None and row.taken is not None:
        most = _IN_A_BURST * (row.taken - before.taken <= _SECONDS)
    else:
        most = _WITHOUT_TIMES
    if not most or before.proportions != row.proportions:
        return False
    one, other = (np.frombuffer(each.sketch, np.uint8).astype(np.int16) for each in (before, row))
    return bool(np.abs(one - other).sum() < most * len(one))
