"""The difference in skin colour between two renderings of one scene."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from napari_skin.correction.pairing import pair_faces
from napari_skin.correction.targets import SKETCH_SIDE, is_same_scene
from napari_skin.defaults import DEFAULT_BY
from napari_skin.labelling.corrections import NONE, Corrections
from napari_skin.photos.capture import Capture
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.tone.measuring import Meter, measure_regions
from napari_skin.tone.regions import NO_SKIN, Regions, find_regions

if TYPE_CHECKING:
    import pandas as pd

ONLY_IN = "It was found only in {}."

_SIDES = ("a", "b")
_KEPT = ("L", "a", "b", "chroma", "hue", "srgb", "flags")
_DELTAS = ("delta_L", "delta_C", "delta_H", "delta_E", "delta_hue", "delta_a", "delta_b")

Row = dict[str, Any]


class Side(NamedTuple):
    capture: Capture
    regions: Regions


def compare_skin(a: ImageLike, b: ImageLike, *, unpaired: bool = False) -> "pd.DataFrame":
    """Compare two renderings of one scene, which may differ in size and framing.

    Parameters
    ----------
    a, b : (H, W, 3 or 4) sRGB array, Capture, or path
        Faces are paired. Where neither has one, all the skin is.
    unpaired : bool
        Also give a row, with a ``reason``, for each face that has no pair or no colour.

    Returns
    -------
    DataFrame
        A row for each paired region, b minus a, in CIELAB under D65: ``delta_L``, ``delta_C``, ``delta_H`` (the
        metric hue difference), ``delta_E`` (CIEDE2000), ``delta_hue`` in degrees, and each side's own ``L_a``,
        ``L_b`` and so on. ``attrs["unpaired"]`` lists the labels that were left out of "a" and of "b".

    Examples
    --------
    >>> image = ns.read_image(ns.sample_path())
    >>> round(ns.compare_skin(image, ns.fit_correction(image).apply(image))["delta_L"][0])
    0
    """
    table = comparison_table(compared(*sides_of(as_capture(a), as_capture(b))))
    left_out = table[table["reason"] != ""]
    table = table if unpaired else table[table["reason"] == ""].reset_index(drop=True)
    table.attrs["unpaired"] = {
        side: [label for label in left_out[f"label_{side}"].tolist() if label] for side in _SIDES
    }
    return table


def sides_of(
    a: Capture, b: Capture, corrections: tuple[Corrections, Corrections] = (NONE, NONE)
) -> tuple[Side, Side]:
    """Pictures that match pixel for pixel share their regions, so that the difference is in the colours alone."""
    first = find_regions(a, DEFAULT_BY, corrections[0])
    if (
        a.shape[:2] == b.shape[:2]
        and first.pieces
        and corrections[1].regions is None
        and is_same_scene(a.srgb, b.srgb, 4 * SKETCH_SIDE)
    ):
        return Side(a, first), Side(b, first)
    return Side(a, first), Side(b, find_regions(b, DEFAULT_BY, corrections[1]))


def compared(*sides: Side) -> list[Row]:
    measured = []
    for side in sides:
        columns = measure_regions(side.capture, side.regions, Meter())
        measured.append(
            {
                label: {name: columns[name][at] for name in (*_KEPT, "reason")}
                for at, label in enumerate(columns["label"].tolist())
            }
        )
    labels = [[label for label in each if label] for each in measured]
    first, second = (side.regions for side in sides)
    if first is second or first.kind == second.kind == "skin":
        pairs = [(label, label) for label in labels[0] if label in labels[1]]
    elif first.kind == second.kind:
        one, other = (
            [box for label in own if (box := side.regions.boxes[label - 1])]
            for side, own in zip(sides, labels, strict=True)
        )
        pairs = [
            (labels[0][i], labels[1][j])
            for i, j in pair_faces((sides[0].capture.srgb, sides[1].capture.srgb), (one, other))
        ]
    else:
        pairs = []
    pairs += [(label, 0) for label in labels[0] if label not in {pair[0] for pair in pairs}]
    pairs += [(0, label) for label in labels[1] if label not in {pair[1] for pair in pairs}]
    rows = []
    for pair in pairs:
        row: Row = {"region": (first if pair[0] else second).kind, "reason": ""}
        for name, label, each in zip(_SIDES, pair, measured, strict=True):
            row |= {f"label_{name}": label} | (
                {f"{key}_{name}": each[label][key] for key in _KEPT} if label else {}
            )
            if not label:
                row["reason"] = ONLY_IN.format("B" if name == "a" else "A")
            elif np.isnan(each[label]["a"]) and not row["reason"]:
                row["reason"] = f"In {name.upper()}: {each[label]['reason']}"
        rows.append(row)
    return rows or [{"reason": measured[0].get(0, {}).get("reason", NO_SKIN)}]


def comparison_table(rows: list[Row], leading: tuple[str, ...] = ()) -> "pd.DataFrame":
    import pandas as pd
    from skimage.color import deltaE_ciede2000

    own = [f"{name}_{side}" for side in _SIDES for name in _KEPT]
    table = pd.DataFrame(
        rows, columns=[*leading, "region", "label_a", "label_b", *_DELTAS, *own, "reason"], dtype=object
    )
    texts = [*leading, "region", "reason", *(name for name in own if name.startswith(("srgb", "flags")))]
    for name in table:
        blank = "" if name in texts else 0 if name in ("label_a", "label_b") else np.nan
        table[name] = table[name].where(table[name].notna(), blank).astype(type(blank))
    first, second = (table[[f"{name}_{side}" for name in "Lab"]].to_numpy(float) for side in _SIDES)
    turn = (table["hue_b"] - table["hue_a"] + 180) % 360 - 180
    table[["delta_L", "delta_a", "delta_b"]] = second - first
    table["delta_C"], table["delta_hue"] = table["chroma_b"] - table["chroma_a"], turn
    table["delta_H"] = 2 * np.sqrt(table["chroma_a"] * table["chroma_b"]) * np.sin(np.radians(turn) / 2)
    table["delta_E"] = deltaE_ciede2000(first, second)
    table[list(_DELTAS)] = table[list(_DELTAS)].round(3).where(table["reason"] == "", axis=0)
    return table
