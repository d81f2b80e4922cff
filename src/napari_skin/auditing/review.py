"""Accepting, rejecting and correcting the rows of an audit."""

import threading
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from napari_skin.auditing.coco import encode_coco
from napari_skin.auditing.report import write_tone_report
from napari_skin.errors import SkinError, check_choice, check_number, counted
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.outputs import write_output
from napari_skin.photos.reading import read_quietly
from napari_skin.runtime.files import why_unreachable
from napari_skin.tone.flags import CAST, COVERED, FEW_PIXELS, UNDEREXPOSED, split_flags
from napari_skin.tone.one_file import FileMeter, Rows
from napari_skin.tone.results import Details, Results, results_path
from napari_skin.tone.run import Measurements, Run, examples_of, in_order
from napari_skin.tone.verdicts import NO_REGION, REJECTED, Verdict, with_verdicts
from napari_skin.types import BBOX_COLUMNS, BBox, PathLike

if TYPE_CHECKING:
    import pandas as pd

RowKey = tuple[str, int]
"""A row's file and label."""
Shown = Literal["all", "flagged", "no number", "accepted", "rejected"]

_WEIGHTS = {UNDEREXPOSED: 3.0, CAST: 2.0, COVERED: 2.0, FEW_PIXELS: 0.5}  # any other flag counts 1
_NO_NUMBER = 0.25


class Review:
    """An audit's rows, with the way to change them. `open_review` makes one. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        """The table's."""
        self.results = Results(results_path(path), may_begin=False)
        weakref.finalize(self, self.results.close)
        self._pending: dict[str, dict[BBox, Verdict]] = {}
        self._marking, self._saving = threading.Lock(), threading.Lock()
        self._is_written = True
        self._listeners: dict[str, Callable[[], object]] = {}
        self.on_edit: Callable[[], object] = lambda: None
        """Called, on the saving thread, when there is an edit for `save` to take in."""
        self.flush: Callable[[], object] = lambda: None
        """Saves the edits that are still only in open layers."""
        self._load()

    def _load(self) -> None:
        if (settings := self.results.settings()) is None:
            raise SkinError(
                f"{self.path}: its last run did not finish. Measure again, which goes on from there."
            )
        self.run, self._edition = Run.from_json(settings), self.results.edition()
        if not self.run.use_work:
            raise SkinError(
                f"{self.path}: it was measured without saved work, so verdicts and edits would not count."
            )
        self._take(self.run.table(self.results.rows()))

    def _take(self, table: "pd.DataFrame") -> None:
        keys = zip(table["file"].tolist(), table["label"].tolist(), strict=True)
        self._state = table, {key: at for at, key in enumerate(keys)}

    @property
    def table(self) -> "pd.DataFrame":
        """As it was last saved."""
        return self._state[0]

    def row(self, key: RowKey) -> dict[str, Any] | None:
        """With a verdict that is not yet saved. None if an edit has removed it."""
        table, places = self._state
        if key not in places:
            return None
        row: dict[str, Any] = dict(zip(table.columns, table.iloc[places[key]].tolist(), strict=True))
        return row | {"verdict": self._pending.get(key[0], {}).get(box_of(row), row["verdict"])}

    def keys_of(self, *files: str) -> list[RowKey]:
        rows = (table := self.table)[table["file"].isin(files)]
        return list(zip(rows["file"].tolist(), rows["label"].tolist(), strict=True))

    def queue(self, shown: Shown = "all") -> list[RowKey]:
        """The rows that have a picture: the most doubtful first, and those with a verdict last."""
        table, with_crops = self.table, self.results.with_crops()
        has_flags, has_reason, verdict = table["flags"] != "", table["reason"] != "", table["verdict"]
        weights = {
            text: sum(_WEIGHTS.get(flag, 1) for flag in split_flags(text)) for text in table["flags"].unique()
        }
        doubt = np.where(has_reason, _NO_NUMBER, table["flags"].map(weights))
        chosen: dict[str, Any] = {
            "all": True,
            "flagged": has_flags & ~has_reason,
            "no number": has_reason & (verdict != REJECTED),
        }
        wanted = np.broadcast_to(chosen.get(shown, verdict == shown), len(table))
        order = np.lexsort(((table["ita_low"] - table["ita_high"]).fillna(0), -doubt, verdict != ""))
        keys = list(zip(table["file"].tolist(), table["label"].tolist(), strict=True))
        return [keys[at] for at in order[wanted[order]] if keys[at] in with_crops]

    def judge(self, rows: int | Iterable[int], verdict: Verdict) -> None:
        """Save a verdict with the photograph, and write the table and the report again.

        Parameters
        ----------
        rows : int or list of int
            Positions in `table`.
        verdict : "accepted", "rejected" or ""
            An accepted row counts as unflagged. A rejected one loses its numbers. "" takes a verdict back.
        """
        check_choice("verdict", verdict, Verdict)
        for key in [self.key_at(row) for row in (rows if isinstance(rows, Iterable) else [rows])]:
            self.mark(key, verdict)
        self.save()

    def key_at(self, row: int) -> RowKey:
        check_number("The row", row, 0, len(self.table) - 1, whole=True)
        key = str(self.table["file"].iloc[row]), int(self.table["label"].iloc[row])
        if self.results.crop(*key) is None:
            raise SkinError(f"Row {row} has no picture. {self.table['reason'].iloc[row]}")
        return key

    def mark(self, key: RowKey, verdict: Verdict) -> None:
        """`judge`, at once, for `save` to finish."""
        if (row := self.row(key)) is not None:
            with self._marking:
                self._pending[key[0]] = self._pending.get(key[0], {}) | {box_of(row): verdict}

    def follow(self, file: str, listeners: list[Callable[[], object]]) -> None:
        """Join the ``listeners`` that hear when a photograph's edits are saved."""
        if (listener := self._listeners.setdefault(file, partial(self._touch, file))) not in listeners:
            listeners.append(listener)

    def _touch(self, file: str) -> None:
        with self._marking:
            self._pending[file] = dict(self._pending.get(file, {}))
        self.on_edit()

    def save(self) -> list[str]:
        """Take in the verdicts and edits so far, and write the table and the report. Return the files that changed."""
        self.flush()
        with self._saving:
            parts, faults, pending = {}, [], dict(self._pending)
            for file, verdicts in pending.items():
                try:
                    parts[file], self._is_written = self._measure_again(file, verdicts), False
                except SkinError as error:
                    faults.append(str(error))
            if self.results.edition() != self._edition:
                self._load()
            elif parts:
                import pandas as pd

                kept = self.table[~self.table["file"].isin(list(parts))]
                self._take(in_order(pd.concat([kept, self.run.table(parts.values())])))
            with self._marking:
                self._pending = {
                    file: new for file, new in self._pending.items() if new is not pending.get(file)
                }
            if not self._is_written:
                examples = examples_of(self.table, self.results)
                write_tone_report(
                    Measurements(self.table, examples, [], self.run.palette, self.run), self.path
                )
                self._is_written = True
            if faults:
                raise SkinError("\n".join(faults))
            return list(parts)

    def _measure_again(self, file: str, verdicts: dict[BBox, Verdict]) -> Rows:
        task = self.details(file).task
        capture = read_quietly(task.file.path)
        work = SavedWork(task.file.path, capture.srgb)
        if verdicts:
            boxes = [box_of(row) for row in map(self.row, self.keys_of(file)) if row]
            work.annotate(with_verdicts(work.record.notes, boxes, verdicts))
        result = FileMeter(self.run.by, self.run.palette, [], None, False, True).measure(task, capture, work)
        assert result is not None
        self.results.put(task, "", result)
        return result.rows

    def details(self, file: str) -> Details:
        if (details := self.results.details(file)) is None:
            raise SkinError(f"{file} is no longer in {self.path}. Open it again.")
        return details

    def write_coco(self, path: PathLike, *, overwrite: bool = False) -> None:
        self.save()
        write_output(path, encode_coco(self.table, self.results), overwrite=overwrite)

    def __repr__(self) -> str:
        return f"<Review of {self.path.name}: {counted(len(self.table), 'row')}>"


def box_of(row: dict[str, Any]) -> BBox:
    if np.isnan(row["min_row"]):
        return NO_REGION
    top, left, bottom, right = (int(row[name]) for name in BBOX_COLUMNS)
    return top, left, bottom, right


def open_review(path: PathLike) -> Review:
    """Open what `audit` or ``napari-skin measure`` wrote, to accept, reject or correct its rows.

    Parameters
    ----------
    path : path
        The table or its report.

    Returns
    -------
    Review
        Read its ``table``, and call ``judge``. `show_row` opens a row in napari.

    Examples
    --------
    >>> import shutil
    >>> measured = ns.audit(shutil.copy(ns.sample_path(), "portrait.png"), "tones.csv")
    >>> review = ns.open_review("tones.csv")
    >>> review.judge(0, "rejected")
    >>> review.table["reason"].tolist()
    ['It was rejected in review.']
    """
    table = Path(path).expanduser().absolute()
    table = table.with_suffix(".csv") if table.suffix.lower() == ".html" else table
    if why_unreachable(results_path(table)):
        advice = "it has no stored results beside it. Write it with Measure, audit or napari-skin measure"
        raise SkinError(f"{path}: {why_unreachable(table) or advice}.")
    return Review(table)
