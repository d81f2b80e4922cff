"""What the network makes of one picture. Masks, faces, tones and the index all start from the same `Scan`."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.monochrome import MONOCHROME, is_monochrome
from napari_skin.colorimetry.pixels import check_image, read_only
from napari_skin.faces.bare_skin import BareSkin, bare_skin, skin_colours
from napari_skin.faces.candidates import FaceSearch
from napari_skin.faces.face import Face
from napari_skin.network.crops import Pyramid
from napari_skin.network.prediction import Prediction
from napari_skin.photos.resizing import halved, visible_rgb
from napari_skin.runtime.maths import logistic

MOST_SCANNED = 2_500_000  # a larger picture is halved

_last: list["Scan"] = []


class Scan:
    """Of a reduced picture. It never changes, so threads may share it."""

    def __init__(self, picture: Array) -> None:
        self.picture = picture
        self.pyramid = Pyramid(picture)
        self.monochrome = is_monochrome(picture)
        search = FaceSearch(self.pyramid)
        self.overview, self.closer, self.candidates = search.overview, search.closer, search.faces
        self.bare_skins = [self._bare_skin(face) for face in self.candidates[self.candidates["logit"] >= 0]]
        """Of the likely faces, which come first among `candidates`."""

    def faces(self, min_probability: float, full: Array) -> list[Face]:
        """Most probable first, in the pixels and the colours of the ``full`` picture that was scanned."""
        wanted = self.candidates[logistic(self.candidates["logit"]) >= min_probability]
        known, shape = self.bare_skins[: len(wanted)], full.shape
        zoom, faces = self.zoom_to(shape), []
        colours = skin_colours(full, known, zoom)
        colours += skin_colours(self.picture, [self._bare_skin(face) for face in wanted[len(known) :]])
        for face, (colour, reason) in zip(wanted, colours, strict=True):
            # The box of the tilted oval, so that a face on its side gets a box on its side.
            long = face["size"] * face["aspect"] * face["down"]
            short = face["size"] / face["aspect"] * face["down"]
            half = complex(np.hypot(long.real, short.imag), np.hypot(long.imag, short.real)) / 2
            start, stop = zoom * (face["centre"] - half), zoom * (face["centre"] + half)
            points = zoom * face["landmarks"] - (0.5 + 0.5j)
            faces.append(
                Face.placed(
                    (start.real, start.imag, stop.real, stop.imag),
                    shape,
                    float(logistic(face["logit"])),
                    colour,
                    MONOCHROME if self.monochrome else reason,
                    np.column_stack([points.real, points.imag]),
                )
            )
        faces[: len(known)] = [
            replace(face, spread=bare.spread) for face, bare in zip(faces, known, strict=False)
        ]
        return faces

    def zoom_to(self, shape: tuple[int, ...]) -> int:
        """How many pixels of the full picture lie along one of `picture`."""
        return int(2 ** round(np.log2(max(shape[:2]) / max(self.picture.shape[:2]))))

    def _bare_skin(self, face: np.void) -> BareSkin:
        return bare_skin(self.pyramid, face["landmarks"], self._clearest_view(face))

    def _clearest_view(self, face: np.void) -> Prediction:
        return next((view for view in self.closer if view.shows(face)), self.overview)


def scan(image: ArrayLike) -> Scan:
    """The latest picture's scan is kept, so that asking for its skin, its faces and its tones costs one pass."""
    given = picture = visible_rgb(check_image(image))
    while picture[..., 0].size > MOST_SCANNED:
        picture = halved(picture)
    for known in list(_last):
        if known.picture.shape == picture.shape and all(
            np.array_equal(known.picture[::step], picture[::step]) for step in (64, 1)
        ):
            return known
    made = Scan(read_only(picture.copy()) if picture is given else picture)  # the caller may change its own
    _last[:] = [made]
    return made
