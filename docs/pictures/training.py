"""The pictures of label-train-evaluate.md, from scikit-image's astronaut at several exposures."""

import tempfile
from pathlib import Path

import numpy as np
from _stage import IMAGES, dock, hide_scratch, new_viewer, settle, shoot
from PIL import Image

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.layers.labelling_seeds import label_region, save_labels
from napari_skin.photos.sample import sample_path
from napari_skin.photos.writing import write_picture

SEEDS = {
    1: [(82, 222), (122, 198), (125, 250), (160, 222), (135, 192), (110, 262), (180, 228)],
    2: [(330, 170), (60, 120), (100, 40), (400, 400), (120, 320), (35, 225), (60, 180), (70, 275), (250, 20)],
}
EXPOSURES = (0.15, 0.25, 0.4, 0.6, 0.8, 1.0)


def grab(widget, scratch: Path) -> Image.Image:
    widget.grab().save(str(scratch / ".grab.png"))
    with Image.open(scratch / ".grab.png") as picture:
        return picture.convert("RGB")


def side_by_side(pictures: list[Image.Image], path: Path) -> None:
    height = max(picture.height for picture in pictures)
    strips = [
        np.pad(np.asarray(picture), ((8, height - picture.height), (4, 4), (0, 0)), "edge")
        for picture in pictures
    ]
    Image.fromarray(np.hstack(strips)).save(path, optimize=True)


def draw(out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="") as scratch:
        folder, light = Path(scratch, "portraits"), srgb.decode(ns.read_image(sample_path()) / 255)
        for number, exposure in enumerate(EXPOSURES, 1):
            picture = np.rint(srgb.encode(light * exposure) * 255).astype(np.uint8)
            write_picture(folder / f"astronaut-{number}.png", picture)
        viewer = new_viewer()
        labeller = dock(viewer, "Label skin")
        labeller.folder.value = folder
        for exposure in EXPOSURES:
            labeller.browser.next_button.native.click()
            settle(labeller)
            for value, seeds in SEEDS.items():
                for seed in seeds:
                    label_region(viewer, seed, value=value, tolerance=8 * exposure ** (1 / 3))
            save_labels(viewer)
        settle(labeller)
        hide_scratch(labeller)
        shoot(viewer, labeller, "label-skin.jpg")

        trainer = dock(viewer, "Train model")
        for kind in ("ellipse", "ellipsoid", "multi-ellipse"):
            trainer.kind.value = kind
            trainer.train_button.native.click()
            settle(trainer)
        hide_scratch(trainer)
        trained, plots = grab(trainer, folder), []
        for title in ("Lightness slices", "Shape against L*", "In 3D"):
            if title == "In 3D":
                trainer.model.value = "trained ellipsoid"
            trainer.view.native.setCurrentText(title)
            settle(trainer)
            plots.append(grab(trainer.plot, folder))
        side_by_side(plots, out / "training-plots.png")

        evaluator = dock(viewer, "Evaluate")
        evaluator.cross_validate.value = True
        evaluator.evaluate_button.native.click()
        settle(evaluator)
        hide_scratch(evaluator)
        side_by_side([trained, grab(evaluator, folder)], out / "train-evaluate.png")
        viewer.close()


if __name__ == "__main__":
    draw(IMAGES)
