"""The bare skin of a face's cheeks and forehead, and its colour. Every face's tone comes from here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.colorimetry.monochrome import MONOCHROME, NEUTRAL_CHROMA
from napari_skin.colorimetry.pixels import as_integers
from napari_skin.colorimetry.quartiles import CLIPPED, FEWEST_PIXELS, is_clipped
from napari_skin.colorimetry.ratios import log_ratios
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.network.crops import Crop, Pyramid, resample
from napari_skin.network.prediction import Prediction
from napari_skin.types import Window

NO_BARE_SKIN = "Too little of the face's cheeks and forehead shows bare skin."

_SIDE, _UNIT = 48, 20  # cells of a face's grid; and from its eyes to its mouth
_ORIGIN = 0.5 * _SIDE * (1 + 1j)  # between the eyes
CELLS = (np.add.outer(np.arange(_SIDE), 1j * np.arange(_SIDE)) + (0.5 + 0.5j) - _ORIGIN) / _UNIT
"""Each cell of a face's grid, in units of the distance from eyes to mouth: down + 1j * across."""

SPREAD_SIZE = 12

_WHOLE_FACE = (np.abs(CELLS.imag) < 1.05) & (CELLS.real > -1)
_QUANTILES = np.array([0.5, 0.05, 0.25, 0.75, 0.95])
_SPREAD_STEPS = (
    np.outer([2, 1, 1, 2], [1.8, 0.5, 1]) / 16
)  # a sixteenth of how much each varies within a sitting
_SURELY_SKIN = 1.0  # logit
_USUAL_DEVIATIONS, _SHEEN_DEVIATIONS = 3.0, 1.5
_LEAST_DEVIATION = np.array([0.07, 0.016, 0.022], np.float32)[
    :, None
]  # so that even skin is not whittled away
_WELL_WITHIN = 0.85  # of a cell: its rim may hold a little of what was left out
_LEAST_BARE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class BareSkin:
    """One face on a grid that follows its landmarks."""

    grid: Crop
    landmarks: Array
    """As `CELLS` are."""
    colours: Floats
    """3 x N sRGB in 0..1, of the ``bare`` cells."""
    bare: Array
    """Which cells are bare skin of the cheeks and forehead."""
    is_covered: bool
    """Whether too few are for a tone."""
    cheeks: Array
    shown: Array
    """Which cells have the hue of the face's skin, in any light."""
    reds: Array
    """Every cell's level."""
    all_colours: Floats
    """As ``colours``, of all the face's skin, in sheen and in shade."""

    @property
    def spread(self) -> tuple[int, ...]:
        """How far four quantiles of L*, a* and b* lie from the medians. It knows nothing of where they lie."""
        if self.all_colours.shape[1] < FEWEST_PIXELS:
            return ()
        ordered = np.sort(convert_colours(self.all_colours.T, "cielab").T, axis=1)
        quantiles = ordered[:, np.rint(_QUANTILES * (ordered.shape[1] - 1)).astype(int)].T
        return tuple(
            np.rint(np.abs(quantiles[1:] - quantiles[0]) / _SPREAD_STEPS)
            .clip(1, 255)
            .astype(int)
            .ravel()
            .tolist()
        )

    @property
    def unit(self) -> complex:
        """From between the eyes to the middle of the mouth, in the picture."""
        return self.grid.step * _UNIT

    def region(self, shape: tuple[int, ...], zoom: float = 1) -> tuple[Window, Array]:
        """`bare` as a window and a mask, in a picture of ``shape`` that is ``zoom`` times as large."""
        grid = Crop(self.grid.centre * zoom, self.grid.step * zoom, self.grid.shape)
        window = grid.part(_bounds(self.bare)).window(shape)
        return window, resample(self.bare, grid, Crop.of(window)) > _WELL_WITHIN


def bare_skin(pyramid: Pyramid, landmarks: Array, prediction: Prediction | None) -> BareSkin:
    """Nothing is compared with a fixed skin colour: only with the network's mask, and the face's own colours."""
    eyes, down = landmarks[:2].mean(), landmarks[3:].mean() - landmarks[:2].mean()
    grid, own = Crop(eyes, down / _UNIT, (_SIDE, _SIDE)), (landmarks - eyes) / down
    colours, (cheeks, forehead) = pyramid.sample(grid), _cheeks_and_forehead(own)
    wanted = cheeks | forehead
    places, (height, width) = eyes + CELLS * down, pyramid.picture.shape[:2]
    is_inside = (np.abs(places.real - height / 2) < height / 2) & (
        np.abs(places.imag - width / 2) < width / 2
    )
    bare = wanted & is_inside
    skin = _WHOLE_FACE & is_inside
    if prediction is not None:
        is_sure = prediction.skin_on(grid) > _SURELY_SKIN
        bare, skin = bare & is_sure, skin & is_sure
    shown = bare.copy()
    if bare.any():
        # Leave out highlights, a fringe and the rims of glasses, judged by the cheeks if they show.
        ratios, surest = log_ratios(colours[:, bare]), cheeks[bare]
        surest |= surest.sum() < _LEAST_BARE_SHARE * cheeks.sum()
        offsets = ratios - _medians(ratios[:, surest])
        offsets /= np.maximum(1.4826 * _medians(np.abs(offsets[:, surest])), _LEAST_DEVIATION)
        shown[bare] = (np.abs(offsets[1:]) <= _USUAL_DEVIATIONS).all(axis=0)
        bare[bare] = (np.abs(offsets) <= _USUAL_DEVIATIONS).all(axis=0) & (offsets[0] <= _SHEEN_DEVIATIONS)
    is_covered = bool(bare.sum() < _LEAST_BARE_SHARE * wanted.sum())
    return BareSkin(
        grid,
        own,
        colours[:, bare],
        bare,
        is_covered,
        cheeks,
        shown,
        (colours[0] * 255).astype(np.uint8),
        colours[:, skin],
    )


def _cheeks_and_forehead(landmarks: Array) -> tuple[Array, Array]:
    """Out to the jaw and the temples, since their fronts alone are mostly sheen.

    When the head turns, the nose goes one way and most of the skin in view the other.
    """
    aside = -1j * min(max(landmarks[2].imag, -0.5), 0.5)
    left, right = 0.66 + 0.5j * (landmarks[:2] + landmarks[3:]).imag + aside
    cheeks = _within(left - 0.27j, 0.48, 0.42) | _within(right + 0.27j, 0.48, 0.42)
    nose, mouth = _within(landmarks[2] - 0.1, 0.4, 0.3), _within(landmarks[3:].mean(), 0.32, 0.62)
    return cheeks & ~nose & ~mouth, _within(-0.72 + aside, 0.28, 0.85)


def _within(centre: complex, half_height: float, half_width: float) -> Array:
    """Which `CELLS` lie in an ellipse."""
    down, across = (CELLS[:, :1].real - centre.real) / half_height, (CELLS[0].imag - centre.imag) / half_width
    return np.asarray(down**2 + across**2 < 1)


def _visible(part: Array, mask: Array) -> Array:
    """The `as_integers` under a mask, less the transparent ones."""
    pixels = as_integers(part).reshape(-1, part.shape[2]).compress(mask.ravel(), axis=0)
    return pixels[pixels[:, 3] > 0] if pixels.shape[1] == 4 else pixels


def _bounds(mask: Array) -> Window:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _medians(rows: Floats) -> Floats:
    """As `np.median` gives them, in a third of its time on short rows."""
    ordered, count = np.sort(rows, axis=1), rows.shape[1]
    return np.asarray((ordered[:, (count - 1) // 2, None] + ordered[:, count // 2, None]) / 2)


def skin_colours(
    picture: Array, faces: Sequence[BareSkin], zoom: int = 1
) -> list[tuple[tuple[float, float, float], str]]:
    """Each face's median colour as sRGB in 0..1, as `measure` gives it, and the reason if it is no skin tone."""
    labs, reasons = np.empty((len(faces), 3)), []
    for lab, face in zip(labs, faces, strict=True):
        window, mask = face.region(picture.shape, zoom)
        pixels = _visible(picture[window], mask)
        few = face.is_covered or len(pixels) < FEWEST_PIXELS
        if not len(pixels):
            eyes = zoom * face.grid.centre
            row, column = np.clip((eyes.real, eyes.imag), 0, np.subtract(picture.shape[:2], 1)).astype(int)
            pixels = as_integers(picture[row, column, None, None])[0]
        lab[:] = _medians(convert_colours(pixels, "cielab-d65").T)[:, 0]
        clipped, grey = 2 * is_clipped(pixels).sum() >= len(pixels), math.hypot(*lab[1:]) <= NEUTRAL_CHROMA
        reasons.append(NO_BARE_SKIN if few else CLIPPED if clipped else MONOCHROME if grey else "")
    return list(zip(map(tuple, lab_to_srgb(labs, white=srgb.D65).tolist()), reasons, strict=True))
