"""Label the sample portrait by seeds, train on the labels, and compare the model with the published one."""

import napari

import napari_skin as ns

viewer = napari.Viewer()
ns.open_photographs(viewer, ns.sample_path())

for seed in [(82, 222), (122, 198), (125, 250), (160, 222)]:  # forehead, cheeks and chin
    ns.label_region(viewer, seed, tolerance=8)
for seed in [(330, 170), (60, 120), (100, 40), (400, 400), (120, 320)]:  # suit, flag, helmet and backdrop
    ns.label_region(viewer, seed, value=2, tolerance=8)

model = ns.train_model(viewer, "ellipsoid", name="astronaut")
print(model)

# The table says that "astronaut" was trained on this photograph. With more, pass cross_validate=True.
print(ns.evaluate_models(viewer, ["astronaut", "ellipsoid"]))
ns.show_probability(viewer, model="astronaut")

if __name__ == "__main__":
    napari.run()
