"""Label the sample portrait by seeds, train on the labels, and compare the model with the published one."""

import napari

from napari_skin.layers.labelling_seeds import label_region
from napari_skin.layers.opening import add_photograph
from napari_skin.layers.probability import show_probability
from napari_skin.layers.training import evaluate_models, train_model
from napari_skin.photos.sample import sample_path

viewer = napari.Viewer()
add_photograph(viewer, sample_path())

for seed in [(82, 222), (122, 198), (125, 250), (160, 222)]:  # forehead, cheeks and chin
    label_region(viewer, seed, tolerance=8)
for seed in [(330, 170), (60, 120), (100, 40), (400, 400), (120, 320)]:  # suit, flag, helmet and backdrop
    label_region(viewer, seed, value=2, tolerance=8)

model = train_model(viewer, "ellipsoid", name="astronaut")
print(model)

# The table says that "astronaut" was trained on this photograph. With more, pass cross_validate=True.
print(evaluate_models(viewer, ["astronaut", "ellipsoid"]))
show_probability(viewer, model="astronaut")

if __name__ == "__main__":
    napari.run()
