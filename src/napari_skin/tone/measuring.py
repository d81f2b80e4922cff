"""A table of skin colour, with a row for each label."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.colorimetry.monochrome import MONOCHROME, NEUTRAL_CHROMA, is_monochrome
from napari_skin.colorimetry.pixels import check_image, check_stack, labels_by_plane
from napari_skin.colorimetry.quartiles import CLIPPED, FEWEST_PIXELS, TOO_FEW, Summary, summarise
from napari_skin.colorimetry.spaces import convert
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, check_choice
from napari_skin.tone.palettes import Palette, PaletteLike, load_palette
from napari_skin.tone.regions import Regions, find_regions
from napari_skin.tone.scales import hue_angle, ita, ita_class, monk_lab, nearest_swatch

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Array]

NO_ITA = "b* is not above 0, so there is no ITA or Monk tone."

_DECIMALS = 3


def measure(
    image: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
) -> "pd.DataFrame":
    """Measure apparent skin colour, in CIELAB under D65.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
        A stack is measured plane by plane, and its table starts with a ``plane`` column.
    labels : (..., H, W) or (H, W) array of whole numbers, or a mask
        Every label but 0 is measured as drawn. By default, `skin_regions` are found.
    by : "auto", "faces" or "skin"
        What `skin_regions` looks for.
    palette : optional
        Swatches to compare with, beside Monk's: anything that `load_palette` takes.

    Returns
    -------
    DataFrame
        A row for each label: ``label``, ``pixels``, the medians ``L``, ``a`` and ``b`` with their interquartile
        ranges, ``chroma``, ``hue`` and ``ita`` in degrees, ``monk`` (1 to 10) and more. A value that cannot be
        given is NaN, and ``reason`` says why. If no region is found, one row with label 0 says so.

    Examples
    --------
    >>> patch = np.full((8, 8, 3), (160, 126, 86), np.uint8)
    >>> row = ns.measure(patch, np.ones((8, 8), int)).iloc[0]
    >>> round(row.ita), row.ita_class, int(row.monk)
    (11, 'tan', 6)
    """
    source = check_stack(image)
    labels_at = labels_by_plane(labels, source.shape)
    check_choice("kind of region", by, By)
    swatches = None if palette is None else load_palette(palette)
    parts = []
    for number, plane in enumerate(np.ndindex(source.shape[:-3])):
        picture, drawn = check_image(source[plane] if plane else source), labels_at(plane)
        if drawn is None:
            part = measure_regions(picture, find_regions(picture, by), swatches)
        else:
            part = measure_labels(picture, drawn, swatches)
        parts.append(with_leading(part, plane=number) if plane else part)
    return as_table(parts)


def measure_regions(picture: Array, regions: Regions, palette: Palette | None) -> Columns:
    if 0 in regions.reasons:
        return blank_rows(regions.reasons, palette)
    return measure_labels(picture, regions.labels, palette, regions.reasons)


def measure_labels(
    picture: Array, labels: Array, palette: Palette | None, reasons: Mapping[int, str] | None = None
) -> Columns:
    """`measure` for one picture. A label with one of the ``reasons`` has a row even if it has no pixels."""
    if labels.dtype.kind not in "biuf":
        raise SkinError(f"The labels must be numbers, not {labels.dtype}.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == np.rint(labels)).all()):
        raise SkinError(
            "The labels must be whole numbers. To measure a probability, pass probability >= 0.5."
        )
    summary = summarise(picture, labels)
    columns = _columns(summary, _colourless(picture, summary), palette)
    if absent := {
        label: why for label, why in (reasons or {}).items() if label and label not in summary.labels
    }:
        more = blank_rows(absent, palette)
        order = np.argsort(np.concatenate([columns["label"], more["label"]]))
        return {name: np.concatenate([column, more[name]])[order] for name, column in columns.items()}
    return columns


def blank_rows(reasons: Mapping[int, str], palette: Palette | None) -> Columns:
    """For each label, a row that holds only why nothing was measured."""
    zeros = np.zeros(len(reasons), np.int64)
    summary = Summary(np.array(list(reasons)), zeros, zeros, np.full((len(zeros), 3, 3), np.nan))
    return _columns(summary, zeros > 0, palette) | {"reason": np.array(list(reasons.values()), object)}


def with_leading(columns: Columns, **values: Any) -> Columns:
    """With more columns in front, each of one value."""
    count = len(columns["label"])
    return {
        name: np.full(count, v, object if isinstance(v, str) else None) for name, v in values.items()
    } | columns


def as_table(parts: list[Columns]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def _colourless(picture: Array, summary: Summary) -> Array:
    """In a toned picture, every region. In a grey one, all but a spot of colour too small to have been seen."""
    if not len(summary.labels) or not is_monochrome(picture):
        return np.zeros(len(summary.labels), np.bool_)
    sample = picture[:: len(picture) // 64 + 1, :: picture.shape[1] // 64 + 1]
    chroma = np.hypot(*convert(sample, "cielab-d65")[..., 1:].T).T
    if sample.shape[2] == 4:
        chroma = chroma[sample[..., 3] > 0]
    toned = chroma.sum() > NEUTRAL_CHROMA * chroma.size
    return np.asarray(toned | ~(np.hypot(*summary.quartiles[:, 1:, 1].T) > NEUTRAL_CHROMA))


def _columns(summary: Summary, colourless: Array, palette: Palette | None) -> Columns:
    few, clipped = summary.pixels < FEWEST_PIXELS, 2 * summary.clipped >= summary.pixels
    quartiles = np.where(clipped[:, None, None], np.nan, summary.quartiles)
    quartiles[colourless, 1:] = np.nan
    lab, spread = quartiles[..., 1].round(_DECIMALS), quartiles[..., 2] - quartiles[..., 0]
    known = ~np.isnan(lab[:, 1])

    def where_known(values: ArrayLike, blank: object = np.nan) -> Array:
        column = np.full(len(known), blank, object if isinstance(blank, str) else None)
        column[known] = values
        return column

    angle = ita(lab).round(_DECIMALS)
    monk, to_monk = nearest_swatch(lab[known], monk_lab())
    columns = {
        "label": summary.labels.astype(np.uint64 if summary.labels.dtype == np.uint64 else np.int64),
        "pixels": summary.pixels,
        **dict(zip("Lab", lab.T, strict=True)),
        **dict(zip(("L_iqr", "a_iqr", "b_iqr"), spread.T, strict=True)),
        "chroma": np.hypot(lab[:, 1], lab[:, 2]),
        "hue": hue_angle(lab),
        "ita": angle,
        "ita_class": ita_class(angle).astype(object),
        "monk": np.where(np.isnan(angle), np.nan, where_known(monk + 1)),
        "monk_delta_e": np.where(np.isnan(angle), np.nan, where_known(to_monk)),
    }
    if palette is not None:
        swatch, to_swatch = nearest_swatch(lab[known], palette.lab)
        columns["swatch"] = where_known(np.array(palette.names, object)[swatch], "")
        columns["swatch_delta_e"] = where_known(to_swatch)
    reasons = np.array([TOO_FEW, CLIPPED, MONOCHROME, NO_ITA, ""], object)
    columns |= {
        "srgb": where_known(srgb.to_hex(lab_to_srgb(lab[known], white=srgb.D65)), ""),
        "clipped": summary.clipped / np.where(summary.pixels, summary.pixels, np.nan),
        "reason": reasons[np.select([few, clipped, colourless, np.isnan(angle)], range(4), 4)],
    }
    return {name: c.round(_DECIMALS) if c.dtype.kind == "f" else c for name, c in columns.items()}
