"""Why a measurement is doubtful."""

from collections.abc import Iterable, Mapping

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_linear
from napari_skin.colorimetry.quartiles import Summary
from napari_skin.faces.bare_skin import CELLS, BareSkin
from napari_skin.tone.scales import about_skin, camera_error, hue_angle, ita_interval
from napari_skin.tone.scene import is_unevenly_lit, light_on

UNDEREXPOSED, OVEREXPOSED, CAST, UNEVEN = "underexposed", "overexposed", "colour cast", "uneven light"
FEW_PIXELS, COVERED, UNSTABLE = "few pixels", "covered face", "unstable ITA"
MEANINGS = {
    UNDEREXPOSED: "Nothing in the scene, or around the region, is bright. The skin may read too dark.",
    OVEREXPOSED: "Some of the skin is clipped, or the scene is washed out. The skin may read too light.",
    CAST: "All that is bright in the scene has one tint, or the region's colour is no skin's.",
    UNEVEN: "One half of the region is much brighter than the other.",
    FEW_PIXELS: "Fewer than 100 pixels were measured.",
    COVERED: "Little of the cheeks shows bare skin.",
    UNSTABLE: "b* is so low that a 5% error of the camera moves ITA by more than 6°.",
}
SEPARATOR = "; "

_FEW, _CLIPPED_SHARE, _UNSTABLE_DEGREES = 100, 0.05, 6
_LEAST_CHEEKS = 0.55
_TURNED = 0.25  # how far the nose lies aside, once the far cheek is mostly background
_HUES_OF_SKIN, _MOST_CHROMA = (5, 105), 52


def flags_of_face(face: BareSkin) -> str:
    """What only the face shows, and not its region."""
    seen, is_left = (face.shown & face.cheeks).reshape(1, -1), CELLS.imag.ravel() < face.landmarks[2].imag
    shows_both = abs(face.landmarks[2].imag) < _TURNED
    raised = {
        UNEVEN: shows_both and is_unevenly_lit(face.reds.reshape(1, -1), seen & is_left, seen & ~is_left)[0],
        COVERED: face.is_covered or seen.sum() < _LEAST_CHEEKS * face.cheeks.sum(),
    }
    return SEPARATOR.join(flag for flag, is_raised in raised.items() if is_raised)


def flags_of_regions(
    summary: Summary, lab: Doubles, picture: Array, labels: Array, *, calibrated: bool
) -> dict[str, Array]:
    """Which regions have each flag. ``lab`` is NaN where a region has no colour."""
    middle, chroma = summary.quartiles[:, 0, 1], np.hypot(lab[:, 1], lab[:, 2])
    is_clipped, hue = summary.clipped > _CLIPPED_SHARE * summary.pixels, about_skin(hue_angle(lab))
    error = camera_error(lab)
    low, high = ita_interval(lab, error * (0.01, 1))
    raised = {
        UNDEREXPOSED: is_clipped & (middle < 15),  # it is black that was clipped
        OVEREXPOSED: is_clipped & (middle >= 15),
        CAST: (hue < _HUES_OF_SKIN[0]) | (hue > _HUES_OF_SKIN[1]) | (chroma > _MOST_CHROMA),
        UNEVEN: np.zeros(len(lab), np.bool_),
        FEW_PIXELS: summary.pixels < _FEW,
        UNSTABLE: (high - low > 2 * _UNSTABLE_DEGREES) | (lab[:, 2] <= np.maximum(error[:, 1], 2)),
    }
    if len(known := np.flatnonzero(~np.isnan(middle))):
        colours = lab_to_linear(summary.quartiles[known, :, 1], white=srgb.D65)
        light = light_on(picture, labels, summary.labels[known], summary.pixels[known], colours)
        raised[UNEVEN][known] = light.uneven
        if not calibrated:
            raised[UNDEREXPOSED][known] |= light.dim
            raised[OVEREXPOSED][known] |= light.washed_out
            raised[CAST][known] |= light.cast & ~np.isnan(hue[known])
    return raised


def flag_texts(raised: Mapping[str, Array], more: Iterable[str], doubts: Iterable[str]) -> list[str]:
    """Each region's flags, with ``more`` that are known of it, and the ``doubts`` about its file."""
    rows, last = np.column_stack(list(raised.values())).tolist(), [*doubts]
    texts: dict[tuple[object, ...], str] = {}
    for row, known in zip(rows, more := list(more), strict=True):
        if (*row, known) not in texts:
            flags = {flag for flag, is_raised in zip(raised, row, strict=True) if is_raised} | {
                *split_flags(known)
            }
            texts[*row, known] = SEPARATOR.join([flag for flag in MEANINGS if flag in flags] + last)
    return [texts[*row, known] for row, known in zip(rows, more, strict=True)]


def split_flags(text: str) -> list[str]:
    return text.split(SEPARATOR) if text else []
