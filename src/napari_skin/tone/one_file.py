"""Measuring one file, here or on a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from napari_skin.annotations.annotation import Annotation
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
from napari_skin.photos.walking import PhotoFile
from napari_skin.photos.writing import encode_picture
from napari_skin.tone.annotated import annotated_regions
from napari_skin.tone.crops import RowCrop, crop_of
from napari_skin.tone.measuring import Columns, Meter, blank_rows, measure_regions
from napari_skin.tone.palettes import Palette
from napari_skin.tone.regions import find_regions
from napari_skin.tone.verdicts import NO_REGION, REJECTED, REJECTED_REASON, verdicts_on
from napari_skin.types import BBOX_COLUMNS

Rows = dict[str, list[Any]]
"""A part of the table, by column."""


class FileTask(NamedTuple):
    file: PhotoFile
    annotations: tuple[Annotation, ...]
    calibration: Calibration | None
    seeks_own: bool

    def __str__(self) -> str:
        return str(self.file)


@dataclass
class MeasuredFile:
    rows: Rows
    crops: dict[int, RowCrop] = field(default_factory=dict)
    """By label."""
    shape: tuple[int, ...] = ()
    remarks: list[str] = field(default_factory=list)
    calibration: Calibration | None = None
    has_own_calibration: bool = False
    notes: dict[str, Any] = field(default_factory=dict)
    """Those of its regions, for when they are edited."""
    written: WriteReport = field(default_factory=WriteReport)
    fault: str = ""


@dataclass(frozen=True)
class FileMeter:
    by: By
    palette: Palette | None
    references: list[Reference]
    masks: Path | None
    overwrite: bool
    use_work: bool

    def __call__(self, task: FileTask) -> MeasuredFile | None:
        """None for a photograph that waits for a calibration."""
        capture = read_capture(task.file.path)
        return self.measure(
            task, capture, SavedWork.if_any(task.file.path, capture.srgb) if self.use_work else None
        )

    def measure(self, task: FileTask, capture: Capture, work: SavedWork | None) -> MeasuredFile | None:
        try:
            own = own_calibration(capture, work, self.references) if task.seeks_own else None
            if calibration := own or task.calibration:
                calibration.adopt(capture)
        except SkinError as error:
            return MeasuredFile(self.unmeasured(task, str(error), capture.shot))
        if task.seeks_own and calibration is None:
            return None
        corrections, remarks = saved_corrections(work, regions=True)
        ids = None
        if task.annotations:
            regions, ids = annotated_regions(
                capture, task.file.path, task.annotations, self.by, corrections, calibration
            )
        else:
            regions = find_regions(capture, self.by, corrections, calibration)
        columns = measure_regions(capture, regions, Meter(self.palette, calibration))
        if ids is not None:
            order = np.searchsorted(columns["label"], list(ids))
            columns = {name: column[order] for name, column in columns.items()}
        labels, whole = columns["label"].tolist(), (0, 0, capture.shape[0], capture.shape[1])
        boxes = [regions.boxes[label - 1] if label else None for label in labels]
        crops = {
            label: crop_of(capture, calibration, box or whole, regions.pieces.get(label))
            for label, box in zip(labels, boxes, strict=True)
            if box or not label
        }
        rows = rows_of(
            columns, task.file.name.as_posix(), None if ids is None else list(ids.values()), capture.shot
        )
        rows["region"] = [regions.kinds.get(label, regions.kind) if label else "" for label in labels]
        rows["work"] = [regions.work] * len(labels)
        rows.update(
            zip(
                BBOX_COLUMNS, np.array([box or (np.nan,) * 4 for box in boxes], float).T.tolist(), strict=True
            )
        )
        self._judge(
            rows,
            [box or ((0,) * 4 if label else NO_REGION) for label, box in zip(labels, boxes, strict=True)],
            corrections.notes,
        )
        result = MeasuredFile(
            rows, crops, capture.shape[:2], remarks, calibration, own is not None, regions.notes()
        )
        if self.masks is not None:
            path = self.mask_path(task.file)
            result.written = write_outputs(
                {path: encode_picture(path, regions.labels)}, overwrite=self.overwrite
            )
        return result

    def mask_path(self, file: PhotoFile) -> Path:
        return file.output(self.masks or "", "regions.png")

    def unmeasured(self, task: FileTask, reason: str, shot: Shot | None = None) -> Rows:
        """A row for the file, or for each of its annotations."""
        ids = [annotation.id for annotation in task.annotations] or None
        return blank_table(
            [(task.file.name.as_posix(), reason)] * max(len(task.annotations), 1), ids, self.palette, shot
        )

    def _judge(self, rows: Rows, boxes: list[Any], notes: Mapping[str, Any]) -> None:
        """A rejected row loses its numbers, so that no mean of a column takes them in."""
        rows["verdict"] = verdicts_on(boxes, notes)
        if rejected := [at for at, verdict in enumerate(rows["verdict"]) if verdict == REJECTED]:
            for name, blank in blank_rows({0: REJECTED_REASON}, self.palette).items():
                for at in rejected if name not in ("label", "name", "flags") else ():
                    rows[name][at] = blank.tolist()[0]


def blank_table(
    reasons: list[tuple[str, str]], ids: list[str] | None, palette: Palette | None, shot: Shot | None = None
) -> Rows:
    """A row for each file and reason."""
    blank = rows_of(blank_rows({0: ""}, palette), "", None if ids is None else [""], shot)
    rows = {name: column * len(reasons) for name, column in blank.items()}
    rows["file"], rows["reason"] = [file for file, _ in reasons], [reason for _, reason in reasons]
    return rows if ids is None else rows | {"id": ids}


def rows_of(columns: Columns, file: str, ids: list[str] | None, shot: Shot | None) -> Rows:
    """Later columns come last, so that those of earlier releases keep their places."""
    count, names = len(columns["label"]), list(columns)
    end = names.index("reason") + 1
    first, last = ({name: columns[name].tolist() for name in part} for part in (names[:end], names[end:]))
    captured = str(shot.time) if shot and shot.time else ""
    return {
        "file": [file] * count,
        **({} if ids is None else {"id": ids}),
        "region": [""] * count,
        **first,
        **{name: [np.nan] * count for name in BBOX_COLUMNS},
        "work": [""] * count,
        "captured": [captured] * count,
        **last,
        "verdict": [""] * count,
    }
