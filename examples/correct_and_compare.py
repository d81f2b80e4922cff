"""Take a cast off the skin by a reference, save the result three ways, and compare. Usage: python ... [PHOTO]"""

import sys

import napari
import numpy as np
from PIL import Image

import napari_skin as ns

reference = sys.argv[1] if len(sys.argv) > 1 else ns.sample_path()
Image.fromarray(np.uint8(ns.read_image(reference)[..., :3] * (1, 0.92, 0.78))).save("warm.png")

viewer = napari.Viewer()
ns.open_photographs(viewer, "warm.png")
correction = ns.show_correction(viewer, target=reference).metadata["correction"]
print(correction)

ns.export_cube(correction, "skin.cube")
ns.write_matte(ns.skin_matte(ns.read_image("warm.png"), feather=2), "matte.png", bits=16)
(copy,) = ns.correct_files("warm.png", "corrected", reference).files
for rendering in ("warm.png", copy.path):
    print(ns.compare_skin(reference, rendering)[["delta_L", "delta_C", "delta_H", "delta_E"]])
napari.run()
