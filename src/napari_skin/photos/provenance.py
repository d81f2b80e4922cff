"""Who made a file: napari-skin, the user, or both."""

import os
from enum import Enum, auto
from pathlib import Path

from napari_skin.photos.unmarked import has_output_name, read_head, resembles_output
from napari_skin.runtime.marks import has_mark, matches_mark


class Provenance(Enum):
    NOTHING = auto()
    """There is no such file, or it is empty."""
    UNTOUCHED = auto()
    UNMARKED = auto()
    """An output that seems untouched, but has no checksum to prove it."""
    EDITED = auto()
    FOREIGN = auto()
    """Not napari-skin's, or saved again by a program that dropped the mark."""


def provenance_of(path: Path) -> Provenance:
    try:
        size = path.stat().st_size
        if not path.is_file():
            return Provenance.FOREIGN
        if not size:
            return Provenance.NOTHING
        head = read_head(path)
        if has_mark(path, head):
            return Provenance.UNTOUCHED if matches_mark(path, path.read_bytes()) else Provenance.EDITED
    except OSError:  # where the folder is forbidden, it is for the write to say so
        return Provenance.FOREIGN if os.path.lexists(path) else Provenance.NOTHING
    return Provenance.UNMARKED if resembles_output(path, head) else Provenance.FOREIGN


def is_output(path: Path) -> bool:
    """Whether napari-skin made it, edited since or not. Such a picture is no photograph."""
    if has_output_name(path.name):
        return True
    head = read_head(path)
    return has_mark(path, head) or resembles_output(path, head)
