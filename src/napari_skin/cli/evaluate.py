"""napari-skin evaluate"""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from napari_skin.cli.batches import OutFolder, Overwrite
from napari_skin.cli.reporting import finish, print_table, progress_bar, say, wrong_call
from napari_skin.cli.train import LabelledFolders
from napari_skin.defaults import DETECTORS
from napari_skin.training.recipe import EVALUATED_MODELS, FOLDS, HELP, MOST_FOLDS

if TYPE_CHECKING:
    from napari_skin.training.scores import Evaluation


def evaluate(
    folders: LabelledFolders,
    out: OutFolder,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="M",
            help=f"A saved model's file, or: {', '.join(DETECTORS)}. Repeat it to compare models. "
            f"By default: {', '.join(EVALUATED_MODELS)}.",
        ),
    ] = None,
    cross_validate: Annotated[bool, typer.Option("--cross-validate", help=HELP["cross_validate"])] = False,
    folds: Annotated[int, typer.Option(min=2, max=MOST_FOLDS, help=HELP["folds"])] = FOLDS,
    overwrite: Overwrite = False,
) -> None:
    """Score models on labelled photographs, and write scores.csv, photographs.csv and roc.png."""
    from napari_skin.detection.detectors import load_detector
    from napari_skin.photos.outputs import check_output, write_output
    from napari_skin.plots.roc import plot_roc
    from napari_skin.plots.theme import encode_figure
    from napari_skin.runtime.tables import encode_csv
    from napari_skin.training import evaluation
    from napari_skin.training.sources import as_pairs, naming_faults

    table, each, plot = out / "scores.csv", out / "photographs.csv", out / "roc.png"
    with wrong_call():
        for path in (table, each, plot):
            check_output(path, overwrite=overwrite)
        models, pairs = [load_detector(name) for name in model or EVALUATED_MODELS], as_pairs(folders)
    faults: list[str] = []
    with naming_faults(faults), progress_bar("Evaluating") as progress:
        result = evaluation.evaluate(
            pairs,
            models,
            cross_validate=cross_validate,
            folds=folds,
            progress=progress,
            on_failure=faults.append,
        )
    _print_scores(result)
    write_output(plot, encode_figure(plot, plot_roc(result)), overwrite=overwrite)
    write_output(table, encode_csv(result.table()), overwrite=overwrite)
    write_output(each, encode_csv(result.by_photograph()), overwrite=overwrite)
    say(f"Wrote scores.csv and roc.png in {out}, and each photograph's F1 in photographs.csv.")
    finish(faults)


def _print_scores(result: "Evaluation") -> None:
    columns = {"Area": "area", "F1": "f1", "TPR": "true_positive_rate", "FPR": "false_positive_rate"}
    columns = {"rho": "rho"} | (columns if result.has_roc else {"Coverage": "true_positive_rate"})
    rows = []
    for row in result.table().to_dict("records"):
        figures = ("-" if math.isnan(row[key]) else f"{row[key]:.3f}" for key in columns.values())
        rows.append([row["model"], row["subset"], *figures, row["basis"]])
    print_table({"Model": "<", "Photographs": "<", **dict.fromkeys(columns, ">"), "Basis": "<"}, rows)
    for note in (result.darkest_note, *result.notes):
        say(note)
