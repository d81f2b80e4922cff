"""The arguments and the run that the commands over many photographs share."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from napari_skin.cli.reporting import complain, progress_bar, wrong_call
from napari_skin.errors import SkinError, counted
from napari_skin.photos.walking import Listing, PhotoFile, photographs_to_process
from napari_skin.runtime.batch import Failure, run_batch

if TYPE_CHECKING:
    from distributed import Client

Result = TypeVar("Result")

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", readable=False, help="Photographs, or folders to search recursively."),
]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder for the results.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, whose workers see the same paths."),
]
IndexFile = Annotated[
    Path | None,
    typer.Option("--index", metavar="FILE", dir_okay=False, help="By default, a file in your data folder."),
]
ChartReference = Annotated[
    str,
    typer.Option(
        metavar="EDITION|FILE",
        help="The chart's true colours: auto, after-2014, before-2014, or your own measurements.",
    ),
]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Also replace outputs that were edited, and files that are not outputs."
    ),
]


def list_photographs(paths: list[Path]) -> Listing:
    """The photographs to work on, with a note of what is left out."""
    listing = photographs_to_process(paths)
    for files, kind in ((listing.others, "other file"), (listing.outputs, "earlier output")):
        if files:
            complain(f"Left out {counted(len(files), kind)}, such as {files[0]}.")
    if listing.twins:
        complain(
            f"Counted {counted(len(listing.twins), 'raw file')} and the JPEG of the same name as one photograph."
        )
    if not listing.photographs:
        with wrong_call():
            raise SkinError("\n".join(listing.faults) or f"No photographs in {', '.join(map(str, paths))}.")
    return listing


def each_result(
    function: Callable[[PhotoFile], Result], listing: Listing, doing: str, scheduler: str | None
) -> Iterator[tuple[PhotoFile, Result]]:
    """Yield results as they finish, under a progress bar. Failures are added to ``listing.faults``."""
    with connected(scheduler) as client, progress_bar(doing) as progress:
        files = listing.photographs
        if client is not None:  # its workers have other working folders
            files = [PhotoFile(found.path.absolute(), found.name) for found in files]
        for done, outcome in enumerate(run_batch(function, files, client=client), 1):
            progress(done, len(files))
            if isinstance(outcome.result, Failure):
                listing.faults.append(outcome.result.reason)
            else:
                yield outcome.item, outcome.result


@contextmanager
def connected(scheduler: str | None) -> Iterator["Client | None"]:
    """A client of the Dask scheduler at that address, or None for the local cores."""
    if scheduler is None:
        yield None
        return
    with wrong_call():
        try:
            from distributed import Client

            client = Client(scheduler, timeout=10, set_as_default=False)
        except ImportError as error:
            raise SkinError("--scheduler needs the cluster extra: pip install distributed") from error
        except (OSError, ValueError) as error:
            raise SkinError(f"No Dask scheduler answers at {scheduler} ({error}).") from error
    # Dask logs a lost connection with tracebacks, and the batch's own error says it better.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with client:
        yield client
