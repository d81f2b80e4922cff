"""Measuring one file, here or on a cluster."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array
from napari_skin.calibration.calibration import Calibration
from napari_skin.calibration.references import Reference
from napari_skin.calibration.sittings import own_calibration
from napari_skin.defaults import By
from napari_skin.errors import SkinError
from napari_skin.labelling.corrections import saved_corrections
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.capture import Capture
from napari_skin.photos.metadata import Shot
from napari_skin.photos.outputs import WriteReport, write_outputs
from napari_skin.photos.reading import read_capture
from napari_skin.photos.resizing import resized_map, shrink
from napari_skin.photos.walking import PhotoFile
from napari_skin.photos.writing import encode_jpeg, encode_picture
from napari_skin.tone.measuring import Columns, Meter, blank_rows, measure_regions, with_leading
from napari_skin.tone.palettes import Palette
from napari_skin.tone.regions import find_regions, slices
from napari_skin.types import BBOX_COLUMNS, BBox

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


class FileTask(NamedTuple):
    file: PhotoFile
    calibration: Calibration | None
    seeks_own: bool

    def __str__(self) -> str:
        return str(self.file)


class MeasuredFile(NamedTuple):
    columns: Columns
    examples: dict[int, ExampleCrop]
    written: WriteReport
    remarks: list[str]
    own_calibration: tuple[Shot, Calibration] | None = None


@dataclass(frozen=True)
class FileMeter:
    by: By
    palette: Palette | None
    references: list[Reference]
    masks: Path | None
    overwrite: bool
    use_work: bool

    def __call__(self, task: FileTask) -> MeasuredFile | Capture:
        """A photograph that waits for a calibration gives its capture, without the pixels."""
        capture, file = read_capture(task.file.path), task.file.name.as_posix()
        work = SavedWork.if_any(task.file.path, capture.srgb) if self.use_work else None
        try:
            own = own_calibration(capture, work, self.references) if task.seeks_own else None
            if calibration := own or task.calibration:
                calibration.adopt(capture)
        except SkinError as error:
            return MeasuredFile(
                unmeasured(file, str(error), self.palette, capture.shot), {}, WriteReport(), []
            )
        if task.seeks_own and calibration is None:
            return replace(capture, pixels=capture.pixels[:1, :1].copy())
        corrections, remarks = saved_corrections(work, regions=True)
        regions = find_regions(capture, self.by, corrections, calibration)
        columns = measure_regions(capture, regions, Meter(self.palette, calibration))
        written = WriteReport()
        if self.masks is not None:
            path = task.file.output(self.masks, "regions.png")
            written = write_outputs({path: encode_picture(path, regions.labels)}, overwrite=self.overwrite)
        examples = {}
        for row in np.flatnonzero(columns["reason"] == "").tolist():
            label = int(columns["label"][row])
            rank = zlib.crc32(f"{label} {file}".encode(errors="replace"))
            box = regions.boxes[label - 1] or (0, 0, capture.shape[0], capture.shape[1])
            crops = _crops(capture, calibration, regions.labels, label, box)
            examples[row] = ExampleCrop(rank, file, label, float(columns["ita"][row]), *crops)
        columns = _of_file(columns, file, regions.kind, regions.boxes, regions.work, capture.shot)
        return MeasuredFile(columns, examples, written, remarks, (capture.shot, own) if own else None)


def unmeasured(file: str, reason: str, palette: Palette | None, shot: Shot | None = None) -> Columns:
    return _of_file(blank_rows({0: reason}, palette), file, "", (), "", shot)


def _of_file(
    columns: Columns, file: str, kind: str, boxes: tuple[BBox | None, ...], work: str, shot: Shot | None
) -> Columns:
    corners = np.array([box or (np.nan,) * 4 for box in (None, *boxes)], float)[columns["label"]]
    texts = {"work": work, "captured": str(shot.time) if shot and shot.time else ""}
    after = dict(zip(BBOX_COLUMNS, corners.T, strict=True))
    after |= {name: np.full(len(corners), text, object) for name, text in texts.items()}
    # Later columns come last, so that those of earlier releases keep their places.
    last = {name: columns[name] for name in list(columns)[list(columns).index("reason") + 1 :]}
    first = {name: column for name, column in columns.items() if name not in last}
    return with_leading(first, file=file, region=kind if boxes else "") | after | last


def _crops(
    capture: Capture, calibration: Calibration | None, labels: Array, label: int, box: BBox
) -> tuple[bytes, bytes]:
    top, left, bottom, right = box
    reach = round(max(bottom - top, right - left) * (0.5 + _CROP_MARGIN))
    row, column = (top + bottom) // 2, (left + right) // 2
    window = slices((max(row - reach, 0), max(column - reach, 0), row + reach, column + reach))
    picture = capture.srgb[window]
    if calibration is not None:
        picture = calibration.render(
            calibration.adopt(replace(capture, pixels=capture.pixels[window])), np.uint8
        )
    crop = shrink(picture, _CROP_SIDE)
    if crop.shape[2] == 4:  # what transparency hides must not come back in a JPEG
        crop = np.where(crop[..., 3:] == 255, crop[..., :3], np.uint8(255))
    inside = resized_map(labels[window], crop.shape) == label
    return encode_jpeg(crop, 80), encode_jpeg(np.where(inside[..., None], crop // 2 + _TINT, crop), 80)
