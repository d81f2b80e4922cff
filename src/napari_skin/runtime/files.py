"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_skin.errors import SkinError

PathLike = str | os.PathLike[str]

_SECONDS_TO_FINISH_DRAFTS = 1.0

_drafts: set[Path] = set()
_drafts_changed = threading.Condition()
_may_begin_draft = threading.Event()
_may_begin_draft.set()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which becomes ``path`` if the block succeeds."""
    target = Path(path).expanduser()
    draft = target.parent / f".{uuid.uuid4().hex}{target.suffix}"
    try:
        with _drafts_changed:
            _drafts_changed.wait_for(_may_begin_draft.is_set)
            _drafts.add(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise SkinError(f"{target}: cannot be written ({error.strerror or error}).") from error
    finally:
        with suppress(OSError):
            draft.unlink()
        with _drafts_changed:
            _drafts.discard(draft)
            _drafts_changed.notify_all()


def abandon_drafts() -> None:
    """For a process about to end: let no write begin, and remove the drafts of those that do not finish soon."""
    _may_begin_draft.clear()
    with _drafts_changed:
        _drafts_changed.wait_for(lambda: not _drafts, _SECONDS_TO_FINISH_DRAFTS)
        for draft in _drafts:
            with suppress(OSError):
                draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
