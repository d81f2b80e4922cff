"""Correcting many photographs: each to the target, or all by one move."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from napari_skin.correction.correction import Correction, fitted, goal_of
from napari_skin.correction.one_file import corrected_file, write_copy
from napari_skin.correction.targets import NoSkinError, Target, TargetLike
from napari_skin.defaults import MOST_STRENGTH, PREFERRED
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.corrections import Corrections, saved_corrections
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.capture import Capture
from napari_skin.photos.outputs import check_output
from napari_skin.photos.reading import read_capture
from napari_skin.photos.walking import Listing, PhotoFile, photographs_to_process
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.runtime.marks import is_written_photograph
from napari_skin.types import PathLike, Progress, no_progress

if TYPE_CHECKING:
    from distributed import Client

_MOST_SAMPLES, _FEWEST_EACH = 20_000, 50


class CorrectedFile(NamedTuple):
    source: Path
    path: Path
    correction: Correction | None
    """None if it has no skin, and was copied as it is."""


@dataclass(frozen=True)
class Corrected:
    files: list[CorrectedFile]
    shared: Correction | None
    """The one move, if one was asked for."""
    faults: list[str]
    """What could not be read or written, each with the reason."""


@dataclass(frozen=True)
class _Corrector:
    out: Path
    goal: Target
    strength: float
    match_lightness: bool
    use_work: bool
    overwrite: bool
    samples: int
    """How many of each photograph's are kept."""
    shared: Correction | None = None

    def read(self, file: PhotoFile) -> tuple[Capture, Corrections]:
        capture = read_capture(file.path)
        return capture, saved_corrections(
            SavedWork.if_any(file.path, capture.srgb) if self.use_work else None
        )[0]

    def fit(self, capture: Capture, corrections: Corrections) -> Correction | None:
        try:
            return fitted(capture, self.goal, self.match_lightness, corrections, None).with_strength(
                self.strength
            )
        except NoSkinError:
            return None

    def study(self, file: PhotoFile) -> Correction | None:
        found = self.fit(*self.read(file))
        return found and self._light(found)

    def __call__(self, file: PhotoFile) -> CorrectedFile:
        capture, corrections = self.read(file)
        own = self.fit(capture, corrections)
        correction = replace(own, move=self.shared.move) if own and self.shared else own
        content, ending = corrected_file(
            file.path, capture, correction, own.weights_for(capture.srgb) if own else None
        )
        path = Path(f"{self.out / file.name}{ending}")
        write_copy(file.path, path, content, overwrite=self.overwrite, keeps_format=not ending)
        return CorrectedFile(file.path, path, correction and self._light(correction))

    def _light(self, correction: Correction) -> Correction:
        return replace(
            correction.alone(),
            samples=correction.samples[:: len(correction.samples) // self.samples + 1].copy(),
        )


def correct_files(
    paths: PathLike | Iterable[PathLike] | Listing,
    out: PathLike,
    target: TargetLike = PREFERRED,
    strength: float = 1.0,
    *,
    shared: bool = False,
    match_lightness: bool = False,
    use_work: bool = True,
    overwrite: bool = False,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Corrected:
    """Write corrected copies, each with its own name, depth, colour space and metadata.

    Parameters
    ----------
    paths : path or list of paths
        Photographs, and folders of them.
    out : path
        A folder, other than that of the originals.
    target, strength, match_lightness
        As for `fit_correction`.
    shared : bool
        Move them all alike, by the median of their own moves, as suits one sitting.
    use_work, client, progress
        As for `measure_files`.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's. An original is never replaced.

    Returns
    -------
    Corrected
        Its ``files`` have the ``path`` of each copy, and ``faults`` lists the failures.

    Examples
    --------
    >>> ns.correct_files(ns.sample_path(), "corrected").files[0].path.name
    'astronaut.png'
    """
    check_number("The strength", strength, 0, MOST_STRENGTH)
    listing = paths if isinstance(paths, Listing) else photographs_to_process(paths)
    files = _originals(listing, folder := Path(out).expanduser().absolute(), target)
    work = _Corrector(
        folder,
        goal_of(target, match_lightness),
        strength,
        match_lightness,
        use_work,
        overwrite,
        max(_MOST_SAMPLES // len(files), _FEWEST_EACH),
    )
    faults, total = dict.fromkeys(listing.faults), len(files) * (1 + shared)

    def each(function: Callable[[PhotoFile], Any], done: int) -> list[Any]:
        results = {}
        progress(done, total)
        with closing(run_batch(function, files, client=client)) as outcomes:
            for count, outcome in enumerate(outcomes, done + 1):
                progress(count, total)
                if isinstance(outcome.result, Failure):
                    faults[outcome.result.reason] = None
                elif outcome.result is not None:
                    results[outcome.item] = outcome.result
        return [results[file] for file in files if file in results]

    if shared and (own := each(work.study, 0)):
        move, before = (np.median([getattr(one, name) for one in own], axis=0) for name in ("move", "before"))
        samples = np.concatenate([one.samples for one in own])
        work = replace(
            work, shared=Correction(move, strength, before, samples[:: len(samples) // _MOST_SAMPLES + 1])
        )
    return Corrected(each(work, len(files) * shared), work.shared, list(faults))


def _originals(listing: Listing, out: Path, target: object) -> list[PhotoFile]:
    """Without the copies that an earlier run left in ``out``, if that lies among them."""
    files, home = [PhotoFile(file.path.absolute(), file.name) for file in listing.photographs], out.resolve()
    elsewhere = [
        file
        for file in files
        if not (file.path.resolve().is_relative_to(home) and is_written_photograph(file.path))
    ]
    if not (files := elsewhere or files):
        raise SkinError("\n".join(listing.faults) or "There are no photographs to correct.")
    originals = {file.path.resolve() for file in files}
    originals |= {Path(target).expanduser().resolve()} if isinstance(target, str | os.PathLike) else set()
    for file in files:
        if not originals.isdisjoint(Path(f"{out / file.name}{ending}").resolve() for ending in ("", ".png")):
            raise SkinError(
                f"{out / file.name} is an original, which is never replaced. Choose another folder."
            )
    check_output(out / "any", overwrite=True)
    return files
