"""napari-skin segment"""

from functools import partial
from typing import Annotated

import typer

from napari_skin.cli.batches import OutFolder, Overwrite, Paths, Scheduler, each_result, list_photographs
from napari_skin.cli.reporting import finish, say, wrong_call
from napari_skin.defaults import (
    DEFAULT_CRITERION,
    DEFAULT_METHOD,
    DEFAULT_SEGMENTS,
    FACE_MODEL,
    CriterionName,
    Method,
)
from napari_skin.errors import counted


def segment(
    paths: Paths,
    out: OutFolder,
    segments: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help=f"Stop at this many segments; {DEFAULT_SEGMENTS} without --threshold."
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="X", help="Stop when the lightest link weighs more than this. Try 8."),
    ] = None,
    levels: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Halvings of the picture; 0 is plain RSST. By default, from its size."
        ),
    ] = None,
    criterion: Annotated[CriterionName, typer.Option(help="What makes regions alike.")] = DEFAULT_CRITERION,
    method: Annotated[
        Method, typer.Option(help="How faces are found; colour is Avrithis et al.'s.")
    ] = DEFAULT_METHOD,
    model: Annotated[
        str, typer.Option(metavar="M", help="A built-in skin model, or a saved one.")
    ] = FACE_MODEL,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Write each photograph's segment labels, a picture of them, and tables of its segments and faces."""
    from napari_skin.segments.segmentation import check_settings

    with wrong_call():
        check_settings(segments, threshold, levels, criterion)
    listing = list_photographs(paths)

    from napari_skin.faces.files import segment_file
    from napari_skin.models.loading import load_model
    from napari_skin.photos.outputs import WriteReport
    from napari_skin.segments import segmentation

    divide = partial(
        segmentation.segment, n_segments=segments, threshold=threshold, levels=levels, criterion=criterion
    )
    with wrong_call():
        work = partial(
            segment_file,
            out=out.absolute(),
            divide=divide,
            model=load_model(model),
            method=method,
            overwrite=overwrite,
        )
    done, written = 0, WriteReport()
    for found, (segment_count, face_count, its_written) in each_result(
        work, listing, "Segmenting", scheduler
    ):
        done += 1
        written.add(its_written)
        say(f"{found}: {counted(segment_count, 'segment')}, {counted(face_count, 'face')}")
    if done:
        say(f"Wrote labels, a picture and two tables for {counted(done, 'photograph')} in {out}")
    written.warn()
    finish(listing.faults)
