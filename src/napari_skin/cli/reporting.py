"""What commands print, and how they end. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO

import typer

from napari_skin.errors import SkinError
from napari_skin.runtime.progress import Progress

FILE_FAILED, WRONG_CALL = 1, 2


def say(message: str) -> None:
    """A result, on standard output."""
    _write(message, sys.stdout)


def complain(message: str) -> None:
    """A note or a fault, on standard error."""
    _write(message, sys.stderr)


def _write(message: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(message.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(f"Note: {message}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_table(headings: Mapping[str, str], rows: Iterable[Sequence[str]]) -> None:
    """``headings`` maps each title to "<" or ">", its alignment. Nothing is cut, however narrow the terminal."""
    lines = [list(headings), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, headings.values(), widths, strict=True)
        say("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


@contextmanager
def wrong_call() -> Iterator[None]:
    """A `SkinError` in the block is the fault of the arguments, so the exit status is 2."""
    try:
        yield
    except SkinError as error:
        complain(f"Error: {error}")
        raise typer.Exit(WRONG_CALL) from error


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    """A bar on standard error, when that is a terminal."""
    from rich import console, progress

    columns = (
        progress.TextColumn(doing),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    terminal = console.Console(stderr=True)
    with progress.Progress(
        *columns, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def finish(faults: Sequence[str]) -> None:
    """List what failed, and exit with 1 if anything did."""
    if faults:
        complain(f"{counted(len(faults), 'file')} failed:")
        for fault in sorted(faults):
            complain(f"  {fault}")
        raise typer.Exit(FILE_FAILED)
