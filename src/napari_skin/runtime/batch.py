"""Run one function over many files, on the local cores or on a Dask cluster."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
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
_CLUSTER_GONE = "The cluster went away before the work was done. Run it again to go on."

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
        yield from _on_cluster(client, attempt, items, heartbeat)
        return
    over = threading.Event()
    with ThreadPoolExecutor(CORES, "napari-skin-batch", lambda: setattr(_this_thread, "over", over)) as pool:
        try:
            with closing(_keep_busy(partial(pool.submit, attempt), items, CORES, heartbeat)) as finished:
                yield from (Outcome(item, future.result()) for item, future in finished)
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


def _on_cluster(
    client: "Client",
    attempt: Callable[[Item], Result | Failure],
    items: Iterable[Item],
    heartbeat: Callable[[], object],
) -> Generator[Outcome[Item, Result]]:
    from distributed import KilledWorker

    def submit(item: Item) -> Any:
        with _blaming_the_cluster(client):
            return client.submit(attempt, item, pure=False)

    def keep_watch() -> None:
        _check_running(client)
        heartbeat()

    def outcomes(batch: Iterable[Item], threads: int) -> Generator[Outcome[Item, Any]]:
        with closing(_keep_busy(submit, batch, threads, keep_watch)) as finished:
            for item, future in finished:
                with _blaming_the_cluster(client):
                    try:
                        result = future.result()
                    except KilledWorker as death:
                        result = death
                yield Outcome(item, result)

    with _blaming_the_cluster(client):
        threads = max(sum(client.nthreads().values()), CORES)
    suspects = []
    with closing(outcomes(items, threads)) as first_tries:
        for outcome in first_tries:
            if isinstance(outcome.result, KilledWorker):
                suspects.append(outcome.item)
            else:
                yield outcome
    for item in suspects:  # a dying worker takes all its items with it, so only a try alone shows the culprit
        (outcome,) = outcomes([item], 1)
        killed = isinstance(outcome.result, KilledWorker)
        yield Outcome(item, Failure(f"{item}: each worker that took it died.")) if killed else outcome


def _check_running(client: "Client") -> None:
    if client.status != "running":
        raise SkinError(_CLUSTER_GONE)


@contextmanager
def _blaming_the_cluster(client: "Client") -> Iterator[None]:
    """An item's own faults come back as a `Failure`, so whatever Dask raises is the cluster's."""
    _check_running(client)
    try:
        yield
    except Exception as error:
        if client.status != "running" or isinstance(error, CancelledError | OSError):
            raise SkinError(_CLUSTER_GONE) from error
        raise SkinError(
            f"The cluster cannot run the work ({type(error).__name__}: {error}). "
            "Do its workers have this version of napari-skin?"
        ) from error


def _keep_busy(
    submit: Callable[[Item], Any], items: Iterable[Item], threads: int, heartbeat: Callable[[], object]
) -> Generator[tuple[Item, Any]]:
    """Yield each item with its finished future."""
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
            yield running.pop(future), future
    finally:
        for future in running:
            with suppress(Exception):  # a cluster that has gone has nothing to cancel
                future.cancel()
