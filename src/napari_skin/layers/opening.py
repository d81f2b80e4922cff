"""Photographs into napari: the reader, the sample, and the scripted call."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

from napari.components import ViewerModel
from napari.layers import Image

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import white_of
from napari_skin.errors import SkinError
from napari_skin.layers.marks import unwrap
from napari_skin.layers.photo import PATH_KEY
from napari_skin.photos.reading import read_image
from napari_skin.photos.sample import sample_path
from napari_skin.photos.walking import find_photographs
from napari_skin.types import PathLike

LayerData = tuple[Array, dict[str, Any], str]

MOST_OPENED_AT_ONCE = 50


def add_photograph(viewer: ViewerModel, path: PathLike, pixels: Array | None = None) -> Image:
    """Add a file as an Image layer. Pass its ``pixels`` if a background job has read them already."""
    data, settings, _ = _layer_data(path, read_image(path) if pixels is None else pixels)
    return cast(Image, unwrap(viewer).add_image(data, **settings))


def open_photographs(viewer: ViewerModel, paths: PathLike | Iterable[PathLike]) -> list[Image]:
    """Add photographs as upright, colour-managed layers.

    Parameters
    ----------
    viewer : napari.Viewer
    paths : path or list of paths
        Files, and folders to search: 50 photographs at most.

    Returns
    -------
    list of Image layers

    Examples
    --------
    >>> ns.open_photographs(viewer, ns.sample_path())[0].data.shape
    (512, 512, 3)
    """
    return [add_photograph(viewer, path) for path in paths_to_open(paths)]


def paths_to_open(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    listing, named = find_photographs(paths), {Path(path).expanduser() for path in paths}
    listing.photographs += [twin for twin in listing.twins if twin.path in named]
    if listing.faults or not listing.photographs:
        raise SkinError("\n".join(listing.faults) or "There are no photographs there.")
    if len(listing.photographs) > MOST_OPENED_AT_ONCE:
        raise SkinError(
            f"That is {len(listing.photographs)} photographs, and at most {MOST_OPENED_AT_ONCE} open at once. "
            "Choose some of them, or browse the folder with Find faces or Label skin."
        )
    return [found.path for found in listing.photographs]


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]]:
    """napari's hook, for the formats that it cannot open itself."""
    return _read


def sample() -> list[LayerData]:
    """napari's hook for File > Open Sample."""
    return _read(sample_path())


def _read(paths: PathLike | list[str]) -> list[LayerData]:
    return [
        _layer_data(p, read_image(p)) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _layer_data(path: PathLike, pixels: Array) -> LayerData:
    settings = {
        "name": Path(path).name,
        "rgb": True,
        "contrast_limits": (0, white_of(pixels.dtype)),
        "metadata": {PATH_KEY: str(Path(path).expanduser().absolute())},
    }
    return pixels, settings, "image"
