"""The user's groups and scores, and joining them to measured rows."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from napari_skin.annotations.annotation import Annotation
from napari_skin.annotations.boxes import ID, IMAGE, ids_of
from napari_skin.annotations.coco import coco_entries, is_coco
from napari_skin.annotations.names import match_names
from napari_skin.defaults import SUBFOLDERS
from napari_skin.errors import SkinError
from napari_skin.photos.walking import Listing, PhotoFile
from napari_skin.runtime.spreadsheets import NoSuchColumnError, Sheet, heading_key, read_sheet
from napari_skin.types import PathLike

_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\N{EN DASH}", "—"})


class Facts(NamedTuple):
    """One column of the user's table. Plain values only, so that it can be stored as JSON."""

    heading: str
    values: dict[str, dict[str, Any]]
    """By the file's name, and then by the annotation's id, or by "" for all of the photograph."""
    unmatched: int = 0
    """How many of the table's images are not among the photographs."""

    def of(self, files: Sequence[str], ids: Sequence[str], blank: object) -> list[Any]:
        known = (self.values.get(file, {}) for file in files)
        return [each.get(own, each.get("", blank)) for each, own in zip(known, ids, strict=True)]


class _Fact(NamedTuple):
    image: str
    id: str
    value: Any


Ids = set[tuple[str, str]]
"""Each annotation's file and id."""


def read_facts(
    groups: PathLike | None,
    scores: PathLike | None,
    score: str | None,
    boxes: PathLike | None,
    listing: Listing,
    annotations: Mapping[PhotoFile, list[Annotation]],
) -> tuple[Facts | None, Facts | None]:
    """The groups and the scores, from the arguments of `measure_files`."""
    files = [*listing.photographs, *listing.twins]
    ids = {(file.name.as_posix(), each.id) for file, own in annotations.items() for each in own}
    by_subfolder = str(groups) == SUBFOLDERS

    def is_boxes(path: PathLike) -> bool:
        return boxes is not None and Path(path).expanduser().resolve() == Path(boxes).expanduser().resolve()

    def with_twins(facts: Facts) -> Facts:
        for twin, kept in listing.twins.items():
            if (value := facts.values.get(twin.name.as_posix())) is not None:
                facts.values.setdefault(kept.name.as_posix(), value)
        return facts

    grouped = None
    if groups is not None:
        grouped = (
            _by_subfolder(files)
            if by_subfolder
            else with_twins(_groups(groups, files, ids, is_boxes(groups)))
        )
    if scores is None and score is None:
        return grouped, None
    refusal = SkinError(f"Give the table that has the column {score}.")
    for path in filter(None, [scores] if scores else [None if by_subfolder else groups, boxes]):
        try:
            return grouped, with_twins(_scores(path, score, files, ids, is_boxes(path)))
        except NoSuchColumnError as error:
            refusal = error
    raise refusal


def _by_subfolder(files: list[PhotoFile]) -> Facts:
    """By the first folder that tells the photographs apart."""
    folders = [file.name.parts[:-1] for file in files]
    depth = 0
    while all(len(parts) > depth + 1 and parts[depth] == folders[0][depth] for parts in folders):
        depth += 1
    values = {
        file.name.as_posix(): {"": parts[depth]}
        for file, parts in zip(files, folders, strict=True)
        if parts[depth:]
    }
    if not values:
        raise SkinError("The photographs lie in no subfolders, so those cannot be the groups.")
    return Facts("subfolder", values)


def _groups(path: PathLike, files: list[PhotoFile], ids: Ids, is_boxes: bool) -> Facts:
    """Names that differ only in case or spacing are one group."""
    if is_coco(path):
        facts = _coco_facts(path, "group")
    else:
        sheet = read_sheet(path, {"image": IMAGE, "group": ("group",)})
        facts = _sheet_facts(sheet, sheet.texts(sheet.find(("group",)) or 0), is_boxes)
    spellings: dict[str, str] = {}
    names = (" ".join(str(fact.value).split()) for fact in facts)
    facts = [
        f._replace(value=spellings.setdefault(n.casefold(), n))
        for f, n in zip(facts, names, strict=True)
        if n
    ]
    return _joined(path, "group", facts, files, ids)


def _scores(path: PathLike, column: str | None, files: list[PhotoFile], ids: Ids, is_boxes: bool) -> Facts:
    """By default the column is called score or error, or is the only one beside the image and the id."""
    if is_coco(path):
        facts = _coco_facts(path, column := column or "score")
        if odd := [f for f in facts if not isinstance(f.value, int | float) or math.isinf(f.value)]:
            raise SkinError(
                f"{path}: the {column} of annotation {odd[0].id} is {odd[0].value!r}, not a number."
            )
        return _joined(path, column, [f._replace(value=float(f.value)) for f in facts], files, ids)
    sheet = read_sheet(path, {"image": IMAGE} | ({column: (heading_key(column),)} if column else {}))
    others = [at for at, name in enumerate(sheet.headings) if name and at not in map(sheet.find, (IMAGE, ID))]
    at = sheet.find((heading_key(column),) if column else ("score", "error"))
    if at is None and len(others) != 1:
        choices = ", ".join(sheet.headings[at] for at in others[:12])
        raise SkinError(f"{path}: name the column that holds the scores, from: {choices}.")
    at = others[0] if at is None else at
    numbers = [number for (number,) in sheet.numbers([at])]
    for line, text, number in zip(sheet.lines, sheet.texts(at), numbers, strict=True):
        if not math.isfinite(number) and text.casefold() not in _NO_VALUE:
            raise SkinError(
                f"{path}: line {line} has {text!r} under {sheet.headings[at]}, which is not a number."
            )
    facts = [fact for fact in _sheet_facts(sheet, numbers, is_boxes) if not math.isnan(fact.value)]
    return _joined(path, sheet.headings[at], facts, files, ids)


def _sheet_facts(sheet: Sheet, values: Sequence[Any], is_boxes: bool) -> list[_Fact]:
    ids = ids_of(sheet) if is_boxes or sheet.find(ID) is not None else [""] * len(values)
    return [*map(_Fact, sheet.texts(sheet.find(IMAGE) or 0), ids, values)]


def _coco_facts(path: PathLike, field: str) -> list[_Fact]:
    values = ((entry, entry.fields.get(field, entry.image.get(field))) for entry in coco_entries(path))
    return [_Fact(entry.file_name, entry.id, value) for entry, value in values if value is not None]


def _joined(path: PathLike, heading: str, facts: list[_Fact], files: list[PhotoFile], ids: Ids) -> Facts:
    matched = match_names((fact.image for fact in facts), files)
    names = {image: file.name.as_posix() for image, file in matched.items() if isinstance(file, PhotoFile)}
    if not (known := [fact for fact in facts if fact.image in names]):
        example = f", such as {facts[0].image}," if facts else ""
        raise SkinError(
            f"{path}: none of the images that have a {heading} there{example} is among the photographs."
        )
    by_id = any(
        (names[fact.image], fact.id) in ids for fact in known
    )  # or else its ids are of something else
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for image, own, value in known:
        if (earlier := values[names[image]].setdefault(own * by_id, value)) != value:
            raise SkinError(
                f"{Path(path)}: {image} has both {earlier} and {value} as its {heading}. "
                "Give it one, or give each of its boxes an id in both tables."
            )
    return Facts(heading, dict(values), len(matched) - len(names))
