"""What a layer's file says of its colours. napari's own reader ignores profiles and orientation, and ours
clips to sRGB."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Layer

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.errors import SkinError
from napari_skin.photos.capture import Capture
from napari_skin.photos.colour_management import is_srgb
from napari_skin.photos.profiles import Sensor
from napari_skin.photos.reading import capture_of, open_image_file, read_quietly
from napari_skin.photos.stored import BRIGHTEST_FLOAT, CHANNELS, ImageFile
from napari_skin.photos.suffixes import is_photograph

_DECODERS_DIFFER_BY = 2  # 8-bit levels


@dataclass(eq=False)
class FileColours:
    """Of a file that napari's reader opened. Edits to the layer are taken to be in the file's colours."""

    path: Path
    header: ImageFile
    _last: dict[tuple[Path, int], Capture]
    """Shared by a stack's files, so that only one plane is kept."""

    def capture(self, shown: Array) -> Capture:
        """Of one plane of the layer, H x W x channels, still lying as the file stores it."""
        header, name = self.header, self.path.name
        if shown.dtype.kind == "f":
            if not shown.max() <= BRIGHTEST_FLOAT:  # not the file's scale, so it is refused as any array is
                return Capture(shown)
        elif is_srgb(header.encoding) and not header.more_than_bytes:
            return capture_of(shown, header, name)
        key = self.path, zlib.crc32(np.ascontiguousarray(shown).data)
        if (capture := self._last.get(key)) is None:
            pixels = self._with_what_napari_dropped(shown)
            fits = pixels.shape[2] - CHANNELS[header.encoding.colours] in (0, 1)
            capture = capture_of(pixels, header, name) if fits else Capture(pixels)
            self._last.clear()
            self._last[key] = capture
        return capture

    def _with_what_napari_dropped(self, shown: Array) -> Array:
        """The file's low bits, palette or transparency, wherever the layer still matches the file."""
        if not self.header.more_than_bytes or shown.shape[:2] != self.header.shape:
            return shown
        with open_image_file(self.path) as stored:
            full = stored.decode().copy()
        if shown.shape[2] < 3 or full.shape[2] < 3:
            return full if full.shape[2] >= 3 else shown
        if shown.dtype != np.uint8:
            return shown
        difference = to_uint8(full)[..., : shown.shape[2]].astype(np.int16) - shown[..., : full.shape[2]]
        edited = (np.abs(difference) > (_DECODERS_DIFFER_BY if full.itemsize > 1 else 0)).any(axis=2)
        channels = difference.shape[2]
        full[edited, :channels] = shown[edited, :channels] * full.dtype.type(np.iinfo(full.dtype).max // 255)
        return full


@dataclass(eq=False)
class LayerFiles:
    """One file for the whole layer, or one for each plane along its first axis."""

    paths: list[Path]
    _files: dict[Path, FileColours | None] = field(default_factory=dict)
    _last: dict[tuple[Path, int], Capture] = field(default_factory=dict)

    def at(self, plane: tuple[int, ...]) -> FileColours | None:
        """None if the file is no photograph, or has gone."""
        path = self.paths[min(plane[0], len(self.paths) - 1) if plane else 0]
        if path not in self._files:
            found = None
            with suppress(SkinError), open_image_file(path) as header:
                if not isinstance(header.encoding.profile, Sensor):  # napari shows a raw file's preview
                    found = FileColours(path, replace(header, decode=lambda: np.empty(0)), self._last)
            self._files[path] = found
        return self._files[path]


_known: WeakKeyDictionary[Layer, LayerFiles | None] = WeakKeyDictionary()


def files_of(layer: Layer) -> LayerFiles | None:
    """None unless napari's own reader opened ``layer``."""
    if layer not in _known:
        source = layer.source
        while source.parent is not None and (original := cast(Any, source.parent)()) is not None:
            source = original.source  # of a duplicated layer
        is_napari = source.path is not None and source.reader_plugin == "napari"
        _known[layer] = (
            LayerFiles(_stacked_files(layer.data) or [Path(source.path or "")]) if is_napari else None
        )
    return _known[layer]


def _stacked_files(data: Any) -> list[Path]:
    """napari records only a stack's first path. The others are the arguments of the tasks that read its planes."""
    if not hasattr(data, "dask") or data.npartitions != len(data):
        return []
    from dask.core import flatten
    from dask.optimization import cull

    graph, paths = dict(data.dask), []
    for key in flatten(data.__dask_keys__()):
        tasks = cull(graph, [key])[0].values()
        given = [
            each
            for task in tasks
            for each in (task if isinstance(task, tuple) else getattr(task, "args", ()))
        ]
        paths += [
            Path(each)
            for each in given
            if isinstance(each, str) and is_photograph(each) and each not in graph
        ]
    return paths if len(paths) == len(data) else []


def recorded(path: Path, shown: Array) -> Capture:
    """The capture behind pixels that our reader gave, unless they or the file have changed since."""
    with suppress(SkinError, OSError):
        with open_image_file(path) as header:
            if shown.dtype == np.uint8 and is_srgb(header.encoding):
                return capture_of(shown, header, path.name)
        if np.array_equal((capture := _read_again(path, path.stat().st_mtime_ns)).srgb, shown):
            return capture
    return Capture(shown)


@lru_cache(maxsize=2)
def _read_again(path: Path, modified: int) -> Capture:
    return read_quietly(path)
