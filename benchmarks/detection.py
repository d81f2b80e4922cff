"""`detect_skin` against scikit-image's `rgb2lab` followed by one ellipsoid.

``python benchmarks/detection.py FOLDER...`` prints its accuracy instead.
"""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import large, megapixels, note, peak_megabytes, report, seconds
from PIL import Image
from skimage.color import rgb2lab

import napari_skin as ns
from napari_skin.colorimetry.monochrome import is_monochrome
from napari_skin.detection.detectors import Automatic


def one_ellipsoid(image: np.ndarray) -> np.ndarray:
    model = ns.load_model("ellipsoid")
    offsets = rgb2lab(image) - model.centre
    return np.einsum("...i,...i", offsets @ np.linalg.inv(model.spread), offsets) <= 1


def run(photographs: Sequence[Path]) -> None:
    for path in large(photographs):
        image = ns.read_image(path)
        size, detect = megapixels(image), partial(ns.detect_skin, image)
        peer = seconds(partial(one_ellipsoid, image), repeats=3)
        report(f"detect_skin, {size}", seconds(detect), "rgb2lab and an ellipsoid", peer, target=10)
        report(
            f"detect_skin again at another rho, {size}",
            seconds(partial(Automatic().scorer(image), image, 2)),
        )
        note(f"detect_skin, {size}, peak memory", f"{peak_megabytes(detect):.0f} MB")


def masked(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each of images/ with its mask from masks/: 255 is skin, 0 is not, and 128 is unsure."""
    for path in sorted((folder / "images").iterdir()):
        yield ns.read_image(path), np.asarray(Image.open(folder / "masks" / f"{path.stem}.png"))


def accuracy(folder: Path) -> None:
    methods = {name: ns.load_model(name).probability for name in ("cbcr-box", "ellipsoid")}
    for name, method in (methods | {"automatic": ns.detect_skin}).items():
        if (folder / "masks").is_dir():
            scores = []
            for image, mask in masked(folder):
                found, real = (method(image) >= 0.5) & (mask != 128), mask == 255
                scores.append(
                    (np.median(image[real][:, 1]), 2 * (found & real).sum() / (found.sum() + real.sum()))
                )
            f1 = [score for _, score in sorted(scores)]
            note(
                f"{folder.name}, {name}: F1, darkest quarter",
                f"{np.mean(f1):.3f} {np.mean(f1[: len(f1) // 4]):.3f}",
            )
        elif (folder / "faces.csv").is_file():
            note(
                f"{folder.name}, {name}: cheeks found, by quarter",
                " ".join(f"{q:.2f}" for q in cheeks_found(folder, method)),
            )
        else:
            shares = [(method(ns.read_image(path)) >= 0.5).mean() for path in folder.iterdir()]
            note(f"{folder.name}, {name}: share called skin", f"{np.mean(shares):.3f}")
            if name == "automatic":
                toned = ns.measure_files(folder).table.dropna(subset="ita").file.nunique()
                note(f"{folder.name}: pictures given a tone", f"{toned} of {len(shares)}")


def cheeks_found(folder: Path, method: Callable[[np.ndarray], np.ndarray]) -> list[float]:
    """The share of the cheeks and nose called skin, for each quarter of the boxed faces from the darkest."""
    faces = []
    for name, boxes in pd.read_csv(folder / "faces.csv").groupby("image"):
        image = ns.read_image(folder / "images" / name)
        if is_monochrome(image):
            continue
        skin = method(image) >= 0.5
        for x, y, width, height in boxes[["x", "y", "width", "height"]].to_numpy(int):
            if width * height >= 0.0025 * skin.size:
                cheeks = np.s_[
                    y + int(0.45 * height) : y + int(0.68 * height), x + width // 4 : x + 3 * width // 4
                ]
                faces.append((np.median(image[cheeks][..., 1]), skin[cheeks].mean()))
    return [quarter.mean() for quarter in np.array_split(np.array(sorted(faces))[:, 1], 4)]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ns.SkinWarning)
    for given in sys.argv[1:]:
        accuracy(Path(given))
