"""Score the three rankings: python benchmarks/search_accuracy.py SITTINGS FACES

SITTINGS holds images/ and groups.csv (image, group); FACES holds images/ and faces.csv (image, x, y, width,
height).
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import napari_skin as ns

ALIKE_IN_SIZE = 1.3


def others_like(index: ns.Index, name: str, **query: object) -> list[str]:
    """The other pictures, best first, searching from this one's clearest face."""
    faces = ns.find_faces(ns.read_image(index.folder / name))
    hits = index.search(faces[0], limit=None, **query) if faces else []
    return [hit.path.name for hit in hits if hit.path.name != name]


def similarity(index: ns.Index, groups: pd.Series, method: str) -> float:
    scores = []
    for name, group in groups[::4].items():
        same = groups[others_like(index, name, method=method)] == group
        scores.append(same.expanding().mean()[same].sum() / ((groups == group).sum() - 1))
    return np.mean(scores)


def scale(index: ns.Index, sizes: dict[str, np.ndarray], method: str) -> float:
    examples = [name for name, faces in sizes.items() if len(faces) == 1 and faces[0] > 0.1][:30]
    right = 0
    for name in examples:
        ratios = [
            sizes[other] / sizes[name] for other in others_like(index, name, rank="scale", method=method)[:10]
        ]
        right += sum((np.maximum(ratio, 1 / ratio) < ALIKE_IN_SIZE).any() for ratio in ratios)
    return right / 10 / len(examples)


def count(index: ns.Index, sizes: dict[str, np.ndarray], method: str) -> list[float]:
    hits = {n: index.search(rank="count", faces=n, limit=10, method=method) for n in (1, 2, 3)}
    return [sum(len(sizes[hit.path.name]) == n for hit in found) / 10 for n, found in hits.items()]


def main(sittings: Path, faces: Path) -> None:
    groups = pd.read_csv(sittings / "groups.csv", index_col="image")["group"]
    sizes = {
        name: np.sqrt(
            (boxes.width * boxes.height).to_numpy() / ns.read_image(faces / "images" / name)[..., 0].size
        )
        for name, boxes in pd.read_csv(faces / "faces.csv").groupby("image", sort=False)
    }
    with tempfile.TemporaryDirectory() as scratch:
        portraits = ns.Index.build(sittings / "images", Path(scratch, "sittings.sqlite"))
        scenes = ns.Index.build(faces / "images", Path(scratch, "faces.sqlite"))
        for method in ("appearance", "colour"):
            counts = count(scenes, sizes, method)
            print(
                f"{method}: similarity {similarity(portraits, groups, method):.3f},",
                f"scale {scale(scenes, sizes, method):.3f}, count {np.mean(counts):.3f} {counts}",
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
