"""Saving a Labels layer as PNG through napari, whose own writer takes only TIFF."""

from typing import Any

import numpy as np
from PIL import ExifTags, Image

from napari_skin.errors import SkinError
from napari_skin.labelling.records import MASK, REGIONS, as_picture
from napari_skin.layers.marks import RESULT_KEY
from napari_skin.runtime.files import replacing


def write_labels(path: str, data: Any, attributes: dict[str, Any]) -> list[str]:
    """napari's hook. A mask is white on black, skin labels keep their palette, and other values stay as they are."""
    finest = data[0] if attributes.get("multiscale") else data
    if set(finest.shape[:-2]) - {1}:
        raise SkinError(
            f"{path}: a PNG holds one plane, but {attributes['name']} is a stack. Save it as TIFF."
        )
    values, mark = np.asarray(finest).reshape(finest.shape[-2:]), attributes["metadata"].get(RESULT_KEY, {})
    if not 0 <= values.min() <= values.max() <= np.iinfo(np.uint16).max:
        raise SkinError(f"{path}: a PNG holds labels from 0 to 65535. Save it as TIFF.")
    part, exif = mark.get("part", REGIONS), Image.Exif()
    picture = as_picture(values > 0, MASK) if part.startswith(MASK) else as_picture(values, part)
    if part == REGIONS and values.max() <= np.iinfo(np.uint8).max:
        picture = picture.convert("L")
    if mark.get("orientation", 1) != 1:  # the layer lies as its photograph is stored
        exif[ExifTags.Base.Orientation] = mark["orientation"]
    with replacing(path) as draft:
        picture.save(draft, "PNG", bits=8, **({"exif": exif} if exif else {}))
    return [path]
