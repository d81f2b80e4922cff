"""Made-up labelled photographs."""

import numpy as np
from PIL import Image

from napari_skin.labelling.work import SavedWork

SKIN_TONES = [(224, 172, 140), (198, 140, 108), (160, 110, 80), (96, 62, 44)]
SKIN_AT, SKY_AT, WOOD_AT = (40, 20), (15, 90), (65, 90)


def scene(seed, shape=(80, 120)):
    """Shaded skin on the left; sky above wood, which is close to skin, on the right. With its labels."""
    rng, (height, width) = np.random.default_rng(seed), shape
    image, labels = np.empty((*shape, 3)), np.full(shape, 2, np.uint8)
    image[: height // 2], image[height // 2 :] = (90, 140, 220), (190, 150, 100)
    image[:, : width // 2] = np.linspace(0.88, 1.08, height)[:, None, None] * SKIN_TONES[seed % 4]
    labels[:, : width // 2] = 1
    return np.clip(image + rng.normal(0, 2.5, image.shape), 0, 255).astype(np.uint8), labels


def scenes(count):
    return [scene(seed) for seed in range(count)]


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def masks_folder(root, count=4, below=""):
    for seed, (image, labels) in enumerate(scenes(count)):
        save(root / "images" / below / f"p{seed}.png", image)
        save(root / "masks" / below / f"p{seed}.png", (labels == 1).astype(np.uint8) * 255)
    return root


def turned(code):
    """Options for `save` that tag a picture with an EXIF orientation."""
    exif = Image.Exif()
    exif[0x0112] = code
    return {"exif": exif}


def save_work(photograph, image, labels, part="labels"):
    """Save one part of a photograph's work, and return its file."""
    work = SavedWork(photograph, image)
    work.read(part)
    work.write(part, np.asarray(labels, np.uint8))
    return work.path_of(part)
