"""A photograph's skin probability, worked out on any thread and ready to become a layer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy import float32 as f32

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.pixels import as_dask, map_lazily
from napari_skin.defaults import BOUNDARY
from napari_skin.detection.detectors import Detector, Scorer, skin_share
from napari_skin.errors import SkinError
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.layers.photo import Photo, Plane
from napari_skin.layers.results import on_plane
from napari_skin.types import Progress, no_progress

_LARGEST_MASK = 4 << 30


@dataclass(frozen=True)
class Overlay:
    photo: Photo
    model_name: str
    probability: Floats
    """Upright, of the plane that is shown."""
    share: float
    monochrome: bool
    data: Any
    """For the layer: an array, or a pyramid of lazy ones."""
    whole_stack: bool
    work: str
    """What of the user's work shaped it, in words."""


class OverlayMaker:
    """Makes one photograph's overlay under one detector, at any rho."""

    def __init__(
        self, photo: Photo, detector: Detector, corrections: Callable[[Plane], Corrections] = lambda _: NONE
    ) -> None:
        self.photo = photo
        self._detector = detector
        self._read_corrections = corrections

    def make(
        self,
        rho: float | None = None,
        *,
        all_planes: bool = False,
        as_mask: bool = False,
        progress: Progress = no_progress,
    ) -> Overlay:
        """``as_mask`` makes its data bool, and holds it in memory so that it can be edited."""
        photo, whole_stack = self.photo, all_planes and bool(self.photo.plane)
        probability = self._scorer.probability(rho)
        data: Any
        if as_mask and whole_stack:
            data = self._stack(rho, probability, progress, as_mask=True)
        elif as_mask:
            data = np.greater_equal(on_plane(photo, probability), BOUNDARY, order="C")
        elif photo.layer.multiscale:
            data = self._pyramid(rho, whole_stack)
        elif not whole_stack:
            data = on_plane(photo, probability)
        elif isinstance(photo.levels[0], np.ndarray):
            data = self._stack(rho, probability, progress)
        else:
            data = self._lazy_stack(rho)
        share, work = skin_share(probability), self._corrections.on_the_mask
        return Overlay(
            photo, self._detector.name, probability, share, self._scorer.monochrome, data, whole_stack, work
        )

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.photo.pixels, self._detector, self._corrections)

    @cached_property
    def _corrections(self) -> Corrections:
        return self._read_corrections(self.photo.plane)

    def _scorer_at(self, plane: tuple[int, ...]) -> Scorer:
        return (
            self._scorer
            if plane == self.photo.plane
            else Scorer(self.photo.at_plane(plane).pixels, self._detector, self._read_corrections(plane))
        )

    def _on_layer(self, rho: float | None, plane: tuple[int, ...]) -> Floats:
        return self.photo.at_plane(plane).to_layer(self._scorer_at(plane).probability(rho))

    def _stack(self, rho: float | None, shown: Floats, progress: Progress, *, as_mask: bool = False) -> Array:
        shape = *self.photo.stack_shape, *self.photo.layer_shape
        if as_mask and math.prod(shape) > _LARGEST_MASK:
            raise SkinError(
                f"A mask of all planes cannot pass {_LARGEST_MASK >> 30} GB. Make one for the shown plane."
            )
        data: Array = np.empty(shape, np.bool_ if as_mask else f32)
        for part in self.photo.each_plane(True, progress):
            scores = part.to_layer(shown) if part is self.photo else self._on_layer(rho, part.plane)
            data[part.plane] = scores >= BOUNDARY if as_mask else scores
        return data

    def _lazy_stack(self, rho: float | None) -> Any:
        def score(block_id: tuple[int, ...]) -> Floats:
            return self._on_layer(rho, block_id[:-2])[(None,) * len(self.photo.plane)]

        chunks = (*((1,) * size for size in self.photo.stack_shape), *zip(self.photo.layer_shape))
        return map_lazily(score, chunks=chunks, dtype=f32)

    def _pyramid(self, rho: float | None, whole_stack: bool) -> list[Any]:
        photo, depth = self.photo, len(self.photo.plane)
        scorer_at = lru_cache(maxsize=4)(self._scorer_at)

        def score(block: Array, block_info: Any) -> Floats:
            *planes, rows, columns, _ = block_info[0]["array-location"]
            *sizes, height, width, _ = block_info[0]["shape"]
            spans = zip(planes, sizes, photo.stack_shape, strict=True)
            plane = tuple(at * full // size for (at, _), size, full in spans) if whole_stack else photo.plane
            extent = (rows[0] / height, columns[0] / width, rows[1] / height, columns[1] / width)
            return scorer_at(plane).probability(rho, photo.to_srgb(block[(0,) * depth]), extent)[
                (None,) * depth
            ]

        pyramid = []
        for level in photo.levels:
            tiles = as_dask(level)
            if not whole_stack:
                tiles = tiles[tuple(slice(index, index + 1) for index in photo.plane_in(level))]
            tiles = tiles.rechunk({**dict.fromkeys(range(depth), 1), tiles.ndim - 1: -1})
            pyramid.append(
                map_lazily(score, tiles, chunks=tiles.chunks[:-1], dtype=f32, drop_axis=tiles.ndim - 1)
            )
        return pyramid
