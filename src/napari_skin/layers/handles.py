"""napari's objects, as this package holds them."""

from typing import Any, TypeAlias

Viewer: TypeAlias = Any
"""A `napari.Viewer` or `ViewerModel`."""
Layer: TypeAlias = Any
"""Any of `napari.layers`."""


def unwrap(handle: Any) -> Any:
    """The object behind the proxy that napari hands to plugins, so that it has one identity."""
    return getattr(handle, "__wrapped__", handle)
