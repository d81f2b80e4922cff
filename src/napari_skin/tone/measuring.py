"""A table of skin colour, with a row for each label."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration, CalibrationLike, load_calibration
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import cielab, lab_to_srgb
from napari_skin.colorimetry.monochrome import MONOCHROME, NEUTRAL_CHROMA, is_monochrome
from napari_skin.colorimetry.pixels import check_stack, labels_by_plane
from napari_skin.colorimetry.quartiles import CLIPPED, FEWEST_PIXELS, TOO_FEW, Reading, Summary, summarise
from napari_skin.colorimetry.spaces import convert
from napari_skin.colorimetry.transforms import transform
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, check_choice
from napari_skin.photos.capture import Capture
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.tone.flags import flag_texts, flags_of_regions
from napari_skin.tone.palettes import Palette, PaletteLike, load_palette
from napari_skin.tone.regions import Regions, find_regions
from napari_skin.tone.scales import (
    camera_error,
    hue_angle,
    ita,
    ita_class,
    ita_interval,
    monk_lab,
    nearest_swatch,
    patch_error,
    quadrant,
    skin_indices,
)

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Array]

NO_ITA = "b* is not above 0, so there is no ITA or Monk tone."

_DECIMALS = 3


class Meter(NamedTuple):
    """What colours are corrected by, and compared with."""

    palette: Palette | None = None
    calibration: Calibration | None = None

    @classmethod
    def of(cls, palette: PaletteLike | None, calibration: CalibrationLike | None) -> "Meter":
        return cls(
            None if palette is None else load_palette(palette),
            None if calibration is None else load_calibration(calibration),
        )


def measure(
    image: ImageLike,
    labels: ArrayLike | None = None,
    *,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
    calibration: CalibrationLike | None = None,
    names: Mapping[int, str] | None = None,
) -> "pd.DataFrame":
    """Measure skin colour, in CIELAB under D65. Without a calibration it is only apparent colour.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1; Capture; or path
        Give a Capture or a path to measure colours that sRGB clips.
        A stack is measured plane by plane, and its table starts with a ``plane`` column.
    labels : (..., H, W) or (H, W) array of whole numbers, or a mask
        Every label but 0 is measured as drawn. By default, `skin_regions` are found.
    by : "auto", "faces" or "skin"
        What `skin_regions` looks for.
    palette : optional
        Swatches to compare with, beside Monk's: anything that `load_palette` takes.
    calibration : Calibration or path, optional
        From `calibrate`, on this photograph or another of its sitting. It adds ``melanin`` and ``erythema``.
    names : dict, optional
        From labels to the text of the column ``name``, such as {1: "left forearm"}.

    Returns
    -------
    DataFrame
        A row for each label: ``label``, ``pixels``, the medians ``L``, ``a`` and ``b`` with their interquartile
        ranges, ``chroma``, ``hue`` and ``ita`` in degrees, ``monk`` (1 to 10) and more. ``ita_low`` and
        ``ita_high`` bound the ITA, and ``flags`` says why a row is doubtful. A value that cannot be
        given is NaN, and ``reason`` says why. If no region is found, one row with label 0 says so.

    Examples
    --------
    >>> patch = np.full((8, 8, 3), (160, 126, 86), np.uint8)
    >>> row = ns.measure(patch, np.ones((8, 8), int)).iloc[0]
    >>> round(row.ita), row.ita_class, int(row.monk)
    (11, 'tan', 6)
    """
    check_choice("kind of region", by, By)
    meter = Meter.of(palette, calibration)
    source = as_capture(image) if isinstance(image, Capture | str | os.PathLike) else check_stack(image)
    labels_at, parts = labels_by_plane(labels, source.shape), []
    for number, plane in enumerate(np.ndindex(source.shape[:-3])):
        capture, drawn = as_capture(cast(Any, source)[plane] if plane else source), labels_at(plane)
        if drawn is None:
            regions = find_regions(capture, by, calibration=meter.calibration)
            part = measure_regions(capture, replace(regions, names=dict(names or {})), meter)
        else:
            part = measure_labels(capture, Regions(drawn, names=dict(names or {})), meter)
        parts.append(with_leading(part, plane=number) if plane else part)
    return as_table(parts)


def measure_regions(capture: Capture, regions: Regions, meter: Meter) -> Columns:
    if 0 in regions.reasons:
        return blank_rows(regions.reasons, meter.palette)
    return measure_labels(capture, regions, meter)


def measure_labels(capture: Capture, regions: Regions, meter: Meter) -> Columns:
    """`measure` for one picture. A label with a reason has a row even if it has no pixels."""
    labels, (palette, calibration) = regions.labels, meter
    if labels.dtype.kind not in "biuf":
        raise SkinError(f"The labels must be numbers, not {labels.dtype}.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == np.rint(labels)).all()):
        raise SkinError(
            "The labels must be whole numbers. To measure a probability, pass probability >= 0.5."
        )
    summary = _summary(capture, regions, calibration)
    columns = _columns(summary, _colourless(capture.srgb, summary), meter)
    lab = np.column_stack([columns[name] for name in "Lab"])
    raised = flags_of_regions(summary, lab, capture.srgb, labels, calibrated=calibration is not None)
    measured = set(summary.labels.tolist()) if regions.reasons else set()
    if absent := {label: why for label, why in regions.reasons.items() if label and label not in measured}:
        more = blank_rows(absent, palette)
        order = np.argsort(np.concatenate([columns["label"], more["label"]]))
        columns = {name: np.concatenate([column, more[name]])[order] for name, column in columns.items()}
        raised = {flag: np.pad(column, (0, len(absent)))[order] for flag, column in raised.items()}
    rows = columns["label"].tolist()
    columns["flags"][:] = flag_texts(raised, (regions.flags.get(label, "") for label in rows), capture.doubts)
    columns["name"][:] = [str(regions.names.get(label, "")) for label in rows]
    return columns


def _summary(capture: Capture, regions: Regions, calibration: Calibration | None) -> Summary:
    if calibration is None and capture.is_plain:
        pixels, of = capture.srgb, summarise
    else:
        seen = capture if calibration is None else calibration.adopt(capture)
        pixels, of = seen.pixels, partial(summarise, read=partial(_read, seen, calibration))
    parts = [
        of(pixels[piece.window], piece.mask)._replace(labels=np.array([label]))
        for label, piece in sorted(regions.pieces.items())
        if piece.mask.any()
    ]
    return Summary(*map(np.concatenate, zip(*parts, strict=True))) if parts else of(pixels, regions.labels)


def _read(capture: Capture, calibration: Calibration | None, pixels: Array) -> Reading:
    light = capture.light(pixels)
    clipped = capture.is_saturated(pixels) | (
        np.maximum(np.maximum(light[:, 0], light[:, 1]), light[:, 2]) <= 0
    )
    lab = transform(light if calibration is None else calibration.correct(light), cielab(srgb.D65))
    return Reading(lab, clipped, pixels[:, -1] > 0 if capture.has_alpha else None)


def blank_rows(reasons: Mapping[int, str], palette: Palette | None) -> Columns:
    """For each label, a row that holds only why nothing was measured."""
    zeros = np.zeros(len(reasons), np.int64)
    summary = Summary(np.array(list(reasons)), zeros, zeros, np.full((len(zeros), 3, 3), np.nan))
    return _columns(summary, zeros > 0, Meter(palette)) | {"reason": np.array(list(reasons.values()), object)}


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


def _columns(summary: Summary, colourless: Array, meter: Meter) -> Columns:
    palette, calibration = meter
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
    low, high = ita_interval(lab, np.hypot(camera_error(lab), patch_error(spread, summary.pixels)))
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
        **skin_indices(lab if calibration else lab * np.nan),
        "calibration": np.full(len(lab), calibration.name if calibration else "", object),
        "calibration_error": np.full(len(lab), calibration.error if calibration else np.nan),
        "flags": np.full(len(lab), "", object),
        "name": np.full(len(lab), "", object),
        "ita_low": low,
        "ita_high": high,
        "quadrant": quadrant(lab[:, 0], hue_angle(lab).round(_DECIMALS)).astype(object),
    }
    return {name: c.round(_DECIMALS) if c.dtype.kind == "f" else c for name, c in columns.items()}
