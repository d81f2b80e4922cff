"""napari-skin train"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import Overwrite
from napari_skin.cli.reporting import finish, print_table, progress_bar, say, wrong_call
from napari_skin.errors import SkinError
from napari_skin.photos.suffixes import is_photograph
from napari_skin.training.recipe import HELP, Centre, FitSpace, Kind, Recipe, Smoothing

LabelledFolders = Annotated[
    list[Path],
    typer.Argument(metavar="FOLDER...", help="Photographs with saved labels, or images/ beside masks/."),
]


def train(
    folders: LabelledFolders,
    out: Annotated[Path, typer.Option(metavar="MODEL", dir_okay=False, help="The model's file, as JSON.")],
    kind: Annotated[Kind, typer.Option(help=HELP["kind"])] = Recipe.kind,
    space: Annotated[FitSpace, typer.Option(help=HELP["space"])] = Recipe.space,
    coverage: Annotated[float | None, typer.Option(help=HELP["coverage"])] = Recipe.coverage,
    drop_rarest: Annotated[float, typer.Option(help=HELP["drop_rarest"])] = Recipe.drop_rarest,
    centre: Annotated[Centre, typer.Option(help=HELP["centre"])] = Recipe.centre,
    smoothing: Annotated[Smoothing, typer.Option(help=HELP["smoothing"])] = Recipe.smoothing,
    taper: Annotated[bool, typer.Option(help=HELP["taper"])] = Recipe.taper,
    name: Annotated[str | None, typer.Option(help="The model's name; by default, its file's.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a skin model on labelled photographs."""
    from napari_skin.photos.outputs import check_output
    from napari_skin.training.fitting import train_recipe
    from napari_skin.training.sources import as_pairs, naming_faults

    with wrong_call():
        if is_photograph(out) or out.name.endswith(".labels.json"):
            raise SkinError(f"{out}: that is a name for a picture or its labels. Use one such as model.json.")
        check_output(out, overwrite=overwrite)
        recipe = Recipe(kind, space, coverage, drop_rarest, centre, smoothing, taper)
        pairs = as_pairs(folders)
    faults: list[str] = []
    with naming_faults(faults), progress_bar("Training") as progress:
        model, _ = train_recipe(pairs, recipe, name or out.stem, progress, faults.append)
    model.save(out, overwrite=overwrite)
    say(model.description)
    print_table({"Kind": "<", f"{model.kind} in {model.space}": "<"}, model.figures().items())
    say(f"Wrote {out}")
    finish(faults)
