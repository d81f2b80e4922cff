"""Getting a model by its name or from its file."""

import json
from pathlib import Path

from pydantic import ValidationError

from napari_skin.defaults import BUILT_IN_MODELS
from napari_skin.errors import SkinError
from napari_skin.models.base import FORMAT, FORMAT_VERSION, SkinModel
from napari_skin.models.box import Box
from napari_skin.models.ellipses import Ellipse, Ellipsoid, MultiEllipse
from napari_skin.models.histogram import Histogram
from napari_skin.models.published import built_in
from napari_skin.types import PathLike

ModelLike = SkinModel | PathLike

_LARGEST_FILE = 64 << 20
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
    path = Path(model).expanduser()
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise SkinError(f"{path}: not a model file, since it is over {_LARGEST_FILE >> 20} MB.")
        fields = json.loads(path.read_bytes())
    except FileNotFoundError:
        choices = ", ".join(BUILT_IN_MODELS)
        raise SkinError(f"{model}: no such model file, and not a built-in model ({choices}).") from None
    except OSError as error:
        raise SkinError(f"{path}: the model cannot be read ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise SkinError(f"{path}: the model file is damaged, or is not JSON ({error}).") from error
    return _from_fields(fields, path)


def _from_fields(fields: object, path: Path) -> SkinModel:
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise SkinError(f"{path}: not a napari-skin model file.")
    version, kind = fields.pop("version", None), str(fields.get("kind"))
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SkinError(f"{path}: saved by a newer napari-skin (format {version}). Upgrade to open it.")
    if version != FORMAT_VERSION or kind not in _CLASSES:
        raise SkinError(f"{path}: the model file is damaged (version {version!r}, kind {kind!r}).")
    try:
        return _CLASSES[kind].model_validate_json(json.dumps(fields))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or kind
        raise SkinError(f"{path}: the model file is damaged ({where}: {first['msg']}).") from error
