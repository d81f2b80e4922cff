"""Writing a corrected copy of one file."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import as_integers, packed, white_of
from napari_skin.correction.codec import codec_for
from napari_skin.correction.correction import Correction
from napari_skin.detection.soft import SkinWeights
from napari_skin.errors import SkinError
from napari_skin.photos.capture import Capture
from napari_skin.photos.colour_management import is_srgb
from napari_skin.photos.metadata import sidecar_of
from napari_skin.photos.profiles import RgbSpace
from napari_skin.photos.reading import open_image_file, read_quietly
from napari_skin.photos.rewriting import as_png, rewritten
from napari_skin.runtime.files import write_bytes
from napari_skin.runtime.marks import is_written_photograph, write_photograph
from napari_skin.runtime.threads import map_bands

_WIDE = RgbSpace((0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), gamma=1.8)
"""ProPhoto RGB, which holds all that a camera or a press gives."""


def corrected_file(
    path: Path, capture: Capture, correction: Correction | None, weights: SkinWeights | None
) -> tuple[bytes, str]:
    """Its content, and ".png" if it could not keep its format. With nothing to do, it is the original's."""
    original = path.read_bytes()
    if correction is None or weights is None or not (correction.strength * correction.move).any():
        return original, ""
    encoding, pixels = capture.encoding, capture.pixels
    profile = None if is_srgb(encoding) else encoding.profile
    if (
        encoding.colours == "rgb"
        and not encoding.premultiplied
        and codec_for(profile, 255 if pixels.itemsize == 1 else 65535)
    ):
        upright = correction.render(pixels, profile, weights)
        with open_image_file(path) as header:
            stored = packed(header.orientation.stored(upright))
        if (content := rewritten(original, stored, encoding.profile)) is not None:
            return content, ""
        if upright.dtype.kind == "u":
            return as_png(original, upright, encoding.profile, capture.shot.time), ".png"
    return as_png(
        original, correction.render(_widened(capture), _WIDE, weights), _WIDE, capture.shot.time
    ), ".png"


def _widened(capture: Capture) -> Array:
    out = np.empty(capture.shape, np.uint16)
    matrix = np.linalg.inv(_WIDE.to_linear(np.eye(3))).astype(np.float32)

    def fill(rows: slice) -> None:
        band, written = (
            capture.pixels[rows].reshape(-1, capture.pixels.shape[2]),
            out[rows].reshape(-1, out.shape[2]),
        )
        light = np.einsum("ni,ij->nj", capture.light(band), matrix)
        written[:, :3] = light.clip(0, 1) ** np.float32(1 / _WIDE.gamma) * 65535 + 0.5
        if capture.has_alpha:
            written[:, 3] = band[:, -1] * (65535 / white_of(band.dtype))

    map_bands(fill, *out.shape[:2])
    return out


def write_copy(
    source: Path | None, path: Path, content: bytes, *, overwrite: bool, keeps_format: bool
) -> None:
    """Never over the ``source``. Its sidecar goes along, if the copy lies as it does."""
    refuse_original(source, path)
    if os.path.lexists(path) and not overwrite and not (path.is_file() and is_written_photograph(path)):
        raise SkinError(
            f"{path} is kept, since it was edited or is not napari-skin's. To replace it, use --overwrite."
        )
    write_photograph(path, content)
    if (
        keeps_format
        and source is not None
        and not os.path.lexists(beside := path.with_name(f"{path.name}.xmp"))
        and (sidecar := sidecar_of(source))
    ):
        write_bytes(beside, sidecar.read_bytes())


def refuse_original(source: Path | None, path: Path) -> None:
    with suppress(OSError):
        if source is not None and path.samefile(source):
            raise SkinError(
                f"{path} is the original, which is never replaced. Choose another name or folder."
            )


def save_corrected(source: Path | None, pixels: Array, correction: Correction, path: Path) -> Path:
    """The ``pixels`` that are on show, to a name that a save dialog has agreed. Return the name that it got.

    If they are the ``source``'s own, the copy has its format and metadata.
    """
    weights, capture = correction.weights_for(pixels), None if source is None else read_quietly(source)
    if source is not None and capture is not None and np.array_equal(capture.srgb, pixels):
        content, ending = corrected_file(source, capture, correction, weights)
    else:
        corrected = correction.render(pixels, None, weights)
        content, ending = as_png(b"", np.array(as_integers(corrected)), None), ".png"
    suffix = ending or (source.suffix if source else "")
    spellings = ({".jpg", ".jpeg"}, {".tif", ".tiff"}, {suffix.lower()})
    named = (
        path
        if any({suffix.lower(), path.suffix.lower()} <= same for same in spellings)
        else Path(f"{path}{suffix}")
    )
    refuse_original(source, path)
    write_copy(source, named, content, overwrite=named == path, keeps_format=not ending)
    return named
