"""Spread one picture's work over the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SMALLEST_BAND = 1 << 15  # pixels; below this, waking a thread costs more than it saves
_LARGEST_BAND = 1 << 18  # pixels; bounds each thread's scratch memory

_helpers = ThreadPoolExecutor(CORES, thread_name_prefix="napari-skin-band")
_holders: set[int] = set()


@contextmanager
def holding_a_core() -> Iterator[None]:
    """For one item of a batch."""
    _holders.add(threading.get_ident())
    try:
        yield
    finally:
        _holders.discard(threading.get_ident())


def is_crowded() -> bool:
    """Whether this thread works on a batch that already keeps every core busy."""
    return threading.get_ident() in _holders and len(_holders) >= CORES


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return ``function`` of each item, in order.

    The caller works too and never waits for a helper that has not started, so calls may nest.
    """
    if len(items) == 1 or is_crowded():
        return [function(item) for item in items]
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def drain() -> None:
        for position in waiting:
            results[position] = function(items[position])

    helpers = []
    with suppress(
        RuntimeError
    ):  # a cluster's worker that is closing starts no thread; that is no item's fault
        for _ in range(min(CORES, len(items)) - 1):
            helpers.append(_helpers.submit(drain))
    try:
        drain()
    finally:
        list(waiting)  # after an error, the helpers take nothing more
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results[position] for position in range(len(items))]


def map_bands(function: Callable[[slice], Result], height: int, width: int) -> list[Result]:
    """Return ``function`` of each band of rows of a picture, from the top.

    Where the bands fall depends on the number of cores, so a result must not.
    """
    pixels = min(max(height * width // (2 * CORES), _SMALLEST_BAND), _LARGEST_BAND)
    rows = max(1, pixels // max(width, 1))
    return map_threads(function, [slice(top, min(top + rows, height)) for top in range(0, height, rows)])
