"""A correction and a matte as layers, and the quick preview that follows a slider."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer
from napari.utils import Colormap

from napari_skin.annotations.pieces import Piece
from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import to_uint8, white_of
from napari_skin.correction.correction import Correction, fitted, goal_of
from napari_skin.correction.targets import TargetLike
from napari_skin.defaults import AUTOMATIC, PREFERRED
from napari_skin.detection.soft import FAINTEST, SkinWeights
from napari_skin.layers.photo import Part, Photo
from napari_skin.layers.results import on_plane, results_of, role_of, show_result
from napari_skin.layers.work import corrections_reader

CORRECTED, PREVIEW, MATTE = "corrected", "correction preview", "matte"


def show_correction(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    target: TargetLike | Correction = PREFERRED,
    strength: float | None = None,
    *,
    match_lightness: bool = False,
    person: int | None = None,
) -> Image:
    """Add a photograph with its skin corrected. Saved skin labels and an edited mask shape what moves.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    target, strength, match_lightness, person
        As for `fit_correction`. The target may also be a Correction, whose move is then made.

    Returns
    -------
    Image layer
        ``metadata["correction"]`` is the Correction.

    Examples
    --------
    >>> ns.show_correction(viewer, strength=0.5).metadata["correction"].strength
    0.5
    """
    photo = Photo.of(viewer, layer)
    corrections = corrections_reader(viewer, photo, AUTOMATIC)()
    if not isinstance(correction := target, Correction):
        correction = fitted(
            photo.capture, goal_of(correction, match_lightness), match_lightness, corrections, person
        )
    correction = correction if strength is None else correction.with_strength(strength)
    return add_corrected(
        viewer,
        photo,
        correction,
        correction.render(photo.pixels, None, correction.weights_for(photo.pixels, corrections)),
    )


def add_corrected(viewer: ViewerModel, photo: Photo, correction: Correction, pixels: Array) -> Image:
    limits = (0, white_of(pixels.dtype))
    shown = show_result(
        viewer,
        photo,
        CORRECTED,
        Image,
        on_plane(photo, pixels),
        name=f"Corrected: {photo.layer.name}",
        rgb=True,
        contrast_limits=limits,
    )
    shown.metadata["correction"] = correction
    show_only(viewer, photo.layer, CORRECTED)
    return shown


def show_matte(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    *,
    feather: float = 0,
    grow: float = 0,
    person: int | None = None,
) -> Image:
    """Add a photograph's soft matte. Saved skin labels and an edited mask shape it.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    feather, grow, person
        As for `skin_matte`.

    Returns
    -------
    Image layer
        In 0..1. It darkens all but the skin.

    Examples
    --------
    >>> ns.show_matte(viewer, feather=3).data.shape
    (512, 512)
    """
    photo = Photo.of(viewer, layer)
    weights = SkinWeights.of(photo.pixels, corrections_reader(viewer, photo, AUTOMATIC)(), person)
    return add_matte(viewer, photo, weights.matte(feather, grow))


def add_matte(viewer: ViewerModel, photo: Photo, matte: Floats) -> Image:
    veil = Colormap(np.array([(0, 0.05, 0.15, 0.85), (0, 0.05, 0.15, 0)]), name="all but skin")
    shown = show_result(
        viewer,
        photo,
        MATTE,
        Image,
        on_plane(photo, matte),
        name=f"Matte: {photo.layer.name}",
        rgb=False,
        colormap=veil,
        contrast_limits=(0, 1),
    )
    show_only(viewer, photo.layer, MATTE)
    return shown


def show_only(viewer: ViewerModel, image_layer: Layer, role: str) -> None:
    """Colour cannot be judged under an overlay."""
    for layer in results_of(viewer, image_layer):
        if layer.visible != (role_of(layer) == role):
            layer.visible = not layer.visible


class View(NamedTuple):
    """The part of a photograph's layer that the canvas shows, at about the screen's resolution."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, viewer: ViewerModel, photo: Photo, pixel_ratio: float) -> Self:
        camera, size = viewer.scene.camera, np.array(viewer.canvas.size)
        corners = (
            np.array(camera.center[-2:])
            + np.array([*itertools.product((-0.5, 0.5), repeat=2)]) * size / camera.zoom
        )
        coarseness = np.divide(photo.layer_shape, photo.levels[0].shape[-3:-1])
        seen = (
            np.array(
                [photo.layer.world_to_data((*viewer.dims.point[:-2], *corner))[-2:] for corner in corners]
            )
            * coarseness
        )
        step = max(1, math.floor(np.linalg.norm(seen[1] - seen[0]) / size[1] / pixel_ratio))
        starts = np.floor(seen.min(axis=0)).clip(0, np.subtract(photo.layer_shape, 1)) // step * step
        stops = np.ceil(seen.max(axis=0) + 1).clip(starts + 1, photo.layer_shape)
        return cls(*(slice(int(start), int(stop), step) for start, stop in zip(starts, stops, strict=True)))


@dataclass(frozen=True, eq=False)
class Preview:
    """Only the skin in view, so that a frame costs what the screen does and not what the photograph does."""

    photo: Photo
    view: View
    part: Part
    pixels: Array
    """RGBA as they lie on the layer, transparent where nothing moves."""
    probability: Floats

    @classmethod
    def of(cls, photo: Photo, weights: SkinWeights, view: View) -> Self:
        step = view.rows.step
        # The middle pixel of each block, as an upright slice.
        places = [np.arange(part.start, part.stop, step) + step // 2 for part in view]
        rows, columns = (
            each[each < side] if each[0] < side else each[:1] - step // 2
            for each, side in zip(places, photo.layer_shape, strict=True)
        )
        box = photo.orientation.upright_box(
            (rows[0], columns[0], rows[-1] + 1, columns[-1] + 1), photo.layer_shape
        )
        upright = tuple(slice(round(box[axis]), round(box[axis + 2]), step) for axis in (0, 1))
        probability, colours = (
            photo.to_layer(weights.probability(*upright)),
            photo.to_layer(to_uint8(photo.pixels[upright])),
        )
        # napari's own reader shows a profiled file unconverted, which would not match beside the skin.
        covered = (
            probability > FAINTEST
            if photo.file is None or photo.capture.is_plain
            else np.ones(probability.shape, np.bool_)
        )
        piece = Piece.trimmed(covered) if covered.any() else Piece(0, 0, covered[:1, :1])
        alpha = piece.mask * (colours[piece.window][..., 3] if colours.shape[2] == 4 else np.uint8(255))
        part = view.rows.start + piece.top * step, view.columns.start + piece.left * step, step
        return cls(
            photo,
            view,
            part,
            np.dstack([colours[piece.window][..., :3], alpha]),
            np.ascontiguousarray(probability[piece.window]),
        )

    def frame(self, correction: Correction, wipe: float) -> Array:
        """As it was to the left of ``wipe``, a share of the view's width."""
        frame = correction.moved_pixels(self.pixels, self.probability)
        columns = self.view.columns
        if (
            wipe > 0
            and (
                edge := round(
                    (columns.start + wipe * (columns.stop - columns.start) - self.part[1]) / columns.step
                )
            )
            > 0
        ):
            frame[:, :edge] = self.pixels[:, :edge]
            if edge < frame.shape[1]:
                frame[:, edge - 1] = 255
        return frame


def add_preview(viewer: ViewerModel, preview: Preview, frame: Array) -> Image:
    data = frame[(None,) * len(preview.photo.plane)]
    shown = show_result(
        viewer,
        preview.photo,
        PREVIEW,
        Image,
        data,
        name=f"Preview: {preview.photo.layer.name}",
        part=preview.part,
        rgb=True,
    )
    show_only(viewer, preview.photo.layer, PREVIEW)
    return shown
