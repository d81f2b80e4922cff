"""The models that each viewer offers: the built-in ones, and those trained or loaded in it."""

from weakref import WeakKeyDictionary

from napari.components import ViewerModel
from napari.utils.events import EventEmitter

from napari_skin.defaults import AUTOMATIC, BUILT_IN_MODELS, DETECTORS
from napari_skin.detection.detectors import Automatic, Detector, DetectorLike
from napari_skin.layers.marks import unwrap
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike, load_model


class ModelRegistry:
    """``changed`` is a napari event, whose ``name`` is the model that was added or replaced."""

    def __init__(self) -> None:
        self._own: dict[str, SkinModel] = {}
        self._automatic = Automatic()
        self.changed = EventEmitter(type_name="changed")

    @property
    def names(self) -> list[str]:
        return [*self._own, *BUILT_IN_MODELS]

    def get(self, model: ModelLike) -> SkinModel:
        """`load_model`, which also knows this registry's names."""
        return self._own[model] if isinstance(model, str) and model in self._own else load_model(model)

    def detector(self, detector: DetectorLike) -> Detector:
        """`get`, which also knows the automatic detector."""
        if isinstance(detector, Automatic):
            return detector
        return self._automatic if detector == AUTOMATIC else self.get(detector)

    def tune_automatic(self, rho: float) -> Automatic:
        self._automatic = Automatic().with_rho(rho)
        self.changed(name=AUTOMATIC)
        return self._automatic

    def add(self, model: SkinModel, *, replace: bool = False) -> SkinModel:
        """Offer ``model`` in every widget, and return it under the name that it is offered by.

        A name that another model has is numbered, unless ``replace`` is set and that model is not built in.
        """
        name, number = model.name, 1
        while name.lower() in DETECTORS or (
            not replace and name in self._own and self._own[name] != model.renamed(name)
        ):
            number += 1
            name = f"{model.name} {number}"
        self._own[name] = model.renamed(name)
        self.changed(name=name)
        return self._own[name]


_registries: WeakKeyDictionary[ViewerModel, ModelRegistry] = WeakKeyDictionary()


def models_of(viewer: ViewerModel) -> ModelRegistry:
    return _registries.setdefault(unwrap(viewer), ModelRegistry())


def add_model(viewer: ViewerModel, model: ModelLike) -> SkinModel:
    """Offer a model in all of the viewer's widgets.

    Parameters
    ----------
    viewer : napari.Viewer
    model : SkinModel, built-in name, or saved model's path

    Returns
    -------
    SkinModel
        Under the name that it is offered by, which is numbered if another model has it.

    Examples
    --------
    >>> ns.add_model(viewer, ns.load_model("ellipse").with_rho(2)).name
    'ellipse 2'
    """
    return models_of(viewer).add(load_model(model))
