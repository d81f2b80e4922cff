"""Segment the sample portrait, adapt the skin model to the face's segment, and label that as skin."""

import napari

import napari_skin as ns

viewer = napari.Viewer()
ns.open_photographs(viewer, ns.sample_path())

segments = ns.show_segments(viewer, n_segments=30)
boxes = ns.show_faces(viewer)
row, column = boxes.data[0].mean(axis=0).astype(int)  # the middle of the most probable face
face = segments.data[row, column]

ns.show_segments(viewer, n_segments=30, adapt_to=face, view="probability")
print(segments.metadata["table"].nlargest(3, "face_probability"))
ns.label_segment(viewer, segments, face)

if __name__ == "__main__":
    napari.run()
