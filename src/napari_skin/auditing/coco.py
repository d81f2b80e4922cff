"""The measured faces and masks as COCO JSON."""

import json
from typing import TYPE_CHECKING, Any

from napari_skin.annotations.outlines import encode_runs
from napari_skin.annotations.pieces import Piece
from napari_skin.tone.results import Results
from napari_skin.tone.verdicts import REJECTED
from napari_skin.types import BBOX_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

_CATEGORIES = {"face": 1, "skin": 2}
_KEPT = ("L", "a", "b", "hue", "ita", "monk", "flags", "verdict")


def encode_coco(table: "pd.DataFrame", results: Results) -> bytes:
    """Every photograph that was read, and every region in it that was not rejected."""
    images: dict[str, dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        if (name := row["file"]) not in images and (details := results.details(name)):
            height, width = details.shape
            images[name] = {"id": len(images) + 1, "file_name": name, "width": width, "height": height}
        if name not in images or row["min_row"] is None or not row["region"] or row["verdict"] == REJECTED:
            continue
        image, (top, left, bottom, right) = images[name], (int(row[column]) for column in BBOX_COLUMNS)
        annotation = {
            "id": len(annotations) + 1,
            "image_id": image["id"],
            "category_id": _CATEGORIES.get(row["region"], _CATEGORIES["skin"]),
            "bbox": [left, top, right - left, bottom - top],
            "area": (right - left) * (bottom - top),
            "iscrowd": 0,
            "segmentation": [],
            "attributes": {key: row[key] for key in ("id", *_KEPT) if key in row},
        }
        if (crop := results.crop(name, row["label"])) and crop.piece:
            piece = Piece.unpacked(crop.piece)
            annotation["segmentation"] = encode_runs(piece, (image["height"], image["width"]))
            annotation["area"] = int(piece.mask.sum())
        annotations.append(annotation)
    content = {
        "info": {"description": "Faces and skin, model-labelled by napari-skin, with any edits from review"},
        "images": list(images.values()),
        "annotations": annotations,
        "categories": [{"id": number, "name": name} for name, number in _CATEGORIES.items()],
    }
    return json.dumps(content).encode()
