"""One plane of an Image layer as an upright sRGB photograph, and the way back to the layer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer
from napari.utils.transforms import CompositeAffine
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import as_dask, check_image
from napari_skin.errors import SkinError
from napari_skin.layers.current import current_if_any
from napari_skin.layers.file_colours import FileColours, LayerFiles, files_of, recorded
from napari_skin.layers.marks import meant_photograph, unwrap
from napari_skin.photos.capture import Capture
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.stored import CHANNELS, MAX_PIXELS
from napari_skin.types import Progress, no_progress

PATH_KEY = "napari-skin path"
"""In a layer's metadata, the file that we read it from."""
NO_PHOTOGRAPH = "Open a photograph to begin."

AnyLayer = TypeVar("AnyLayer", bound=Layer)
Plane = tuple[int, ...]
"""An index on each axis before the rows."""
Part = tuple[int, int, int]
"""The first row and column on the layer, and how many of its pixels lie along one of the result's."""

_LARGEST_WHOLE_PYRAMID = 50_000_000
_COARSE_PIXELS = 4_200_000


def layer_named(viewer: ViewerModel, layer: Layer | str, kind: type[AnyLayer]) -> AnyLayer:
    """``layer``, given itself or by name."""
    layer = {c.name: c for c in viewer.layers}.get(layer, layer) if isinstance(layer, str) else layer
    if isinstance(layer, str):
        raise SkinError(f"There is no layer named {layer!r}.")
    if not isinstance(found := unwrap(layer), kind):
        article = "an" if kind is Image else "a"
        raise SkinError(
            f"{getattr(layer, 'name', type(layer).__name__)} is not {article} {kind.__name__} layer."
        )
    return found


def photograph_layer(viewer: ViewerModel, layer: Layer | str | None = None) -> Image:
    """By default, the `meant_photograph`."""
    current = current_if_any(viewer)
    if layer is None and (layer := meant_photograph(viewer, current.layer if current else None)) is None:
        raise SkinError(NO_PHOTOGRAPH)
    return layer_named(viewer, layer, Image)


@dataclass(frozen=True, eq=False)
class Photo:
    """Make one with `Photo.of`, which is quick, on the main thread. Read `pixels` on any thread.

    Arrays and positions are upright, as `read_image` would give them, unless they are "on the layer".
    Of a large pyramid, the photograph is a coarse level.
    """

    layer: Image
    levels: tuple[Any, ...]
    """The layer's data, finest first, each (..., H, W, channels) and maybe lazy."""
    level: int
    plane: Plane
    files: LayerFiles | None

    @classmethod
    def of(cls, viewer: ViewerModel, layer: Layer | str | None = None) -> Self:
        """The plane that the viewer shows of `photograph_layer`."""
        layer = photograph_layer(viewer, layer)
        files = files_of(layer)
        levels = tuple(layer.data) if layer.multiscale else (layer.data,)
        if not layer.rgb:
            levels = tuple(_with_channels_last(data, files.at(()) if files else None) for data in levels)
        areas = [math.prod(data.shape[-3:-1]) for data in levels]
        limit = _LARGEST_WHOLE_PYRAMID if areas[0] <= _LARGEST_WHOLE_PYRAMID else _COARSE_PIXELS
        level = next((i for i, area in enumerate(areas) if area <= limit), len(areas) - 1)
        position = layer.world_to_data(unwrap(viewer).dims.point) if levels[0].ndim > 3 else ()
        sizes = levels[0].shape[:-3]
        plane = tuple(
            min(max(round(float(at)), 0), size - 1) for at, size in zip(position, sizes, strict=False)
        )
        return cls(layer, levels, level, plane, files)

    @property
    def file(self) -> FileColours | None:
        """This plane's, if napari's own reader opened it."""
        return None if self.files is None else self.files.at(self.plane)

    @property
    def orientation(self) -> Orientation:
        if (file := self.file) is None:
            return Orientation()
        turn, stored = file.header.orientation, file.header.shape
        is_turned_already = stored != self.levels[0].shape[-3:-1] == turn.upright_shape(stored)
        return Orientation() if is_turned_already else turn

    @property
    def stack_shape(self) -> tuple[int, ...]:
        """The sizes of the axes before the rows; empty for a single picture."""
        return tuple(self.levels[0].shape[:-3])

    @property
    def layer_shape(self) -> tuple[int, int]:
        """The height and width on the layer."""
        height, width = self.levels[self.level].shape[-3:-1]
        return height, width

    @property
    def shape(self) -> tuple[int, int]:
        """The upright height and width."""
        return self.orientation.upright_shape(self.layer_shape)

    @property
    def path(self) -> Path | None:
        """The file that the layer came from, if any."""
        path = self.layer.metadata.get(PATH_KEY) or (self.file and self.file.path)
        return Path(path) if path else None

    @cached_property
    def pixels(self) -> Array:
        """Upright sRGB, maybe a view of the layer's own data."""
        return self.orientation.upright(self.to_srgb(self._stored))

    @cached_property
    def capture(self) -> Capture:
        """`pixels`, with what the file holds beyond sRGB."""
        pixels = self.pixels
        if self.file is None:
            return recorded(self.path, pixels) if self.path and not self.plane else Capture(pixels)
        capture = self.file.capture(self._stored)
        return (
            capture.turned(self.orientation)
            if capture.name and capture.shape == self.to_layer(pixels).shape
            else Capture(pixels)
        )

    @cached_property
    def _stored(self) -> Array:
        if math.prod(self.shape) > MAX_PIXELS:
            raise SkinError(
                f"{self.layer.name} is over {MAX_PIXELS // 10**6} megapixels. Add it as a pyramid."
            )
        data = self.levels[self.level]
        return np.asarray(data[self.plane_in(data)] if self.plane else data)

    def plane_in(self, level: Any) -> tuple[int, ...]:
        """This plane's index in one of `levels`, which may have fewer planes."""
        sizes = zip(self.plane, level.shape, self.stack_shape, strict=False)
        return tuple(index * size // full for index, size, full in sizes)

    def to_srgb(self, block: Array) -> Array:
        """The sRGB of H x W x channels of the layer's own data, not turned."""
        try:
            colours = block if self.file is None else self.file.capture(block).srgb
            if colours.shape[2] < 3:  # grey, whatever its range, has no colour to keep
                return np.broadcast_to(np.uint8(128), (*colours.shape[:2], 3))
            return check_image(colours)
        except SkinError as error:
            raise SkinError(f"{self.layer.name}: {error}") from error

    def planes(self, all_planes: bool) -> list[Plane]:
        """Every plane of the stack, or only this one."""
        return list(np.ndindex(self.stack_shape)) if all_planes else [self.plane]

    def each_plane(self, all_planes: bool, progress: Progress = no_progress) -> Iterator[Self]:
        """Each plane's pixels are let go when it is done."""
        for done, plane in enumerate(planes := self.planes(all_planes)):
            progress(done, len(planes))
            yield self.at_plane(plane)

    def at_plane(self, plane: Plane) -> Self:
        """Another plane. This one gives itself, with the pixels that it has read."""
        return self if plane == self.plane else replace(self, plane=plane)

    def to_layer(self, upright: Array) -> Array:
        """A view of an upright array as it lies on the layer."""
        return self.orientation.stored(upright)

    def from_layer(self, data: ArrayLike) -> Array:
        """This plane of a result layer's data, upright: a view, if the data is in memory.

        The data may cover the whole stack, this plane alone, or have only rows and columns.
        """
        array: Any = data
        sizes = array.shape[:-2]
        if tuple(array.shape[-2:]) != self.layer_shape or len(sizes) not in (0, len(self.plane)):
            expected = (*self.stack_shape, *self.layer_shape)
            raise SkinError(f"The labels have shape {array.shape}, but {self.layer.name} has {expected}.")
        plane = tuple(min(index, size - 1) for index, size in zip(self.plane, sizes, strict=False))
        return self.orientation.upright(np.asarray(array[plane] if plane else array))

    def pixel_at(self, world_position: ArrayLike) -> tuple[int, int] | None:
        """The upright (row, column) under a mouse event's position, or None outside the picture."""
        on_level = np.asarray(self.layer.world_to_data(world_position))[-2:] + 0.5
        row, column = np.floor(on_level / self._zoom(self.layer_shape)).tolist()
        row, column = self.orientation.upright_point(row, column, self.layer_shape)
        return (int(row), int(column)) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def box_on_layer(self, bbox: tuple[float, float, float, float]) -> Array:
        """An upright (min_row, min_col, max_row, max_col) as the four corners of a Shapes rectangle."""
        top, left, bottom, right = (edge - 0.5 for edge in bbox)
        return self.points_on_layer([(top, left), (top, right), (bottom, right), (bottom, left)])

    def points_on_layer(self, upright: ArrayLike) -> Array:
        """N upright (row, column) positions as the vertices of a shape."""
        points = [
            self.orientation.stored_point(row, column, self.layer_shape)
            for row, column in np.asarray(upright)
        ]
        return np.array([(*(0 for _ in self.plane), *point) for point in points])

    def points_from_layer(self, vertices: Array) -> Array:
        return np.array(
            [self.orientation.upright_point(row, column, self.layer_shape) for *_, row, column in vertices]
        )

    def transforms(
        self, *, whole_stack: bool = False, size: tuple[int, ...] | None = None, part: Part | None = None
    ) -> dict[str, Any]:
        """Layer arguments that lay a result over the photograph: over this plane, or over the stack.

        ``size`` is the result's height and width, if they are not `layer_shape`. Or it shows only a ``part``.
        """
        layer = self.layer
        axes = np.r_[: len(self.plane), layer.ndim - 2 : layer.ndim].astype(np.intp)
        square = np.ix_(axes, axes)
        zoom = np.r_[np.ones(len(self.plane)), self._zoom(size or self.layer_shape)]
        offset = np.r_[np.zeros(len(self.plane)) if whole_stack else self.plane, (zoom[-2:] - 1) / 2]
        if part is not None:
            offset[-2:] += zoom[-2:] * (np.array(part[:2]) + (part[2] - 1) / 2)
            zoom[-2:] *= part[2]
        linear = CompositeAffine(
            layer.scale, layer.translate, rotate=layer.rotate, shear=layer.shear
        ).linear_matrix
        kept = np.r_[axes, layer.ndim]
        return {
            "scale": np.asarray(layer.scale)[axes] * zoom,
            "translate": np.asarray(layer.translate)[axes] + linear[square] @ offset,
            "rotate": layer.rotate[square],
            "shear": layer.shear if len(axes) == layer.ndim else np.zeros(1),
            "affine": layer.affine.affine_matrix[np.ix_(kept, kept)],
            "units": tuple(layer.units[axis] for axis in axes),
        }

    def _zoom(self, size: tuple[int, ...]) -> Array:
        return np.asarray(np.divide(self.levels[0].shape[-3:-1], size))


def _with_channels_last(data: Any, file: FileColours | None) -> Any:
    """napari takes a TIFF stored plane by plane for a stack of grey pictures."""
    if file is not None and data.ndim == 3 and data.shape[1:] == file.header.shape:
        colours = CHANNELS[file.header.encoding.colours]
        if colours > 1 and len(data) - colours in (0, 1):
            return np.moveaxis(np.asarray(data), 0, 2)
    return (data if isinstance(data, np.ndarray) else as_dask(data))[..., None]
