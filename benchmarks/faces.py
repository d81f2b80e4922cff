"""Finding faces against OpenCV's Haar cascade. Run alone, it scores their accuracy instead:

python benchmarks/faces.py FACES NOBODY

FACES holds images/ and faces.csv (image, x, y, width, height); NOBODY holds pictures without people.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from harness import large, megapixels, report, seconds

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.network.session import run_network
from napari_skin.photos.resizing import working_copy

SMALLEST_SHARE, LEAST_OVERLAP = 0.0025, 0.3


@cache
def haar_cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_default.xml")


def haar(picture: np.ndarray) -> list[ns.Face]:
    """At 512 pixels, ranked by how many windows agree; OpenCV's default cut falls at 0.5."""
    copy = working_copy(picture)
    boxes, votes = haar_cascade().detectMultiScale2(cv2.cvtColor(copy, cv2.COLOR_RGB2GRAY), 1.1, 1)
    faces = [
        ns.Face((y, x, y + height, x + width), count / (count + 4), (0, 0, 0), 0)
        for (x, y, width, height), count in zip(
            np.multiply(boxes, len(picture) / len(copy)), votes, strict=True
        )
    ]
    return sorted(faces, key=lambda face: -face.probability)


def run(photographs: Sequence[Path]) -> None:
    pictures = [working_copy(ns.read_image(path)) for path in photographs[:: max(1, len(photographs) // 20)]]

    def each(work: Callable[[np.ndarray], object]) -> float:
        return seconds(lambda: [work(picture) for picture in pictures], 3) / len(pictures)

    theirs = each(haar)
    report(
        "skin and faces, 512 pixels", each(lambda p: (ns.detect_skin(p), ns.find_faces(p))), "Haar", theirs, 5
    )
    report("find_faces, 512 pixels", each(ns.find_faces), "Haar", theirs)
    blank = np.zeros((3, 384, 512), np.float32)
    report("the network's pass alone, 512 x 384", seconds(partial(run_network, blank), 30), "Haar", theirs)
    for path in large(photographs):
        image = ns.read_image(path)
        report(f"find_faces, {megapixels(image)}", seconds(partial(ns.find_faces, image)))


def load(faces: Path, nobody: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each picture with its boxes."""
    scenes = [(ns.read_image(path), np.empty((0, 4))) for path in sorted(nobody.iterdir())]
    for name, rows in pd.read_csv(faces / "faces.csv").groupby("image"):
        boxes = np.c_[rows.y, rows.x, rows.y + rows.height, rows.x + rows.width]
        scenes.append((ns.read_image(faces / "images" / name), boxes))
    return scenes


def judge(name: str, find: Callable[[np.ndarray], list[ns.Face]], scenes: list) -> pd.DataFrame:
    claims, truths, alarms = [], [], 0
    for picture, boxes in scenes:
        sides = boxes[:, 2:] - boxes[:, :2]
        counts, found = sides.prod(axis=1) >= SMALLEST_SHARE * picture[..., 0].size, np.zeros(len(boxes))
        faces = find(picture)
        alarms += not len(boxes) and any(face.probability >= 0.5 for face in faces)
        for face in faces:
            start, end = np.reshape(face.bbox, (2, 2))
            shared = (np.minimum(end, boxes[:, 2:]) - np.maximum(start, boxes[:, :2])).clip(0).prod(axis=1)
            overlaps = shared / (sides.prod(axis=1) + (end - start).prod() - shared)
            if overlaps.max(initial=0) < LEAST_OVERLAP:
                claims.append((face.probability, False, np.nan))
            elif counts[best := overlaps.argmax()]:
                claims.append((face.probability, not found[best], overlaps[best]))
                found[best] = max(found[best], face.probability)
        middles = (boxes + np.hstack([sides, -sides]) / 4).astype(int)[counts]
        for (top, left, bottom, right), probability in zip(middles, found[counts], strict=True):
            truths.append((np.median(picture[top : bottom + 1, left : right + 1, 1]), probability >= 0.5))

    table = pd.DataFrame(claims, columns=["probability", "right", "overlap"])
    table = table.sort_values(["probability", "right"], ascending=[False, True])
    counted, recalled = table[table.probability >= 0.5], np.array(sorted(truths, key=lambda t: t[0]))[:, 1]
    darkest, rest = np.split(recalled, [len(recalled) // 4])
    print(
        f"{name}: average precision {table.right.expanding().mean()[table.right].sum() / len(truths):.3f}; at 0.5,",
        f"precision {counted.right.mean():.2f}, recall {recalled.mean():.3f} (darkest quarter {darkest.mean():.3f},",
        f"rest {rest.mean():.3f}), median overlap {counted.overlap.median():.2f}, alarms without people {alarms}",
    )
    return table


def score(faces: Path, nobody: Path) -> None:
    scenes, find = load(faces, nobody), partial(ns.find_faces, min_probability=0.01)
    table = judge("appearance", find, scenes)
    print(
        table.groupby(pd.cut(table.probability, [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])).right.agg(["size", "mean"])
    )
    dimmed = np.rint(srgb.encode(srgb.decode(np.arange(256) / 255) / 8) * 255).astype(np.uint8)
    judge("three stops darker", lambda picture: find(dimmed[picture]), scenes)
    judge("made grey", lambda picture: find(picture[..., [1, 1, 1]]), scenes)
    judge("colour", partial(find, method="colour"), scenes)
    judge("Haar", haar, scenes)


if __name__ == "__main__":
    score(Path(sys.argv[1]), Path(sys.argv[2]))
