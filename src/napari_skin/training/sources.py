"""Streaming labelled photographs from wherever the caller has them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing, contextmanager
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.colorimetry.pixels import array_like
from napari_skin.errors import SkinError
from napari_skin.labelling.pairs import Pair
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.types import PathLike, Progress

Labelled = PathLike | Iterable[tuple[ArrayLike, ArrayLike] | Pair | PathLike]
"""A folder, or any number of (image, labels) pairs and folders."""
OnFailure = Callable[[str], None]
"""Hears why a photograph was left out."""

Result = TypeVar("Result")

_FAULTS_NAMED = 5


@contextmanager
def naming_faults(faults: list[str]) -> Iterator[None]:
    """Add to an error the photographs that were left out before it, since they may be its cause."""
    try:
        yield
    except SkinError as error:
        more = [f"and {len(faults) - _FAULTS_NAMED:,} more"] if len(faults) > _FAULTS_NAMED else []
        raise SkinError("\n  ".join([str(error), *faults[:_FAULTS_NAMED], *more])) from None


def as_pairs(labelled: Labelled) -> Iterable[Pair]:
    """A list, unless ``labelled`` is a stream that has no length."""
    items: Any = [labelled] if isinstance(labelled, str | os.PathLike) else labelled
    if not isinstance(items, Iterable):
        raise SkinError(f"Expected a folder or (image, labels) pairs, not {type(labelled).__name__}.")
    pairs = (pair for number, item in enumerate(items, 1) for pair in _expanded(item, number))
    if not isinstance(items, list | tuple):  # a data set may make each picture as it is asked for
        return pairs
    return list({pair.name if pair.source else pair: pair for pair in pairs}.values())


def _expanded(item: Any, number: int) -> Iterator[Pair]:
    if isinstance(item, Pair):
        yield item
    elif isinstance(item, str | os.PathLike):
        from napari_skin.labelling.folders import find_labelled

        yield from find_labelled(item)
    elif not isinstance(item, tuple | list) or len(item) != 2:
        raise SkinError(f"Item {number} is not an (image, labels) pair. Pass a list: [(image, labels)].")
    else:
        image, labels = map(array_like, item)
        planes = image.shape[:-3] if image.shape[:-3] == labels.shape[:-2] else ()
        for plane in np.ndindex(planes):
            name = f"Pair {number}, plane {', '.join(map(str, plane))}" if plane else f"Pair {number}"
            yield Pair(name, partial(_plane, image, labels, plane))


def _plane(image: Any, labels: Any, plane: tuple[int, ...]) -> tuple[Any, Any]:
    return (image[plane], labels[plane]) if plane else (image, labels)


class Origin(NamedTuple):
    """What a `Pair` is called, and where it comes from."""

    name: str
    source: str


class _Numbered(NamedTuple):
    number: int
    pair: Pair

    def __str__(self) -> str:
        return self.pair.name


def map_pairs(
    work: Callable[[Pair], Result], pairs: Iterable[Pair], progress: Progress, on_failure: OnFailure | None
) -> Iterator[tuple[Origin, Result]]:
    """Yield ``work`` of each pair, in order. Without ``on_failure``, the first failure is raised."""
    total, done = len(pairs) if isinstance(pairs, Sized) else 0, 0
    early: dict[int, tuple[Origin, Result | Failure]] = {}  # without the pairs, which may hold pictures
    progress(done, total)
    with closing(run_batch(lambda item: work(item.pair), starmap(_Numbered, enumerate(pairs)))) as outcomes:
        for finished in outcomes:
            number, pair = finished.item
            early[number] = Origin(pair.name, pair.source), finished.result
            while done in early:
                origin, result = early.pop(done)
                if not isinstance(result, Failure):
                    yield origin, result
                elif on_failure is None:
                    raise SkinError(result.reason)
                else:
                    on_failure(result.reason)
                done += 1
                progress(done, total)
    if not done:
        raise SkinError("There are no labelled photographs.")
