"""What is done with hits: copying their files, and tagging them in sidecars."""

import filecmp
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path

from napari_skin.errors import SkinError, counted
from napari_skin.photos.keywords import EMPTY_XMP, keywords_in, with_keyword
from napari_skin.photos.metadata import LONGEST_XMP, sidecar_of, sidecars
from napari_skin.photos.outputs import check_output
from napari_skin.photos.suffixes import is_raw
from napari_skin.retrieval.hits import Hit
from napari_skin.runtime.files import replacing
from napari_skin.types import PathLike, Progress, no_progress

Picks = Iterable[Hit | PathLike]

_LONGEST_WORD, _XMP_SEARCHED = 200, 1 << 20


def copy_hits(hits: Picks, folder: PathLike, *, progress: Progress = no_progress) -> list[Path]:
    """Copy hits' files, with their sidecars, into one folder. Nothing there is replaced.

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
    home, numbers = Path(folder).expanduser(), dict[str, int]()
    check_output(home / "any", overwrite=True)

    def copy(source: Path) -> Path:
        size, known = source.stat().st_size, by_size.setdefault(source.name, {})
        while not (
            target := next(
                (each for each in known.get(size, ()) if filecmp.cmp(source, each, shallow=False)), None
            )
        ):
            numbers[source.name] = number = numbers.get(source.name, 0) + 1
            target = home / (source.name if number == 1 else f"{source.stem} ({number}){source.suffix}")
            if not (os.path.lexists(target) or os.path.lexists(f"{target}.xmp")):
                _copy(source, target)
            if target.is_file():
                known.setdefault(target.stat().st_size, []).append(target)
        if (sidecar := sidecar_of(source)) and not os.path.lexists(beside := Path(f"{target}.xmp")):
            _copy(sidecar, beside)
        return target

    by_size: dict[str, dict[int, list[Path]]] = {}  # so that many namesakes are not each compared with each
    return _each(hits, copy, progress)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, replacing(target) as draft:
        with draft.open("wb") as file:
            shutil.copyfileobj(original, file, 1 << 20)
        os.utime(draft, ns=((status := source.stat()).st_atime_ns, status.st_mtime_ns))


def tag_hits(hits: Picks, word: str, *, progress: Progress = no_progress) -> list[Path]:
    """Add a keyword to each hit's XMP sidecar, NAME.jpg.xmp. A sidecar keeps all that it held.

    A raw file also gets NAME.xmp, which Lightroom reads. No photograph is changed.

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

    return _each(hits, tag, progress)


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
    with path.open("rb") as file:
        head, xmp = file.read(_XMP_SEARCHED), EMPTY_XMP
    if 0 <= (start := head.find(b"<x:xmpmeta")) < (end := head.find(b"</x:xmpmeta>")):
        with suppress(SkinError):
            xmp = reduce(with_keyword, keywords_in(head[start : end + 12]), xmp)
    return xmp


def _each(hits: Picks, work: Callable[[Path], Path], progress: Progress) -> list[Path]:
    """Once for each file, however many of its frames are hits."""
    given = [hits] if isinstance(hits, Hit | str | os.PathLike) else hits
    paths = dict.fromkeys(hit.path if isinstance(hit, Hit) else Path(hit).expanduser() for hit in given)
    done, faults = [], []
    for number, path in enumerate(paths):
        progress(number, len(paths))
        try:
            done.append(work(path))
        except (SkinError, OSError) as error:
            faults.append(str(error) if isinstance(error, SkinError) else f"{path}: {error.strerror}.")
    if faults:
        raise SkinError("\n".join([f"{len(faults):,} of {counted(len(paths), 'file')} failed:", *faults]))
    return done
