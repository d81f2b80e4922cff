"""napari-skin correct"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import OutFolder, Overwrite, Paths, Scheduler, connected, list_photographs
from napari_skin.cli.reporting import checked_progress, finish, say
from napari_skin.defaults import MOST_STRENGTH, PREFERRED
from napari_skin.errors import SkinError, counted


def correct(
    paths: Paths,
    out: OutFolder,
    target: Annotated[
        str,
        typer.Option(
            metavar="T", help=f"{PREFERRED}, a reference photograph, a colour such as #c68e70, or L*,a*,b*."
        ),
    ] = PREFERRED,
    strength: Annotated[
        float, typer.Option(min=0, max=MOST_STRENGTH, help="0 changes nothing; 1 goes all the way.")
    ] = 1.0,
    shared: Annotated[
        bool, typer.Option("--shared", help="Move all the photographs alike, as suits one sitting.")
    ] = False,
    match_lightness: Annotated[
        bool,
        typer.Option("--match-lightness", help="Also take the target's lightness. By default it is kept."),
    ] = False,
    cube: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.cube", help="Also write the move as a LUT. For one photograph, or --shared."
        ),
    ] = None,
    use_work: Annotated[
        bool, typer.Option("--work/--no-work", help="Heed your saved skin labels and edited masks.")
    ] = True,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Move skin colour towards a target, and write corrected copies."""
    listing = list_photographs(paths)

    from napari_skin.correction.cube import export_cube
    from napari_skin.correction.files import correct_files
    from napari_skin.models.cube import check_cube_name
    from napari_skin.photos.outputs import check_output

    with connected(scheduler) as client, checked_progress("Correcting") as progress:
        if cube is not None:
            if len(listing.photographs) > 1 and not shared:
                raise SkinError("A LUT holds one move, so --cube needs one photograph, or --shared.")
            check_cube_name(cube)
            check_output(cube, overwrite=overwrite)
        corrected = correct_files(
            listing,
            out,
            target,
            strength,
            shared=shared,
            match_lightness=match_lightness,
            use_work=use_work,
            overwrite=overwrite,
            client=client,
            progress=progress,
        )
    for file in corrected.files:
        done = (
            file.correction.summary() if file.correction else "No skin was found, so it is copied as it is."
        )
        say(
            f"{file.source.name}: {done}"
            + f" Written as {file.path.name}." * (file.path.name != file.source.name)
        )
    if corrected.files:
        say(f"Wrote {counted(len(corrected.files), 'photograph')} in {out}")
    if cube is not None:
        if (move := corrected.shared or next((file.correction for file in corrected.files), None)) is None:
            finish([*corrected.faults, f"{cube}: there is no skin to make a LUT from."])
        else:
            export_cube(move, cube, overwrite=overwrite)
            say(f"Wrote {cube}")
    finish(corrected.faults)
