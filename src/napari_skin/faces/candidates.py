"""Where the network looks: once at the whole picture, and again wherever that was too coarse or askew."""

import cmath
import math

import numpy as np

from napari_skin.arrays import Array
from napari_skin.faces.landmarks import tilted
from napari_skin.network.crops import Crop, Pyramid, whole
from napari_skin.network.prediction import FAINTEST_LOGIT, SAME_FACE, Prediction, covering, predict
from napari_skin.network.session import SIDE_MULTIPLE

_OVERVIEW_PIXELS = 512 * 384
_FINEST_STEP = 0.5  # enlarging a picture further shows the network nothing new
_NEARLY_ONE = 0.85  # and enlarging it by less is not worth the time
_PANORAMA = 2.0  # a picture longer than this many heights gets more pixels

# Face sizes, in the pixels that the network sees.
_UNSEEN, _TINY, _SMALL, _EASY, _HUGE = 5, 11, 18, 48, 300
_LEAST_FOR_LANDMARKS = 24  # in the picture's own pixels

# Logits.
_DOUBTFUL, _SURE = -1.5, 1.2
_RECHECKED = (0.2, 0.8)  # added to the mean of two passes, which agree by chance less often than one errs
_BY_NO_SKIN = 0.35  # of the skin logit at a face's middle, where that is negative
_SLIGHTLY = 0.3
_FAINTEST_HINT = -4.0
_TRUST = (0.15, 0.35, 0.65)

_RECHECK_SIDE, _TURNING_SIDE, _TILE_SIDE, _TILE_OVERLAP = 128, 64, 512, 64
_MOST_RECHECKS, _MOST_TURNED = 3, 3
_CLOSER, _CROWD = 2.5, 4

# Merits, for telling which way is up.
_BY_FIT, _UPRIGHT, _PLAINLY_A_FACE, _TURN_MARGIN = 0.4, 5.5, 4.8, 0.8
_GOOD_FIT = 5.5
_LARGE_TILT = math.radians(18)


class FaceSearch:
    """Making one finds the picture's `faces`: rows of `CANDIDATE`, most probable first."""

    def __init__(self, pyramid: Pyramid) -> None:
        self._pyramid, self._shape = pyramid, pyramid.picture.shape[:2]
        self.closer: list[Prediction] = []
        """The passes that found faces which were too small for the overview."""
        self._run_overview(_overview_step(self._shape))
        self._turn_picture_upright()
        self._step = abs(self.overview.crop.step)
        self._rechecked = np.zeros(len(self.faces), np.bool_)
        self._step_back()
        swept = self._sweep_crowd()
        self._recheck()
        if not swept:  # those close looks may have turned up a crowd
            self._sweep_crowd()
        self._drop_duplicates()
        self._straighten_faces()

    def _run_overview(self, step: complex) -> None:
        self.overview = predict(self._pyramid, covering(whole(self._shape), step))
        self.faces = self.overview.candidates()

    def _turn_picture_upright(self) -> None:
        """The clearest face shows which way is up."""
        if (
            len(self.faces)
            and self.faces[0]["logit"] > _DOUBTFUL
            and (turn := self._turn_of(self.faces[0])) != 1
        ):
            before = self.overview, self.faces
            self._run_overview(self.overview.crop.step * turn)
            if _evidence(self.faces) <= _evidence(before[1]):
                self.overview, self.faces = before

    def _turn_of(self, face: np.void) -> complex:
        """The quarter turn that makes a face plainly more of one, or else 1."""
        if (
            face["size"] < _SMALL * abs(self.overview.crop.step)
            or (as_it_is := self._merit(face)) >= _UPRIGHT
        ):
            return 1
        merits = {turn: self._merit(self._seen_again(face, turn, _TURNING_SIDE)) for turn in (1j, -1j, -1)}
        best = max(merits, key=merits.__getitem__)
        return best if merits[best] > max(as_it_is + _TURN_MARGIN, _PLAINLY_A_FACE) else 1

    def _merit(self, face: np.void) -> float:
        """The network's logit says little about which way is up, so the fit of the landmarks counts too."""
        return float(
            face["logit"] + (_BY_FIT * tilted(self._pyramid, face).fit if face["logit"] > _DOUBTFUL else 0)
        )

    def _seen_again(self, face: np.void, turn: complex, side: int) -> np.void:
        """The face as a small pass finds it, turned; as it was but improbable, if that finds none."""
        step = face["down"] * turn * face["size"] / (0.62 * side)
        seen = predict(self._pyramid, Crop(face["centre"], step, (side, side))).candidates()
        same = seen[_are_at(seen, face)]
        found: np.void = next(iter(same), face.copy())
        if not len(same):
            found["logit"] = FAINTEST_LOGIT
        return found

    def _step_back(self) -> None:
        """The network was not taught faces that fill the frame, so show it such a picture small."""
        huge = self.faces["size"] > _HUGE * self._step
        nobody = not (self.faces["logit"] > _SURE).any()
        if huge.any() or (nobody and (self.overview.skin[::8, ::8] > 0).mean() > 0.4):
            crop = self.overview.crop
            step = crop.step * max(crop.shape) / (0.75 * _RECHECK_SIDE)
            seen = predict(self._pyramid, Crop(crop.centre, step, (_RECHECK_SIDE,) * 2)).candidates()
            seen = seen[seen["size"] > 0.8 * _HUGE * self._step]
            if (seen["logit"] > _SURE).any():  # what looked like faces within it were its parts
                apart = np.abs(self.faces["centre"] - seen[0]["centre"]) > 0.5 * seen[0]["size"]
                self.faces = np.concatenate([seen[:1], self.faces[apart]])
                self._rechecked = np.arange(len(self.faces)) == 0

    def _sweep_crowd(self) -> bool:
        """Where there are several small faces, there are probably smaller ones. Return whether there were."""
        small = self.faces[self.faces["size"] < _SMALL * self._step]
        likely = small[small["logit"] > 0]
        if (
            self._step < 2 * _FINEST_STEP
            or len(likely) + 2 * (likely["size"] < _TINY * self._step).sum() < _CROWD
        ):
            return False
        step = max(self._step / _CLOSER, _FINEST_STEP)
        hints, reach = small["centre"][small["logit"] > _FAINTEST_HINT], 3 * _SMALL * self._step
        spans = [
            _tiled(max(axis.min() - reach, 0), min(axis.max() + reach, size), step)
            for axis, size in zip((hints.real, hints.imag), self._shape, strict=True)
        ]
        for window in ((rows, columns) for rows in spans[0] for columns in spans[1]):
            self._merge(predict(self._pyramid, covering(window, self.overview.crop.step / self._step * step)))
        return True

    def _recheck(self) -> None:
        """Look closely at the most promising of the doubtful and the small."""
        has_detail = self._step > 1.4
        for _ in range(_MOST_RECHECKS if has_detail else 1):
            logits, small = self.faces["logit"], self.faces["size"] < _SMALL * self._step
            wanted = ~self._rechecked & np.where(
                small & has_detail, logits > _FAINTEST_HINT, (logits > _DOUBTFUL) & (logits < _SURE)
            )
            if not wanted.any():
                return
            chosen = int(np.where(wanted, logits, -np.inf).argmax())
            face = self.faces[chosen]
            step = max(self._step / 3, _FINEST_STEP) if small[chosen] else face["size"] / _EASY
            self._merge(
                predict(self._pyramid, Crop(face["centre"], face["down"] * step, (_RECHECK_SIDE,) * 2))
            )
            self._rechecked[chosen] = True

    def _merge(self, prediction: Prediction) -> None:
        """Weigh in a second pass. The smaller a face was in the overview, the less the overview counts."""
        seen = prediction.candidates()
        seen = seen[prediction.shows(seen)]
        known = np.zeros(len(seen), np.bool_)
        for position in np.flatnonzero(prediction.shows(self.faces)):
            face = self.faces[position]
            known |= (same := _are_at(seen, face))
            if self._rechecked[position]:
                continue
            again = seen[same.argmax()] if same.any() else None
            trust = self._trust_in_overview((face if again is None else again)["size"])
            logit = trust * face["logit"] + (1 - trust) * (
                FAINTEST_LOGIT if again is None else again["logit"]
            )
            bonus = np.interp(face["size"] / self._step, (_SMALL, _EASY), _RECHECKED)
            middle = prediction.skin_on(Crop(face["centre"], face["size"] / 8, (4, 4)))
            bonus += _BY_NO_SKIN * min(float(middle.mean()), 0)
            if again is not None and face["size"] < _EASY * self._step:
                self.faces[position] = again
            self.faces["logit"][position], self._rechecked[position] = logit + bonus, True
        new = seen[~known & (seen["size"] < _SMALL * self._step)]
        new["logit"] += self._trust_in_overview(new["size"]) * (FAINTEST_LOGIT - new["logit"])
        self.faces = np.concatenate([self.faces, new])
        self._rechecked = np.concatenate([self._rechecked, np.ones(len(new), np.bool_)])
        if ((seen["logit"] > 0) & (seen["size"] < _SMALL * self._step)).any():
            self.closer.append(prediction)

    def _trust_in_overview(self, sizes: Array) -> Array:
        return np.asarray(np.interp(sizes / self._step, (_UNSEEN, _TINY, 1.5 * _SMALL), _TRUST))

    def _drop_duplicates(self) -> None:
        rows, columns = self.faces["centre"].real, self.faces["centre"].imag
        reach = 0.2 * self.faces["size"]  # a face that the frame cuts may have its centre outside
        inside = (np.minimum(rows, columns) > -reach) & (rows < self._shape[0] + reach)
        faces = self.faces[
            inside & (columns < self._shape[1] + reach) & (self.faces["logit"] >= FAINTEST_LOGIT)
        ]
        faces = faces[np.argsort(-faces["logit"], kind="stable")]
        is_at = np.abs(faces["centre"][:, None] - faces["centre"]) < SAME_FACE * faces["size"]
        self.faces = faces[~np.tril(is_at, -1).any(axis=1)]

    def _straighten_faces(self) -> None:
        """Fit each likely face's landmarks to its tilt. One that leans far is shown to the network upright."""
        turned = 0
        for position in np.flatnonzero(
            (self.faces["logit"] >= 0) & (self.faces["size"] >= _LEAST_FOR_LANDMARKS)
        ):
            face = self.faces[position]
            landmarks, tilt, fit = tilted(self._pyramid, face)
            turn = cmath.rect(1, tilt) if abs(tilt) > _LARGE_TILT else 1
            if position and turned < _MOST_TURNED and face["size"] > _EASY * self._step and fit < _GOOD_FIT:
                turn, turned = (quarter if (quarter := self._turn_of(face)) != 1 else turn), turned + 1
            if turn != 1:
                upright = self._seen_again(face, turn, _TURNING_SIDE + SIDE_MULTIPLE)
                landmarks = face["landmarks"]
                if upright["logit"] > face["logit"] - _SLIGHTLY:
                    landmarks = tilted(self._pyramid, upright).landmarks
                    face["down"], face["aspect"] = upright["down"], upright["aspect"]
            face["landmarks"] = landmarks


def _overview_step(shape: tuple[int, ...]) -> float:
    """So that the picture has about `_OVERVIEW_PIXELS`, and nearly fills whole blocks of the network."""
    length = max(shape) / min(shape)
    pixels = _OVERVIEW_PIXELS * min(max(length / _PANORAMA, 1) ** 0.5, 3)
    step = max(math.sqrt(math.prod(shape) / pixels), max(shape) * SIDE_MULTIPLE / pixels)
    if step < _FINEST_STEP:
        return _FINEST_STEP
    if _NEARLY_ONE < step <= 1:
        return 1
    blocks = [max(math.ceil(side / step / SIDE_MULTIPLE - 0.4), 1) for side in shape]
    return max(side / (SIDE_MULTIPLE * count) for side, count in zip(shape, blocks, strict=True))


def _tiled(start: float, stop: float, step: float) -> list[slice]:
    """Overlapping spans of equal length, each short enough for one pass."""
    overlap = _TILE_OVERLAP * step
    count = max(math.ceil((stop - start - overlap) / (_TILE_SIDE * step - overlap)), 1)
    stride = (stop - start - overlap) / count
    return [slice(round(start + n * stride), round(start + (n + 1) * stride + overlap)) for n in range(count)]


def _are_at(faces: Array, face: np.void) -> Array:
    return np.asarray(
        np.abs(faces["centre"] - face["centre"]) < SAME_FACE * np.maximum(faces["size"], face["size"])
    )


def _evidence(faces: Array) -> float:
    return float(faces["logit"].clip(0).sum())
