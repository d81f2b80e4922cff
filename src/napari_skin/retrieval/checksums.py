"""Telling an indexed file from another of the same name and size, in another folder."""

import os
import zlib
from pathlib import Path

_BLOCK, _BLOCKS = 1 << 16, 4


def file_checksum(path: Path) -> int:
    """A checksum of a few blocks spread over the file, so that a long clip costs no more than a photograph."""
    checksum = 0
    with path.open("rb") as file:
        step = max(_BLOCK, (file.seek(0, os.SEEK_END) - _BLOCK) // (_BLOCKS - 1))
        for number in range(_BLOCKS):
            file.seek(number * step)
            checksum = zlib.crc32(file.read(_BLOCK), checksum)
    return checksum


def is_same_file(path: Path, size: int, modified: int, known: int | None) -> bool | None:
    """None if it cannot be read. Release 0.1.0 kept no fingerprints, so there the time must do."""
    try:
        status = path.stat()
        if status.st_size != size:
            return False
        return status.st_mtime_ns == modified if known is None else file_checksum(path) == known
    except OSError:
        return None
