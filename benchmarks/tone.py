"""`measure` as the labelled pixels and the number of labels grow, against `rgb2lab` and SciPy's median.

``python benchmarks/tone.py FOLDER...`` prints the accuracy of automatic ITA instead.
"""

import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from detection import masked
from harness import large, megapixels, note, once, peak_megabytes, report, seconds
from PIL import Image, ImageOps
from scipy import ndimage
from skimage.color import rgb2lab

import napari_skin as ns
from napari_skin.annotations.pieces import slices
from napari_skin.faces.scan import MOST_SCANNED
from napari_skin.photos.reading import read_reduced
from napari_skin.retrieval.records import FACE_RECORD, describe_file, tones
from napari_skin.tone.regions import find_regions


def tiles(shape: tuple[int, ...], share: float, count: int) -> np.ndarray:
    """About ``count`` labels, which cover ``share`` of a picture."""
    height, width = (round(side * share**0.5) for side in shape[:2])
    across = round(count**0.5)
    labels = np.zeros(shape[:2], np.int32)
    labels[:height, :width] = 1 + np.add.outer(
        np.arange(height) * across // height * across, np.arange(width) * across // width
    )
    return labels


def plain_medians(image: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    lab, names = rgb2lab(image), np.arange(1, labels.max() + 1)
    return [ndimage.median(lab[..., axis], labels, names) for axis in range(3)]


def run(photographs: Sequence[Path]) -> None:
    for path in large(photographs)[:1]:
        image = ns.read_image(path)
        size = megapixels(image)
        for share, count in ((0.01, 1), (0.1, 1), (1, 1), (1, 10_000)):
            labels = tiles(image.shape, share, count)
            job, work = (
                f"measure, {share:.0%} of {size}, labels: {count:,}",
                partial(ns.measure, image, labels),
            )
            report(job, seconds(work), "rgb2lab and SciPy", once(partial(plain_medians, image, labels)))
        note(f"measure, all of {size}, peak memory", f"{peak_megabytes(work):.0f} MB")
        for by in ("faces", "skin"):
            report(f"measure, finding {by}, {size}", seconds(partial(ns.measure, image, by=by)))
    reduced_decoding(photographs)


def reduced_decoding(photographs: Sequence[Path]) -> None:
    """What a reduced decode saves, and how far it moves the index's ITA from that of `measure`."""
    for path in large(photographs):
        size, reduced = megapixels(ns.read_image(path)), seconds(partial(read_reduced, path, MOST_SCANNED))
        report(f"measure a file, {size}", seconds(partial(ns.measure, path)), "its reduced decode", reduced)
        report("  index it", seconds(partial(describe_file, path, 1)), "its reduced decode", reduced)
    shifts = []
    with tempfile.TemporaryDirectory() as scratch:
        enlarged = [Path(scratch, f"{number}.jpg") for number in range(min(40, len(photographs)))]
        for path, copy in zip(photographs[:: max(1, len(photographs) // 40)], enlarged, strict=False):
            ImageOps.contain(Image.fromarray(ns.read_image(path)[..., :3]), (4000, 4000)).save(
                copy, quality=92
            )
        for path in (*large(photographs), *enlarged):
            image, indexed = ns.read_image(path), np.frombuffer(describe_file(path, 1)[0].faces, FACE_RECORD)
            for face in ns.find_faces(image):
                corners = np.divide(face.bbox, np.tile(image.shape[:2], 2))
                if len(indexed) and not face.reason:
                    nearest = np.abs(indexed["box"] - corners).sum(axis=1).argmin()
                    shifts.append(abs(indexed["ita"][nearest] - tones(np.array([face.colour]))[0][0]))
    note(
        f"ITA moved by a reduced decode, {len(shifts)} faces",
        "median {:.1f}, 95% {:.1f}, most {:.1f}".format(*np.nanquantile(shifts, [0.5, 0.95, 1])),
    )


def accuracy(folder: Path) -> None:
    """Automatic ITA less the ITA under the true mask: of all the skin, and within each face's box."""
    errors: dict[str, list[float]] = {"skin": [], "faces": []}
    for image, mask in masked(folder):
        errors["skin"].append(ns.measure(image, by="skin").ita[0] - ns.measure(image, mask == 255).ita[0])
        regions = find_regions(ns.Capture(image), "faces")
        for label, box in enumerate(map(slices, regions.boxes), 1):
            found, true = (
                ns.measure(image[box], part[box]).ita for part in (regions.labels == label, mask == 255)
            )
            errors["faces"] += (found - true).dropna().tolist()
    for by, apart in errors.items():
        if apart:
            typical, high = np.nanquantile(np.abs(apart), [0.5, 0.9])
            figures = f"median {typical:.1f}, 90% {high:.1f}, bias {np.nanmedian(apart):+.1f}"
            note(f"{folder.name}, ITA by {by}, {np.isfinite(apart).sum()} regions", figures)


if __name__ == "__main__":
    for given in sys.argv[1:]:
        accuracy(Path(given))
