"""Every model's overlay side by side, in napari's grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from napari.components import ViewerModel
from napari.layers import Image, Layer

from napari_skin.arrays import Array
from napari_skin.defaults import AUTOMATIC
from napari_skin.detection.detectors import DetectorLike
from napari_skin.layers.current import current_if_any
from napari_skin.layers.marks import RESULT_KEY, unwrap
from napari_skin.layers.overlays import OverlayMaker
from napari_skin.layers.photo import Photo
from napari_skin.layers.probability import overlay_maker
from napari_skin.layers.registry import models_of
from napari_skin.layers.results import find_result, on_plane, remove_layers, role_of, show_result
from napari_skin.photos.overlay import draw_overlay
from napari_skin.types import Progress, no_progress

_ROLE = "comparison "
_TILE_SIDE = 1280


@dataclass(frozen=True)
class Tile:
    """A photograph under one model's probability. A grid cell shows one layer, so the two are one picture."""

    photo: Photo
    model_name: str
    share: float
    monochrome: bool
    picture: Array


def compare_models(
    viewer: ViewerModel,
    layer: Layer | str | None = None,
    models: Iterable[DetectorLike] | None = None,
    *,
    rho: float | None = None,
) -> list[Image]:
    """Lay models' overlays side by side, until `end_comparison`. None heeds saved work, to be fair.

    Parameters
    ----------
    viewer : napari.Viewer
    layer : Image layer or its name, optional
        By default, the current photograph.
    models : list of SkinModel, built-in names, or saved models' paths, optional
        By default, all.
    rho : float, optional
        The most Phi that counts as skin; by default, the model's own.

    Returns
    -------
    list of Image layers
        One for each model.

    Examples
    --------
    >>> len(ns.compare_models(viewer, models=["ellipse", "ellipsoid"]))
    2
    """
    return [add_tile(viewer, tile) for tile in draw_tiles(comparison_makers(viewer, layer, models), rho)]


def comparison_makers(
    viewer: ViewerModel, layer: Layer | str | None, models: Iterable[DetectorLike] | None = None
) -> list[OverlayMaker]:
    chosen = [AUTOMATIC, *models_of(viewer).names] if models is None else models
    photo = Photo.of(viewer, layer)
    return [overlay_maker(viewer, photo, model, use_work=False) for model in chosen]


def draw_tiles(
    makers: Sequence[OverlayMaker], rho: float | None, progress: Progress = no_progress
) -> list[Tile]:
    tiles = []
    for done, maker in enumerate(makers):
        progress(done, len(makers))
        overlay = maker.make(rho)
        picture = draw_overlay(maker.photo.pixels, overlay.probability, _TILE_SIDE)
        tiles.append(Tile(maker.photo, overlay.model_name, overlay.share, overlay.monochrome, picture))
    return tiles


def add_tile(viewer: ViewerModel, tile: Tile) -> Image:
    """The first tile hides the other layers and turns the grid on."""
    viewer = unwrap(viewer)
    grid, before = viewer.canvas.grid, None
    if not is_comparing(viewer):
        hidden = [layer for layer in viewer.layers if layer.visible]
        before = {"hidden": [str(layer.unique_id) for layer in hidden], "grid": grid.model_dump()}
        for layer in hidden:
            layer.visible = False
    is_new = find_result(viewer, tile.photo.layer, _ROLE + tile.model_name, Image) is None
    data = on_plane(tile.photo, tile.picture)
    shown = show_result(
        viewer, tile.photo, _ROLE + tile.model_name, Image, data, name=tile.model_name, rgb=True
    )
    shown.name = f"{tile.share:.0%} skin by {tile.model_name}"
    shown.name_overlay.update({"visible": True, "position": "top_left", "font_size": 5.5})
    if before is not None:
        shown.metadata[RESULT_KEY]["before"] = before
        grid.update({"enabled": True, "stride": 1, "shape": (-1, -1), "spacing": 4})
    if is_new:
        viewer.reset_view()
    return shown


def is_comparing(viewer: ViewerModel) -> bool:
    return bool(_tiles(viewer))


def end_comparison(viewer: ViewerModel) -> None:
    """Remove the side-by-side layers, and show what was there before.

    Parameters
    ----------
    viewer : napari.Viewer

    Examples
    --------
    >>> tiles = ns.compare_models(viewer, models=["ellipse"])
    >>> ns.end_comparison(viewer)
    >>> len(viewer.layers)
    1
    """
    viewer, tiles = unwrap(viewer), _tiles(viewer)
    if not tiles:
        return
    marks = (tile.metadata[RESULT_KEY] for tile in tiles)
    before: Any = next(
        (mark["before"] for mark in marks if "before" in mark), {"hidden": [], "grid": {"enabled": False}}
    )
    viewer.canvas.grid.update(before["grid"])
    remove_layers(viewer, tiles)
    for layer in viewer.layers:
        if str(layer.unique_id) in before["hidden"]:
            layer.visible = True
    if current := current_if_any(viewer):  # another photograph may have been chosen meanwhile
        current.tidy()
    viewer.reset_view()


def _tiles(viewer: ViewerModel) -> list[Layer]:
    return [layer for layer in unwrap(viewer).layers if str(role_of(layer)).startswith(_ROLE)]
