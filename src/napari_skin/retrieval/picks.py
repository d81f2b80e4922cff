"""What is done with hits: copying their files, and tagging them in sidecars."""

import filecmp
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path

from napari_skin.errors import SkinError, counted
from napari_skin.photos.keywords import EMPTY_XMP, keywords_in, with_keyword
from napari_skin.photos.metadata import LONGEST_XMP, sidecars, xmp_within
from napari_skin.photos.outputs import check_output
from napari_skin.photos.suffixes import is_raw, twins
from napari_skin.retrieval.hits import Hit
from napari_skin.runtime.files import replacing
from napari_skin.types import PathLike, Progress, no_progress

Picks = Iterable[Hit | PathLike]

_LONGEST_WORD, _XMP_SEARCHED = 200, 1 << 20


def copy_hits(hits: Picks, folder: PathLike, *, progress: Progress = no_progress) -> list[Path]:
    """Copy hits' files, with their raw twins and sidecars, into one folder. Nothing there is replaced.

    Parameters
    ----------
    hits : list of Hit or of paths
    folder : path
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    list of Path
        The copies. A name that is taken gets a number, as in "a (2).jpg", unless that file is a copy already.
        If some files fail, the others are copied and then a `SkinError` names them.

    Examples
    --------
    >>> hits = ns.Index.build(ns.sample_folder()).search(size="close-up")
    >>> len(ns.copy_hits(hits, "picked")) == len(hits) > 0
    True
    """
    home = Path(folder).expanduser()
    check_output(home / "any", overwrite=True)
    return _each(hits, _Destination(home).take, progress)


class _Destination:
    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, Counter[str]()
        # So that many namesakes are not each compared with each.
        self._by_name_and_size = defaultdict[tuple[str, int], list[Path]](list)
        self._by_stem = defaultdict[str, list[Path]](list)
        for path in folder.iterdir() if folder.is_dir() else ():
            self._by_stem[path.stem.lower()].append(path)

    def take(self, files: list[Path]) -> list[Path]:
        """Twins get one number, and so stay twins."""
        copies = [self._copy_of(files[0], any(map(is_raw, files)))]
        for raw in files[1:]:
            if not os.path.lexists(twin := copies[0].with_suffix(raw.suffix)):
                self._add(raw, twin)
            copies.append(twin if filecmp.cmp(raw, twin, shallow=False) else self._copy_of(raw, True))
        for source, copy in zip(files, copies, strict=True):
            for sidecar, _ in sidecars(source):
                is_lightrooms = is_raw(source) and sidecar.stem != source.name
                if not os.path.lexists(
                    beside := copy.with_suffix(copy.suffix * (not is_lightrooms) + ".xmp")
                ):
                    _copy(sidecar, beside)
        return copies

    def _copy_of(self, source: Path, has_raw: bool) -> Path:
        unchecked = self._by_name_and_size[source.name, source.stat().st_size]
        while not (
            copy := next((each for each in unchecked if filecmp.cmp(source, each, shallow=False)), None)
        ):
            self._numbers[source.name] = number = self._numbers[source.name] + 1
            target = self._folder / (
                source.name if number == 1 else f"{source.stem} ({number}){source.suffix}"
            )
            makes_false_twins = any(has_raw or is_raw(each) for each in self._by_stem[target.stem.lower()])
            if not (makes_false_twins or os.path.lexists(target) or os.path.lexists(f"{target}.xmp")):
                self._add(source, target)
            unchecked = [target] * target.is_file()
            if unchecked:
                self._by_name_and_size[source.name, target.stat().st_size].append(target)
        return copy

    def _add(self, source: Path, target: Path) -> None:
        _copy(source, target)
        self._by_stem[target.stem.lower()].append(target)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, replacing(target) as draft:
        with draft.open("wb") as file:
            shutil.copyfileobj(original, file, 1 << 20)
        os.utime(draft, ns=((status := source.stat()).st_atime_ns, status.st_mtime_ns))


def tag_hits(hits: Picks, word: str, *, progress: Progress = no_progress) -> list[Path]:
    """Add a keyword to each hit's XMP sidecar, NAME.jpg.xmp. A sidecar keeps all that it held.

    A hit's raw twin is tagged too. A raw file also gets NAME.xmp, which Lightroom reads. No photograph is changed.

    Parameters
    ----------
    hits : list of Hit or of paths
    word : str
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    list of Path
        The sidecars. If some files fail, the others are tagged and then a `SkinError` names them.

    Examples
    --------
    >>> hits = ns.Index.build(ns.sample_folder("pictures")).search(faces=4)
    >>> ns.tag_hits(hits, "four")[0].suffixes
    ['.jpg', '.xmp']
    """
    word = checked_keyword(word)

    def tag(path: Path) -> Path:
        path.stat()  # no sidecar is made for a photograph that has gone
        known = {sidecar: xmp for sidecar, xmp in sidecars(path) if xmp.strip()}
        start = next(iter(known.values()), None) or _first_sidecar(path)
        own = next((sidecar for sidecar in known if sidecar.stem == path.name), Path(f"{path}.xmp"))
        wanted = {own: start} | known
        if is_raw(path) and not any(os.path.lexists(path.with_suffix(ending)) for ending in (".xmp", ".XMP")):
            wanted[path.with_suffix(".xmp")] = start
        for sidecar, xmp in wanted.items():
            try:
                if len(xmp) >= LONGEST_XMP:
                    raise SkinError("it is too large")
                wanted[sidecar] = with_keyword(xmp, word)
            except SkinError as error:
                raise SkinError(f"{sidecar} is left as it is, since {error}.") from None
        for sidecar, xmp in wanted.items():
            if xmp != known.get(sidecar):
                with replacing(sidecar.resolve()) as draft:
                    draft.write_bytes(xmp)
                    if sidecar in known:
                        draft.chmod(sidecar.stat().st_mode | 0o200)
        return own

    return _each(hits, lambda files: [*map(tag, files)], progress)


def checked_keyword(word: object) -> str:
    if (
        not isinstance(word, str)
        or not 0 < len(text := " ".join(word.split())) <= _LONGEST_WORD
        or re.search("[\0-\x1f\ud800-\udfff\ufffe\uffff]", text)
    ):
        raise SkinError(f"A keyword is 1 to {_LONGEST_WORD} characters of text, not {word!r}.")
    return text


def _first_sidecar(path: Path) -> bytes:
    """With the photograph's own keywords, which a sidecar's would otherwise hide."""
    with path.open("rb") as file, suppress(SkinError):  # it may have none
        return reduce(with_keyword, keywords_in(xmp_within(file.read(_XMP_SEARCHED))), EMPTY_XMP)
    return EMPTY_XMP


def _each(hits: Picks, work: Callable[[list[Path]], list[Path]], progress: Progress) -> list[Path]:
    """Once for each file, however many of its frames are hits. ``work`` gets it with its raw twins."""
    given = [hits] if isinstance(hits, Hit | str | os.PathLike) else hits
    paths = dict.fromkeys(hit.path if isinstance(hit, Hit) else Path(hit).expanduser() for hit in given)
    done, faults, raws_in = list[Path](), [], cache(_raws_by_twin)
    for number, path in enumerate(paths):
        progress(number, len(paths))
        try:
            done += work([path, *raws_in(path.parent)[path.name]])
        except (SkinError, OSError) as error:
            faults.append(str(error) if isinstance(error, SkinError) else f"{path}: {error.strerror}.")
    if faults:
        raise SkinError("\n".join([f"{len(faults):,} of {counted(len(paths), 'file')} failed:", *faults]))
    return list(dict.fromkeys(done))


def _raws_by_twin(folder: Path) -> dict[str, list[Path]]:
    raws = defaultdict(list)
    for raw, kept in twins(path.name for path in folder.iterdir()).items():
        raws[kept].append(folder / raw)
    return raws
