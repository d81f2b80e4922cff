"""What each hand-written loop earns, against the plainest library call that does its job.

The CIELAB, model, growing and merging kernels have their peers in the other benchmarks.
"""

from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import imagecodecs
import numpy as np
from harness import large, report, resized, seconds
from PIL import Image
from scipy import ndimage, special
from skimage.measure import regionprops

import napari_skin as ns
from napari_skin.colorimetry.pixels import as_integers, packed
from napari_skin.colorimetry.quartiles import summarise
from napari_skin.colorimetry.science import colour_science
from napari_skin.colorimetry.spaces import convert
from napari_skin.colorimetry.transforms import write_srgb
from napari_skin.detection import features
from napari_skin.detection.colours import add_by_colour, cells_of
from napari_skin.detection.matte import Matte
from napari_skin.labelling.flood import flood
from napari_skin.models.phi_codes import phi_of_codes, translate
from napari_skin.network.crops import Crop, Pyramid
from napari_skin.photos.colour_management import to_srgb
from napari_skin.photos.overlay import _TINTS, draw_overlay
from napari_skin.photos.profiles import ADOBE_RGB, SRGB
from napari_skin.photos.resizing import halved
from napari_skin.photos.stored import Encoding
from napari_skin.retrieval.colour_faces import _choose
from napari_skin.retrieval.likeness import _nearness
from napari_skin.retrieval.ranking import _best_of_each
from napari_skin.training.occurrences import count_pixels
from napari_skin.training.roc import _BINS, _tally


def guided_filter(picture: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """On cells of 2 x 2, as ours is."""

    def mean(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(values, 3, axes=(0, 1))

    colours, logits = picture[::2, ::2].astype(np.float32), logits[::2, ::2, None]
    centre, level = mean(colours), mean(logits)
    spread = mean(colours[..., None] * colours[..., None, :]) - centre[..., None] * centre[..., None, :]
    slopes = np.linalg.solve(spread + 6 * np.eye(3), (mean(colours * logits) - centre * level)[..., None])[
        ..., 0
    ]
    lines = mean(np.dstack([slopes, level[..., 0] - (slopes * centre).sum(axis=2)])).repeat(2, 0).repeat(2, 1)
    return special.expit((lines[..., :3] * picture).sum(axis=2) + lines[..., 3])


def overlay_by_pillow(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    under, steps = Image.fromarray(picture), Image.fromarray((probability * 255).astype(np.uint8))
    steps.putpalette(_TINTS.astype(np.uint8).tobytes(), "RGBA")
    under.paste(colours := steps.convert("RGBA"), mask=colours)
    return np.asarray(under)


def lower_by_numpy(
    picture: np.ndarray, window: tuple, zone: tuple, limits: tuple, logits: np.ndarray
) -> None:
    row, column, brightness, redness, yellowness, by_red, by_yellow, half_height, half_width = zone
    middle, rim, darker, lighter, rosier, yellower, greyer, cosine, sine = limits
    part = np.s_[window[0] : window[1], window[2] : window[3]]
    down, across = (
        np.float32(axis + 0.5 - at) for axis, at in zip(np.ogrid[part], (row, column), strict=True)
    )
    radius = ((down * cosine - across * sine) / half_height) ** 2
    radius += ((down * sine + across * cosine) / half_width) ** 2
    red, green, blue = features.LOG_LEVELS[np.moveaxis(picture[part], 2, 0)]
    light, reddish, yellowish = (
        (red + green) / 2 - brightness,
        red - green - redness,
        green - blue - yellowness,
    )
    rosy, deep = reddish * by_yellow - yellowish * by_red, reddish * by_red + yellowish * by_yellow
    unlike = np.max([-light * darker, light * lighter, rosy * rosier, -rosy * yellower, -deep * greyer], 0)
    allowed = middle + (rim - middle) * radius + 2 * (radius * radius) ** 2
    scaled = features._LOGITS_PER_UNLIKENESS * (allowed - unlike)
    np.minimum(logits[part], scaled, out=logits[part], where=radius < 1)


def counting_and_ranking(big: np.ndarray, small: np.ndarray, logits: np.ndarray) -> dict[str, tuple]:
    with mock.patch.object(features, "_lower") as spy:
        ns.detect_skin(small[:, ::-1])
    zones = [(*call.args[:4], np.zeros_like(logits)) for call in spy.call_args_list]
    labels = (big[..., 0] > big[..., 2]).view(np.uint8)

    def count_by_numpy() -> object:
        colours = big.reshape(-1, 3).compress(labels.ravel(), axis=0).astype(np.uint32)
        return np.unique(colours[:, 0] << 16 | colours[:, 1] << 8 | colours[:, 2], return_counts=True)

    codes, classes = ns.load_model("ellipsoid").phi_codes(big[:500]).ravel(), labels[:500].ravel()
    upper, lower = (count_pixels(big[half], labels[half], 1) for half in (np.s_[:1000], np.s_[1000:]))

    def merge_by_numpy() -> object:
        keys, places = np.unique(np.r_[upper.keys, lower.keys], return_inverse=True)
        return keys, np.bincount(places, np.r_[upper.counts, lower.counts])

    merit, sizes = np.random.default_rng(0).random(2_000_000, np.float32), np.full(1_000_000, 2)
    starts, rows = np.arange(0, len(merit) + 1, 2), np.empty(len(merit), np.intp)

    def best_by_numpy() -> object:
        return np.flatnonzero(merit == np.maximum.reduceat(merit, starts[:-1]).repeat(sizes))

    likely, boxes, kept = merit[:300_000] ** 20, np.zeros((300_000, 4), np.uint8), np.empty(10_000, np.uint8)
    labs, spreads = np.full((200_000, 3), 40, np.float32), np.full((200_000, 12), 20, np.uint8)

    def nearness_by_numpy() -> object:
        unlike = np.abs(spreads.astype(np.int16) - spreads[0]).sum(axis=1, dtype=np.float32) ** 2
        return 1 / (1 + (labs - labs[0]) ** 2 @ labs[0] + 5 * unlike / (5 + unlike))

    return {
        "nearness of faces": (
            lambda: _nearness(
                labs.ravel(),
                spreads.ravel(),
                tuple(labs[0]),
                spreads[0],
                labs[0, 0],
                merit[-len(labs) :].copy(),
            ),
            "numpy",
            nearness_by_numpy,
        ),
        "eyes, brows and lips": (
            lambda: [features._lower(*zone) for zone in zones],
            "numpy",
            lambda: [lower_by_numpy(*zone) for zone in zones],
        ),
        "counting colours": (lambda: count_pixels(big, labels, 1), "numpy", count_by_numpy),
        "tallies for ROC": (
            lambda: _tally(codes, classes, 0, np.zeros((3, _BINS), np.int64)),
            "numpy",
            lambda: [np.bincount(codes[classes == value]) for value in (0, 1)],
        ),
        "merging counts": (lambda: upper + lower, "numpy", merge_by_numpy),
        "quartiles of regions": (
            lambda: summarise(big, labels),
            "numpy",
            lambda: np.quantile(convert(big, "cielab-d65")[labels > 0], [0.25, 0.5, 0.75], axis=0),
        ),
        "each picture's best face": (
            lambda: _best_of_each(merit, starts, rows[: len(sizes)], np.zeros(len(sizes), np.float32)),
            "numpy",
            best_by_numpy,
        ),
        "each picture's likely segments": (
            lambda: _choose(likely, boxes, np.full(len(kept), 30, np.uint8), kept, rows),
            "numpy, only sorting them",
            lambda: np.lexsort((-likely, np.arange(len(likely)) // 30)),
        ),
    }


def run(photographs: Sequence[Path]) -> None:
    big, small = ns.read_image(large(photographs)[0]), resized(ns.sample_path(), 512, 512)
    unit, colour = small / np.float32(255), colour_science()
    logits = special.logit(skin := ns.detect_skin(small))
    segments, passable = ns.segment(small, 72), big[:1024, :1024, 0] > 40
    bits, codes = (
        np.packbits(passable, axis=1, bitorder="little").view(np.uint64),
        big[:100].view(np.uint8).ravel(),
    )
    codes, scores, by_colour = (
        codes.astype(np.uint16),
        np.empty(len(codes), np.float32),
        np.ones(25600, np.float32),
    )
    seed = np.unravel_index(passable.argmax(), passable.shape)
    jobs = {
        "halving": (lambda: halved(big), "Pillow", lambda: np.asarray(Image.fromarray(big).reduce(2))),
        "turning upright": (lambda: packed(np.rot90(big)), "numpy", lambda: np.rot90(big).copy()),
        "float to 16 bits": (
            lambda: as_integers(unit),
            "numpy",
            lambda: (unit.min(), unit.max(), (unit.clip(0, 1) * 65535 + 0.5).astype(np.uint16)),
        ),
        "Phi codes to probability": (
            lambda: translate(phi_of_codes(), codes, scores),
            "numpy",
            lambda: phi_of_codes().take(codes, out=scores, mode="wrap"),
        ),
        "a matrix profile": (
            lambda: to_srgb(small, Encoding("rgb", ADOBE_RGB)),
            "LittleCMS",
            lambda: imagecodecs.cms_transform(small, ADOBE_RGB, SRGB, colorspace="rgb"),
        ),
        "linear light to sRGB": (
            lambda: write_srgb(unit.copy(), np.empty_like(small)),
            "numpy",
            lambda: np.uint8(
                255.5 * np.where(unit > 0.0031, 1.055 * unit ** (1 / 2.4) - 0.055, 12.92 * unit).clip(0, 1)
            ),
        ),
        "CAM02-UCS": (
            lambda: convert(small, "cam02-ucs"),
            "colour-science",
            lambda: colour.XYZ_to_CAM02UCS(colour.sRGB_to_XYZ(unit)),
        ),
        "zooming and turning": (
            lambda: Pyramid(small).sample(Crop(256 + 256j, 1 + 0.2j, (384, 512))),
            "SciPy",
            lambda: [
                ndimage.affine_transform(unit[..., c], [[1, -0.2], [0.2, 1]], 0, (384, 512), order=1)
                for c in range(3)
            ],
        ),
        "the guided filter": (
            lambda: Matte.fitted(small, logits, (512, 512), None).probability(small, 1),
            "SciPy",
            lambda: guided_filter(small, logits),
        ),
        "logits by colour": (
            lambda: add_by_colour(small, by_colour, logits.copy()),
            "numpy",
            lambda: logits + by_colour[cells_of(small)],
        ),
        "the overlay": (lambda: draw_overlay(small, skin), "Pillow", lambda: overlay_by_pillow(small, skin)),
        "flood fill": (lambda: flood(bits, *seed), "SciPy", lambda: ndimage.label(passable, np.ones((3, 3)))),
        "segment features": (
            lambda: ns.segment_features(small, segments),
            "scikit-image",
            lambda: [
                (r.intensity_mean, r.image_filled, r.inertia_tensor) for r in regionprops(segments, small)
            ],
        ),
    }
    for job, (ours, peer, theirs) in (jobs | counting_and_ranking(big, small, logits)).items():
        report(job, seconds(ours), peer, seconds(theirs), 2)
