"""Lay skin probability over a photograph, then make a mask. Usage: python see_skin.py [PHOTO]"""

import sys

import napari

import napari_skin as ns

viewer = napari.Viewer()
(photo,) = ns.open_photographs(viewer, sys.argv[1] if len(sys.argv) > 1 else ns.sample_path())

for model in ("ellipsoid", "multi-ellipse", "automatic"):
    overlay = ns.show_probability(viewer, photo, model)
    print(f"{model}: {overlay.metadata['skin_share']:.1%} skin")
print(ns.load_model("ellipsoid"))

ns.show_mask(viewer, photo)
napari.run()
