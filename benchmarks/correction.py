"""Applying a correction, against OpenCV's round trip through Lab and OpenColorIO's LUT.

``python benchmarks/correction.py FOLDER`` prints how well casts are undone on a folder of images and masks instead.
"""

import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PyOpenColorIO as ocio
from detection import masked
from harness import large, megapixels, note, peak_megabytes, report, seconds
from skimage.color import deltaE_ciede2000, rgb2lab

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.runtime.threads import map_bands

CASTS = {"warm": (1, 0.85, 0.6), "cool": (0.75, 0.9, 1.1), "green": (0.83, 1, 0.8)}


def lut_of(correction: ns.Correction):
    with tempfile.TemporaryDirectory() as scratch:
        ns.export_cube(correction, path := Path(scratch, "a.cube"))
        processor = ocio.Config.CreateRaw().getProcessor(
            ocio.FileTransform(str(path), interpolation=ocio.INTERP_TETRAHEDRAL)
        )
    return processor.getOptimizedCPUProcessor(
        ocio.BIT_DEPTH_UINT8, ocio.BIT_DEPTH_UINT8, ocio.OPTIMIZATION_DEFAULT
    )


def by_lut(lut, image: np.ndarray) -> np.ndarray:
    out = image.copy()
    map_bands(lambda rows: lut.applyRGB(out[rows]), *out.shape[:2])
    return out


def by_opencv(image: np.ndarray, matte: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """In 8 bits, which is its fastest, and with the matte ready."""
    shifted = cv2.add(cv2.cvtColor(image, cv2.COLOR_RGB2Lab), (0, 3, -3, 0))
    return cv2.blendLinear(cv2.cvtColor(shifted, cv2.COLOR_Lab2RGB), image, matte, rest)


def run(photographs: Sequence[Path]) -> None:
    portraits = [image for image in map(ns.read_image, large(photographs)) if ns.find_faces(image)]
    close_up = cv2.resize(ns.read_image(ns.sample_path())[40:220, 105:345], (4000, 3000))
    for image in (*portraits, *(cv2.resize(each, (4242, 2828)) for each in portraits[:1]), close_up):
        correction, matte = ns.fit_correction(image), ns.skin_matte(image)
        size = f"{megapixels(image)}, {matte.mean():.0%} skin"
        peers = {
            "OpenCV": seconds(partial(by_opencv, image, matte, 1 - matte)),
            "OpenColorIO": seconds(partial(by_lut, lut_of(correction), image)),
        }
        fastest = min(peers, key=peers.get)
        report(f"apply, {size}", seconds(partial(correction.apply, image)), fastest, peers[fastest], 2)
        report(
            "  to a picture whose skin is yet to be found", seconds(partial(correction.alone().apply, image))
        )
        report("  fit_correction", seconds(partial(ns.fit_correction, image)))
    note(
        "apply, peak memory over the picture's size",
        f"{peak_megabytes(partial(correction.apply, image)) * 1e6 / image.nbytes:.1f}",
    )


def casts_undone(folder: Path) -> None:
    for name, gains in CASTS.items():
        figures = []
        for image, mask in masked(folder):
            if len(ns.find_faces(image)) == 1:
                cast = np.uint8(srgb.encode(srgb.decode(image / 255) * gains) * 255 + 0.5)
                correction, skin = ns.fit_correction(cast, image), mask == 255
                true, before, after, graded = map(
                    rgb2lab, (image, cast, correction.apply(cast), by_lut(lut_of(correction), cast))
                )
                errors = [(each - true)[skin][:, 1:] for each in (after, before)]
                left = [
                    np.divide(*map(size, errors))
                    for size in (lambda e: np.hypot(*np.median(e, axis=0)), lambda e: np.hypot(*e.T).mean())
                ]
                figures.append(
                    [
                        *left,
                        np.median(deltaE_ciede2000(before[~skin], after[~skin])),
                        deltaE_ciede2000(after[skin], graded[skin]).mean(),
                    ]
                )
        titles = ("left of the median", "left, pixel by pixel", "other pixels' median", "the LUT's mean")
        for title, column in zip(titles, np.transpose(figures), strict=True):
            note(
                f"{name}, {len(figures)} portraits, {title}",
                f"median {np.median(column):.2f}, most {column.max():.2f}",
            )


if __name__ == "__main__":
    casts_undone(Path(sys.argv[1]))
