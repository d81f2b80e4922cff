"""Getting a model by its name or from its file."""

import os
from pathlib import Path

from napari_skin.defaults import BUILT_IN_MODELS
from napari_skin.errors import SkinError
from napari_skin.models.base import FORMAT_VERSION, SkinModel
from napari_skin.models.box import Box
from napari_skin.models.ellipses import Ellipse, Ellipsoid, MultiEllipse
from napari_skin.models.histogram import Histogram
from napari_skin.models.published import built_in
from napari_skin.runtime.records import read_stored
from napari_skin.types import PathLike

ModelLike = SkinModel | PathLike

_CLASSES: dict[str, type[SkinModel]] = {
    "ellipse": Ellipse,
    "gaussian": Ellipse,
    "multi-ellipse": MultiEllipse,
    "ellipsoid": Ellipsoid,
    "box": Box,
    "histogram": Histogram,
}


def load_model(model: ModelLike) -> SkinModel:
    """Get a model. One that is given as such is returned as it is.

    Parameters
    ----------
    model : SkinModel, built-in name, or saved model's path

    Returns
    -------
    SkinModel

    Examples
    --------
    >>> ns.load_model("ellipsoid").centre
    (59.0, 19.0, 20.0)
    """
    if isinstance(model, SkinModel):
        return model
    if isinstance(model, str) and model.lower() in BUILT_IN_MODELS:
        return built_in(model.lower())
    if not os.path.lexists(path := Path(model).expanduser()):
        raise SkinError(
            f"{model}: no such model file, and not a built-in model ({', '.join(BUILT_IN_MODELS)})."
        )
    return read_stored(path, "model", FORMAT_VERSION, _CLASSES.get)
