"""A folder of masks, each named after its photograph."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import PngImagePlugin

from napari_skin.annotations.annotation import Annotation
from napari_skin.annotations.names import UNCLEAR
from napari_skin.annotations.pieces import Piece
from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.labelling.classes import SKIN
from napari_skin.labelling.folders import match_masks
from napari_skin.labelling.masks import UNSURE, aligned, read_mask
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.reading import open_image_file
from napari_skin.photos.suffixes import is_photograph
from napari_skin.photos.walking import PhotoFile, walk


def find_masks(folder: Path, files: list[PhotoFile]) -> list[tuple[PhotoFile | None, Annotation]]:
    """Each mask, with its photograph if it has one. Subfolders are paired by name."""
    masks = {
        Path(below): [
            Path(e)
            for e in found
            if is_photograph(e.name) and not e.name.endswith((".overlay.jpg", ".matte.png"))
        ]
        for below, found in walk(folder, lambda below, reason: None)
    }
    by_folder: dict[Path, dict[str, PhotoFile]] = defaultdict(dict)
    for file in files:  # images/ may be measured from above, beside masks/
        endings = (Path(*file.name.parts[start:-1]) for start in range(len(file.name.parts)))
        below = next((ending for ending in endings if masks.get(ending)), Path())
        if not file.path.absolute().is_relative_to(folder):
            by_folder[below][file.name.as_posix()] = file
    paired: list[tuple[PhotoFile | None, Annotation]] = []
    for below, here in masks.items():
        photographs = by_folder[below].values()
        matched = match_masks([file.name.name for file in photographs], here, (".regions",))
        owners = [(mask, file) for file in photographs for mask in matched[file.name.name]]
        claims, owner_of = Counter(mask for mask, _ in owners), dict(owners)
        for mask in here:
            name = (below / mask.name).as_posix()
            annotation = Annotation(
                name, name, is_skin=True, mask_file=str(mask), reason=UNCLEAR * (claims[mask] > 1)
            )
            paired.append((owner_of[mask] if claims[mask] == 1 else None, annotation))
    return paired


def pieces_in(annotation: Annotation, photograph: Path) -> dict[str, Piece]:
    """By id: the file's name, and after it the value where the file numbers several regions."""
    from scipy.ndimage import find_objects

    path = Path(annotation.mask_file)
    try:
        if (numbers := _numbered(path)) is None:
            return {annotation.id: Piece.trimmed(read_mask(path, photograph) == SKIN)}
        numbers = aligned(numbers, path, Orientation(), photograph)
    except SkinError as error:
        raise SkinError(f"Its mask cannot be used: {str(error).removeprefix(f'{path}: ')}") from None
    return {
        f"{annotation.id}:{value}": Piece(span[0].start, span[1].start, numbers[span] == value)
        for value, span in enumerate(find_objects(numbers), 1)
        if span
    }


def _numbered(path: Path) -> Array | None:
    """The values of a PNG that holds small whole numbers, unless it is a plain mask or skin labels."""
    with open_image_file(path), path.open("rb") as file:
        if file.read(4) != b"\x89PNG" or path.name.endswith(".labels.png"):
            return None
        file.seek(0)
        picture = PngImagePlugin.PngImageFile(file)
        if picture.mode not in ("L", "P", "I;16"):
            return None
        values = np.asarray(picture)
        return values if 1 < values.max() < UNSURE << 8 * (values.itemsize - 1) else None
