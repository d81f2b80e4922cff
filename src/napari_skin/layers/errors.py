"""Where a model went wrong on one evaluated photograph."""

from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels
from napari.utils import DirectLabelColormap

from napari_skin.arrays import Array
from napari_skin.errors import SkinError, check_number
from napari_skin.labelling.classes import NOT_SKIN, SKIN
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.marks import unwrap
from napari_skin.layers.photo import Photo
from napari_skin.layers.results import on_plane, show_result
from napari_skin.layers.stepping import Loaded, stepper_of, zoom_to
from napari_skin.layers.training import photo_of_pair
from napari_skin.layers.work import savers_of
from napari_skin.models.phi_codes import last_code_within
from napari_skin.runtime.files import why_unreachable
from napari_skin.training.scores import Evaluation, PhotoScore

FALSE, MISSED = 1, 2
ERROR_COLOURS = {FALSE: "#ff2bd6", MISSED: "#00d9f2"}
"""Unlike skin, and told apart by lightness too."""


class Errors(NamedTuple):
    score: PhotoScore
    picture: Array
    classes: Array
    loaded: Loaded | None
    """None unless it is a file's."""

    @classmethod
    def of(cls, score: PhotoScore) -> Self:
        """On any thread."""
        if score.pair is None:
            raise SkinError(
                f"{score.name} came from a stream, and cannot be read again. Evaluate a list or a folder."
            )
        picture, labels = score.pair.arrays()
        called = score.model.phi_codes(picture) <= last_code_within(score.model.rho)
        classes = np.uint8(FALSE) * (called & (labels == NOT_SKIN)) + np.uint8(MISSED) * (
            ~called & (labels == SKIN)
        )
        if picture.shape[2] == 4:
            classes *= picture[..., 3] > 0
        path = Path(score.name)
        is_file = path.is_absolute() and not why_unreachable(path)
        return cls(
            score, picture, classes, Loaded(path, picture, SavedWork(path, picture)) if is_file else None
        )


def show_errors(viewer: ViewerModel, evaluation: Evaluation, row: int = 0) -> Labels:
    """Open an evaluated photograph with its false skin in magenta, and its missed skin in cyan.

    Parameters
    ----------
    viewer : napari.Viewer
    evaluation : Evaluation
    row : int
        A position in ``evaluation.by_photograph()``. By default, the first model's worst photograph.

    Returns
    -------
    Labels layer
        1 where skin was falsely found, and 2 where it was missed.

    Examples
    --------
    >>> labels = ns.label_region(viewer, (122, 198))
    >>> ns.show_errors(viewer, ns.evaluate_models(viewer, ["ellipsoid"])).name
    'False and missed skin'
    """
    places = evaluation.by_photograph().index
    check_number("The row", row, 0, len(places) - 1, whole=True)
    return add_errors(viewer, Errors.of(evaluation.photo_scores[places[row]]))


def add_errors(viewer: ViewerModel, errors: Errors) -> Labels:
    viewer, pair = unwrap(viewer), errors.score.pair
    if errors.loaded is not None:
        photo = Photo.of(viewer, stepper_of(viewer, "errors").show(errors.loaded))
    elif (known := photo_of_pair(pair)) is not None and known.layer in viewer.layers:
        photo = known
        if photo.plane:
            viewer.dims.set_point(
                range(viewer.dims.ndim - 2 - len(photo.plane), viewer.dims.ndim - 2),
                photo.layer.data_to_world((*photo.plane, 0, 0))[:-2],
            )
    else:
        photo = Photo.of(
            viewer, cast(Image, viewer.add_image(errors.picture, rgb=True, name=errors.score.name))
        )
    colours = DirectLabelColormap(color_dict={None: "transparent", **ERROR_COLOURS})
    layer = show_result(
        viewer,
        photo,
        "errors",
        Labels,
        on_plane(photo, errors.classes),
        name="False and missed skin",
        colormap=colours,
        opacity=0.65,
    )
    layer.visible, layer.editable = True, False
    for saver in savers_of(viewer, photo.layer):  # their colours would be taken for errors
        saver.layer.visible = False
    zoom_to(viewer, photo, None)
    return layer
