"""What commands print, and how they end. Users' text is never read as markup."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

import typer

from napari_skin.errors import SkinError, counted
from napari_skin.types import Progress, no_progress

FILE_FAILED, WRONG_CALL = 1, 2

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(message: str) -> None:
    """A result, on standard output."""
    _write(message, sys.stdout)


def complain(message: str) -> None:
    """A note or a fault, on standard error."""
    _write(message, sys.stderr)


def report_error(error: object) -> None:
    """An error may take several lines. They are indented, so that none can pass for another message."""
    first, *rest = f"Error: {error}".split("\n")
    for line in (first, *(f"  {line.lstrip()}" for line in rest)):
        complain(line)


def printable(text: str) -> str:
    """With escapes for the characters that would move the cursor, command the terminal or reorder the line."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _write(message: str, stream: TextIO | None) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(
            printable(message).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
        )
    except BrokenPipeError:  # the reader has seen enough, but the files are still wanted
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(f"Note: {message}")


def print_table(headings: Mapping[str, str], rows: Iterable[Sequence[str]]) -> None:
    """``headings`` maps each title to "<" or ">", its alignment. Nothing is cut, however narrow the terminal."""
    lines = [list(headings), *(list(map(printable, row)) for row in rows)]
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
        report_error(error)
        raise typer.Exit(WRONG_CALL) from error


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    """A bar on standard error, when that is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield no_progress
        return

    from rich import console, progress

    columns = (
        progress.TextColumn(doing),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns,
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=bool(sys.stdout and sys.stdout.isatty()),  # or results sent to a file would miss it
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def checked_progress(doing: str) -> Iterator[Progress]:
    """`progress_bar` for a call that checks its arguments before it reports any. Until then, it is a `wrong_call`."""
    has_begun = False
    with progress_bar(doing) as bar:

        def progress(done: int, total: int) -> None:
            nonlocal has_begun
            has_begun = True
            bar(done, total)

        try:
            yield progress
        except SkinError:
            with nullcontext() if has_begun else wrong_call():
                raise


def finish(faults: Sequence[str]) -> None:
    """List what failed, and exit with 1 if anything did."""
    if faults:
        complain(f"{counted(len(faults), 'file')} failed:")
        for fault in sorted(faults):
            complain(f"  {fault}")
        raise typer.Exit(FILE_FAILED)
