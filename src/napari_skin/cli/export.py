"""napari-skin export"""

from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import Overwrite
from napari_skin.cli.reporting import say, wrong_call
from napari_skin.defaults import BUILT_IN_MODELS, CUBE_SIZE, CUBE_SIZES


def export(
    model: Annotated[
        str, typer.Argument(metavar="M", help=f"A saved model's file, or: {', '.join(BUILT_IN_MODELS)}.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.cube", dir_okay=False, help="The LUT's file.")],
    size: Annotated[
        int, typer.Option(min=CUBE_SIZES[0], max=CUBE_SIZES[1], help="Nodes on each side of the cube.")
    ] = CUBE_SIZE,
    rho: Annotated[float | None, typer.Option(help="The boundary. By default, the model's own.")] = None,
    hard: Annotated[bool, typer.Option("--hard", help="1 inside the boundary and 0 outside.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as a .cube 3D LUT that turns sRGB into a skin matte."""
    from napari_skin.models.cube import check_cube_name, encode_matte_cube
    from napari_skin.models.loading import load_model
    from napari_skin.photos.outputs import check_output, write_output

    with wrong_call():
        check_cube_name(out)
        check_output(out, overwrite=overwrite)
        chosen = load_model(model) if rho is None else load_model(model).with_rho(rho)
    write_output(out, encode_matte_cube(chosen, size, hard), overwrite=overwrite)
    say(f"Wrote {out}")
