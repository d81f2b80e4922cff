"""Reading skin masks as people save them."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, PngImagePlugin

from napari_skin.arrays import Array
from napari_skin.errors import SkinError, SkinWarning
from napari_skin.labelling.classes import CLASS_COLOURS, NOT_SKIN, SKIN, UNLABELLED
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.reading import open_image_file
from napari_skin.types import PathLike

UNSURE = 128

_MARGIN = 40  # levels that compression or a soft edge may move a pixel from black or from the mask's colour
_PNG_WITH_PALETTE = 3
_HOW_TO = "Save it with white for skin and black for the rest"


def read_mask(path: PathLike, photograph: PathLike | None = None) -> NDArray[np.uint8]:
    """Read a mask file as labels. docs/formats/labels.md lists the forms.

    Parameters
    ----------
    path : path
    photograph : path, optional
        Its photograph, against which the mask is checked for size and turned upright.

    Returns
    -------
    (H, W) uint8 array
        1 skin, 2 not skin, and 0 where a lossless file says 128 (unsure).

    Examples
    --------
    >>> import PIL.Image
    >>> PIL.Image.fromarray(np.uint8([[255, 0, 128]])).save("mask.png")
    >>> ns.read_mask("mask.png").tolist()
    [[1, 2, 0]]
    """
    with open_image_file(path) as stored:
        pixels = stored.orientation.upright(stored.decode())
        if stored.encoding.colours not in ("gray", "rgb"):
            raise SkinError("a mask must be grey or RGB")
        with Path(path).expanduser().open("rb") as file:
            head = file.read(1024)
            if head.startswith(b"\x89PNG") and head[25] == _PNG_WITH_PALETTE and not pixels.any():
                file.seek(0)  # a script that sets no palette leaves every index black
                pixels = stored.orientation.upright(
                    np.atleast_3d(np.asarray(PngImagePlugin.PngImageFile(file)))
                )
        labels = _to_labels(pixels, _is_lossy(head))
    return labels if photograph is None else aligned(labels, path, stored.orientation, photograph)


def labels_from_mask(mask: ArrayLike) -> NDArray[np.uint8]:
    """Turn a mask array, in which 0 means not skin, into labels.

    Parameters
    ----------
    mask : (H, W) or (H, W, 3) array of bool, 0 and 1, or 0 and 255

    Returns
    -------
    (H, W) uint8 array
        1 skin, 2 not skin, and 0 where the mask says 128.

    Examples
    --------
    >>> ns.labels_from_mask([[True, False]]).tolist()
    [[1, 2]]
    """
    pixels = np.asarray(mask)
    try:
        if not pixels.size or pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] > 4:
            raise SkinError(f"its shape is {pixels.shape}, not H x W")
        return _to_labels(np.atleast_3d(pixels), lossy=False)
    except SkinError as error:
        raise SkinError(f"The mask cannot be used: {error}.") from None


def _is_lossy(head: bytes) -> bool:
    return head.startswith(b"\xff\xd8") or head[4:8] == b"ftyp" or (head[8:12] == b"WEBP" and b"VP8 " in head)


def _to_labels(pixels: Array, lossy: bool) -> NDArray[np.uint8]:
    pixels = _as_bytes(pixels)
    colours = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    if colours.shape[2] == 3 and not lossy and (own := _own_labels(colours)) is not None:
        return own
    level, coloured = _brightness(colours)
    if pixels.shape[2] in (2, 4) and not (alpha := pixels[..., -1]).all():
        # Strokes on a transparent sheet are skin, unless some are black and some are not.
        painted = level[alpha == alpha.max()]
        level = alpha if painted.min() == painted.max() else np.where(alpha > 0, level, np.uint8(0))
    picture = Image.fromarray(np.ascontiguousarray(level))
    return np.array(picture.point(_classes(np.array(picture.histogram()), lossy, coloured).tolist()))


def _as_bytes(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    lowest, highest = float(pixels.min()), float(pixels.max())
    if not 0 <= lowest <= highest <= 65535:
        raise SkinError(f"its values run from {lowest:g} to {highest:g}. {_HOW_TO}")
    fractions = pixels.dtype.kind == "f" and highest <= 1
    if highest > 255:  # a class number of 1 must not be rounded away
        return np.asarray(np.maximum(np.rint(pixels / 257), pixels > 0), np.uint8)
    return np.asarray(np.rint(pixels * (255 if fractions else 1)), np.uint8)


def _own_labels(colours: Array) -> NDArray[np.uint8] | None:
    """Saved labels that were copied among masks are known by their palette, and keep their meaning."""
    if not set(np.unique(colours[::16, ::16, 1]).tolist()) <= {0, *(c[1] for c in CLASS_COLOURS.values())}:
        return None
    labels = np.zeros(colours.shape[:2], np.uint8)
    for value, colour in CLASS_COLOURS.items():
        labels[(colours == colour).all(axis=2)] = value
    return labels if labels.any() and not colours[labels == UNLABELLED].any() else None


def _brightness(colours: Array) -> tuple[Array, bool]:
    """One level for each pixel, and whether the mask is drawn in a colour, such as red on black."""
    if colours.shape[2] == 1:
        return colours[..., 0], False
    red, green, blue = np.moveaxis(colours, 2, 0)
    level, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    if (level == least).all():
        return level, False
    lit = colours[level > level.max() // 2]
    sample = lit[:: max(1, len(lit) // 10_000)].astype(float)
    hues = 255 * sample / sample.max(axis=1, keepdims=True)
    usual = np.median(hues, axis=0)
    if (np.abs(hues - usual).max(axis=1) > 2 * _MARGIN).mean() > 0.02:
        raise SkinError(f"it has several colours, so it is unclear which is skin. {_HOW_TO}")
    return level, bool(np.ptp(usual) > _MARGIN)


def _classes(counts: Array, lossy: bool, coloured: bool) -> NDArray[np.uint8]:
    """The label of each of the 256 levels, from how often each occurs."""
    present, ramp = np.flatnonzero(counts), np.arange(256)
    top = int(present[-1])
    if top == 0 or (top == 1 and not lossy):
        return np.where(ramp == 1, SKIN, NOT_SKIN).astype(np.uint8)
    if top == 2 and not lossy:
        raise SkinError(
            f"it holds the values {', '.join(map(str, present))}, so it could be labels (0 unlabelled, "
            f"1 skin, 2 not skin) or a mask (0 not skin). {_HOW_TO}, and 128 where unsure"
        )
    white = top // 2 + 1 + int(counts[top // 2 + 1 :].argmax()) if coloured else 255
    if top < UNSURE and not (coloured and white > 2 * _MARGIN):
        raise SkinError(f"its values reach only {top}, so it is unclear which is skin. {_HOW_TO}")
    if not lossy and not coloured and _has_class_numbers(present):
        raise SkinError(
            f"it holds the values {', '.join(map(str, present))}, so {top} could mean skin, or “ignore” "
            f"beside class numbers, as in Pascal VOC. {_HOW_TO}, and 128 where unsure"
        )
    classes = np.where(ramp > white // 2, SKIN, NOT_SKIN).astype(np.uint8)
    if not lossy and not coloured:
        classes[UNSURE], counts[UNSURE] = UNLABELLED, 0
    dark, between, bright = (part.sum() for part in np.split(counts, [_MARGIN, white - _MARGIN]))
    if between > min(dark, bright) and between > counts.sum() / 1000:
        raise SkinError(f"it has many shades, like a soft mask or a photograph. {_HOW_TO}")
    return classes


def _has_class_numbers(present: Array) -> bool:
    """Small values beside a single high one. Soft edges and noise would leave several high ones too."""
    small, high = present[(present > 0) & (present < _MARGIN)], present[present >= _MARGIN]
    return bool(len(small) and present[0] <= 1 and len(high[high != UNSURE]) <= 1)


def aligned(labels: Array, path: PathLike, own_turn: Orientation, photograph: PathLike) -> Array:
    """A mask as it lies on its upright photograph."""
    with open_image_file(photograph) as stored:
        turn, upright = stored.orientation, stored.orientation.upright_shape(stored.shape)
    untagged = own_turn == Orientation() != turn
    if labels.shape == upright:
        if untagged and upright == stored.shape:
            warnings.warn(
                f"{path}: its photograph is turned by its EXIF tag; the mask is taken to be upright.",
                SkinWarning,
                stacklevel=3,
            )
        return labels
    if untagged and labels.shape == stored.shape:  # drawn in a tool that ignores the tag
        return turn.upright(labels)
    raise SkinError(
        f"{path}: the mask is {labels.shape[1]} x {labels.shape[0]}, "
        f"but {Path(photograph).name} is {upright[1]} x {upright[0]}."
    )
