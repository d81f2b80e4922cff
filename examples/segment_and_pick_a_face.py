"""Segment the sample portrait, adapt the skin model to the face's segment, and label that as skin."""

import napari

from napari_skin.layers.opening import add_photograph
from napari_skin.layers.segments import label_segment, show_faces, show_segments
from napari_skin.photos.sample import sample_path

viewer = napari.Viewer()
add_photograph(viewer, sample_path())

segments = show_segments(viewer, n_segments=30)
boxes = show_faces(viewer)
row, column = boxes.data[0].mean(axis=0).astype(int)  # the middle of the most probable face
face = segments.data[row, column]

show_segments(viewer, n_segments=30, adapt_to=face, view="probability")
print(segments.metadata["table"].nlargest(3, "face_probability"))
label_segment(viewer, segments, face)

if __name__ == "__main__":
    napari.run()
