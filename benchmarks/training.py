"""Training and evaluation: speed against scikit-image with `np.cov`, and memory against the number of files.

``python benchmarks/training.py FOLDER...`` instead prints the accuracy of every kind on labelled folders.
"""

import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from harness import large, megapixels, note, peak_megabytes, report, resized, seconds
from skimage.color import rgb2lab

import napari_skin as ns
from napari_skin.photos.writing import write_picture
from napari_skin.training.recipe import KINDS, Recipe

Pairs = list[tuple[np.ndarray, np.ndarray]]

RECIPES = {
    **{
        f"{kind}, {space}": Recipe(kind, space)
        for space in ("cielab", "cam02-ucs")
        for kind in KINDS
        if kind != "gaussian"
    },
    "gaussian": Recipe("gaussian"),
    "multi-ellipse, by u": Recipe("multi-ellipse", smoothing="u"),
    "multi-ellipse, no taper": Recipe("multi-ellipse", taper=False),
    "ellipsoid, weighted centre": Recipe(centre="weighted"),
    "ellipsoid, nothing dropped": Recipe(drop_rarest=0),
}


def labelled(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle ninth stands for skin, and the top ninth for not skin."""
    height, width = image.shape[:2]
    labels = np.zeros((height, width), np.uint8)
    labels[: height // 9] = 2
    labels[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3] = 1
    return image, labels


def peer(pairs: Pairs, classes: Sequence[int]) -> None:
    for value in classes:
        np.cov(np.concatenate([rgb2lab(image[labels == value][:, :3]) for image, labels in pairs]).T)


def run(photographs: Sequence[Path]) -> None:
    small = [labelled(resized(path, 640, 480)) for path in photographs[:20]]
    sets = {"100 x 0.3 MP": [small[number % len(small)] for number in range(100)]}
    for path in large(photographs)[:1]:
        image = ns.read_image(path)
        sets[megapixels(image)] = [labelled(image)]
    for name, pairs in sets.items():
        skin_only, both = (seconds(partial(peer, pairs, classes), 3) for classes in ([1], [1, 2]))
        for kind in KINDS:
            theirs = both if kind == "histogram" else skin_only
            report(
                f"train {kind}, {name}",
                seconds(partial(ns.train, pairs, kind)),
                "rgb2lab + np.cov",
                theirs,
                5,
            )
        report(f"evaluate 3 models, {name}", seconds(partial(ns.evaluate, pairs)))

    with tempfile.TemporaryDirectory() as scratch:
        for number in range(1000):
            image, labels = small[number % len(small)]
            exposed = (image[::2, ::2] * (1 - number * 37 % 100 / 200)).astype(np.uint8)
            name = f"{'first' if number < 100 else 'rest'}/{number}"
            write_picture(Path(scratch, f"images/{name}.jpg"), exposed)
            write_picture(Path(scratch, f"masks/{name}.png"), labels[::2, ::2] == 1)
        for work in (ns.train, ns.evaluate):
            for count, folder in ((100, Path(scratch, "images/first")), (1000, scratch)):
                note(
                    f"{work.__name__}, peak memory, {count} files",
                    f"{peak_megabytes(partial(work, folder)):.0f} MB",
                )


def accuracy(folder: str) -> None:
    result = ns.evaluate(folder, RECIPES.values())
    print(f"{folder}: ROC area, cross-validated, on all and on the darkest. {result.darkest_note}")
    for name, score in zip(RECIPES, result.scores, strict=True):
        note(name, f"{score.curve.area:.3f} {score.darkest.area:.3f}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        accuracy(argument)
