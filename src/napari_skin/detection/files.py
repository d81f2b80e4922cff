"""From a photograph file to its mask and overlay files."""

from dataclasses import dataclass
from pathlib import Path

from napari_skin.detection.detectors import Detector, Scorer, skin_share
from napari_skin.photos.outputs import Spared, write_outputs
from napari_skin.photos.overlay import draw_overlay
from napari_skin.photos.reading import read_image
from napari_skin.photos.walking import Found
from napari_skin.photos.writing import encode_picture


@dataclass(frozen=True)
class Detected:
    share: float
    monochrome: bool
    overlay: Path
    spared: Spared


def detect_file(found: Found, *, out: Path, detector: Detector, overwrite: bool = False) -> Detected:
    """Write NAME.mask.png and NAME.overlay.jpg under ``out``."""
    scorer = Scorer(read_image(found.path), detector)
    probability = scorer.probability()
    mask, overlay = found.output(out, "mask.png"), found.output(out, "overlay.jpg")
    contents = {
        mask: encode_picture(mask, probability >= 0.5),
        overlay: encode_picture(overlay, draw_overlay(scorer.image, probability)),
    }
    spared = write_outputs(contents, overwrite=overwrite)
    return Detected(skin_share(probability), scorer.monochrome, overlay, spared)
