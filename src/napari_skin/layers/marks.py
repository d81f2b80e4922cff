"""Telling photographs from results, and whose each result is."""

from typing import TypeGuard, TypeVar

from napari.components import ViewerModel
from napari.layers import Image, Layer

RESULT_KEY = "napari-skin"
"""In a layer's metadata, marks it as one of our results."""


Handle = TypeVar("Handle")


def unwrap(handle: Handle) -> Handle:
    """The object behind the proxy that napari hands to plugins, so that it has one identity."""
    return getattr(handle, "__wrapped__", handle)


def is_photo_layer(layer: Layer) -> TypeGuard[Image]:
    """Whether ``layer`` is an image of the user's, not a result."""
    return isinstance(unwrap(layer), Image) and RESULT_KEY not in layer.metadata


def photograph_of(viewer: ViewerModel, result: Layer) -> Layer | None:
    """The photograph that a result belongs to, if it is still open."""
    if (owner := result.metadata.get(RESULT_KEY, {}).get("image")) is None:
        return None
    return next((layer for layer in unwrap(viewer).layers if str(layer.unique_id) == owner), None)


def meant_photograph(viewer: ViewerModel, current: Layer | None) -> Image | None:
    """The selected photograph or the selected result's, or else ``current`` if it is open, or the top one."""
    layers = unwrap(viewer).layers
    active = layers.selection.active
    wanted = (active, None if active is None else photograph_of(viewer, active), current, *reversed(layers))
    return next(
        (layer for layer in wanted if layer is not None and layer in layers and is_photo_layer(layer)), None
    )
