"""The `napari-skin` command: arguments, progress and exit status only.

Commands import their work inside their functions, so that `--help` answers at once.
"""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache, partial
from importlib import import_module
from typing import Annotated

import typer

from napari_skin.cli.interrupts import interruptible
from napari_skin.cli.reporting import FILE_FAILED, complain, report_error, say, show_warning
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.runtime import first_use

COMMANDS = (
    "view",
    "detect",
    "train",
    "evaluate",
    "export",
    "segment",
    "calibrate",
    "measure",
    "correct",
    "compare",
    "index",
    "search",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Find, model, measure, correct and search skin colour in photographs. With no command, opens napari.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_print_version)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"napari_skin.cli.{name}"), name))
    return app


def _print_version(
    asked: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if asked:
        from importlib.metadata import version

        say(f"napari-skin {version('napari-skin')}")
        raise typer.Exit


def run() -> None:
    """`main` as a process of its own, which may therefore be quick to start and to end."""
    gc.set_threshold(20_000)  # importing makes many objects and no garbage
    status = [1]
    # Registered first, so it runs last. Taking numba's modules apart would take longer than a small job does.
    atexit.register(lambda: os._exit(status[0]))
    try:
        main()
    except SystemExit as ended:
        status[0] = int(ended.code or 0)
        raise


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with 0 if all was done, 1 if a file failed, or 2 for a wrong call."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "view")
    if sys.stderr and sys.stderr.isatty():
        first_use.watchers.append(cache(partial(complain, first_use.FIRST_USE)))
    # napari has its own way with Ctrl-C, which lets the window save first.
    with warnings.catch_warnings(), nullcontext() if words[0] == "view" else interruptible():
        warnings.simplefilter("always", SkinWarning)
        warnings.showwarning = show_warning
        try:
            build_app()(words, prog_name="napari-skin")
        except SkinError as error:
            report_error(error)
            sys.exit(FILE_FAILED)
        except OSError as error:
            report_error(f"{error.filename}: {error.strerror}." if error.filename else error)
            sys.exit(FILE_FAILED)
