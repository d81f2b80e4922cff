"""Writing outputs without destroying anything of the user's. docs/formats/outputs.md has the rules."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from napari_skin.errors import SkinError, SkinWarning
from napari_skin.photos.provenance import Provenance, provenance_of
from napari_skin.runtime.files import is_folder, why_unreachable, write_bytes
from napari_skin.runtime.marks import RECORDS_FOLDER, write_marked
from napari_skin.types import PathLike

_HOW_TO_REPLACE = "--overwrite (overwrite=True in a script)"
_PROTECTED = {
    Provenance.EDITED: "it was edited after napari-skin wrote it",
    Provenance.FOREIGN: "it was written or edited by another program",
}


@dataclass
class WriteReport:
    """What a run took care not to destroy. It is returned, since a cluster's warnings reach nobody."""

    kept: dict[Path, str] = field(default_factory=dict)
    """Files that were left in place of the new output, each with the reason."""
    copies: list[Path] = field(default_factory=list)
    """Of unmarked outputs that were replaced."""

    def add(self, other: "WriteReport") -> None:
        self.kept |= other.kept
        self.copies += other.copies

    def warn(self) -> None:
        notes = [f"{path} is kept as it is, since {why}." for path, why in sorted(self.kept.items())]
        if notes:
            notes[-1] += f" To replace such files, use {_HOW_TO_REPLACE}."
        if self.copies:
            others = f", and {len(self.copies) - 1:,} more likewise" * (len(self.copies) > 1)
            notes.append(
                "An earlier output had no checksum to show whether it was edited, "
                f"so it was first copied to {min(self.copies)}{others}."
            )
        for note in notes:
            warnings.warn(note, SkinWarning, stacklevel=3)


def check_output(path: PathLike, *, overwrite: bool) -> None:
    """Raise a `SkinError` now if `write_output` would, before long work is done for nothing."""
    target = Path(path).expanduser()
    home = next(folder for folder in target.absolute().parents if os.path.lexists(folder))
    if not (is_folder(home) and os.access(home, os.W_OK | os.X_OK)):
        raise SkinError(f"{target}: cannot be written in {home}.")
    if not why_unreachable(target) and not target.is_file():
        raise SkinError(f"{target}: cannot be written, since it is a folder or a device.")
    if not overwrite and (why := _PROTECTED.get(provenance_of(target))):
        raise SkinError(f"{target} is kept, since {why}. Choose another name, or use {_HOW_TO_REPLACE}.")


def write_output(path: PathLike, content: bytes, *, overwrite: bool) -> None:
    """Write an output that the user has named. A file in the way that must be kept raises a `SkinError`."""
    check_output(path, overwrite=overwrite)
    write_outputs({Path(path).expanduser(): content}, overwrite=overwrite).warn()


def write_outputs(contents: Mapping[Path, bytes], *, overwrite: bool) -> WriteReport:
    """Write one photograph's outputs. A file in the way that must be kept stays, and the others are written."""
    written = WriteReport()
    for path, content in contents.items():
        provenance = Provenance.NOTHING if overwrite else provenance_of(path)
        if provenance in _PROTECTED:
            written.kept[path] = _PROTECTED[provenance]
            continue
        if provenance is Provenance.UNMARKED and path.read_bytes() != content:
            written.copies.append(_copy_aside(path))
        write_marked(path, content)
    return written


def _copy_aside(path: Path) -> Path:
    names = (path.parent / RECORDS_FOLDER / f"{path.name}.{number}.bak" for number in count(1))
    copy = next(name for name in names if not name.exists())
    write_bytes(copy, path.read_bytes())
    return copy
