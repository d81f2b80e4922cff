"""Run one function over many files, on the local cores or on a Dask cluster."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from napari_skin.errors import SkinError
from napari_skin.runtime.threads import CORES, holding_a_core

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_IN_FLIGHT_PER_THREAD = 3
_SECONDS_BETWEEN_HEARTBEATS = 0.25

_this_thread = threading.local()


@dataclass(frozen=True)
class Failure:
    """Why an item has no result, in a sentence that names it."""

    reason: str


@dataclass(frozen=True)
class Outcome(Generic[Item, Result]):
    item: Item
    result: Result | Failure


def run_batch(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    client: "Client | None" = None,
    heartbeat: Callable[[], object] = lambda: None,
) -> Generator[Outcome[Item, Result]]:
    """Yield each item's outcome as it finishes. A failure never stops the others.

    Only a few items per thread are in flight, so memory is flat in their number. Closing the generator
    cancels what has not started, and so does an exception from ``heartbeat``, which is called while slow items
    run. With a ``client``, ``function`` must pickle, and the workers must see the files at the same paths.
    """
    attempt = partial(_attempt, function)
    if client is not None:
        threads = max(sum(client.nthreads().values()), CORES)
        yield from _keep_busy(partial(client.submit, attempt, pure=False), items, threads, heartbeat)
        return
    over = threading.Event()
    with ThreadPoolExecutor(CORES, "napari-skin-batch", lambda: setattr(_this_thread, "over", over)) as pool:
        try:
            yield from _keep_busy(partial(pool.submit, attempt), items, CORES, heartbeat)
        finally:
            over.set()


def batch_is_over() -> bool:
    """Whether a slow item may give up, since the local batch that it belongs to was stopped."""
    return hasattr(_this_thread, "over") and bool(_this_thread.over.is_set())


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        with holding_a_core():
            return function(item)
    except SkinError as error:
        return Failure(str(error))
    except Exception as error:  # one odd file must not cost the rest of the batch
        return Failure(f"{item}: {type(error).__name__}: {error}")


def _keep_busy(
    submit: Callable[[Item], Any], items: Iterable[Item], threads: int, heartbeat: Callable[[], object]
) -> Generator[Outcome[Item, Any]]:
    waiting = iter(items)
    running: dict[Any, Item] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    try:
        while True:
            for item in islice(waiting, threads * _IN_FLIGHT_PER_THREAD - len(running)):
                future = submit(item)
                running[future] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                future = finished.get(timeout=_SECONDS_BETWEEN_HEARTBEATS)
            except Empty:
                heartbeat()
                continue
            item = running.pop(future)
            if future.cancelled():
                raise SkinError("The cluster went away before the work was done. Run it again to go on.")
            lost = future.exception()  # only a cluster fails here: the item killed each worker that took it
            yield Outcome(item, Failure(f"{item}: its worker died ({lost}).") if lost else future.result())
    finally:
        for future in running:
            future.cancel()
