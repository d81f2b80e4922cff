"""napari-skin detect"""

from functools import partial
from typing import Annotated, Literal

import typer

from napari_skin.cli.batches import OutFolder, Overwrite, Paths, Scheduler, each_result, list_photographs
from napari_skin.cli.reporting import complain, finish, say, wrong_call
from napari_skin.defaults import AUTOMATIC, DETECTORS, MOST_PIXELS_MOVED
from napari_skin.errors import SkinError, counted


def detect(
    paths: Paths,
    out: OutFolder,
    model: Annotated[
        str,
        typer.Option(metavar="M", help=f"A saved model's file, or: {', '.join(DETECTORS)}."),
    ] = AUTOMATIC,
    rho: Annotated[
        float | None,
        typer.Option(help="The boundary: higher takes in more as skin. By default, the model's own."),
    ] = None,
    matte: Annotated[
        bool, typer.Option("--matte", help="Also write NAME.matte.png, a soft matte for retouching.")
    ] = False,
    bits: Annotated[Literal["8", "16"], typer.Option(help="The matte's depth.")] = "8",
    tiff: Annotated[bool, typer.Option("--tiff", help="Write the matte as NAME.matte.tif.")] = False,
    feather: Annotated[
        float, typer.Option(min=0, max=MOST_PIXELS_MOVED, help="Soften the matte's edge, in pixels.")
    ] = 0,
    grow: Annotated[
        float,
        typer.Option(min=-MOST_PIXELS_MOVED, max=MOST_PIXELS_MOVED, help="Move it outwards, or inwards."),
    ] = 0,
    person: Annotated[
        int | None, typer.Option(min=1, help="The matte of this person only, from the left.")
    ] = None,
    use_work: Annotated[
        bool,
        typer.Option(
            "--work/--no-work",
            help="Heed the skin labels and the edited mask that you saved with each photograph.",
        ),
    ] = True,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Write a skin mask and an overlay for each photograph."""
    listing = list_photographs(paths)

    from napari_skin.colorimetry.monochrome import MONOCHROME
    from napari_skin.detection.detectors import load_detector
    from napari_skin.detection.files import MatteOptions, detect_file
    from napari_skin.photos.outputs import WriteReport

    with wrong_call():
        detector = load_detector(model) if rho is None else load_detector(model).with_rho(rho)
        if not matte and (bits != "8" or tiff or feather or grow or person):
            raise SkinError(
                "--bits, --tiff, --feather, --grow and --person shape a matte, so they need --matte."
            )
    soft = (
        MatteOptions(f"matte.{'tif' if tiff else 'png'}", int(bits), feather, grow, person) if matte else None
    )
    work = partial(
        detect_file, matte=soft, out=out.absolute(), detector=detector, overwrite=overwrite, use_work=use_work
    )
    done, written = 0, WriteReport()
    for found, detected in each_result(work, listing, "Detecting", scheduler):
        done += 1
        written.add(detected.written)
        share = MONOCHROME if detected.monochrome and not detected.share else f"{detected.share:.1%} skin"
        say(f"{found}: {share}" + f", by your {detected.work}" * bool(detected.work))
        for remark in detected.remarks:
            complain(f"Note: {remark}")
    if done:
        say(f"Wrote a mask{', a matte' * matte} and an overlay for {counted(done, 'photograph')} in {out}")
    written.warn()
    finish(listing.faults)
