"""napari-skin index"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from napari_skin.cli.batches import IndexFile, Scheduler, connected
from napari_skin.cli.reporting import complain, finish, progress_bar, say, wrong_call
from napari_skin.defaults import FRAME_INTERVAL
from napari_skin.errors import counted

if TYPE_CHECKING:
    from napari_skin.retrieval.index import Index


def index(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Indexed with all of its subfolders.")],
    index_file: IndexFile = None,
    frame_interval: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", min=0.01, help=f"Between a clip's frames; at first, {FRAME_INTERVAL:g}."
        ),
    ] = None,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Also forget folders that are suddenly empty, as unplugged drives are."),
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Index a folder's photographs and clips for searching, or bring its index up to date."""
    from napari_skin.retrieval.building import check_folder
    from napari_skin.retrieval.index import Index, index_location

    with wrong_call():
        check_folder(*index_location(folder, index_file))
    with connected(scheduler) as client, progress_bar("Indexing") as progress:
        built = Index.build(
            folder, index_file, client=client, progress=progress, frame_interval=frame_interval, prune=prune
        )
    changes = built.changes
    say(f"{counted(len(built), 'picture')} in {built.path}")
    say(f"{counted(changes.examined, 'file')} new or changed, {changes.removed:,} removed.")
    note_absent_drives(built)
    skipped = built.skipped
    if passed_over := [file for file in skipped if not file.failed]:
        complain(f"{counted(len(passed_over), 'file')} skipped:")
        for file in passed_over:
            complain(f"  {file}")
    finish([str(file) for file in skipped if file.failed])


def note_absent_drives(built: "Index") -> None:
    from napari_skin.retrieval.building import AWAY

    for folder in built.changes.away:
        complain(f"Note: {folder} is {AWAY}")
