"""Finding the files under folders."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from napari_skin.photos.suffixes import is_photograph
from napari_skin.runtime.files import PathLike

LABELS_FOLDER = "skin-labels"
"""Where labels are saved beside photographs. Its pictures are not photographs."""

_SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"})


def walk(
    folder: PathLike, on_error: Callable[[str, str], None]
) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Yield each folder's path below ``folder`` ("" or "a/b/") with its files, sorted by name.

    Hidden and system files and saved labels are left out. Links are followed last, and no folder is visited twice.
    ``on_error(path, reason)`` hears of each folder that cannot be listed.
    """
    waiting, seen = deque([""]), set()
    while waiting:
        below = waiting.popleft()
        here = Path(folder, below)
        try:
            status = here.stat()
            identity = (status.st_dev, status.st_ino) if status.st_ino else here.resolve()
            if identity in seen:
                continue
            seen.add(identity)
            with os.scandir(here) as listing:
                entries = sorted((e for e in listing if not _is_hidden(e.name)), key=lambda e: e.name)
        except OSError as error:
            on_error(below, f"the folder cannot be read ({error.strerror})")
            continue
        files, folders = [], []
        for entry in entries:
            if entry.is_symlink() and Path(entry).is_dir():
                waiting.append(f"{below}{entry.name}/")
            elif entry.is_dir(follow_symlinks=False):
                folders.append(f"{below}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():  # reading a pipe or a device would hang
                files.append(entry)
        waiting.extendleft(reversed(folders))
        yield below, files


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == LABELS_FOLDER or name.lower() in _SYSTEM_NAMES


@dataclass(frozen=True)
class Found:
    """A photograph, and a relative name that no other in the same `Listing` has."""

    path: Path
    name: Path

    def output(self, folder: PathLike, ending: str) -> Path:
        """Where a result belongs: for the ending "mask.png", ``folder``/a/b.jpg.mask.png."""
        return Path(folder, f"{self.name}.{ending}")

    def __str__(self) -> str:
        return str(self.path)


@dataclass
class Listing:
    photographs: list[Found] = field(default_factory=list)
    others: list[Found] = field(default_factory=list)
    """Files in the folders whose names are not a photograph's."""
    faults: list[str] = field(default_factory=list)
    """Paths that are missing or cannot be listed, each with the reason."""


def find_photographs(paths: PathLike | Iterable[PathLike]) -> Listing:
    """The given files, whatever their names, and the photographs under the given folders, each once."""
    given = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    listing, seen = Listing(), set()
    listing.faults += [f"{path}: no such file or folder." for path in given if not path.exists()]
    given = sorted((path for path in given if path.exists()), key=Path.is_dir)
    homes = [(path if path.is_dir() else path.parent).resolve() for path in given]
    shared = len(
        list(takewhile(lambda parts: len(set(parts)) == 1, zip(*(h.parts for h in homes), strict=False)))
    )

    for path, home in zip(given, homes, strict=True):
        prefix = Path(*(part.strip(":\\/") for part in home.parts[shared:]))

        def report(below: str, reason: str, path: Path = path) -> None:
            listing.faults.append(f"{path / below}: {reason}.")

        if path.is_dir():
            files = [
                Found(Path(e), prefix / below / e.name) for below, found in walk(path, report) for e in found
            ]
        else:
            files = [Found(path, prefix / path.name)]
        named = not path.is_dir()
        for file in files:
            if file.name not in seen:
                seen.add(file.name)
                (listing.photographs if named or is_photograph(file.name) else listing.others).append(file)
    return listing
