"""Writes what cameras write: DNG files, and EXIF."""

import numpy as np
import oracles
import tifffile
from PIL import Image

TO_CAMERA = np.array([[0.67, -0.06, -0.10], [-0.43, 1.25, 0.20], [-0.09, 0.22, 0.57]])
FROM_SRGB = TO_CAMERA @ oracles.colour.RGB_COLOURSPACES["sRGB"].matrix_RGB_to_XYZ
NEUTRAL = FROM_SRGB.sum(axis=1) / FROM_SRGB.sum(axis=1).max()


def write_dng(path, light, *, mosaic=True, neutral=NEUTRAL, turn=1, time="2026:03:01 10:00:00"):
    """``light`` is linear sRGB, in which 1 saturates the green channel."""
    sensor = light @ FROM_SRGB.T / FROM_SRGB.sum(axis=1).max()
    black = 512 * mosaic
    raw = np.rint(black + sensor.clip(0, 1) * (16383 - black)).astype(np.uint16)

    def fractions(values):
        return [part for value in np.ravel(values) for part in (round(value * 10000), 10000)]

    tags = [
        (274, "H", 1, turn),
        (36867, "s", 0, time),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50714, "H", 1, black),
        (50717, "H", 1, 16383) if mosaic else (50717, "H", 3, [16383] * 3),
        (50721, "2i", 9, fractions(TO_CAMERA)),
        (50728, "2I", 3, fractions(neutral)),
        (50778, "H", 1, 21),
    ]
    if mosaic:
        rows, columns = np.indices(raw.shape[:2])
        raw = raw[rows, columns, rows % 2 + columns % 2]
        tags += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    layout = {"photometric": "cfa"} if mosaic else {"photometric": "linear_raw", "planarconfig": "contig"}
    tifffile.imwrite(path, raw, extratags=tags, metadata=None, **layout)
    return path


def exif_of(time, *, seconds=0.01, camera="Test camera"):
    exif = Image.Exif()
    exif[272], exif[0x8769] = camera, {36867: time, 33434: seconds, 33437: 4.0, 34855: 100}
    return exif
