"""Finding the labelled photographs under a folder: saved labels, or ``images/`` beside ``masks/``."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from napari_skin.arrays import Array
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.labelling.masks import read_mask
from napari_skin.labelling.pairs import Pair
from napari_skin.labelling.records import LABELS, labelled_names
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.provenance import Provenance, is_output, provenance_of
from napari_skin.photos.reading import read_image
from napari_skin.photos.suffixes import is_photograph, twins
from napari_skin.photos.unmarked import has_output_name
from napari_skin.photos.walking import LABELS_FOLDER, find_photographs, walk
from napari_skin.runtime.files import is_folder, why_no_folder
from napari_skin.types import PathLike

_IMAGES, _MASKS = "images", "masks"
_MASK_ENDINGS = ("", ".mask", "_mask", "-mask")


def find_labelled(folder: PathLike) -> list[Pair]:
    """Every labelled photograph under ``folder``. One that cannot be used fails when it is read.

    A subfolder of ``images/`` is paired with the same subfolder of ``masks/``. Where photographs have
    both, name ``masks`` or ``skin-labels`` itself to choose.
    """
    root = Path(folder).expanduser().absolute()
    if reason := why_no_folder(root):
        raise SkinError(f"{root}: {reason}.")
    root = root.resolve() if ".." in root.parts else root
    if root.name == LABELS_FOLDER:
        pairs = [
            _saved(root.parent / name, file) for name, file in sorted(labelled_names(root.parent).items())
        ]
    elif images := _twin(root, _MASKS, _IMAGES):
        pairs = list(_pairs_under(images, use_saved=False))
    else:
        pairs = list(_pairs_under(root, use_saved=True))
    if not pairs:
        raise SkinError(
            f"{root}: no labelled photographs. Label some with “Label skin”, "
            f"or put photographs in {_IMAGES}/ and their masks in {_MASKS}/."
        )
    return [Pair(pair.name, pair.read, str(root)) for pair in pairs]


def photographs_to_label(folder: PathLike) -> list[Path]:
    """The photographs under ``folder``, without label files and masks."""
    listing = find_photographs(folder)
    if not listing.photographs:
        raise SkinError(listing.faults[0] if listing.faults else f"{folder}: no photographs.")
    paths = [found.path.absolute() for found in listing.photographs]
    homes = {home for home in {path.parent for path in paths} if _holds_photographs(home)}
    if not homes:
        raise SkinError(f"{folder}: it holds labels or masks. Choose the folder of photographs.")
    return [path for path in paths if path.parent in homes]


def _holds_photographs(folder: Path) -> bool:
    return folder.name != LABELS_FOLDER and _twin(folder, _MASKS, _IMAGES) is None


def _twin(folder: Path, own: str, other: str) -> Path | None:
    """The same place under ``other``, if ``folder`` lies under an ``own`` that stands beside one."""
    for above in (folder, *folder.parents):
        if above.name.lower() == own:
            for spelling in (other, other.title(), other.upper()):
                if is_folder(above.parent / spelling):
                    return above.parent / spelling / folder.relative_to(above)
    return None


def _pairs_under(root: Path, use_saved: bool) -> Iterator[Pair]:
    faults: list[Pair] = []
    for below, files in walk(root, lambda below, reason: faults.append(_refused(root / below, reason))):
        here = root / below
        if not _holds_photographs(here):
            continue
        saved = labelled_names(here) if use_saved else {}
        masks = _twin(here, _IMAGES, _MASKS)
        names = [f.name for f in files if is_photograph(f.name) and not is_output(Path(f))] if masks else []
        names = sorted(set(names) - twins(names).keys())
        drawn, generated = _masks_in(masks) if masks else ([], [])
        matched, unedited = match_masks(names, drawn), match_masks(names, generated)
        claims = Counter(mask for found in matched.values() for mask in found)
        for name in sorted({*names, *saved}):
            photograph, found = here / name, matched.get(name, [])
            if name in saved and found:
                reason = (
                    f"it has saved labels and a mask. Choose the folder {LABELS_FOLDER} or {_MASKS} itself"
                )
                yield _refused(photograph, reason)
            elif name in saved:
                yield _saved(photograph, saved[name])
            elif not found and unedited[name]:
                reason = (
                    f"its only mask, {unedited[name][0].name}, is napari-skin's own, unedited output. "
                    f"Correct it, or approve it by renaming it {name}.png"
                )
                yield _refused(photograph, reason)
            elif not found:
                yield _refused(photograph, f"it has no mask in {masks}")
            elif len(found) > 1:
                yield _refused(photograph, f"both {found[0].name} and {found[1].name} could be its mask")
            elif claims[found[0]] > 1:
                reason = f"the mask {found[0].name} could belong to another photograph. Name it {name}.png"
                yield _refused(photograph, reason)
            else:
                yield Pair(str(photograph), partial(_read_masked, photograph, found[0]))
    yield from faults


def _masks_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The pictures that someone drew, corrected or renamed, and those that are just as a command left them."""
    drawn: list[Path] = []
    generated: list[Path] = []
    for file in map(Path, next(walk(folder, lambda below, reason: None), ("", []))[1]):
        if is_photograph(file.name):
            (generated if has_output_name(file.name) and _is_unedited(file) else drawn).append(file)
    return drawn, generated


def _is_unedited(mask: Path) -> bool:
    return provenance_of(mask) in (Provenance.UNTOUCHED, Provenance.UNMARKED)


def match_masks(
    names: list[str], masks: list[Path], more_endings: tuple[str, ...] = ()
) -> dict[str, list[Path]]:
    """Each photograph's masks: by its whole name or else its stem, and exactly or else in any case."""
    exact: dict[str, list[Path]] = {}
    loose: dict[str, list[Path]] = {}
    for file in masks:
        exact.setdefault(file.stem, []).append(file)
        loose.setdefault(_folded(file.stem), []).append(file)

    def masks_of(name: str) -> list[Path]:
        stems = [stem + ending for stem in (name, Path(name).stem) for ending in _MASK_ENDINGS + more_endings]
        tries = [exact.get(stem) for stem in stems] + [loose.get(_folded(stem)) for stem in stems]
        # What began as an output comes after every mask that was drawn from nothing.
        return min(filter(None, tries), key=lambda found: all(map(is_output, found)), default=[])

    return {name: masks_of(name) for name in names}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _read_masked(photograph: Path, mask: Path) -> tuple[Array, Array]:
    if _is_unedited(mask):
        note = f"{mask} is napari-skin's own, unedited output, so a score against it flatters napari-skin."
        warnings.warn(note, SkinWarning, stacklevel=2)
    return read_image(photograph), read_mask(mask, photograph)


def _saved(photograph: Path, labels_file: Path) -> Pair:
    def read() -> tuple[Array, Array]:
        if not photograph.exists():
            raise SkinError(f"{labels_file}: its photograph, {photograph}, is missing.")
        picture = read_image(photograph)
        work = SavedWork(photograph, picture)
        if (labels := work.read(LABELS)) is None:
            raise SkinError(
                next(iter(work.passed_over), f"{labels_file}: these are a different picture's labels.")
            )
        return picture, labels

    return Pair(str(photograph), read)


def _refused(path: Path, reason: str) -> Pair:
    def read() -> NoReturn:
        raise SkinError(f"{path}: {reason}.")

    return Pair(str(path), read)
