from napari_skin.cli import run

run()
