"""A soft matte for retouching: 1 on skin, 0 away from it, and the photograph's own edges between."""

import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike

from napari_skin.annotations.pieces import Piece
from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import check_image
from napari_skin.defaults import MOST_PIXELS_MOVED
from napari_skin.detection.detectors import Automatic, Scorer
from napari_skin.detection.people import territory
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.photos.outputs import write_output
from napari_skin.photos.resizing import resized_map
from napari_skin.photos.writing import encode_picture
from napari_skin.types import PathLike

FAINTEST, FULLEST = f32(0.2), f32(0.75)
"""The probabilities at which a matte leaves 0 and reaches 1."""


@dataclass(frozen=True, eq=False)
class SkinWeights:
    """How much each pixel of one photograph counts as skin, in any part of it and at any resolution."""

    scorer: Scorer
    territory: Array | None
    overview: Array
    """A coarse mask of where there may be any."""

    @classmethod
    def by(cls, scorer: Scorer, person: int | None = None) -> Self:
        scorer, overview = scorer.trimmed(float(FAINTEST) / 2)
        return cls(scorer, None if person is None else territory(scorer, person), overview)

    @classmethod
    def of(cls, image: Array, corrections: Corrections = NONE, person: int | None = None) -> Self:
        return cls.by(Scorer(image, Automatic(), corrections), person)

    def probability(self, rows: slice, columns: slice) -> Floats:
        """Of those pixels. The slices have all three parts."""
        tile, (height, width) = self.scorer.image[rows, columns], self.scorer.image.shape[:2]
        top, left = (part.start + (1 - part.step) / 2 for part in (rows, columns))
        bottom, right = top + tile.shape[0] * rows.step, left + tile.shape[1] * columns.step
        extent = top / height, left / width, bottom / height, right / width
        probability = self.scorer.probability(None, tile, extent)
        if self.territory is not None:
            probability *= resized_map(self.territory, tile.shape, extent)
        return probability

    def span(self, rows: slice) -> slice | None:
        """The columns in which those rows may have any skin."""
        (height, width), (cells_down, cells_across) = self.scorer.image.shape[:2], self.overview.shape
        near = self.overview[
            max(rows.start * cells_down // height - 2, 0) : rows.stop * cells_down // height + 3
        ]
        if not len(found := np.flatnonzero(near.any(axis=0))):
            return None
        return slice(
            max((found[0] - 2) * width // cells_across, 0),
            min((found[-1] + 3) * width // cells_across + 1, width),
            1,
        )

    def matte(self, feather: float = 0, grow: float = 0) -> Floats:
        check_number("The feather", feather, 0, MOST_PIXELS_MOVED)
        check_number("The growth", grow, -MOST_PIXELS_MOVED, MOST_PIXELS_MOVED)
        height, width = self.scorer.image.shape[:2]
        matte = self.probability(slice(0, height, 1), slice(0, width, 1))
        matte -= FAINTEST
        matte *= 1 / (FULLEST - FAINTEST)
        np.clip(matte, 0, 1, out=matte)
        if (feather or grow) and (piece := Piece.trimmed(matte > 0)).mask.size:
            reach, (top, left, bottom, right) = math.ceil(max(grow, 0) + 2 * feather) + 1, piece.box
            part = matte[max(top - reach, 0) : bottom + reach, max(left - reach, 0) : right + reach]
            part[:] = _feathered(_grown(part, grow), feather)
        return matte


def _grown(matte: Floats, pixels: float) -> Floats:
    from scipy.ndimage import distance_transform_edt

    if pixels < 0:
        return 1 - _grown(1 - matte, -pixels)
    if not pixels or (outside := matte < 0.5).all():
        return matte
    return np.asarray(np.maximum(matte, np.clip(pixels + 1 - distance_transform_edt(outside), 0, 1)), f32)


def _feathered(matte: Floats, pixels: float) -> Floats:
    """A Gaussian whose deviation is half of ``pixels``. A wide one is three boxes, whose time is that of a narrow."""
    from scipy.ndimage import gaussian_filter, uniform_filter

    if pixels < 8:
        return gaussian_filter(matte, pixels / 2) if pixels else matte
    for _ in range(3):
        matte = uniform_filter(matte, round(pixels) | 1)
    return matte.clip(0, 1)


def skin_matte(
    image: ArrayLike,
    *,
    feather: float = 0,
    grow: float = 0,
    person: int | None = None,
    labels: ArrayLike | None = None,
) -> Floats:
    """Make a soft matte of the skin, at full resolution and without eyes, lips and teeth.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
    feather : float
        Soften the edge over about this many pixels on each side.
    grow : float
        First move the edge outwards by this many pixels, or inwards if it is negative.
    person : int, optional
        Only this person's skin, counting faces from the left and from 1.
    labels : (H, W) array, optional
        As for `detect_skin`.

    Returns
    -------
    (H, W) float32 array
        In 0..1.

    Examples
    --------
    >>> matte = ns.skin_matte(ns.read_image(ns.sample_path()), feather=2)
    >>> round(float(matte[122, 200]), 2), float(matte[350, 150])
    (1.0, 0.0)
    """
    corrections = Corrections(None if labels is None else np.asarray(labels))
    return SkinWeights.of(check_image(image), corrections, person).matte(feather, grow)


def encode_matte(path: PathLike, matte: ArrayLike, bits: int) -> bytes:
    import tifffile

    values, suffix = np.asarray(matte, f32), Path(path).suffix.lower()
    if bits not in (8, 16) or suffix not in (".png", ".tif", ".tiff"):
        raise SkinError(f"{path}: a matte has 8 or 16 bits, and a name that ends in .png or .tif.")
    if values.ndim != 2 or not 0 <= values.min(initial=0) <= values.max(initial=0) <= 1 or not values.size:
        raise SkinError("A matte is an H x W array in 0 to 1.")
    levels = (values * f32(2**bits - 1) + f32(0.5)).astype(f"u{bits // 8}")
    if suffix == ".png":
        return encode_picture(path, levels)
    tifffile.imwrite(
        file := io.BytesIO(), levels, compression="zlib", compressionargs={"level": 1}, metadata=None
    )
    return file.getvalue()


def write_matte(matte: ArrayLike, path: PathLike, *, bits: int = 8, overwrite: bool = False) -> None:
    """Write a matte as a grey PNG or TIFF, in which white is skin.

    Parameters
    ----------
    matte : (H, W) array in 0..1
    path : path
    bits : 8 or 16
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Examples
    --------
    >>> ns.write_matte(ns.skin_matte(ns.read_image(ns.sample_path())), "skin.tif", bits=16)
    """
    write_output(path, encode_matte(path, matte, bits), overwrite=overwrite)
