"""napari layers in and out, and mouse tools. Nothing here imports Qt."""
