"""The user's work on an open photograph: what is in its layers, and what is saved."""

import re
import threading
import warnings
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from napari.components import ViewerModel
from napari.layers import Layer

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import to_uint8
from napari_skin.errors import SkinWarning
from napari_skin.labelling.corrections import Corrections
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.autosave import Autosaver, savers
from napari_skin.layers.marks import unwrap
from napari_skin.layers.photo import Photo, Plane
from napari_skin.photos.sample import sample_path
from napari_skin.photos.writing import write_picture

FOLDER_KEY = "napari-skin folder"
"""In a photograph's metadata, the folder that is being labelled."""

_WORK = "napari_skin_work"


class LayerWork:
    """Of one Image layer, each plane of which has a record of its own. Any thread may use it."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[], object]] = []
        """Each is called, on the saving thread, after each attempt that had something to save."""
        self._saved: dict[Plane, SavedWork] = {}
        self._copies: Path | None = None
        self._lock = threading.Lock()

    def saved(self, photo: Photo) -> SavedWork:
        """The first call for a plane reads its pixels and its files. Nothing is ever saved beside the sample."""
        with self._lock:
            if photo.plane not in self._saved:
                has_file = photo.path and not photo.plane and photo.path.parent != sample_path().parent
                self._saved[photo.plane] = SavedWork(photo.path if has_file else None, photo.pixels)
            return self._saved[photo.plane]

    def home(self, photo: Photo) -> SavedWork:
        """`saved`, for writing: after `keep_in`, that of a copy of the plane."""
        saved = self.saved(photo)
        with self._lock:
            if self._copies is not None and (
                saved.photograph is None or saved.photograph.parent != self._copies
            ):
                saved = self._saved[photo.plane] = SavedWork(_copy(photo, self._copies), photo.pixels)
            return saved

    def adopt(self, saved: SavedWork) -> None:
        """Take a single picture's record, which was read along with its file."""
        self._saved.setdefault((), saved)

    def known(self, plane: Plane) -> SavedWork | None:
        """`saved`, if that takes no time."""
        return self._saved.get(plane)

    def files(self, part: str) -> list[Path]:
        saved = [work for work in list(self._saved.values()) if work.photograph]
        return [path for work in saved if (path := work.path_of(part))]

    def has_home(self, photo: Photo) -> bool:
        """Whether the work lies beside a file, so that it comes back unasked."""
        return self._copies is not None or self.saved(photo).photograph is not None

    def keep_in(self, folder: Path) -> None:
        """From now on, save in ``folder``, beside a copy of each plane that is worked on."""
        self._copies = folder

    def forget(self, plane: Plane, part: str) -> None:
        if saved := self.known(plane):
            saved.forget(part)

    def announce(self) -> None:
        for listener in list(self.listeners):
            listener()


def work_of(image_layer: Layer) -> LayerWork:
    layer = unwrap(image_layer)
    if not hasattr(layer, _WORK):
        setattr(layer, _WORK, LayerWork())
    work: LayerWork = getattr(layer, _WORK)
    return work


def savers_of(viewer: ViewerModel, image_layer: Layer, part: str | None = None) -> list[Autosaver]:
    """Those of the photograph's open layers, bottom first."""
    return [k for k in savers(viewer) if k.work is work_of(image_layer) and part in (None, k.part)]


def corrections_reader(
    viewer: ViewerModel, photo: Photo, detector: str, *, regions: bool = False
) -> Callable[..., Corrections]:
    """Make it on the main thread and call it on any, perhaps with another plane. An open layer is newer than
    what is saved of it."""
    every = savers_of(viewer, photo.layer)

    def gather(plane: Plane = photo.plane) -> Corrections:
        open_now = [saver for saver in every if saver.covers(plane)]
        work = work_of(photo.layer)
        saved = work.saved(photo) if photo.path and not plane else work.known(plane)
        notes: dict[str, Any] = {} if saved is None else dict(saved.record.notes)

        def read(part: str) -> Array | None:
            for saver in reversed(open_now):
                if saver.part == part:
                    if saver.is_edited(plane):
                        notes.update(saver.notes.get(plane, {}))
                        return saver.upright(plane)
                    saver.save()  # its edits may just have been undone
            return None if saved is None else saved.read(part, to_edit=False)

        return Corrections.gathered(read, notes, detector, regions)

    return gather


def warn_of(saved: SavedWork) -> None:
    """Tell a script what a widget would show."""
    for remark in saved.remarks:
        advice = " attach_work takes it up." * saved.has_offer
        warnings.warn(remark + advice, SkinWarning, stacklevel=3)


def browsed_folder(viewer: ViewerModel) -> Path | None:
    folders = (layer.metadata.get(FOLDER_KEY) for layer in reversed(unwrap(viewer).layers))
    return next((Path(folder) for folder in folders if folder), None)


def _copy(photo: Photo, folder: Path) -> Path:
    stem = re.sub(r"[^\w -]", "_", photo.layer.name)[:100] + "".join(f"-{at:04}" for at in photo.plane)
    names = (f"{stem}{f' {number}' if number > 1 else ''}.png" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    write_picture(path, photo.pixels if photo.pixels.dtype.kind == "u" else to_uint8(photo.pixels))
    return path
