"""Search a folder five ways, then copy some hits and tag the copies. Usage: python search_a_folder.py [FOLDER]"""

import sys

import napari

import napari_skin as ns

index = ns.Index.build(sys.argv[1] if len(sys.argv) > 1 else ns.sample_folder())
face = ns.find_faces(ns.read_image(ns.sample_path()))[0]

searches = {
    "Like it in skin colour": index.search(face, rank="similarity", limit=3),
    "Like it in size": index.search(face, rank="scale", limit=3),
    "With two faces": index.search(rank="count", faces=2, limit=3),
    "Close-ups, one of each burst": index.search(size="close-up", fold=True, limit=3),
    "With nobody": index.search(nobody=True, limit=3),
}
for title, hits in searches.items():
    print(f"{title}: {', '.join(f'{hit.path.name} ({hit.score:.2f})' for hit in hits)}")

alike = searches["Like it in skin colour"]
ns.tag_hits(ns.copy_hits(alike, "picked"), "exhibition")

viewer = napari.Viewer()
for hit in alike[:1]:
    ns.open_hit(viewer, hit)
napari.run()
