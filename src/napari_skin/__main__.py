from napari_skin.cli import main

main()
