"""Asking for files and folders. Each gives None, or nothing, when the user cancels."""

from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QWidget


def ask_file(parent: QWidget | None, title: str, kinds: str) -> Path | None:
    """``kinds`` is a Qt filter, such as "Models (*.json)"."""
    name, _ = QFileDialog.getOpenFileName(parent, title, "", kinds)
    return Path(name) if name else None


def ask_files(parent: QWidget | None, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, "", kinds)
    return [Path(name) for name in names]


def ask_folder(parent: QWidget | None, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_save(parent: QWidget | None, title: str, suggestion: str, kinds: str) -> Path | None:
    """A name typed without a suffix gets the suggestion's."""
    name, _ = QFileDialog.getSaveFileName(parent, title, suggestion, kinds)
    return Path(name if Path(name).suffix else name + Path(suggestion).suffix) if name else None
