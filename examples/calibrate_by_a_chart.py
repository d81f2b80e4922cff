"""Calibrate by a chart, name a region, and save the calibration. Usage: python calibrate_by_a_chart.py [PHOTO]"""

import sys

import napari

import napari_skin as ns

COLUMNS = ["name", "L", "a", "b", "ita", "melanin", "erythema", "reason"]

viewer = napari.Viewer()
photo = ns.open_photographs(viewer, sys.argv[1])[0] if sys.argv[1:] else viewer.add_image(ns.sample_chart())
print(ns.show_tone(viewer, photo).metadata["skin_tone"][COLUMNS])  # apparent colour

calibration = ns.show_calibration(viewer, photo)  # drag a corner, and call it again
print(calibration)
regions = ns.show_tone(viewer, photo, calibration=calibration)
ns.name_region(viewer, 1, "cheeks and forehead")
print(ns.show_tone(viewer, labels=regions, calibration=calibration).metadata["skin_tone"][COLUMNS])

calibration.save("sitting.json")  # for the sitting's other photographs
napari.run()
