"""All of the user's annotations, each with its photograph."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from napari_skin.annotations.annotation import Annotation
from napari_skin.annotations.boxes import read_boxes
from napari_skin.annotations.coco import is_coco, read_coco
from napari_skin.annotations.mask_files import find_masks
from napari_skin.annotations.names import MISSING, match_names
from napari_skin.errors import SkinError
from napari_skin.photos.walking import PhotoFile
from napari_skin.runtime.files import why_no_folder
from napari_skin.types import PathLike

MOST_IN_A_PHOTOGRAPH = 10_000


@dataclass
class Annotations:
    by_file: dict[PhotoFile, list[Annotation]] = field(default_factory=lambda: defaultdict(list))
    astray: list[Annotation] = field(default_factory=list)
    """Those without a photograph, each with the reason."""


def read_annotations(boxes: PathLike | None, regions: PathLike | None, files: list[PhotoFile]) -> Annotations:
    found = Annotations()
    for path, all_skin in ((boxes, False), (regions, True)):
        if path is None:
            continue
        paired = _paired(path, all_skin, files)
        if not any(file for file, _ in paired):
            example = f" Its first is for {paired[0][1].image!r}. {paired[0][1].reason}" if paired else ""
            raise SkinError(f"{path}: it has no annotation of any of the photographs.{example}".strip())
        for file, annotation in paired:
            if file is None:
                found.astray.append(annotation._replace(reason=annotation.reason or MISSING))
            elif len(own := found.by_file[file]) < MOST_IN_A_PHOTOGRAPH:
                own.append(annotation)
            else:
                raise SkinError(f"{path}: {file.name} has over {MOST_IN_A_PHOTOGRAPH:,} annotations.")
    return found


def _paired(
    path: PathLike, all_skin: bool, files: list[PhotoFile]
) -> list[tuple[PhotoFile | None, Annotation]]:
    if all_skin and not is_coco(path):
        if reason := why_no_folder(folder := Path(path).expanduser().absolute()):
            raise SkinError(f"{path}: {reason}. Masks are a folder of pictures, or COCO JSON.")
        return find_masks(folder, files)
    annotations = read_coco(path, all_skin=all_skin) if is_coco(path) else read_boxes(path)
    matched = match_names((annotation.image for annotation in annotations), files)
    return [
        (file, each)
        if isinstance(file := matched[each.image], PhotoFile)
        else (None, each._replace(reason=each.reason or file))
        for each in annotations
    ]
