"""What a run was asked to do, and the measurements that its stored results add up to."""

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from napari_skin.annotations.facts import Facts
from napari_skin.defaults import By
from napari_skin.errors import counted
from napari_skin.photos.writing import encode_jpeg
from napari_skin.tone.one_file import Rows
from napari_skin.tone.palettes import Palette
from napari_skin.tone.results import Results
from napari_skin.tone.verdicts import ACCEPTED

if TYPE_CHECKING:
    import pandas as pd

BINNED_BY = ("quadrant", "monk", "ita_class", "swatch")
EXAMPLES_PER_BIN = 6

_PACKAGE = Path(__file__).parents[1]
_MOST_BINS_SHOWN = 40


@cache
def network_checksum() -> str:
    return hashlib.sha256((_PACKAGE / "network" / "network.onnx").read_bytes()).hexdigest()[:12]


@cache
def code_checksum() -> str:
    """Results are reused only under the very code that made them, whatever its version number says."""
    digest = hashlib.sha256(network_checksum().encode())
    for path in sorted(_PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


@dataclass(frozen=True)
class Run:
    """Nothing in it depends on the time or the computer, so that a report can state it all."""

    by: By
    use_work: bool
    palette: Palette | None
    settings: dict[str, str]
    """In words."""
    counts: dict[str, int]
    """Of files, before any was read."""
    groups: Facts | None = None
    scores: Facts | None = None
    version: str = field(default_factory=lambda: version("napari-skin"))
    network: str = field(default_factory=network_checksum)

    def as_json(self) -> str:
        return json.dumps(vars(self) | {"palette": self.palette and (self.palette.names, self.palette.codes)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        given = json.loads(text)
        given["palette"] = given["palette"] and Palette(*map(tuple, given["palette"]))
        return cls(**given | {name: given[name] and Facts(*given[name]) for name in ("groups", "scores")})

    def table(self, parts: Iterable[Rows]) -> "pd.DataFrame":
        """In the order of the files' names, with the user's groups and scores."""
        import pandas as pd

        rows: Rows = defaultdict(list)
        for part in parts:
            for name, column in part.items():
                rows[name] += column
        table = pd.DataFrame(
            {name: np.array(c, object if isinstance(c[0], str) else None) for name, c in rows.items()}
        )
        ids = rows.get("id") or [""] * len(table)
        for name, facts, blank in (("score", self.scores, np.nan), ("group", self.groups, "")):
            if facts is not None:
                table.insert(1 + ("id" in table), name, facts.of(rows["file"], ids, blank))
        return in_order(table)


def in_order(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.iloc[np.argsort(table["file"].to_numpy(object), kind="stable")].reset_index(drop=True)


class ExampleCrop(NamedTuple):
    file: str
    label: int
    ita: float
    flags: str
    crop: bytes
    """A JPEG."""
    measured: bytes
    """The same, with the measured pixels tinted."""


@dataclass(frozen=True, eq=False)
class Measurements:
    table: "pd.DataFrame"
    """The columns of `measure`, after ``file`` and ``region``, with each region's box, ``work``, ``captured`` and
    ``verdict``. Annotations add ``id``, groups ``group``, and scores ``score``."""
    examples: dict[tuple[str, object], list[ExampleCrop]]
    """By one of the columns `BINNED_BY` and its value."""
    faults: list[str]
    """What could not be read, each with the reason."""
    palette: Palette | None
    run: Run | None = None
    reused: int = 0
    """How many photographs had not changed since an earlier run, and were not measured again."""

    @property
    def outcome(self) -> str:
        has_tone = self.table["reason"] == ""
        flagged = (has_tone & (self.table["flags"] != "") & (self.table["verdict"] != ACCEPTED)).sum()
        said = f"Measured {counted(int(has_tone.sum()), 'region')} and skipped {(~has_tone).sum():,}."
        return said + f" Flagged as doubtful: {flagged:,}." * bool(flagged)

    @property
    def notes(self) -> list[str]:
        """What the user may not expect."""
        counts = {"Photographs unchanged since the last run": self.reused}
        if (run := self.run) is not None:
            counts["Photographs without an annotation, which have no row"] = run.counts.get(
                "not annotated", 0
            )
            counts["Annotations whose photograph was not found"] = run.counts.get("astray", 0)
            for noun, facts in (("groups", run.groups), ("scores", run.scores)):
                counts[f"Images in the table of {noun} that were not found"] = facts.unmatched if facts else 0
        return [f"{what}: {count:,}." for what, count in counts.items() if count]


def examples_of(table: "pd.DataFrame", results: Results) -> dict[tuple[str, object], list[ExampleCrop]]:
    """Chosen by a hash, so that they are a fair sample that does not depend on the order of work."""
    rows = table.loc[
        table["reason"] == "",
        ["file", "label", "ita", "flags", "verdict", *(n for n in BINNED_BY if n in table)],
    ]
    names = zip(rows["label"].tolist(), rows["file"].tolist(), strict=True)
    rows = rows.iloc[
        np.argsort(
            [zlib.crc32(f"{label} {file}".encode(errors="replace")) for label, file in names], kind="stable"
        )
    ]

    @cache
    def example(file: str, label: int, ita: float, flags: str) -> ExampleCrop | None:
        if (crop := results.crop(file, label)) is None:
            return None
        return ExampleCrop(file, label, ita, flags, crop.jpeg, encode_jpeg(crop.picture(tinted=True), 70))

    examples: dict[tuple[str, object], list[ExampleCrop]] = {}
    for name in (name for name in BINNED_BY if name in table):
        fullest = rows[rows[name].isin(rows[name].value_counts().index[:_MOST_BINS_SHOWN])]
        for row in fullest.groupby(name).head(EXAMPLES_PER_BIN).to_dict("records"):
            if found := example(
                row["file"], row["label"], row["ita"], row["flags"] * (row["verdict"] != ACCEPTED)
            ):
                examples.setdefault((name, row[name]), []).append(found)
    return examples
