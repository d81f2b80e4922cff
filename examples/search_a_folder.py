"""Index a folder and search it three ways. Usage: python search_a_folder.py [FOLDER]"""

import sys

import napari

import napari_skin as ns

index = ns.Index.build(sys.argv[1] if len(sys.argv) > 1 else ns.sample_folder())
face = ns.find_faces(ns.read_image(ns.sample_path()))[0]

searches = {
    "Like it in skin colour": index.search(face, rank="similarity", limit=3),
    "Like it in size": index.search(face, rank="scale", limit=3),
    "With two faces": index.search(rank="count", faces=2, limit=3),
}
for title, hits in searches.items():
    print(f"{title}: {', '.join(f'{hit.path.name} ({hit.score:.2f})' for hit in hits)}")

viewer = napari.Viewer()
for hit in searches["Like it in skin colour"][:1]:
    ns.open_hit(viewer, hit)
napari.run()
