"""Comparing two photographs or two folders, into a table and a report."""

import unicodedata
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from napari_skin.auditing.report import Overwrite, report_paths
from napari_skin.correction.comparing import Row, compared, comparison_table, sides_of
from napari_skin.correction.page import comparison_page
from napari_skin.errors import SkinError, counted
from napari_skin.labelling.corrections import saved_corrections
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.outputs import write_output
from napari_skin.photos.reading import read_capture
from napari_skin.photos.suffixes import is_photograph
from napari_skin.photos.walking import PhotoFile, photographs_to_process
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.runtime.files import is_folder
from napari_skin.runtime.tables import encode_csv
from napari_skin.tone.crops import crop_of
from napari_skin.types import PathLike, Progress, no_progress

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

NO_NAMESAKE = "The other folder has no photograph of this name."
UNCLEAR_NAMESAKE = "Several photographs have this name but for their suffix."

_MOST_CROPS = 60


@dataclass(frozen=True, eq=False)
class Comparison:
    table: "pd.DataFrame"
    """That of `compare_skin` with its unpaired rows, after ``file_a`` and ``file_b``."""
    faults: list[str]

    @property
    def outcome(self) -> str:
        paired = self.table[self.table["reason"] == ""]
        said = (
            f"Paired {counted(len(paired), 'region')}, and left {len(self.table) - len(paired):,} unpaired."
        )
        means = "B minus A, on average: L* {delta_L:+z.1f}, C* {delta_C:+z.1f}, hue {delta_hue:+z.1f}°."
        return f"{said} {means.format_map(paired.mean(numeric_only=True))}" if len(paired) else said


class _Pair(NamedTuple):
    a: PhotoFile
    b: PhotoFile
    use_work: bool

    def __str__(self) -> str:
        return str(self.a)


def compare_files(
    a: PathLike,
    b: PathLike,
    out: PathLike,
    *,
    use_work: bool = True,
    overwrite: Overwrite = False,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Compare two photographs, or two folders paired by name, and write a table with its report beside it.

    Parameters
    ----------
    a, b : path
        Names are paired whatever their case and suffix.
    out : path
        Ends in .csv.
    use_work, overwrite, client, progress
        As for `measure_files`.

    Returns
    -------
    Comparison
        Its ``table`` lists the unpaired faces and files too. ``faults`` lists the failures.

    Examples
    --------
    >>> ns.compare_files(ns.sample_path(), ns.sample_path(), "same.csv").table["delta_E"].tolist()
    [0.0]
    """
    table_path, page_path = report_paths(out, overwrite=overwrite)
    pairs, rows, faults = _paired(Path(a).expanduser(), Path(b).expanduser(), use_work)
    largest: list[tuple[float, str, int, tuple[bytes, ...]]] = []
    progress(0, len(pairs))
    with closing(run_batch(_compare, pairs, client=client)) as outcomes:
        for done, outcome in enumerate(outcomes, 1):
            names = {"file_a": outcome.item.a.name.as_posix(), "file_b": outcome.item.b.name.as_posix()}
            if isinstance(result := outcome.result, Failure):
                faults.append(result.reason)
                rows.append(names | {"reason": f"Failed: {result.reason.rpartition(': ')[2]}"})
            else:
                rows += [names | row for row, _ in result]
                largest += [
                    (-_distance(row), names["file_a"], row["label_a"], crops)
                    for row, crops in result
                    if crops
                ]
                largest = sorted(largest)[:_MOST_CROPS]
            progress(done, len(pairs))
    rows.sort(key=lambda row: (row.get("file_a") or row["file_b"], row.get("file_b", "")))
    table = comparison_table(rows, ("file_a", "file_b"))
    sources = [Path(each).expanduser().resolve().name for each in (a, b)]
    page = comparison_page(
        table, {(file, label): crops for _, file, label, crops in largest}, sources, table_path.name
    )
    write_output(table_path, encode_csv(table), overwrite=bool(overwrite))
    write_output(page_path, page.encode("utf-8", "backslashreplace"), overwrite=overwrite is True)
    return Comparison(table, faults)


def _distance(row: Row) -> float:
    from skimage.color import deltaE_ciede2000

    return float(deltaE_ciede2000(*(np.array([row[f"{name}_{side}"] for name in "Lab"]) for side in "ab")))


def _compare(pair: _Pair) -> list[tuple[Row, tuple[bytes, ...]]]:
    """Each row, with the crops of a pair."""
    first, second = captures = [read_capture(file.path) for file in (pair.a, pair.b)]
    one, other = (
        saved_corrections(SavedWork.if_any(file.path, capture.srgb) if pair.use_work else None, regions=True)[
            0
        ]
        for file, capture in zip((pair.a, pair.b), captures, strict=True)
    )
    sides = sides_of(first, second, (one, other))

    def crops(row: Row) -> tuple[bytes, ...]:
        boxes = (side.regions.boxes[row[f"label_{name}"] - 1] for side, name in zip(sides, "ab", strict=True))
        return tuple(
            crop_of(side.capture, None, box, None).jpeg for side, box in zip(sides, boxes, strict=True) if box
        )

    return [(row, () if row["reason"] else crops(row)) for row in compared(*sides)]


def _paired(a: Path, b: Path, use_work: bool) -> tuple[list[_Pair], list[Row], list[str]]:
    listings = [photographs_to_process(path) for path in (a, b)]
    for path, listing in zip((a, b), listings, strict=True):
        if not listing.photographs:
            raise SkinError("\n".join(listing.faults) or f"There are no photographs in {path}.")
    if is_folder(a) != is_folder(b):
        raise SkinError("Compare two photographs, or two folders, not one of each.")
    left = [
        [PhotoFile(file.path.absolute(), file.name) for file in listing.photographs] for listing in listings
    ]
    faults, pairs = [*listings[0].faults, *listings[1].faults], []
    if not is_folder(a):
        return [_Pair(left[0][0], left[1][0], use_work)], [], faults
    for at, (own, inner) in enumerate(((a, b), (b, a))):  # corrected copies often lie among their originals
        if inner.resolve() != own.resolve() and inner.resolve().is_relative_to(own.resolve()):
            left[at] = [file for file in left[at] if not file.path.resolve().is_relative_to(inner.resolve())]
    for key in (Path.as_posix, _stem):
        groups: dict[str, tuple[list[PhotoFile], list[PhotoFile]]] = defaultdict(lambda: ([], []))
        for side, files in enumerate(left):
            for file in files:
                groups[key(file.name)][side].append(file)
        pairs += [
            _Pair(one[0], other[0], use_work) for one, other in groups.values() if len(one) == len(other) == 1
        ]
        groups = {name: group for name, group in groups.items() if not len(group[0]) == len(group[1]) == 1}
        left = [[file for group in groups.values() for file in group[side]] for side in (0, 1)]
    rows = [
        {f"file_{name}": file.name.as_posix(), "reason": UNCLEAR_NAMESAKE if all(group) else NO_NAMESAKE}
        for group in groups.values()
        for name, files in zip("ab", group, strict=True)
        for file in files
    ]
    return pairs, rows, faults


def _stem(name: Path) -> str:
    """a.heic.png is the corrected a.heic."""
    text = unicodedata.normalize("NFC", name.as_posix()).casefold()
    while is_photograph(text):
        text = text.rpartition(".")[0]
    return text
