"""A model or a correction as a .cube 3D LUT."""

import numpy as np

from napari_skin.arrays import Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import linear_to_lab
from napari_skin.correction.correction import Correction
from napari_skin.defaults import CUBE_SIZE, CUBE_SIZES
from napari_skin.detection.soft import FAINTEST, FULLEST
from napari_skin.errors import check_number
from napari_skin.models.cube import check_cube_name, cube_header, cube_nodes, encode_matte_cube
from napari_skin.models.loading import ModelLike, load_model
from napari_skin.photos.outputs import write_output
from napari_skin.types import PathLike

_HELD, _LEAST_SPREAD = 0.97, 1.5  # the share of the skin that gets the whole move; a* and b*
_GENTLE, _LEAST_FADE = 2.0, 12.0  # a fade that is this many moves wide cannot fold colours over each other
_NEARLY_BLACK = 25  # added to L*


def export_cube(
    model: ModelLike | Correction,
    path: PathLike,
    *,
    size: int = CUBE_SIZE,
    hard: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a .cube 3D LUT for sRGB.

    Parameters
    ----------
    model : SkinModel, built-in name, saved model's path, or Correction
        A model gives its skin probability, as equal red, green and blue. A correction makes its move by colour
        alone, so whatever has the colour of its skin moves too. Other colours stay as they are.
    path : path
    size : int
        Nodes on each side, 2 to 129.
    hard : bool
        For a model, write 1 inside the boundary and 0 outside.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Examples
    --------
    >>> ns.export_cube("ellipsoid", "skin.cube", size=17)
    """
    check_number("A LUT's size", size, *CUBE_SIZES, whole=True)
    check_cube_name(path)
    content = (
        _encode(model, size)
        if isinstance(model, Correction)
        else encode_matte_cube(load_model(model), size, hard)
    )
    write_output(path, content, overwrite=overwrite)


def _encode(correction: Correction, size: int) -> bytes:
    nodes = np.concatenate(list(cube_nodes(size)))
    weights = _likeness(correction, linear_to_lab(srgb.decode(nodes), white=srgb.D65))
    probability = np.where(weights > 0, FAINTEST + weights * (FULLEST - FAINTEST), 0).astype(np.float32)
    graded = correction.moved_pixels(nodes, probability)
    header = cube_header("Skin correction", "correction: sRGB in and out", size)
    return (header + "%.6f %.6f %.6f\n" * size**3 % tuple(graded.ravel().tolist())).encode("ascii")


def _likeness(correction: Correction, lab: Doubles) -> Doubles:
    """1 over the skin's own colours at any lightness, and fading smoothly to 0 round them and towards grey."""
    level = correction.before[0] + _NEARLY_BLACK

    def as_if_level(colours: Doubles) -> Doubles:
        """Shade lessens a* and b* alike."""
        return np.asarray(colours[..., 1:] * level / (colours[..., :1] + _NEARLY_BLACK))

    own, shift = as_if_level(correction.samples), float(np.hypot(*(correction.after - correction.before)[1:]))
    centre = np.median(own, axis=0)
    spread = (own - centre).T @ (own - centre) / len(own) + _LEAST_SPREAD**2 * np.eye(2)

    def radius(offsets: Doubles) -> Doubles:
        return np.asarray(np.sqrt(np.einsum("...i,ij,...j->...", offsets, np.linalg.inv(spread), offsets)))

    offsets = as_if_level(lab) - centre
    rim = max(np.quantile(radius(own - centre), _HELD), 2)
    beyond = np.linalg.norm(offsets, axis=-1) * (1 - rim / np.maximum(radius(offsets), rim))
    likeness = 1 - _smooth(beyond / max(_GENTLE * shift, _LEAST_FADE))
    # Under a cast that has turned the skin grey, colour alone cannot spare the greys.
    if (palest := np.quantile(np.hypot(*own.T), 0.1)) > 0.8 * shift:
        likeness *= _smooth(np.hypot(*np.moveaxis(as_if_level(lab), -1, 0)) / palest)
    return likeness


def _smooth(share: Doubles) -> Doubles:
    held = share.clip(0, 1)
    return np.asarray(held * held * (3 - 2 * held))
