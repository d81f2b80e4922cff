"""Paths that may be missing or forbidden, and writes that a crash or a full disk never leaves half done."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_skin.errors import SkinError
from napari_skin.types import PathLike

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


def write_bytes(path: PathLike, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def read_text(path: Path, longest: int) -> str:
    """A user's text file, of at most ``longest`` bytes."""
    try:
        if (path := path.expanduser()).stat().st_size > longest:
            raise SkinError(f"{path}: the file cannot pass {longest >> 20:,} MB.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise SkinError(f"{path}: {error.strerror}.") from None
    except UnicodeError:
        raise SkinError(f"{path}: it is not UTF-8 text. Save it as UTF-8, or as CSV UTF-8.") from None


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, this does not raise where a folder on the way is forbidden."""
    return why_no_folder(path) is None


def why_unreachable(path: Path) -> str | None:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return "no such file or folder"
    except OSError as error:
        return f"it cannot be reached ({error.strerror})"
    return None


def why_no_folder(path: Path) -> str | None:
    """None for a folder."""
    if reason := why_unreachable(path):
        return reason.replace("file or ", "")
    return None if path.is_dir() else "not a folder"
