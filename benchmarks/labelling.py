"""Growing from a seed against scikit-image, and the whole of a click."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from harness import large, megapixels, once, report, seconds
from napari.components import ViewerModel
from skimage.color import deltaE_cie76, rgb2lab
from skimage.segmentation import flood

import napari_skin as ns
from napari_skin.layers.labelling_seeds import label_region

TOLERANCES = (6, 12, 24, 40)


def peer(image: np.ndarray, seed: tuple[int, int], tolerance: float) -> np.ndarray:
    lab = rgb2lab(image[..., :3])
    return flood(deltaE_cie76(lab, lab[seed]) <= tolerance, seed)


def click(viewer: ViewerModel, seed: tuple[int, int], tolerance: float) -> float:
    """Growing, painting and the undo history, without the drawing."""
    taken = once(partial(label_region, viewer, seed, tolerance=tolerance))
    viewer.layers[-1].undo()
    return taken


def run(photographs: Sequence[Path]) -> None:
    for path in large(photographs)[:1]:
        image, viewer = ns.read_image(path), ViewerModel()
        viewer.add_image(image, rgb=True)
        seed, size = (image.shape[0] // 2, image.shape[1] // 2), megapixels(image)
        for tolerance in TOLERANCES:
            grow = partial(ns.grow_region, image, seed, tolerance=tolerance)
            theirs, pixels = seconds(partial(peer, image, seed, tolerance), 1), f"{grow().sum():,} pixels"
            report(f"grow_region, {size}, {pixels}", seconds(grow), "scikit-image", theirs, 50)
            report(
                f"click to painted labels, {pixels}",
                sorted(click(viewer, seed, tolerance) for _ in range(5))[2],
            )
        report(
            f"grow_region, {size}, whole picture",
            seconds(partial(grow, connected=False)),
            "scikit-image",
            theirs,
            50,
        )
