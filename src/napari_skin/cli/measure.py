"""napari-skin measure"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import ChartReference, Overwrite, Paths, Scheduler, connected, list_photographs
from napari_skin.cli.reporting import finish, print_table, progress_bar, say, wrong_call
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, counted

_MOST_PRINTED = 20


def measure(
    paths: Paths,
    out: Annotated[
        Path, typer.Option(metavar="FILE.csv", help="The table. The report goes beside it, as FILE.html.")
    ],
    by: Annotated[
        By,
        typer.Option(help="Measure each face, or all the skin. auto takes the skin where there is no face."),
    ] = DEFAULT_BY,
    palette: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own swatches: a hexadecimal colour on each line."),
    ] = None,
    chart: Annotated[
        bool,
        typer.Option("--chart", help="Calibrate each photograph by its chart, or by that of its sitting."),
    ] = False,
    calibration: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A saved calibration. With --chart, for photographs that have none."
        ),
    ] = None,
    reference: ChartReference = "auto",
    masks: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Also write the regions, as label pictures."),
    ] = None,
    use_work: Annotated[
        bool,
        typer.Option(
            "--work/--no-work", help="Heed the labels, mask and regions that you saved with each photograph."
        ),
    ] = True,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Measure skin colour, ITA and Monk tone, and write a CSV table and an HTML report."""
    listing = list_photographs(paths)

    from napari_skin.calibration.references import references_for
    from napari_skin.plots.tone_report import report_paths, visits_path, write_tone_report
    from napari_skin.tone.files import measure_files
    from napari_skin.tone.measuring import Meter

    with wrong_call():
        meter = Meter.of(palette, calibration)
        if reference != "auto" and not (chart and references_for(reference)):
            raise SkinError("--reference describes a chart, so it needs --chart.")
        for noun, given in (("palette", palette), ("reference", reference)):
            if given is not None and Path(given).expanduser().resolve() == out.expanduser().resolve():
                raise SkinError(f"{out} is the {noun}. Choose another name for the table.")
        report_paths(out, overwrite=overwrite)
    with connected(scheduler) as client, progress_bar("Measuring") as progress:
        measurements = measure_files(
            listing,
            by=by,
            palette=meter.palette,
            chart=chart,
            calibration=meter.calibration,
            reference=reference,
            masks=masks,
            use_work=use_work,
            overwrite=overwrite,
            client=client,
            progress=progress,
        )
    page = write_tone_report(measurements, out, overwrite=overwrite)

    table = measurements.table
    if len(table) <= _MOST_PRINTED:
        numbers = {"L": ".1f", "a": ".1f", "b": ".1f", "ita": ".1f", "monk": ".0f"}
        print_table(
            {
                "file": "<",
                "region": "<",
                **dict.fromkeys(("L* (D65)", "a*", "b*", "ITA", "Monk"), ">"),
                "": "<",
            },
            (
                [
                    row["file"],
                    row["name"] or (f"face {row['label']}" if row["region"] == "face" else row["region"]),
                    *(format(row[name], style).replace("nan", "-") for name, style in numbers.items()),
                    row["reason"] or row["ita_class"],
                ]
                for row in table.to_dict("records")
            ),
        )
    measured = int((table["reason"] == "").sum())
    say(
        f"Measured {counted(measured, 'region')} and skipped {len(table) - measured:,}. Wrote {out} and {page}"
    )
    if (table["name"] != "").any():
        say(f"Named regions are followed over time in {visits_path(out)}, and plotted in the report.")
    if chart or calibration:
        calibrated = table["file"][table["calibration"] != ""].nunique()
        photographs = counted(len(listing.photographs), "photograph")
        say(f"Calibrated {calibrated:,} of {photographs}: see the columns “calibration” and “reason”.")
    if guided := table["file"][table["work"] != ""].nunique():
        say(
            f"Your saved work shaped {counted(guided, 'photograph')}: see the column “work”. --no-work leaves it out."
        )
    finish(measurements.faults)
