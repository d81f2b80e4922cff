"""Reading COCO JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from napari_skin.annotations.annotation import Annotation
from napari_skin.errors import SkinError
from napari_skin.runtime.files import read_text
from napari_skin.types import PathLike

_LARGEST_FILE = 1 << 30
_WHOLE_PEOPLE = re.compile(
    r"person|people|human|pedestrian|\b(wo)?m[ae]n\b|child|body|\bheads?\b", re.IGNORECASE
)
_PARTS = re.compile(r"face|skin|\bhands?\b|arms?\b|cheek|forehead|neck|\blegs?\b", re.IGNORECASE)


class Entry(NamedTuple):
    """An annotation's own fields, with its image's and its category's name."""

    id: str
    fields: dict[str, Any]
    image: dict[str, Any]
    category: str

    @property
    def file_name(self) -> str:
        return str(self.image.get("file_name") or f"image {self.fields.get('image_id')}")


def is_coco(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".json"


def coco_entries(path: PathLike) -> Iterator[Entry]:
    try:
        content = json.loads(read_text(Path(path), _LARGEST_FILE))
        images = {_id(image["id"]): dict(image) for image in content["images"]}
        categories = {_id(each["id"]): str(each.get("name", "")) for each in content.get("categories") or ()}
        for number, fields in enumerate(content["annotations"], 1):
            image, category = (_id(fields.get(key)) for key in ("image_id", "category_id"))
            yield Entry(
                _id(fields.get("id", number)), fields, images.get(image, {}), categories.get(category, "")
            )
    except (json.JSONDecodeError, RecursionError) as error:
        raise SkinError(f"{path}: it is not JSON ({error}).") from None
    except (LookupError, TypeError, ValueError, AttributeError):
        raise SkinError(
            f"{path}: COCO needs a list of “images”, each with an id, and one of “annotations”."
        ) from None


def _id(value: object) -> str:
    """pandas writes 5 as 5.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_coco(path: PathLike, *, all_skin: bool) -> list[Annotation]:
    """Unless it is ``all_skin``, a person's outline holds clothes too, and other categories may be no one's."""
    entries = list(coco_entries(path))
    categories = {entry.category for entry in entries}
    people = {name for name in categories if _WHOLE_PEOPLE.search(name) and "skin" not in name.lower()}
    human = people | {name for name in categories if _PARTS.search(name)}
    found = []
    for entry in entries:
        box, outline = _numbers(entry.fields.get("bbox"), 4), entry.fields.get("segmentation") or None
        sides = (
            outline.get("size") if isinstance(outline, dict) else [*map(entry.image.get, ("height", "width"))]
        )
        size = tuple(map(round, known)) if (known := _numbers(sides, 2)) and min(known) >= 1 else None
        if not all_skin and "skin" not in entry.category.lower() and _is_only_the_box(outline, box):
            outline = None
        reason = ""
        if not entry.image:
            reason = "Its image_id is not among the file's images."
        elif human and entry.category not in human and entry.category and not all_skin:
            reason = "Its category is not a person, a face or skin."
        elif box is None and outline is None:
            reason = "It has neither a bbox of four numbers nor a segmentation."
        is_skin = outline is not None and (all_skin or entry.category not in people)
        found.append(Annotation(entry.file_name, entry.id, box, outline, is_skin, size, reason=reason))
    return found


def _numbers(values: Any, count: int) -> tuple[float, ...] | None:
    with suppress(TypeError, ValueError, OverflowError):
        numbers = tuple(map(float, values))
        if len(numbers) == count and all(abs(number) < 1e9 for number in numbers):
            return numbers
    return None


def _is_only_the_box(outline: Any, box: tuple[float, ...] | None) -> bool:
    """Labelling tools write a box's corners as its segmentation."""
    if box is None or not isinstance(outline, list) or len(outline) != 1:
        return False
    if (corners := _numbers(outline[0], 8) or _numbers(outline[0], 10)) is None:
        return False
    offsets = np.reshape(corners, (-1, 2)) - box[:2]
    return bool((np.minimum(np.abs(offsets), np.abs(offsets - box[2:])) <= 1).all())
