"""napari-skin detect"""

from functools import partial
from typing import Annotated

import typer

from napari_skin.cli.batches import OutFolder, Overwrite, Paths, Scheduler, each_result, list_photographs
from napari_skin.cli.reporting import complain, finish, say, wrong_call
from napari_skin.defaults import AUTOMATIC, DETECTORS
from napari_skin.errors import counted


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
    from napari_skin.detection.files import detect_file
    from napari_skin.photos.outputs import WriteReport

    with wrong_call():
        detector = load_detector(model) if rho is None else load_detector(model).with_rho(rho)
    work = partial(detect_file, out=out.absolute(), detector=detector, overwrite=overwrite, use_work=use_work)
    done, written = 0, WriteReport()
    for found, detected in each_result(work, listing, "Detecting", scheduler):
        done += 1
        written.add(detected.written)
        share = MONOCHROME if detected.monochrome and not detected.share else f"{detected.share:.1%} skin"
        say(f"{found}: {share}" + f", by your {detected.work}" * bool(detected.work))
        for remark in detected.remarks:
            complain(f"Note: {remark}")
    if done:
        say(f"Wrote a mask and an overlay for {counted(done, 'photograph')} in {out}")
    written.warn()
    finish(listing.faults)
