"""napari-skin measure"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import ChartReference, Overwrite, Paths, Scheduler, connected, list_photographs
from napari_skin.cli.reporting import checked_progress, finish, print_table, say
from napari_skin.defaults import DEFAULT_BY, SUBFOLDERS, By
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
    boxes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Measure these only: COCO JSON, or CSV with image, x, y, width, height."
        ),
    ] = None,
    regions: Annotated[
        Path | None,
        typer.Option(metavar="DIR|FILE", help="Measure these masks as drawn: a folder, or COCO JSON."),
    ] = None,
    groups: Annotated[
        Path | None,
        typer.Option(
            metavar=f"FILE|{SUBFOLDERS}", help="Compare groups: CSV with image and group, or each subfolder."
        ),
    ] = None,
    scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Show your own model's scores or errors by tone: CSV with image."),
    ] = None,
    score: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column of scores, in --scores, --groups or --boxes."),
    ] = None,
    coco: Annotated[
        Path | None,
        typer.Option(metavar="FILE.json", help="Also write the faces and their measured pixels as COCO."),
    ] = None,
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
    """Measure skin colour, ITA and Monk tone, and write a CSV table and an HTML report.

    A later run with the same --out measures only what has changed, and goes on from one that was stopped.
    """
    listing = list_photographs(paths)

    from napari_skin.auditing.auditing import audit
    from napari_skin.auditing.report import visits_path

    with connected(scheduler) as client, checked_progress("Measuring") as progress:
        if reference != "auto" and not chart:
            raise SkinError("--reference describes a chart, so it needs --chart.")
        measurements = audit(
            listing,
            out,
            coco=coco,
            overwrite=overwrite,
            by=by,
            palette=palette,
            chart=chart,
            calibration=calibration,
            reference=reference,
            boxes=boxes,
            regions=regions,
            groups=groups,
            scores=scores,
            score=score,
            masks=masks,
            use_work=use_work,
            client=client,
            progress=progress,
        )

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
                    row["reason"] or "; ".join(filter(None, (row["ita_class"], row["flags"]))),
                ]
                for row in table.to_dict("records")
            ),
        )
    say(f"{measurements.outcome} Wrote {out} and {out.with_suffix('.html')}")
    for note in measurements.notes:
        say(note)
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
