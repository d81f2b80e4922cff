"""A small folder to try searching on, made from the pictures that scikit-image ships."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import platformdirs

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.photos.reading import read_image
from napari_skin.photos.sample import bundled_picture, sample_path
from napari_skin.photos.writing import write_picture
from napari_skin.types import PathLike

# The one bundled portrait stands in for many: it is framed, lit and repeated in different ways.
_FRAMINGS = {"wide": np.s_[:, :], "half": np.s_[:340, 55:395], "close": np.s_[15:235, 115:335]}
_LIGHTS = {
    "daylight": (1, 1, 1),
    "warm": (1, 0.86, 0.66),
    "shade": (0.42, 0.37, 0.33),
    "dim": (0.17, 0.13, 0.1),
}
_WITHOUT_FACES = ("coffee.png", "rocket.jpg", "motorcycle_left.png", "hubble_deep_field.jpg")


def sample_folder(folder: PathLike | None = None) -> Path:
    """Make a small folder of pictures to try searching on.

    Parameters
    ----------
    folder : path, optional
        By default, one in the user's cache.

    Returns
    -------
    Path

    Examples
    --------
    >>> len(list(ns.sample_folder("pictures").iterdir()))
    22
    """
    home = (
        platformdirs.user_cache_path("napari-skin", appauthor=False) / "Sample"
        if folder is None
        else Path(folder)
    )
    for name, picture in _pictures():
        if not (path := home / f"{name}.jpg").exists():
            write_picture(path, picture)
    return home


def _pictures() -> Iterator[tuple[str, Array]]:
    portrait = read_image(sample_path())
    ramp = srgb.decode(np.arange(256) / 255)[:, None]
    curves = {
        name: np.rint(srgb.encode(ramp * gains) * 255).astype(np.uint8) for name, gains in _LIGHTS.items()
    }
    lit = {name: curve[portrait, np.arange(3)] for name, curve in curves.items()}
    for framing, window in _FRAMINGS.items():
        for light, picture in lit.items():
            yield f"portrait {framing} {light}", picture[window]
    people = [picture[:300, 125:325] for picture in lit.values()]
    for count in (2, 3, 4):
        yield f"group of {count}", np.hstack(people[:count])
        yield f"group of {count} mirrored", np.hstack(people[-count:])[:, ::-1]
    for name in _WITHOUT_FACES:
        yield Path(name).stem.replace("_", " "), read_image(bundled_picture(name))
