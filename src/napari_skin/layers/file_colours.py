"""Right colours for layers that napari's own reader opened, which ignores profiles and orientation."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Layer

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.errors import SkinError
from napari_skin.photos.colour_management import is_srgb, to_srgb
from napari_skin.photos.reading import open_image_file
from napari_skin.photos.stored import BRIGHTEST_FLOAT, CHANNELS, ImageFile

_DECODERS_DIFFER_BY = 2  # 8-bit levels


@dataclass
class FileColours:
    """What a layer's file says about its pixels. Edits to the layer are taken to be in the file's colours."""

    path: Path
    header: ImageFile
    _last: tuple[int, Array] | None = field(default=None, repr=False)

    @property
    def is_plain(self) -> bool:
        return is_srgb(self.header.encoding) and not self.header.more_than_bytes

    def to_srgb(self, shown: Array) -> Array:
        """The sRGB pixels of one plane of the layer, H x W x channels, still as the file stores them."""
        if shown.dtype.kind == "f":
            if not shown.max() <= BRIGHTEST_FLOAT:  # not the file's scale, so it is refused as any array is
                return shown
        elif self.is_plain:
            return shown
        checksum = zlib.crc32(np.ascontiguousarray(shown).data)
        last = self._last
        if last is None or last[0] != checksum:
            pixels, encoding = self._with_what_napari_dropped(shown), self.header.encoding
            fits = pixels.shape[2] - CHANNELS[encoding.colours] in (0, 1)
            last = self._last = checksum, to_srgb(pixels, encoding) if fits else pixels
        return last[1]

    def _with_what_napari_dropped(self, shown: Array) -> Array:
        """The file's low bits, palette or transparency, wherever the layer still matches the file."""
        if not self.header.more_than_bytes or shown.shape[:2] != self.header.shape:
            return shown
        with open_image_file(self.path) as stored:
            full = stored.decode()
        if shown.shape[2] < 3 or full.shape[2] < 3:
            return full if full.shape[2] >= 3 else shown
        if shown.dtype != np.uint8:
            return shown
        difference = to_uint8(full)[..., : shown.shape[2]].astype(np.int16) - shown[..., : full.shape[2]]
        edited = (np.abs(difference) > (_DECODERS_DIFFER_BY if full.itemsize > 1 else 0)).any(axis=2)
        channels = difference.shape[2]
        full[edited, :channels] = shown[edited, :channels] * full.dtype.type(np.iinfo(full.dtype).max // 255)
        return full


_known: WeakKeyDictionary[Layer, FileColours | None] = WeakKeyDictionary()


def file_colours(layer: Layer) -> FileColours | None:
    """None unless napari's own reader opened ``layer`` from a photograph file that is still there."""
    if layer not in _known:
        _known[layer] = _read_header(layer)
    return _known[layer]


def _read_header(layer: Layer) -> FileColours | None:
    source = layer.source
    while (
        source.parent is not None and (original := cast(Any, source.parent)()) is not None
    ):  # a duplicated layer
        source = original.source
    if source.path is None or source.reader_plugin != "napari":
        return None
    try:
        with open_image_file(source.path) as header:
            return FileColours(Path(source.path), header)
    except SkinError:
        return None
