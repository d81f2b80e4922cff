"""The mark by which an output is known again, with a checksum that gives away any edit.

It lies inside the file where the format has comments. CSV and JSON have none, so theirs lies beside it.
"""

import re
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from napari_skin.runtime.files import write_bytes, write_text

RECORDS_FOLDER = ".napari-skin"

_MARK = re.compile(rb"napari-skin output [0-9a-f]{8}")
_CHECKSUMS_KEPT = 8
_OUTPUT, _PHOTOGRAPH = "crc", "corrected"


class _Slot(NamedTuple):
    after: bytes
    """A pattern for the start of the file, up to the mark's place."""
    comment: Callable[[bytes], bytes]


def _png_text(mark: bytes) -> bytes:
    chunk = b"tEXtComment\0" + mark
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


_SLOTS = (
    _Slot(rb"\x89PNG.{29}", _png_text),
    _Slot(
        rb"\xff\xd8\xff\xe0\0\x10.{14}", lambda mark: b"\xff\xfe" + struct.pack(">H", len(mark) + 2) + mark
    ),
    _Slot(rb"<!doctype html>\n", lambda mark: b"<!-- %s -->\n" % mark),
    _Slot(rb"TITLE [^\n]*\n#", lambda mark: b" %s;" % mark),
)


def write_marked(path: Path, content: bytes) -> None:
    """Write ``content`` atomically, with its mark."""
    if (marked := _with_mark(content)) is None:
        _write_with_record(path, content, _OUTPUT)
    else:
        write_bytes(path, marked)


def write_photograph(path: Path, content: bytes) -> None:
    """A corrected photograph is still a photograph, so it has no mark: only a checksum beside it."""
    _write_with_record(path, content, _PHOTOGRAPH)


def is_written_photograph(path: Path) -> bool:
    """Whether `write_photograph` wrote it, just as it is."""
    return bool(checksums := _recorded(path, _PHOTOGRAPH)) and _checksum(path.read_bytes()) in checksums


def _write_with_record(path: Path, content: bytes, kind: str) -> None:
    # Written first, and with the earlier checksums, so that it is true whether or not the file follows.
    checksums = dict.fromkeys([_checksum(content), *_recorded(path, kind)])
    write_text(_record_of(path, kind), "".join(f"{c}\n" for c in list(checksums)[:_CHECKSUMS_KEPT]))
    write_bytes(path, content)


def has_mark(path: Path, head: bytes) -> bool:
    """Whether a file that starts with ``head`` was written as an output, whatever was done to it since."""
    return bool(_MARK.search(head) or (_slot_in(head) is None and _recorded(path)))


def matches_mark(path: Path, content: bytes) -> bool:
    """Whether ``content`` is, byte for byte, what was written."""
    if (slot := _slot_in(content)) is None:
        return _checksum(content) in _recorded(path)
    place, comment = slot
    return _with_mark(content[:place] + content[place + len(comment(_mark_of(b""))) :]) == content


def _with_mark(content: bytes) -> bytes | None:
    if (slot := _slot_in(content)) is None:
        return None
    place, comment = slot
    return content[:place] + comment(_mark_of(content)) + content[place:]


def _slot_in(content: bytes) -> tuple[int, Callable[[bytes], bytes]] | None:
    for slot in _SLOTS:
        if start := re.match(slot.after, content, re.DOTALL):
            return start.end(), slot.comment
    return None


def _mark_of(content: bytes) -> bytes:
    return f"napari-skin output {_checksum(content)}".encode()


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _record_of(path: Path, kind: str) -> Path:
    return path.parent / RECORDS_FOLDER / f"{path.name}.{kind}"


def _recorded(path: Path, kind: str = _OUTPUT) -> list[str]:
    try:
        return _record_of(path, kind).read_text("ascii", "ignore").split()
    except OSError:
        return []
