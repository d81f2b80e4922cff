"""Hits as one picture, in the manner of Avrithis et al.'s figures 5 to 7."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from napari_skin.errors import SkinError
from napari_skin.faces.face import BOX_COLOUR
from napari_skin.photos.outputs import write_output
from napari_skin.photos.writing import encode_picture
from napari_skin.retrieval.hits import Hit
from napari_skin.retrieval.index import Index
from napari_skin.types import PathLike

MOST_HITS = 1000

_SIDE, _GAP, _LINE = 160, 12, 16


def write_contact_sheet(
    index: Index, hits: Sequence[Hit], path: PathLike, *, overwrite: bool = False
) -> None:
    """Write hits' thumbnails as one picture, each with its face outlined and its score and name beneath.

    Parameters
    ----------
    index : Index
    hits : list of Hit
        1,000 at most.
    path : path
        Ends in .png or .jpg.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.

    Examples
    --------
    >>> index = ns.Index.build(ns.sample_folder())
    >>> ns.write_contact_sheet(index, index.search(faces=1), "sheet.png")
    """
    from matplotlib import get_data_path

    if len(hits) > MOST_HITS:
        raise SkinError(f"A contact sheet holds at most {MOST_HITS} hits, not {len(hits)}. Lower the limit.")
    columns = max(1, min(len(hits), math.ceil(math.sqrt(1.25 * len(hits)))))
    width, height = _SIDE + _GAP, _SIDE + 2 * _LINE + _GAP + 4
    sheet = Image.new(
        "RGB", (columns * width + _GAP, max(1, math.ceil(len(hits) / columns)) * height + _GAP), "white"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", 12)
    if not hits:
        pen.text((sheet.width / 2, sheet.height / 2), "No picture matches.", "black", font, "mm")
    for place, (hit, jpeg) in enumerate(zip(hits, index.thumbnails(hits), strict=True)):
        x, y = _GAP + place % columns * width, _GAP + place // columns * height
        if jpeg:
            thumbnail = outlined_thumbnail(hit, jpeg)
            sheet.paste(
                thumbnail,
                (x + (_SIDE - thumbnail.width) // 2, y + _SIDE - thumbnail.height),
            )
        name = hit.path.name.encode(errors="replace").decode().replace("\n", " ")
        while font.getlength(name) > _SIDE:
            name = f"…{name[2:]}"
        for line, (text, colour) in enumerate(((hit.caption, "black"), (name, "#555555"))):
            pen.text((x + _SIDE / 2, y + _SIDE + 4 + line * _LINE), text, colour, font, "ma")
    write_output(path, encode_picture(path, np.asarray(sheet)), overwrite=overwrite)


def outlined_thumbnail(hit: Hit, jpeg: bytes) -> Image.Image:
    try:
        thumbnail = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB")
    except OSError as error:
        raise SkinError(
            f"The index's thumbnail of {hit.path} is damaged. Delete the index and make it again."
        ) from error
    thumbnail = ImageOps.contain(thumbnail, (_SIDE, _SIDE)) if min(thumbnail.size) > 1 else thumbnail
    if hit.face:
        top, left, bottom, right = (edge * thumbnail.width / hit.shape[1] for edge in hit.face.bbox)
        ImageDraw.Draw(thumbnail).rectangle((left - 1, top - 1, right, bottom), outline=BOX_COLOUR, width=2)
    return thumbnail
