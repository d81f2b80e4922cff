"""Looking at paths that may be missing or forbidden."""

from pathlib import Path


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
