"""Finding the files under folders."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from napari_skin.photos.provenance import is_output
from napari_skin.photos.suffixes import is_photograph, is_raw, twins
from napari_skin.runtime.files import why_unreachable
from napari_skin.types import PathLike

LABELS_FOLDER = "skin-labels"
"""Where labels are saved beside photographs. Its pictures are not photographs."""

_SYSTEM_NAMES = frozenset(
    {
        *("thumbs.db", "desktop.ini", "$recycle.bin", "recycler", "system volume information"),  # Windows
        *("__macosx", "network trash folder", "lost+found"),
        *("@eadir", "#recycle", "#snapshot", "@sharesnap", "@tmp"),  # Synology
        *("@recycle", "@recently-snapshot", "@transcode", "@__thumb"),  # QNAP
        "~snapshot",  # NetApp
    }
)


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
        files: list[os.DirEntry[str]] = []
        folders: list[str] = []
        for entry in entries:
            kind = _kind_of(entry)
            if kind == stat.S_IFDIR:
                (waiting if entry.is_symlink() else folders).append(f"{below}{entry.name}/")
            elif kind == stat.S_IFREG:  # reading a pipe or a device would hang
                files.append(entry)
        waiting.extendleft(reversed(folders))
        yield below, files


def _kind_of(entry: os.DirEntry[str]) -> int:
    """A link that cannot be followed counts as a file, so that it fails by name when it is read."""
    try:
        if entry.is_symlink():
            return stat.S_IFMT(entry.stat().st_mode)
        return stat.S_IFREG if entry.is_file() else stat.S_IFDIR if entry.is_dir() else 0
    except OSError:
        return stat.S_IFREG


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == LABELS_FOLDER or name.lower() in _SYSTEM_NAMES


@dataclass(frozen=True)
class PhotoFile:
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
    photographs: list[PhotoFile] = field(default_factory=list)
    others: list[PhotoFile] = field(default_factory=list)
    """Files in the folders whose names are not a photograph's."""
    outputs: list[PhotoFile] = field(default_factory=list)
    """Files in the folders that napari-skin made: masks, overlays, sheets, tables."""
    twins: dict[PhotoFile, PhotoFile] = field(default_factory=dict)
    """Files that repeat one of the photographs, as a raw file does its JPEG, each with that photograph."""
    faults: list[str] = field(default_factory=list)
    """Paths that are missing or cannot be listed, each with the reason."""

    def preferring_raw(self, stays: Callable[[Path, Path], bool] = lambda jpeg, raw: False) -> "Listing":
        """With each raw twin in the place of its JPEG, unless that ``stays``."""
        raws = {
            kept: raw
            for raw, kept in reversed(self.twins.items())
            if not is_raw(kept.name) and not stays(kept.path, raw.path)
        }
        twins = {
            kept if raws.get(kept) == raw else raw: raws.get(kept, kept) for raw, kept in self.twins.items()
        }
        return replace(self, photographs=[raws.get(found, found) for found in self.photographs], twins=twins)

    def place_for(self, file: PhotoFile) -> list[PhotoFile]:
        if is_output(file.path):
            return self.outputs
        return self.photographs if is_photograph(file.name) else self.others


def photographs_to_process(paths: PathLike | Iterable[PathLike]) -> Listing:
    """`find_photographs`, less the outputs that a pattern such as photos/* names along with photographs."""
    given = _as_paths(paths)
    listing, named = find_photographs(given), set(given)
    swept_up = dict.fromkeys(f for f in listing.photographs if f.path in named and is_output(f.path))
    if len(swept_up) < len(listing.photographs):  # or else they are surely meant
        listing.outputs += swept_up
        listing.photographs = [found for found in listing.photographs if found not in swept_up]
    return listing


def find_photographs(paths: PathLike | Iterable[PathLike]) -> Listing:
    """The given files, whatever they are, and the photographs under the given folders, each once."""
    given = _as_paths(paths)
    listing, seen = Listing(), set()
    unreachable = {path: reason for path in given if (reason := why_unreachable(path))}
    listing.faults += [f"{path}: {reason}." for path, reason in unreachable.items()]
    given = sorted((path for path in given if path not in unreachable), key=Path.is_dir)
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
                PhotoFile(Path(e), prefix / below / e.name)
                for below, found in walk(path, report)
                for e in found
            ]
        else:
            files = [PhotoFile(path, prefix / path.name)]
        named = not path.is_dir()
        for file in files:
            if file.name not in seen:
                seen.add(file.name)
                (listing.photographs if named else listing.place_for(file)).append(file)
    by_name = {found.name.as_posix(): found for found in listing.photographs}
    listing.twins = {by_name[raw]: by_name[kept] for raw, kept in twins(by_name).items()}
    listing.photographs = [found for found in listing.photographs if found not in listing.twins]
    return listing


def _as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
