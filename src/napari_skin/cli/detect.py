"""napari-skin detect"""

from functools import partial
from typing import Annotated

import typer

from napari_skin.cli.batches import OutFolder, Overwrite, Paths, Scheduler, each_result, list_photographs
from napari_skin.cli.reporting import counted, finish, say, wrong_call
from napari_skin.models.names import DEFAULT_OVERLAY, DETECTORS


def detect(
    paths: Paths,
    out: OutFolder,
    model: Annotated[
        str,
        typer.Option(metavar="M", help=f"A saved model's file, or: {', '.join(DETECTORS)}."),
    ] = DEFAULT_OVERLAY,
    rho: Annotated[
        float | None,
        typer.Option(help="The boundary: higher takes in more as skin. By default, the model's own."),
    ] = None,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Write a skin mask and an overlay for each photograph."""
    listing = list_photographs(paths)

    from napari_skin.colorimetry.monochrome import MONOCHROME
    from napari_skin.detection.detectors import load_detector
    from napari_skin.detection.files import detect_file
    from napari_skin.photos.outputs import Spared

    with wrong_call():
        detector = load_detector(model) if rho is None else load_detector(model).with_rho(rho)
    work = partial(detect_file, out=out.absolute(), detector=detector, overwrite=overwrite)
    done, spared = 0, Spared()
    for found, detected in each_result(work, listing, "Detecting", scheduler):
        done += 1
        spared.add(detected.spared)
        say(f"{found}: {MONOCHROME if detected.monochrome else f'{detected.share:.1%} skin'}")
    if done:
        say(f"Wrote a mask and an overlay for {counted(done, 'photograph')} in {out}")
    spared.warn()
    finish(listing.faults)
