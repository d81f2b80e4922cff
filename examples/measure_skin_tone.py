"""Measure each face, edit the regions, and report on files. Usage: python measure_skin_tone.py [PHOTO]"""

import sys

import napari

import napari_skin as ns

COLUMNS = ["label", "pixels", "L", "a", "b", "ita", "ita_class", "monk", "reason"]
path = sys.argv[1] if len(sys.argv) > 1 else ns.sample_path()

viewer = napari.Viewer()
(photo,) = ns.open_photographs(viewer, path)
regions = ns.show_tone(viewer, photo)
print(regions.metadata["skin_tone"][COLUMNS])

regions.paint((20, 20), regions.data.max() + 1)  # whatever is painted is measured as drawn
print(ns.show_tone(viewer, labels=regions).metadata["skin_tone"][COLUMNS])

print(ns.audit(path, "skin-tones.csv").outcome)  # a folder works too
napari.run()
