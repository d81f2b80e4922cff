"""Reading a table of boxes."""

import math

from napari_skin.annotations.annotation import Annotation
from napari_skin.errors import SkinError
from napari_skin.runtime.spreadsheets import Sheet, read_sheet
from napari_skin.types import PathLike

IMAGE = (
    *("image", "file", "filename", "imagename", "imagepath", "imagefile", "filepath", "path"),
    *("photo", "photograph", "img", "imageid"),
)
ID = ("id", "faceid", "annotationid", "boxid")

_LEFT, _TOP = ("x", "left", "xmin", "x1", "bboxx"), ("y", "top", "ymin", "y1", "bboxy")
_WIDTH, _HEIGHT = ("width", "w", "bboxwidth", "bboxw"), ("height", "h", "bboxheight", "bboxh")
_RIGHT, _BOTTOM = ("right", "xmax", "x2"), ("bottom", "ymax", "y2")
_NEEDED = {"image": IMAGE, "x": _LEFT, "y": _TOP, "width": _WIDTH + _RIGHT, "height": _HEIGHT + _BOTTOM}


def read_boxes(path: PathLike) -> list[Annotation]:
    sheet = read_sheet(path, _NEEDED)
    # Beside both corners, as Pascal VOC's exporters write them, a width is the picture's.
    by_corners = all(sheet.find(names) is not None for names in (_RIGHT, _BOTTOM))
    found = map(sheet.find, (IMAGE, _LEFT, _TOP, *((_RIGHT, _BOTTOM) if by_corners else (_WIDTH, _HEIGHT))))
    image, *columns = (column for column in found if column is not None)
    if len(columns) < 4:
        raise SkinError(f"{path}: give a width and a height, or both corners, not one of each.")
    boxes = [(x, y, a - x, b - y) if by_corners else (x, y, a, b) for x, y, a, b in sheet.numbers(columns)]
    whole = [box for box in boxes if all(abs(number) < 1e9 for number in box)]
    if whole and max(map(max, whole)) <= 1 and any(number % 1 for box in whole for number in box):
        raise SkinError(f"{path}: no number is above 1, so these are shares of the picture. Give pixels.")
    return [
        Annotation(name, own, box)
        if all(abs(number) < 1e9 for number in box)
        else Annotation(name, own, reason="Its x, y, width and height are not four numbers.")
        for name, own, box in zip(sheet.texts(image), ids_of(sheet), boxes, strict=True)
        if name
        or not (math.isnan(sum(box)) or own.casefold().startswith("total"))  # a row of units, or a sum
    ]


def ids_of(sheet: Sheet) -> list[str]:
    """The user's, or else each row's number, from 1."""
    column = sheet.find(ID)
    return [str(number + 1) for number in range(len(sheet.rows))] if column is None else sheet.texts(column)
