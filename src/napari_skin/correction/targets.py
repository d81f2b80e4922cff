"""Where skin is to go, and the one move that takes it there."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import linear_to_lab
from napari_skin.defaults import BOUNDARY, PREFERRED
from napari_skin.detection.soft import SkinWeights
from napari_skin.errors import SkinError
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.photos.capture import Capture
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.photos.resizing import resized_map, shrink
from napari_skin.tone.measuring import Meter, measure_regions
from napari_skin.tone.regions import find_regions

PREFERRED_CHROMA, PREFERRED_HUE = 24.7, 46.1
"""M. Cao, M. R. Luo and G. Liu, Color and Imaging Conference 28 (2020), pp. 94-99."""
SKETCH_SIDE = 48
NO_SKIN_TO_GO_BY = "No skin was found, or the picture is monochrome."

_FULL_CHROMA_FROM, _FULL_CHROMA_TO = 65, 75  # L*
_OWN_CHROMA, _MOST_GAIN, _LEAST_OF_PREFERRED = 0.6, 1.25, 0.5
_DEEPEST = 0.55  # chroma over L* + 16; a light reference's chroma would turn dark skin orange
_SAMPLES, _GRID_SIDE, _SURE = 4000, 384, 0.7
_MOST_PEOPLE, _UNNOTICED = 0.85, 1.5
_KEPT_SIDE = 1100
_SAME_SCENE, _BANDS = 0.97, 5


class NoSkinError(SkinError):
    """There is nothing to correct."""


class Skin(NamedTuple):
    """A photograph's, in CIELAB under D65."""

    people: Doubles
    """Each face's colour, or else that of all the skin."""
    samples: Doubles
    places: Doubles
    """The samples' rows and columns, as shares of the picture."""
    capture: Capture

    @classmethod
    def of(
        cls,
        capture: Capture,
        weights: SkinWeights,
        corrections: Corrections = NONE,
        person: int | None = None,
    ) -> Self:
        height, width = capture.shape[:2]
        step = max(1, max(height, width) // _GRID_SIDE)
        probability = weights.probability(
            *(slice(min(step // 2, side - 1), side, step) for side in (height, width))
        )
        found = np.argwhere(probability >= (_SURE if (probability >= _SURE).any() else BOUNDARY))
        if not len(found):
            raise NoSkinError(NO_SKIN_TO_GO_BY)
        places = (found[:: len(found) // _SAMPLES + 1] * step + step // 2 + 0.5) / (height, width)
        samples = colours_at(capture, places)
        faces = measure_regions(capture, find_regions(capture, "faces", corrections), Meter())
        people = np.column_stack([faces[name] for name in "Lab"])
        people = people[~np.isnan(faces["a"]) & (person is None or faces["label"] == person)]
        return cls(
            people if len(people) else np.median(samples, axis=0, keepdims=True), samples, places, capture
        )


def colours_at(capture: Capture, places: Doubles) -> Doubles:
    rows, columns = np.minimum(places * capture.shape[:2], np.subtract(capture.shape[:2], 1)).astype(int).T
    return linear_to_lab(capture.light(capture.pixels[rows, columns]), white=srgb.D65)


Target = Skin | Doubles | None
"""A reference, a colour, or None for the preferred colour."""
TargetLike = ImageLike | Sequence[float]


def read_target(given: "TargetLike | Target") -> Target:
    if given is None or isinstance(given, Skin):
        return given
    if isinstance(given, str) and given.strip().lower() == PREFERRED:
        return None
    if isinstance(given, str) and not os.path.lexists(os.path.expanduser(given)):  # noqa: PTH111
        given = _typed(given)
    if isinstance(given, str | os.PathLike | Capture) or np.ndim(cast(Any, given)) > 1:
        capture = as_capture(given)
        try:
            skin, step = Skin.of(capture, SkinWeights.of(capture.srgb)), max(capture.shape) // _KEPT_SIDE + 1
            sparse = capture.pixels[
                step // 2 :: step, step // 2 :: step
            ].copy()  # it goes along with every task
            return skin._replace(capture=replace(capture, pixels=sparse))
        except SkinError as error:
            raise SkinError(
                f"The reference{f', {capture.name},' * bool(capture.name)} cannot be used. {error}"
            ) from None
    with suppress(TypeError, ValueError):
        colour = np.array(given, float)
        if colour.shape == (3,) and 0 <= colour[0] <= 100 and np.hypot(*colour[1:]) <= 80:
            return colour
    raise SkinError(
        f"A target colour is L* in 0 to 100, a* and b*, with a chroma of at most 80, not {given!r}."
    )


def _typed(text: str) -> Any:
    if levels := srgb.from_hex(text):
        return linear_to_lab(srgb.decode(np.divide(levels, 255)), white=srgb.D65)
    plain = text.replace("\N{MINUS SIGN}", "-").strip("()[] ")
    if len(words := re.split(r"\s*;\s*|,?\s+", plain)) != 3:
        words = plain.split(",")
    with suppress(ValueError):
        return [float(word.replace(",", ".")) for word in words]
    raise SkinError(
        f"The target {text!r} is not “{PREFERRED}”, a file, a colour such as #c68e70, "
        "or L*, a* and b* such as 65,17,18."
    )


def preferred(colours: Doubles) -> Doubles:
    """At each one's own lightness. Chroma is less towards black and white, and never far from its own."""
    lightness, own = colours[:, 0], np.hypot(colours[:, 1], colours[:, 2])
    scale = np.minimum(
        (lightness + 16) / (_FULL_CHROMA_FROM + 16), (100 - lightness) / (100 - _FULL_CHROMA_TO)
    )
    usual = PREFERRED_CHROMA * scale.clip(0, 1)
    towards = own.clip(usual, PREFERRED_CHROMA)  # rich dark skin is not to turn ashen either
    chroma = (own**_OWN_CHROMA * towards ** (1 - _OWN_CHROMA)).clip(own / _MOST_GAIN, own * _MOST_GAIN)
    chroma = np.maximum(chroma, _LEAST_OF_PREFERRED * usual)  # skin that a cast has turned grey
    return np.column_stack(
        [lightness, np.outer(chroma, [np.cos(angle := np.radians(PREFERRED_HUE)), np.sin(angle)])]
    )


def shared_move(people: Doubles, target: Target, match_lightness: bool) -> Doubles:
    """The change of white balance, and perhaps of exposure, that the middle one of the ``people`` needs.

    Like a cast, it scales CIELAB's three cube roots. So it moves dark skin less, and each keeps their own tone.
    """
    if target is None:
        goals = preferred(people)
    else:
        goals = np.tile(
            np.median(target.people, axis=0) if isinstance(target, Skin) else target, (len(people), 1)
        )
        goals[:, 0] = goals[:, 0] if match_lightness else people[:, 0]
        if isinstance(target, Skin):
            goals[:, 1:] /= np.maximum(np.hypot(*goals[:, 1:].T) / (_DEEPEST * (goals[:, 0] + 16)), 1)[
                :, None
            ]
    to_lab = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])
    to_roots, black = np.linalg.inv(to_lab), np.array([16, 0, 0])
    gains = ((goals + black) @ to_roots.T) / ((people + black) @ to_roots.T)
    gains = np.median(gains / gains[:, 1:2], axis=0) * (np.median(gains[:, 1]) if match_lightness else 1)
    slopes = to_lab @ np.diag(gains - 1) @ to_roots
    move = np.column_stack([slopes, slopes @ black])
    return (
        move if target is not None else move * _share_in_common(goals - people, moved(people, move) - people)
    )


def _share_in_common(needs: Doubles, steps: Doubles) -> float:
    """How much of a move is a cast that they all have: beyond it, some would be left worse off than they were."""
    shares = np.linspace(0, 1, 21)
    harm = np.linalg.norm(needs - shares[:, None, None] * steps, axis=2) - np.linalg.norm(needs, axis=1)
    return float(shares[np.quantile(harm, _MOST_PEOPLE, axis=1, method="higher") <= _UNNOTICED].max())


def move_for(skin: Skin, target: Target, match_lightness: bool) -> Doubles:
    """Where the reference shows the same scene, it says what each lightness of skin should be."""
    if not (isinstance(target, Skin) and is_same_scene(skin.capture.srgb, target.capture.srgb)):
        return shared_move(skin.people, target, match_lightness)
    own, wanted = skin.samples, colours_at(target.capture, skin.places)
    middle = np.median(own, axis=0)
    move = shared_move(middle[None], middle + np.median(wanted - own, axis=0), match_lightness)
    left = wanted - moved(own, move)
    bands = np.array_split(np.argsort(own[:, 0], kind="stable"), min(_BANDS, len(own)))
    lightness, errors = (
        np.array([np.median(each[band], axis=0) for band in bands]) for each in (own[:, 0], left)
    )
    offsets = lightness - lightness.mean()
    slopes = offsets @ errors / (offsets @ offsets + 25)
    by_lightness = np.column_stack(
        [slopes, np.zeros((3, 2)), errors.mean(axis=0) - slopes * lightness.mean()]
    )
    return np.asarray(move + by_lightness * np.array([[match_lightness], [1], [1]]))


def moved(colours: Doubles, move: Doubles) -> Doubles:
    return colours + colours @ move[:, :3].T + move[:, 3]


def is_same_scene(one: Array, other: Array, side: int = SKETCH_SIDE) -> bool:
    """Pixel for pixel, at any size."""
    if abs(one.shape[0] * other.shape[1] / (one.shape[1] * other.shape[0]) - 1) > 0.01:
        return False
    first, second = (
        resized_map(shrink(each, 2 * side)[..., 1], (side, side)).ravel() for each in (one, other)
    )
    return bool(min(first.std(), second.std()) > 1 and np.corrcoef(first, second)[0, 1] > _SAME_SCENE)
