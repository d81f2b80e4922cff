"""What suggests skin before this photograph's colours are learnt: the general model, faces, and labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_skin.colorimetry.pixels import Array, Floats
from napari_skin.detection.scene import Scene
from napari_skin.detection.shades import CELLS, density, general_phi, shades
from napari_skin.faces.face import Face

FAINTEST_FACE, _TRUSTED_FACE = 0.1, 0.6
_SOMEONE_IS_THERE = (0.3, 0.7)  # the surest face's probability, from ignored to believed

_DISPLACED = 0.8  # the general model keeps a say, for people of other tones whose faces are hidden
_NEAR_BLUR, _FAR_BLUR = (0.8, 0.8), (2.0, 1.6)
_SKIN_ROUGHNESS = np.log(0.035, dtype=np.float32)
_SMALLEST_SKIN = 0.005  # of the picture
_TYPICAL_PHI, _DOUBTFUL_PHI, _FOREIGN_PHI = 0.4, 0.6, 1.2
_FACE_SHADE_REACH = np.array([0.45, 0.12, 0.1], np.float32)[:, None]
_WITHIN_A_FACE, _PHI_SLACK = 10.0, 0.15
_TAUGHT_SHARE, _LABEL_REACH = 0.03, 150.0
_ANY_COLOUR = 2e-4  # the density of a cell among colours that are not skin, before any are seen

# Log odds.
_BY_PHI, _BY_ROUGHNESS, _BY_ROUGHER_THAN_FACES = 8.0, 2.0, 1.5
_RIVAL_MARGIN = 2.25
_AWAY_FROM_PEOPLE, _ON_A_BODY, _ON_A_FACE = -1.8, 1.5, 2.5
_ONCE_SHOWN_SKIN, _LIKE_A_LABEL_NEARBY = -1.0, 4.0


@dataclass(frozen=True)
class Clues:
    """Maps of the scene, and colours that are known."""

    prior: Floats
    """The log odds of skin from all but the learnt colours."""
    belief: Floats
    """A first guess at the probability."""
    least: Floats
    most: Floats
    """Bounds on every later guess."""
    skin: Floats
    other: Floats
    """Densities over the cells. Each sums to the share, under 1, that it keeps against what is learnt."""


def logistic(log_odds: Array) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def general_clues(scene: Scene) -> Clues:
    """Start from the smooth places that come closest to the published ellipsoid, if any is close."""
    phi = scene.in_context(np.minimum(general_phi(), _FOREIGN_PHI)[scene.mean_cells])
    rough = _BY_ROUGHNESS * np.maximum(scene.roughness - _SKIN_ROUGHNESS, 0)
    likeness = _BY_PHI * (_TYPICAL_PHI - phi) - rough
    best = float(np.sort(likeness, axis=None)[int(likeness.size * (1 - _SMALLEST_SKIN))])
    unknown = np.zeros(CELLS, np.float32)
    return Clues(
        prior=2 * min(best, 0) - rough - 2 * np.maximum(phi - _DOUBTFUL_PHI, 0),
        belief=logistic(2 * (likeness - max(best - _RIVAL_MARGIN, 0))),
        least=np.zeros(scene.shape, np.float32),
        most=scene.visible.astype(np.float32),
        skin=unknown,
        other=unknown,
    )


def with_faces(clues: Clues, scene: Scene, faces: Sequence[Face], shape: tuple[int, ...]) -> Clues:
    """Each face, whatever its size, adds its own skin's colours, and a place below it where a body may be.

    The faces are in a picture of ``shape``. They displace the general model as far as the surest is trusted.
    """
    presence = _ramp(max((face.probability for face in faces), default=0), *_SOMEONE_IS_THERE)
    seeds, on_face, on_body = np.zeros((3, *scene.shape), np.float32)
    cells, weights, roughness, trusts = [], [], [], []
    for face in faces:
        trust = _ramp(face.probability, FAINTEST_FACE, _TRUSTED_FACE)
        down, across = _from_centre(face, shape, scene.shape)
        box = np.ix_(np.abs(down) < 0.7, np.abs(across) < 0.7)
        radius = np.hypot(down[box[0]], across[box[1]])
        rows, columns = np.nonzero(radius < 0.42)
        if len(rows) < 4 or trust <= 0:
            continue
        oval = box[0][rows, 0], box[1][0, columns]
        apart = (scene.shades[:, *oval] - shades(255 * np.array([face.colour]))) / _FACE_SHADE_REACH
        alike = np.exp(-0.5 * np.square(apart).sum(axis=0)) + 1e-9
        # A box may be false or badly placed. If it holds far likelier skin than its usual colour, that teaches.
        phi = np.minimum(general_phi()[scene.mean_cells[oval]], _FOREIGN_PHI)
        alike *= np.exp(-_WITHIN_A_FACE * np.maximum(phi - np.quantile(phi, 0.25) - _PHI_SLACK, 0))
        seeds[oval] = np.maximum(seeds[oval], trust * np.minimum(2 * alike, 1))
        on_face[box] = np.maximum(on_face[box], trust * logistic(20 * (0.5 - radius)))
        np.maximum(on_body, trust * _body(down, across), out=on_body)
        cells.append(scene.cells[oval])
        weights.append(trust * alike / alike.sum())
        roughness.append(np.median(scene.roughness[oval]))
        trusts.append(trust)
    if not trusts or not presence:
        return clues

    skin = _known_colours(np.concatenate(cells), np.concatenate(weights))
    rough = np.maximum(scene.roughness - float(np.average(roughness, weights=trusts)), 0)
    prior = _AWAY_FROM_PEOPLE + _ON_A_BODY * on_body + _ON_A_FACE * on_face - _BY_ROUGHER_THAN_FACES * rough
    return Clues(
        prior=presence * prior + (1 - presence) * clues.prior,
        belief=np.maximum(
            presence * _belief_from(skin, prior, scene), (1 - _DISPLACED * presence) * clues.belief
        ),
        least=presence * seeds,
        most=clues.most,
        skin=presence / 2 * skin,
        other=clues.other,
    )


def with_labels(clues: Clues, scene: Scene, is_skin: Array, is_other: Array) -> Clues:
    """The user's word holds where it is given, and teaches colours, which count most close by."""
    is_skin, is_other = is_skin & ~is_other & scene.visible, is_other & ~is_skin & scene.visible
    (shown, like_skin), (denied, like_other) = (_taught(scene, marks) for marks in (is_skin, is_other))
    # Where nothing else suggested skin, the picture as a whole was marked down.
    prior: Array = clues.prior + bool(like_skin.any()) * max(_ONCE_SHOWN_SKIN - float(clues.prior.max()), 0)
    by_colour = logistic(np.log(shown / _ANY_COLOUR + 1e-4) - 2)[scene.cells]
    prior = prior + by_colour * np.maximum(_ONCE_SHOWN_SKIN - prior, 0)
    return Clues(
        prior=prior + _LIKE_A_LABEL_NEARBY * (like_skin - like_other),
        belief=np.maximum(clues.belief * (1 - like_other), like_skin),
        least=np.maximum(clues.least, np.maximum(is_skin, like_skin)),
        most=clues.most * ~is_other * (1 - like_other * ~is_skin),
        skin=(1 - _TAUGHT_SHARE) * clues.skin + _TAUGHT_SHARE * shown,
        other=_TAUGHT_SHARE * denied,
    )


def _taught(scene: Scene, marks: Array) -> tuple[Floats, Floats]:
    """The colours under ``marks``, and how far each place both has them and adjoins the marks."""
    if not marks.any():
        return np.zeros(CELLS, np.float32), np.zeros(scene.shape, np.float32)
    colours = _known_colours(scene.cells[marks], np.ones(np.count_nonzero(marks)))
    alike = logistic(2 * scene.smoothed(np.log(colours / _ANY_COLOUR + 1e-2)[scene.cells]))
    return colours, alike * np.minimum(_LABEL_REACH * scene.in_context(marks), 1)


def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0), 1)


def _from_centre(face: Face, shape: tuple[int, ...], size: tuple[int, int]) -> tuple[Array, Array]:
    """How far each row of the scene is below the face's centre, in its heights; and each column, in widths."""
    top, left, bottom, right = face.bbox
    rows, columns = (
        (np.arange(size[axis], dtype=np.float32) + 0.5) * (shape[axis] / size[axis]) for axis in (0, 1)
    )
    return (rows - (top + bottom) / 2) / (bottom - top), (columns - (left + right) / 2) / (right - left)


def _body(down: Floats, across: Floats) -> Floats:
    """From the forehead to eight heads below, widening on the way."""
    half_width = 1.5 + 0.3 * np.clip(down, 0, 5)
    lengthwise = logistic(5 * (down + 0.6)) * logistic(8 - down)
    return np.asarray(
        lengthwise[:, None] * np.exp(-0.5 * np.minimum(np.square(across / half_width[:, None]), 50))
    )


def _known_colours(cells: Array, weights: Array) -> Floats:
    """Half as they were seen, and half widened, for the same skin in other light."""
    both = density(cells, weights, _NEAR_BLUR) + density(cells, weights, _FAR_BLUR)
    return np.asarray(both / both.sum())


def _belief_from(skin: Floats, prior: Floats, scene: Scene) -> Floats:
    by_colour = np.clip(np.log(skin / _ANY_COLOUR + 1e-4), -6, 2)
    return logistic(scene.in_context(by_colour[scene.cells]) + prior)
