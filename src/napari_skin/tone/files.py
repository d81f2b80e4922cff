"""Measuring many photographs: a table that accounts for every file, and a few example crops."""

import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from napari_skin.arrays import Array
from napari_skin.defaults import DEFAULT_BY, By
from napari_skin.errors import SkinError, SkinWarning, check_choice
from napari_skin.labelling.corrections import NONE, saved_corrections
from napari_skin.photos.outputs import WriteReport, write_outputs
from napari_skin.photos.reading import read_image
from napari_skin.photos.resizing import resized_map, shrink
from napari_skin.photos.walking import Listing, PhotoFile, photographs_to_process
from napari_skin.photos.writing import encode_jpeg, encode_picture
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.tone.measuring import Columns, as_table, blank_rows, measure_regions, with_leading
from napari_skin.tone.palettes import Palette, PaletteLike, load_palette
from napari_skin.tone.regions import find_regions, slices
from napari_skin.types import BBOX_COLUMNS, BBox, PathLike, Progress, no_progress

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

NOT_A_PHOTOGRAPH = "Its name is not a photograph's."
BINNED_BY = ("monk", "ita_class", "swatch")
EXAMPLES_PER_BIN = 8

_TINT = np.array([0, 108, 121], np.uint8)
_CROP_SIDE, _CROP_MARGIN = 128, 0.15


class ExampleCrop(NamedTuple):
    rank: int
    """A hash, by which the examples are a fair sample that does not depend on the order of work."""
    file: str
    label: int
    ita: float
    crop: bytes
    """A JPEG."""
    measured: bytes
    """The same, with the measured pixels tinted."""


@dataclass(frozen=True, eq=False)
class Measurements:
    table: "pd.DataFrame"
    """The columns of `measure`, after ``file`` and ``region``, and then each region's box and ``work``."""
    examples: dict[tuple[str, object], list[ExampleCrop]]
    """By one of the columns `BINNED_BY` and its value."""
    faults: list[str]
    """What could not be read, each with the reason."""
    palette: Palette | None


def measure_files(
    paths: PathLike | Iterable[PathLike] | Listing,
    *,
    by: By = DEFAULT_BY,
    palette: PaletteLike | None = None,
    masks: PathLike | None = None,
    use_work: bool = True,
    overwrite: bool = False,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Measurements:
    """Measure photographs, and folders of them.

    Parameters
    ----------
    paths : path or list of paths
    by, palette
        As for `measure`.
    masks : path, optional
        A folder for each photograph's regions, as NAME.regions.png.
    use_work : bool
        Heed each photograph's saved labels, mask or regions. The column ``work`` says which counted.
    overwrite : bool
        Also replace a file that was edited, or that is not napari-skin's.
    client : distributed.Client, optional
        Run on its cluster, whose workers must see the files at the same paths.
    progress : callable, optional
        Called with (done, total). An exception raised in it stops the work.

    Returns
    -------
    Measurements
        Its ``table`` has a row for every file, with numbers or with a reason. ``faults`` lists the failures.

    Examples
    --------
    >>> ns.measure_files(ns.sample_path()).table["file"].tolist()
    ['astronaut.png']
    """
    check_choice("kind of region", by, By)
    swatches = None if palette is None else load_palette(palette)
    listing = paths if isinstance(paths, Listing) else photographs_to_process(paths)
    if not listing.photographs:
        raise SkinError("\n".join(listing.faults) or "There are no photographs to measure.")
    faults = list(listing.faults)
    parts = [_unmeasured("", fault, swatches) for fault in faults]
    parts += [_unmeasured(other.name.as_posix(), NOT_A_PHOTOGRAPH, swatches) for other in listing.others]
    examples: dict[tuple[str, object], list[ExampleCrop]] = defaultdict(list)
    folder = None if masks is None else Path(masks).expanduser().absolute()
    work = partial(
        _measure_file, by=by, palette=swatches, masks=folder, overwrite=overwrite, use_work=use_work
    )
    written = WriteReport()
    files = [PhotoFile(found.path.absolute(), found.name) for found in listing.photographs]
    with closing(run_batch(work, files, client=client)) as outcomes:
        for done, outcome in enumerate(outcomes, 1):
            if isinstance(outcome.result, Failure):
                faults.append(outcome.result.reason)
                cause = outcome.result.reason.removeprefix(f"{outcome.item}: ")
                parts.append(_unmeasured(outcome.item.name.as_posix(), f"Failed: {cause}", swatches))
            else:
                columns, crops, its_written, remarks = outcome.result
                for remark in remarks:
                    warnings.warn(remark, SkinWarning, stacklevel=2)
                written.add(its_written)
                parts.append(columns)
                for row, example in crops.items():
                    for kept in (examples[name, columns[name][row]] for name in BINNED_BY if name in columns):
                        kept[:] = sorted([*kept, example])[:EXAMPLES_PER_BIN]
            progress(done, len(files))
    written.warn()
    parts.sort(key=lambda part: part["file"][0])
    return Measurements(as_table(parts), dict(examples), faults, swatches)


def _unmeasured(file: str, reason: str, palette: Palette | None) -> Columns:
    return _of_file(blank_rows({0: reason}, palette), file, "", ())


def _of_file(
    columns: Columns, file: str, kind: str, boxes: tuple[BBox | None, ...], work: str = ""
) -> Columns:
    corners = np.array([box or (np.nan,) * 4 for box in (None, *boxes)], float)[columns["label"]]
    after = dict(zip(BBOX_COLUMNS, corners.T, strict=True)) | {"work": np.full(len(corners), work, object)}
    return with_leading(columns, file=file, region=kind if boxes else "") | after


def _measure_file(
    found: PhotoFile, *, by: By, palette: Palette | None, masks: Path | None, overwrite: bool, use_work: bool
) -> tuple[Columns, dict[int, ExampleCrop], WriteReport, list[str]]:
    picture, file = read_image(found.path), found.name.as_posix()
    corrections, remarks = saved_corrections(found.path, picture, regions=True) if use_work else (NONE, [])
    regions = find_regions(picture, by, corrections)
    columns = measure_regions(picture, regions, palette)
    written = WriteReport()
    if masks is not None:
        path = found.output(masks, "regions.png")
        written = write_outputs({path: encode_picture(path, regions.labels)}, overwrite=overwrite)
    examples = {}
    for row in np.flatnonzero(columns["reason"] == "").tolist():
        label = int(columns["label"][row])
        rank = zlib.crc32(f"{label} {file}".encode(errors="replace"))
        box = regions.boxes[label - 1] or (0, 0, picture.shape[0], picture.shape[1])
        crops = _crops(picture, regions.labels, label, box)
        examples[row] = ExampleCrop(rank, file, label, float(columns["ita"][row]), *crops)
    return _of_file(columns, file, regions.kind, regions.boxes, regions.work), examples, written, remarks


def _crops(picture: Array, labels: Array, label: int, box: BBox) -> tuple[bytes, bytes]:
    top, left, bottom, right = box
    reach = round(max(bottom - top, right - left) * (0.5 + _CROP_MARGIN))
    row, column = (top + bottom) // 2, (left + right) // 2
    window = slices((max(row - reach, 0), max(column - reach, 0), row + reach, column + reach))
    crop = shrink(picture[window], _CROP_SIDE)
    if crop.shape[2] == 4:  # what transparency hides must not come back in a JPEG
        crop = np.where(crop[..., 3:] == 255, crop[..., :3], np.uint8(255))
    inside = resized_map(labels[window], crop.shape) == label
    return encode_jpeg(crop, 80), encode_jpeg(np.where(inside[..., None], crop // 2 + _TINT, crop), 80)
