"""A correction of skin colour: fitting it, and applying it."""

import zlib
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles, Floats
from napari_skin.correction.codec import codec_for
from napari_skin.correction.moving import move_pixels
from napari_skin.correction.targets import Skin, Target, TargetLike, move_for, moved, read_target
from napari_skin.defaults import MOST_STRENGTH, PREFERRED
from napari_skin.detection.soft import SkinWeights
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.photos.capture import Capture
from napari_skin.photos.profiles import Profile
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.runtime.threads import map_bands
from napari_skin.tone.scales import hue_angle

_CHECKED_EVERY = 8  # rows


@dataclass(frozen=True, eq=False, repr=False)
class Correction:
    """One move in CIELAB under D65, for all the skin in a picture. `fit_correction` makes one."""

    move: Doubles
    """3 x 4: at full strength, the change of L*, a* and b* by L*, a*, b* and 1."""
    strength: float
    before: Doubles
    """The skin's L*, a* and b*."""
    samples: Doubles
    """Of the skin that it was fitted to."""
    person: int | None = None
    _fitted_to: tuple[object, SkinWeights] | None = field(default=None)

    @classmethod
    def of(
        cls, skin: Skin, move: Doubles, weights: SkinWeights | None = None, person: int | None = None
    ) -> Self:
        known = None if weights is None else (_mark(weights.scorer.image), weights)
        return cls(move, 1.0, np.median(skin.people, axis=0), skin.samples, person, known)

    @property
    def target(self) -> Doubles:
        """Where the skin goes at full strength."""
        return moved(self.before, self.move)

    @property
    def after(self) -> Doubles:
        """Where it goes at this strength."""
        return moved(self.before, self.strength * self.move)

    def with_strength(self, strength: float) -> Self:
        check_number("The strength", strength, 0, MOST_STRENGTH)
        return replace(self, strength=float(strength))

    def apply(self, image: ImageLike) -> Array:
        """Move a picture's skin, and nothing else. It need not be the one that the correction was fitted to.

        Parameters
        ----------
        image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1; or path
            `correct_files` keeps a file's own colour space and metadata.

        Returns
        -------
        array
            Of the same shape and type.

        Examples
        --------
        >>> image = ns.read_image(ns.sample_path())
        >>> changed = (ns.fit_correction(image).apply(image) != image).any(axis=2)
        >>> bool(changed[122, 200]), bool(changed[350, 150])
        (True, False)
        """
        picture = as_capture(image).srgb
        return self.render(picture, None, self.weights_for(picture))

    def weights_for(self, picture: Array, corrections: Corrections = NONE) -> SkinWeights:
        if self._fitted_to is not None and self._fitted_to[0] == _mark(picture):
            known = self._fitted_to[1]
            (scorer := copy(known.scorer)).image = picture  # the first array may have been changed since
            return replace(known, scorer=scorer)
        return SkinWeights.of(picture, corrections, self.person)

    def render(self, pixels: Array, profile: Profile, weights: SkinWeights) -> Array:
        """``pixels`` are in the ``profile``, which must have a codec."""
        codec = codec_for(profile, 255 if pixels.dtype == np.uint8 else 65535)
        assert codec is not None
        out, move = np.empty(pixels.shape, pixels.dtype), self.strength * self.move

        def fill(rows: slice) -> None:
            out[rows] = pixels[rows]
            if move.any() and (columns := weights.span(rows)):
                probability = weights.probability(slice(rows.start, rows.stop, 1), columns)
                move_pixels(pixels[rows, columns], probability, move, codec, out[rows, columns])

        map_bands(fill, *pixels.shape[:2])
        return out

    def moved_pixels(self, pixels: Array, probability: Floats) -> Array:
        """For a small tile of sRGB, whose probability of skin is known."""
        codec, out = codec_for(None, 255 if pixels.dtype == np.uint8 else 65535), pixels.copy()
        assert codec is not None
        move_pixels(pixels, probability, self.strength * self.move, codec, out)
        return out

    def alone(self) -> Self:
        """Without the picture that it was fitted to."""
        return replace(self, _fitted_to=None)

    def summary(self) -> str:
        """One sentence for people."""
        (_, *first), (_, *last) = self.before, self.after
        hues = hue_angle([self.before, self.after])
        said = f"Hue {hues[0]:.0f}° to {hues[1]:.0f}°, C* {np.hypot(*first):.1f} to {np.hypot(*last):.1f}"
        return said + (
            f", L* {self.before[0]:.1f} to {self.after[0]:.1f}." if self.move[0].any() else ", L* kept."
        )

    def __repr__(self) -> str:
        return f"<Correction. {self.summary()}>"


def _mark(picture: Array) -> object:
    return picture.shape, zlib.crc32(np.ascontiguousarray(picture[::_CHECKED_EVERY]).data)


def fit_correction(
    image: ImageLike,
    target: TargetLike = PREFERRED,
    strength: float = 1.0,
    *,
    match_lightness: bool = False,
    person: int | None = None,
    labels: ArrayLike | None = None,
) -> Correction:
    """Find the move that takes a picture's skin to a target. In a group it is one move, which they all share.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1; Capture; or path
        One with no skin raises a `SkinError`.
    target : "preferred", a reference picture or its path, (L, a, b) under D65, or a colour such as "#c68e70"
    strength : float
        0 changes nothing, and 1 goes all the way. At most 2.
    match_lightness : bool
        Also take the lightness of a reference or a colour. By default, no one is made lighter or darker.
    person : int, optional
        Only this person, counting faces from the left and from 1.
    labels : (H, W) array, optional
        As for `detect_skin`.

    Returns
    -------
    Correction
        With ``apply(image)``, and the skin's L*, a* and b* as ``before`` and ``after``.

    Examples
    --------
    >>> ns.fit_correction(ns.sample_path(), (60, 16, 18)).after.round().tolist()
    [75.0, 16.0, 18.0]
    """
    check_number("The strength", strength, 0, MOST_STRENGTH)
    corrections = Corrections(None if labels is None else np.asarray(labels))
    goal = goal_of(target, match_lightness)
    return fitted(as_capture(image), goal, match_lightness, corrections, person).with_strength(strength)


def goal_of(target: "TargetLike | Target", match_lightness: bool) -> Target:
    if (goal := read_target(target)) is None and match_lightness:
        raise SkinError("The preferred colour has no lightness to match. Give a reference or a colour.")
    return goal


def fitted(
    capture: Capture, goal: Target, match_lightness: bool, corrections: Corrections, person: int | None
) -> Correction:
    weights = SkinWeights.of(capture.srgb, corrections, person)
    skin = Skin.of(capture, weights, corrections, person)
    return Correction.of(skin, move_for(skin, goal, match_lightness), weights, person)
