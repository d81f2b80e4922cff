"""Asking for files and folders. Each gives None, or nothing, when the user cancels."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget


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
    """A file that the user lets be replaced. A name typed without a suffix gets the suggestion's."""
    name, _ = QFileDialog.getSaveFileName(parent, title, suggestion, kinds)
    if not name or Path(name).suffix:
        return Path(name) if name else None
    path = Path(name + Path(suggestion).suffix)
    return path if not path.exists() or _may_replace(parent, title, path) else None


def _may_replace(parent: QWidget | None, title: str, path: Path) -> bool:
    """The file dialog asks only about the name as it was typed."""
    yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
    box = QMessageBox(QMessageBox.Icon.Question, title, f"{path.name} exists. Replace it?", yes | no, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box.exec() == yes
