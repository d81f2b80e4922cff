"""Training and evaluating on a viewer's layers."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from napari_skin.defaults import AUTOMATIC, BUILT_IN_MODELS
from napari_skin.detection.detectors import Automatic, DetectorLike
from napari_skin.errors import SkinError
from napari_skin.labelling.pairs import Pair
from napari_skin.layers.labelling import is_skin_labelling
from napari_skin.layers.marks import RESULT_KEY, is_photo_layer, photograph_of, unwrap
from napari_skin.layers.photo import Photo
from napari_skin.layers.registry import models_of
from napari_skin.models.base import SkinModel
from napari_skin.photos.suffixes import PHOTO_SUFFIXES
from napari_skin.training.evaluation import evaluate
from napari_skin.training.fitting import train
from napari_skin.training.recipe import EVALUATED_MODELS, Kind, Recipe
from napari_skin.training.scores import Evaluation

NO_LABELS = "No open photograph has labels. Label one with “Label skin”, or choose a folder."

_GENERIC_WORDS = ("image", "img", "photo", "labels", "label", "mask", "skin")

LayerPair = tuple[Layer, Labels]
"""An Image layer and a Labels layer."""


def possible_pairs(viewer: ViewerModel) -> dict[Labels, list[Layer]]:
    """Each Labels layer, with the photographs that it could belong to."""
    layers = list(unwrap(viewer).layers)
    own = [layer for layer in layers if RESULT_KEY not in layer.metadata]
    found: dict[Labels, list[Layer]] = {}
    for labels in layers:
        if isinstance(labels, Labels):
            images = [photograph_of(viewer, labels)] if labels not in own else _photographs_for(labels, own)
            if known := [image for image in images if image is not None]:
                found[labels] = known
    return found


def _photographs_for(labels: Labels, layers: list[Layer]) -> Sequence[Layer]:
    """Those of its size, narrowed by name, or by order if each has a Labels layer straight above it."""
    photographs = [*filter(is_photo_layer, layers)]
    fitting = [c for c in photographs if tuple(c.level_shapes[0][-2:]) == tuple(labels.data.shape[-2:])]
    if not fitting:
        return photographs[-1:]  # training then says what is wrong
    named = [c for c in fitting if _words(c) and _words(c) == _words(labels)]
    below = {above: layer for layer, above in pairwise(layers) if isinstance(above, Labels)}
    if not named and below.get(labels) in fitting and set(fitting) <= set(below.values()):
        return [below[labels]]
    return named or fitting


def _words(layer: Layer) -> list[str]:
    """Without napari's own numbering, such as "[1]", which says nothing of a pair."""
    words = re.findall(r"[^\W_]+", re.sub(r" \[\d+\]$", "", layer.name).casefold())
    return [word for word in words if word not in _GENERIC_WORDS and f".{word}" not in PHOTO_SUFFIXES]


def is_users_own(labels: Layer) -> bool:
    """Whether a Labels layer is trained on unasked. Detected masks and segments are not."""
    return is_skin_labelling(labels) or RESULT_KEY not in labels.metadata


def pair_name(image: Layer, labels: Layer) -> str:
    return str(labels.name) if is_skin_labelling(labels) else f"{labels.name} on {image.name}"


def pairs_of(viewer: ViewerModel, layers: Iterable[LayerPair] | None = None) -> list[Pair]:
    """A `Pair` for each plane, to be read on any thread."""
    if layers is None:
        possible = {
            labels: images for labels, images in possible_pairs(viewer).items() if is_users_own(labels)
        }
        if unclear := [labels.name for labels, images in possible.items() if len(images) > 1]:
            raise SkinError(
                f"{unclear[0]} could belong to several photographs. Pass layers=[(image, labels)]."
            )
        layers = [(image, labels) for labels, (image,) in possible.items()]
    pairs = []
    for image, labels in layers:
        photo, data = Photo.of(viewer, image), unwrap(labels).data
        if labels.multiscale:
            data = next((level for level in data if level.shape[-2:] == photo.layer_shape), data[0])
        source, whole = pair_name(image, labels), data.shape[:-2] == photo.stack_shape
        for plane in np.ndindex(photo.stack_shape) if whole else [photo.plane]:
            name = f"{source}, plane {', '.join(map(str, plane))}" if plane else source
            pairs.append(Pair(name, partial(_read, photo, plane, data, name), source))
    if not pairs:
        raise SkinError(NO_LABELS)
    return pairs


def photo_of_pair(pair: Pair | None) -> Photo | None:
    """If it is one of `pairs_of`."""
    if pair is None or not isinstance(pair.read, partial) or pair.read.func is not _read:
        return None
    photo: Photo = pair.read.args[0].at_plane(pair.read.args[1])
    return photo


def _read(photo: Photo, plane: tuple[int, ...], data: Any, name: str) -> tuple[Any, Any]:
    here = photo.at_plane(plane)  # a fresh one, so that its pixels go when the caller is done
    try:
        labels = here.from_layer(data)
    except SkinError as error:
        raise SkinError(f"{name}: {error}") from None
    if not labels.any():  # most planes of a stack; not worth reading
        return np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), np.uint8)
    return here.pixels, labels


def train_model(
    viewer: ViewerModel,
    kind: Kind = Recipe.kind,
    *,
    layers: Iterable[LayerPair] | None = None,
    **options: Any,
) -> SkinModel:
    """Train on open layers, and offer the model in every widget.

    Parameters
    ----------
    viewer : napari.Viewer
    kind : str
        As for `train`, which takes the ``options`` too.
    layers : list of (Image, Labels), optional
        By default, every open photograph with its labels.

    Returns
    -------
    SkinModel

    Examples
    --------
    >>> labels = ns.label_region(viewer, (122, 198))
    >>> ns.train_model(viewer, "ellipse").name
    'trained ellipse'
    """
    return models_of(viewer).add(train(pairs_of(viewer, layers), kind, **options))


def evaluate_models(
    viewer: ViewerModel,
    models: Iterable[DetectorLike] = EVALUATED_MODELS,
    *,
    layers: Iterable[LayerPair] | None = None,
    **options: Any,
) -> Evaluation:
    """Score models on open layers.

    Parameters
    ----------
    viewer : napari.Viewer
    models : list
        As for `evaluate`, which takes the ``options`` too. Names may be the viewer's own.
    layers : list of (Image, Labels), optional
        By default, every open photograph with its labels.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> labels = ns.label_region(viewer, (122, 198))
    >>> ns.evaluate_models(viewer, ["ellipsoid"]).photographs
    1
    """
    chosen = [models] if isinstance(models, str | SkinModel | Automatic) else models
    return evaluate(
        pairs_of(viewer, layers), [models_of(viewer).detector(model) for model in chosen], **options
    )


def adopt_rho(viewer: ViewerModel, model: DetectorLike, rho: float) -> SkinModel | Automatic:
    """Give a model another boundary in every widget.

    Parameters
    ----------
    viewer : napari.Viewer
    model : "automatic", SkinModel, a name in the viewer, or saved model's path
    rho : float
        The most Phi that counts as skin.

    Returns
    -------
    SkinModel, or the automatic detector
        A built-in model stays as it is, and gets a tuned copy.

    Examples
    --------
    >>> ns.adopt_rho(viewer, "ellipsoid", 1.5).name
    'ellipsoid tuned'
    """
    if isinstance(model, Automatic) or model == AUTOMATIC:
        return models_of(viewer).tune_automatic(rho)
    tuned = models_of(viewer).get(model).with_rho(rho)
    name = f"{tuned.name} tuned" if tuned.name in BUILT_IN_MODELS else tuned.name
    return models_of(viewer).add(tuned.renamed(name), replace=True)
