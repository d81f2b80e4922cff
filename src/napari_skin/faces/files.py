"""From a photograph file to its labels, picture and tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from napari_skin.arrays import Array
from napari_skin.defaults import Method
from napari_skin.errors import SkinError
from napari_skin.faces.face import BOX_COLOUR, Face
from napari_skin.faces.finding import find_faces
from napari_skin.faces.tables import describe_segments, face_table
from napari_skin.models.base import SkinModel
from napari_skin.photos.outputs import WriteReport, write_outputs
from napari_skin.photos.reading import read_image
from napari_skin.photos.resizing import resized_map, shrink, visible_rgb
from napari_skin.photos.walking import PhotoFile
from napari_skin.photos.writing import encode_picture
from napari_skin.runtime.tables import encode_csv
from napari_skin.segments.drawing import OUTLINE_COLOUR, outlines

MOST_LABELS = 65535
"""A PNG holds no more."""

_PICTURE_SIDE = 1600


def segment_file(
    found: PhotoFile,
    *,
    out: Path,
    divide: Callable[[Array], Array],
    model: SkinModel,
    method: Method,
    overwrite: bool = False,
) -> tuple[int, int, WriteReport]:
    """Write NAME.segments.png, .outlines.jpg, .segments.csv and .faces.csv; count the segments and faces."""
    image = read_image(found.path)
    labels, faces = divide(image), find_faces(image, method=method, model=model)
    if (count := int(labels.max())) > MOST_LABELS:
        raise SkinError(f"{found}: {count:,} segments, but a PNG holds {MOST_LABELS:,}. Ask for fewer.")
    segments, outlined = found.output(out, "segments.png"), found.output(out, "outlines.jpg")
    contents = {
        segments: encode_picture(segments, labels.astype(np.uint16)),
        outlined: encode_picture(outlined, _draw(image, labels, faces)),
        found.output(out, "segments.csv"): encode_csv(describe_segments(image, labels, model)),
        found.output(out, "faces.csv"): encode_csv(face_table(faces)),
    }
    return count, len(faces), write_outputs(contents, overwrite=overwrite)


def _draw(image: Array, labels: Array, faces: list[Face]) -> Array:
    picture = visible_rgb(shrink(image, _PICTURE_SIDE)).copy()
    scale = np.divide(picture.shape[:2], labels.shape)
    picture[outlines(resized_map(labels, picture.shape))] = OUTLINE_COLOUR
    canvas, size = Image.fromarray(picture), max(12, max(picture.shape) // 50)
    pen, font = ImageDraw.Draw(canvas), ImageFont.load_default(size)
    for face in faces:
        top, left, bottom, right = np.multiply(face.bbox, np.tile(scale, 2)).tolist()
        pen.rectangle((left, top, right, bottom), outline=BOX_COLOUR, width=size // 6)
        corner = left, max(top - 1.3 * size, 0)
        pen.text(corner, f"{face.probability:.2f}", BOX_COLOUR, font, stroke_width=2, stroke_fill="black")
    return np.asarray(canvas)
