"""A small data set: one portrait, a pair, a dim portrait, and a picture of nobody."""

import numpy as np
from PIL import Image

FACE = (178, 66, 95, 115)
"""The portrait's, as x, y, width and height."""


def data_set(folder, portrait):
    top = portrait[:300]
    pictures = {
        "day/one.png": top,
        "day/two.png": np.hstack([top, top[:, ::-1]]),
        "night/dim.png": top // 3,
        "night/nobody.png": portrait[300:],
    }
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name, compress_level=1)
    return folder
