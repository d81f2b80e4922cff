"""napari-skin compare"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import Overwrite, Scheduler, connected
from napari_skin.cli.reporting import checked_progress, finish, print_table, say

_MOST_PRINTED = 20


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", readable=False, help="A photograph, or a folder.")],
    b: Annotated[
        Path, typer.Argument(metavar="B", readable=False, help="Another rendering, or a folder of them.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE.csv", help="The table. The report goes beside it, as FILE.html.")
    ],
    use_work: Annotated[
        bool, typer.Option("--work/--no-work", help="Heed your saved labels, masks and regions.")
    ] = True,
    overwrite: Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Compare skin colour in two renderings of one scene, or in two folders paired by name."""
    from napari_skin.correction.comparing_files import compare_files

    with connected(scheduler) as client, checked_progress("Comparing") as progress:
        comparison = compare_files(
            a, b, out, use_work=use_work, overwrite=overwrite, client=client, progress=progress
        )
    if len(comparison.table) <= _MOST_PRINTED:
        numbers = {"dL*": "delta_L", "dC*": "delta_C", "dH*": "delta_H", "dE": "delta_E"}
        print_table(
            {"file": "<", "region": "<", **dict.fromkeys(numbers, ">"), "": "<"},
            (
                [
                    row["file_a"] or row["file_b"],
                    f"face {row['label_a'] or row['label_b']}" if row["region"] == "face" else row["region"],
                    *(f"{row[name]:.1f}".replace("nan", "-") for name in numbers.values()),
                    row["reason"],
                ]
                for row in comparison.table.to_dict("records")
            ),
        )
    say(f"{comparison.outcome} Wrote {out} and {out.with_suffix('.html')}")
    finish(comparison.faults)
