"""Run one function over many files, on the local cores or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from napari_skin.errors import SkinError
from napari_skin.runtime.threads import CORES

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_IN_FLIGHT_PER_THREAD = 3


@dataclass(frozen=True)
class Failure:
    """Why an item has no result, in a sentence that names it."""

    reason: str


@dataclass(frozen=True)
class Outcome(Generic[Item, Result]):
    item: Item
    result: Result | Failure


def run_batch(
    function: Callable[[Item], Result], items: Iterable[Item], *, client: "Client | None" = None
) -> Generator[Outcome[Item, Result]]:
    """Yield each item's outcome as it finishes. A failure never stops the others.

    Only a few items per thread are in flight, so memory is flat in their number. Closing the generator
    cancels what has not started. With a ``client``, ``function`` must pickle, and the workers must see
    the files at the same paths.
    """
    attempt = partial(_attempt, function)
    if client is None:
        with ThreadPoolExecutor(CORES, thread_name_prefix="napari-skin-batch") as pool:
            yield from _keep_busy(partial(pool.submit, attempt), items, CORES)
    else:
        threads = max(sum(client.nthreads().values()), CORES)
        yield from _keep_busy(partial(client.submit, attempt, pure=False), items, threads)


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return function(item)
    except SkinError as error:
        return Failure(str(error))
    except Exception as error:  # one odd file must not cost the rest of the batch
        return Failure(f"{item}: {type(error).__name__}: {error}")


def _keep_busy(
    submit: Callable[[Item], Any], items: Iterable[Item], threads: int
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
            future = finished.get()
            item = running.pop(future)
            if future.cancelled():
                raise SkinError("The cluster went away before the work was done. Run it again to go on.")
            lost = future.exception()  # only a cluster fails here: the item killed each worker that took it
            yield Outcome(item, Failure(f"{item}: its worker died ({lost}).") if lost else future.result())
    finally:
        for future in running:
            future.cancel()
