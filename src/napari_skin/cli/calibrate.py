"""napari-skin calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import ChartReference, Overwrite
from napari_skin.cli.reporting import print_table, say, wrong_call
from napari_skin.defaults import FitMethod
from napari_skin.errors import SkinError


def calibrate(
    photo: Annotated[
        Path, typer.Argument(metavar="PHOTO", readable=False, help="A photograph of a 24-patch chart.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="For measure --calibration.")],
    reference: ChartReference = "auto",
    method: Annotated[FitMethod, typer.Option(help="auto takes the one that suits unseen patches.")] = "auto",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also draw the patches against their references.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a calibration to a chart, or to the grey card that you marked in napari, and save it."""
    import napari_skin as ns
    from napari_skin import plots
    from napari_skin.calibration.references import references_for
    from napari_skin.calibration.sittings import own_calibration
    from napari_skin.labelling.work import SavedWork
    from napari_skin.photos.outputs import check_output, write_output

    with wrong_call():
        references = references_for(reference)
        for path in filter(None, (out, plot)):
            check_output(path, overwrite=overwrite)
    capture = ns.read_capture(photo)
    try:
        calibration = own_calibration(capture, SavedWork.if_any(photo, capture.srgb), references, method)
    except SkinError as error:
        raise SkinError(f"{photo}: {error}") from None
    if calibration is None:
        raise SkinError(
            f"{photo}: no chart was found. Mark its corners, or a grey card, in Measure skin tone."
        )
    calibration.save(out, overwrite=overwrite)
    if calibration.patches:
        rows = ([patch.name, f"{patch.error:.1f}", patch.left_out] for patch in calibration.patches)
        print_table({"patch": "<", "CIEDE2000": ">", "left out": "<"}, rows)
    say(f"{calibration.summary()} Wrote {out}")
    if plot:
        write_output(
            plot, plots.theme.encode_figure(plot, ns.plot_calibration(calibration)), overwrite=overwrite
        )
