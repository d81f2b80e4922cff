"""A model as a .cube 3D LUT, which turns sRGB into a grey matte in grading and camera tools."""

import re
from pathlib import Path

import numpy as np

from napari_skin.defaults import CUBE_SIZE, CUBE_SIZES
from napari_skin.errors import SkinError, check_number
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.photos.outputs import write_output
from napari_skin.types import PathLike

_LEVELS = 100_000


def check_cube_name(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".cube":
        raise SkinError(f"{path}: a LUT's name must end in .cube.")


def export_cube(
    model: ModelLike, path: PathLike, *, size: int = CUBE_SIZE, hard: bool = False, overwrite: bool = False
) -> None:
    """Write a .cube 3D LUT from sRGB to skin probability, as equal red, green and blue.

    Parameters
    ----------
    model : SkinModel, built-in name, or saved model's path
    path : path
    size : int
        Nodes on each side, 2 to 129.
    hard : bool
        Write 1 inside the boundary and 0 outside.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Examples
    --------
    >>> ns.export_cube("ellipsoid", "skin.cube", size=17)
    """
    check_number("A LUT's size", size, *CUBE_SIZES, whole=True)
    check_cube_name(path)
    chosen = load_model(model)
    title = re.sub(r'[^ -~]|"', "?", chosen.name)[:200]  # the format is ASCII, in lines of 250 at most
    header = (
        f'TITLE "{title}"\n'
        f"# napari-skin matte: sRGB in, skin probability out, 0.5 on the boundary (rho {chosen.rho:g})\n"
        f"LUT_3D_SIZE {size}\n"
    )
    ramp = np.linspace(0, 1, size, dtype=np.float32)
    parts = [header]
    for blue in ramp:  # red changes fastest
        sheet = np.stack(np.broadcast_arrays(ramp, ramp[:, None], blue), axis=-1)
        matte = chosen.mask(sheet) if hard else chosen.probability(sheet)
        # Rounded down, so that a colour just outside the boundary is not written as 0.5.
        values, places = np.unique(np.floor(matte.astype(float) * _LEVELS) / _LEVELS, return_inverse=True)
        lines = np.array([f"{value:.5f} " * 2 + f"{value:.5f}\n" for value in values.tolist()], object)
        parts.append("".join(lines[places.ravel()].tolist()))
    write_output(path, "".join(parts).encode("ascii"), overwrite=overwrite)
