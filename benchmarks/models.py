"""Reading, masks and probabilities against OpenCV and scikit-image, which use every core that they can."""

import random
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import large, megapixels, note, peak_megabytes, report, seconds
from skimage.color import rgb2lab

import napari_skin as ns

MODEL = ns.load_model("ellipsoid")
WHITENING = np.linalg.inv(np.linalg.cholesky(MODEL.spread))


def opencv_mask(image: np.ndarray) -> np.ndarray:
    return cv2.inRange(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb), (0, 133, 77), (255, 173, 127))


def opencv_probability(image: np.ndarray) -> np.ndarray:
    """By its 8-bit Lab, which is its fastest."""
    affine = np.c_[WHITENING * [100 / 255, 1, 1], -WHITENING @ np.add(MODEL.centre, [0, 128, 128])]
    whitened = cv2.transform(cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32), affine)
    return cv2.exp(cv2.transform(cv2.multiply(whitened, whitened, dst=whitened), np.full((1, 3), -np.log(2))))


def skimage_probability(image: np.ndarray) -> np.ndarray:
    whitened = (rgb2lab(image) - MODEL.centre) @ WHITENING.T
    return np.exp2(-np.einsum("...i,...i", whitened, whitened))


def unused_model() -> ns.SkinModel:
    return MODEL.renamed(uuid.uuid4().hex)


def compare(path: Path) -> None:
    image = ns.read_image(path)
    size = megapixels(image)
    report(
        f"read_image, {size}",
        seconds(partial(ns.read_image, path)),
        "OpenCV",
        seconds(partial(cv2.imread, path)),
    )
    box, lab = seconds(partial(opencv_mask, image), 15), seconds(partial(opencv_probability, image))
    report(f"mask, {size}", seconds(partial(MODEL.mask, image), 15), "OpenCV", box, 2)
    report("  a new rho", seconds(lambda: MODEL.mask(image, rho=random.uniform(0.5, 2))), "OpenCV", box)
    report(f"  a model's first mask, {size}", seconds(lambda: unused_model().mask(image)), "OpenCV", box, 1)
    ours = seconds(partial(MODEL.probability, image), 15)
    report(f"probability, {size}", ours, "OpenCV", lab, 6)
    report(f"probability, {size}", ours, "scikit-image", seconds(partial(skimage_probability, image), 1), 100)
    report("  a model's first use", seconds(lambda: unused_model().probability(image)), "OpenCV", lab)
    forms = {
        "16-bit": image * np.uint16(257),
        "float": image / np.float32(255),
        "turned view": np.rot90(image),
    }
    for name, form in forms.items():
        report(f"  {name}", seconds(partial(MODEL.probability, form)), "OpenCV", lab)
    for name, form in (("8-bit, first use", image), ("float", forms["float"])):
        beyond = peak_megabytes(partial(unused_model().probability, form)) - image.size / 3 * 4 / 1e6
        note(f"  memory beyond the output, {name}", f"{beyond:.0f} MB")


def run(photographs: Sequence[Path]) -> None:
    chosen = large(photographs)
    for path in dict.fromkeys((chosen[0], chosen[-1])):
        compare(path)
    small = ns.read_image(chosen[0])[:480, :640].copy()
    ours, theirs = (
        seconds(lambda: unused_model().probability(small), 25),
        seconds(partial(opencv_probability, small), 25),
    )
    report("probability, 0.3 MP, a model's first use", ours, "OpenCV", theirs)
