"""A model as a .cube 3D LUT, which turns sRGB into a grey matte in grading and camera tools."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from napari_skin.arrays import Floats
from napari_skin.errors import SkinError
from napari_skin.models.base import SkinModel
from napari_skin.types import PathLike

_LEVELS = 100_000


def check_cube_name(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".cube":
        raise SkinError(f"{path}: a LUT's name must end in .cube.")


def encode_matte_cube(model: SkinModel, size: int, hard: bool) -> bytes:
    """From sRGB to skin probability, as equal red, green and blue."""
    parts = [
        cube_header(
            model.name, f"matte: sRGB in, skin probability out, 0.5 on the boundary (rho {model.rho:g})", size
        )
    ]
    for sheet in cube_nodes(size):
        matte = model.mask(sheet) if hard else model.probability(sheet)
        # Rounded down, so that a colour just outside the boundary is not written as 0.5.
        values, places = np.unique(np.floor(matte.astype(float) * _LEVELS) / _LEVELS, return_inverse=True)
        lines = np.array([f"{value:.5f} " * 2 + f"{value:.5f}\n" for value in values.tolist()], object)
        parts.append("".join(lines[places.ravel()].tolist()))
    return "".join(parts).encode("ascii")


def cube_header(name: str, about: str, size: int) -> str:
    title = re.sub(r'[^ -~]|"', "?", name)[:200]  # the format is ASCII, in lines of 250 at most
    return f'TITLE "{title}"\n# napari-skin {about}\nLUT_3D_SIZE {size}\n'


def cube_nodes(size: int) -> Iterator[Floats]:
    """A sheet for each blue, in the file's order: red changes fastest."""
    ramp = np.linspace(0, 1, size, dtype=np.float32)
    return (np.stack(np.broadcast_arrays(ramp, ramp[:, None], blue), axis=-1) for blue in ramp)
