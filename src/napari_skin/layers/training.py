"""Training and evaluating on a viewer's layers."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Labels

from napari_skin.errors import SkinError
from napari_skin.labelling.pairs import Pair
from napari_skin.layers.handles import Layer, Viewer, unwrap
from napari_skin.layers.labelling import is_skin_labelling
from napari_skin.layers.photo import RESULT_KEY, Photo, is_photograph
from napari_skin.layers.results import photograph_of
from napari_skin.layers.shelf import shelf_of
from napari_skin.models.base import SkinModel
from napari_skin.models.loading import ModelLike
from napari_skin.models.names import BUILT_IN_MODELS
from napari_skin.training.evaluation import evaluate
from napari_skin.training.fitting import train
from napari_skin.training.scores import Evaluation
from napari_skin.training.settings import EVALUATED_MODELS, Kind, Recipe

NO_LABELS = "No open photograph has labels. Label one with “Label skin”, or choose a folder."

LayerPair = tuple[Layer, Layer]
"""An Image layer and a Labels layer."""


def labelled_layers(viewer: Viewer) -> list[LayerPair]:
    """Each Labels layer with its photograph.

    One that the user made goes with the nearest photograph of its size below it, or else above it.
    """
    layers, pairs = list(unwrap(viewer).layers), []
    for position, labels in enumerate(layers):
        if not isinstance(labels, Labels):
            continue
        if RESULT_KEY in labels.metadata:
            image = photograph_of(viewer, labels)
        else:
            nearest = [*filter(is_photograph, (*reversed(layers[:position]), *layers[position:]))]
            # With none of its size, the nearest: training then says what is wrong.
            fitting = [c for c in nearest if c.level_shapes[0][-2:].tolist() == list(labels.data.shape[-2:])]
            image = next(iter(fitting or nearest), None)
        if image is not None:
            pairs.append((image, labels))
    return pairs


def is_users_own(labels: Layer) -> bool:
    """Whether a Labels layer is trained on unasked. Detected masks and segments are not."""
    return is_skin_labelling(labels) or RESULT_KEY not in labels.metadata


def pairs_of(viewer: Viewer, layers: Iterable[LayerPair] | None = None) -> list[Pair]:
    """A `Pair` for each plane, to be read on any thread."""
    if layers is None:
        layers = [pair for pair in labelled_layers(viewer) if is_users_own(pair[1])]
    pairs = []
    for image, labels in layers:
        photo, data = Photo.of(viewer, image), unwrap(labels).data
        if labels.multiscale:
            data = next((level for level in data if level.shape[-2:] == photo.layer_shape), data[0])
        whole = data.shape[:-2] == photo.stack_shape
        for plane in np.ndindex(photo.stack_shape) if whole else [photo.plane]:
            name = f"{labels.name}, plane {', '.join(map(str, plane))}" if plane else labels.name
            pairs.append(Pair(name, partial(_read, photo, plane, data, name), labels.name))
    if not pairs:
        raise SkinError(NO_LABELS)
    return pairs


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
    viewer: Viewer, kind: Kind = Recipe.kind, *, layers: Iterable[LayerPair] | None = None, **options: Any
) -> SkinModel:
    """`train` on (Image, Labels) ``layers``, by default all, and offer the model in every widget."""
    return shelf_of(viewer).add(train(pairs_of(viewer, layers), kind, **options))


def evaluate_models(
    viewer: Viewer,
    models: Iterable[ModelLike] = EVALUATED_MODELS,
    *,
    layers: Iterable[LayerPair] | None = None,
    **options: Any,
) -> Evaluation:
    """`evaluate` on (Image, Labels) ``layers``, by default all. ``models`` may name the viewer's own."""
    chosen = [models] if isinstance(models, str | SkinModel) else models
    return evaluate(pairs_of(viewer, layers), [shelf_of(viewer).get(model) for model in chosen], **options)


def adopt_rho(viewer: Viewer, model: ModelLike, rho: float) -> SkinModel:
    """Give a model this boundary in every widget. A built-in one stays, and gets a tuned copy."""
    tuned = shelf_of(viewer).get(model).with_rho(rho)
    name = f"{tuned.name} tuned" if tuned.name in BUILT_IN_MODELS else tuned.name
    return shelf_of(viewer).add(tuned.renamed(name), replace=True)
