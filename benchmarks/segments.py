"""Segmentation against its peers. Run alone, it scores agreement with people's segmentations instead:

python benchmarks/segments.py FOLDER    # FOLDER holds images/NAME.jpg and segments/NAME_*.png
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from harness import large, megapixels, note, once, peak_megabytes, report, resized, seconds
from PIL import Image
from skimage.metrics import contingency_table, variation_of_information
from skimage.segmentation import felzenszwalb

import napari_skin as ns

WIDTH, HEIGHT = 720, 576


def higra_ward(image: np.ndarray) -> object:
    """Of higra's hierarchies, Ward's on the pixel grid is the nearest to RSST."""
    import higra

    grid = higra.get_4_adjacency_graph(image.shape[:2])
    return higra.binary_partition_tree_ward_linkage(grid, image.reshape(-1, 3).astype(float))


def awkward_pictures(zoom: int) -> dict[str, np.ndarray]:
    shape = (HEIGHT * zoom // 2, WIDTH * zoom // 2, 3)
    return {
        "flat": np.full(shape, 128, np.uint8),
        "gradient": np.zeros(shape, np.uint8) + np.linspace(0, 255, shape[1]).astype(np.uint8)[:, None],
        "specks": np.where(
            np.indices(shape[:2]).prod(axis=0)[..., None] % 2, 30, np.full(shape, 200, np.uint8)
        ),
        "noise": np.random.default_rng(0).integers(0, 256, shape, np.uint8),
    }


def run(photographs: Sequence[Path]) -> None:
    import cv2

    pictures = [resized(path, WIDTH, HEIGHT) for path in photographs[:: max(1, len(photographs) // 6)][:6]]

    def each(work: Callable[[np.ndarray], object], repeats: int) -> float:
        return seconds(lambda: [work(picture) for picture in pictures], repeats) / len(pictures)

    ours, job = each(ns.segment, 5), f"segment, {WIDTH} x {HEIGHT}"
    report(job, ours, "OpenCV", each(cv2.ximgproc.segmentation.createGraphSegmentation().processImage, 1), 3)
    report(job, ours, "Felzenszwalb", each(partial(felzenszwalb, scale=500), 1), 10)
    plain = each(partial(ns.segment, levels=0, criterion="paper"), 1)
    report(
        "M-RSST, eq. 1 (Avrithis et al. have 400x)",
        each(partial(ns.segment, criterion="paper"), 3),
        "RSST",
        plain,
    )
    ward = once(lambda: [higra_ward(picture) for picture in pictures]) / len(pictures)
    report("RSST, eq. 1", plain, "higra", ward)
    report(job, ours, "higra", ward)

    for path in large(photographs)[:1]:
        image = ns.read_image(path)
        work, job = partial(ns.segment, image), f"segment, {megapixels(image)}"
        report(
            job, seconds(work), "two decodes", 2 * seconds(lambda path=path: np.asarray(Image.open(path))), 1
        )
        note(f"{job}, peak memory over the labels'", f"{peak_megabytes(work) * 1e6 / work().nbytes:.1f}x")

    for (name, small), big in zip(awkward_pictures(1).items(), awkward_pictures(2).values(), strict=True):
        for levels, method in ((None, "M-RSST"), (0, "RSST")):
            times = [seconds(partial(ns.segment, picture, levels=levels), 1) for picture in (small, big)]
            note(f"{method}, {name}: time for 4x the pixels", f"{times[1] / times[0]:.1f}x")


def agreement(truth: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Covering, and variation of information in bits."""
    shared = contingency_table(truth, labels, normalize=True).toarray()
    areas = shared.sum(axis=1)
    jaccard = shared / np.maximum(np.add.outer(areas, shared.sum(axis=0)) - shared, 1e-12)
    return areas @ jaccard.max(axis=1), variation_of_information(truth, labels).sum()


def score(folder: Path) -> None:
    scenes = [
        (ns.read_image(path), [np.asarray(Image.open(p)) for p in folder.glob(f"segments/{path.stem}_*.png")])
        for path in sorted(folder.glob("images/*"))
    ]
    for criterion in ("perceptual", "paper"):
        for count in (5, 8, 14):
            figures = []
            for image, truths in scenes:
                labels = ns.segment(image, count, criterion=criterion)
                figures += [agreement(truth, labels) for truth in truths]
            print(f"{criterion}, {count} segments: covering, variation", np.mean(figures, axis=0).round(3))


if __name__ == "__main__":
    score(Path(sys.argv[1]))
