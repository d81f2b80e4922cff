"""From a photograph file to its mask and overlay files."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from napari_skin.defaults import BOUNDARY
from napari_skin.detection.detectors import Detector, Scorer, skin_share
from napari_skin.detection.soft import SkinWeights, encode_matte
from napari_skin.errors import SkinError
from napari_skin.labelling.corrections import saved_corrections
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.outputs import WriteReport, write_outputs
from napari_skin.photos.overlay import draw_overlay
from napari_skin.photos.reading import read_image
from napari_skin.photos.walking import PhotoFile
from napari_skin.photos.writing import encode_picture


@dataclass(frozen=True)
class Detected:
    share: float
    monochrome: bool
    overlay: Path
    written: WriteReport
    work: str
    """What of the user's saved work shaped the mask, in words."""
    remarks: list[str]


class MatteOptions(NamedTuple):
    ending: str
    bits: int
    feather: float
    grow: float
    person: int | None


def detect_file(
    found: PhotoFile,
    *,
    out: Path,
    detector: Detector,
    overwrite: bool = False,
    use_work: bool = True,
    matte: MatteOptions | None = None,
) -> Detected:
    """Write NAME.mask.png and NAME.overlay.jpg, and any ``matte``, under ``out``."""
    picture = read_image(found.path)
    corrections, remarks = saved_corrections(
        SavedWork.if_any(found.path, picture) if use_work else None, detector.name
    )
    scorer = Scorer(picture, detector, corrections)
    probability = scorer.probability()
    mask, overlay = found.output(out, "mask.png"), found.output(out, "overlay.jpg")
    contents = {
        mask: encode_picture(mask, probability >= BOUNDARY),
        overlay: encode_picture(overlay, draw_overlay(scorer.image, probability)),
    }
    if matte is not None:
        try:
            soft = SkinWeights.by(scorer, matte.person).matte(matte.feather, matte.grow)
        except SkinError as error:
            raise SkinError(f"{found}: {error}") from None
        path = found.output(out, matte.ending)
        contents[path] = encode_matte(path, soft, matte.bits)
    written = write_outputs(contents, overwrite=overwrite)
    return Detected(
        skin_share(probability), scorer.monochrome, overlay, written, corrections.on_the_mask, remarks
    )
