name: napari-skin
display_name: Skin
