"""Looking through the places where work is saved for the records that are, or may be, one photograph's."""

from dataclasses import dataclass, field
from pathlib import Path

from napari_skin.errors import SkinError
from napari_skin.labelling import records
from napari_skin.labelling.identity import Match, Signature
from napari_skin.labelling.records import LABELS, MASK, REGIONS, Record, part_path, stamp
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.walking import LABELS_FOLDER


@dataclass(frozen=True)
class Candidate:
    path: Path
    record: Record
    match: Match

    @property
    def saved(self) -> int:
        return self.record.saved or (stamp(part_path(self.path, LABELS)) or (0,))[-1]


@dataclass
class Lookup:
    sure: list[Candidate] = field(default_factory=list)
    """The photograph's own records, latest first."""
    offer: Candidate | None = None
    """The likeliest of the others, if none is sure."""
    passed_over: list[str] = field(default_factory=list)
    """Why other work of this name is not in use."""


def own_homes(photograph: Path | None) -> list[Path]:
    """Where its work is saved: the first of these that can be written in."""
    if photograph is None:
        return [records.private_folders() / "without a file"]
    return [photograph.parent / LABELS_FOLDER, records.private_folder(photograph.parent)]


def records_named(name: str, photograph: Path | None) -> dict[Path, bool]:
    """Each record of that name, and whether it lies in one of the `own_homes` rather than another folder's."""
    own = own_homes(photograph)
    others = [] if photograph is None else records.other_private_folders(photograph.parent)
    return {path: home in own for home in (*own, *others) for path in records.records_in(home, name)}


def look_up(name: str, photograph: Path | None, signature: Signature) -> Lookup:
    candidates, lookup = [], Lookup()
    for path, is_at_home in records_named(name, photograph).items():
        try:
            found = _examine(path, name, signature, is_beside=is_at_home and photograph is not None)
            if is_at_home or found.match.is_similar:  # elsewhere, a name alone means little
                candidates.append(found)
        except SkinError as error:
            if is_at_home:
                lookup.passed_over.append(str(error))
    candidates.sort(key=lambda found: -found.saved)
    lookup.sure = [found for found in candidates if found.match.is_sure and photograph is not None]
    if candidates and not lookup.sure:
        lookup.offer = max(candidates, key=lambda found: found.match.is_similar)
        if photograph is not None:
            doubt = f"{name} is a different picture from the one that it was done on"
            lookup.passed_over.insert(0, f"{doubt}: see {lookup.offer.path}.")
    return lookup


def _examine(path: Path, name: str, signature: Signature, *, is_beside: bool) -> Candidate:
    record, shape = records.read_record(path), signature.shape
    if record is None:  # the files' name and size must do
        parts = tuple(part for part in (LABELS, MASK, REGIONS) if stamp(part_path(path, part)))
        record, match = Record(shape=shape, sketch=b"", parts=parts), Match(Orientation(), is_beside, 0)
    else:
        fit = signature.match(Signature(record.shape, record.sketch, record.thumbnail))
        if fit is None:
            raise SkinError(
                f"{path}: this work was done on a picture of {record.shape[1]} x {record.shape[0]}, "
                f"but {name} is {shape[1]} x {shape[0]}."
            )
        match = fit
    if stamp(labels := part_path(path, LABELS)):
        records.read_part(labels, LABELS, record.shape)
    return Candidate(path, record, match)
