"""From a photograph file to its mask and overlay files."""

from dataclasses import dataclass
from pathlib import Path

from napari_skin.detection.detectors import Detector, Scorer, skin_share
from napari_skin.photos.overlay import draw_overlay
from napari_skin.photos.reading import read_image
from napari_skin.photos.walking import Found
from napari_skin.photos.writing import write_picture


@dataclass(frozen=True)
class Detected:
    share: float
    monochrome: bool
    overlay: Path


def detect_file(found: Found, *, out: Path, detector: Detector) -> Detected:
    """Write NAME.mask.png and NAME.overlay.jpg under ``out``."""
    scorer = Scorer(read_image(found.path), detector)
    probability, overlay = scorer.probability(), found.output(out, "overlay.jpg")
    write_picture(found.output(out, "mask.png"), probability >= 0.5)
    write_picture(overlay, draw_overlay(scorer.image, probability))
    return Detected(skin_share(probability), scorer.monochrome, overlay)
