"""Indexes of made-up faces."""

import numpy as np

import napari_skin as ns
from napari_skin.photos.writing import encode_jpeg
from napari_skin.retrieval.records import FACE_RECORD, Picture, tones
from napari_skin.retrieval.store import FileState, open_store


def face_records(random, count):
    records = np.zeros(count, FACE_RECORD)
    records["probability"] = -np.sort(-random.uniform(0.05, 1, count))
    records["colour"] = random.uniform(0.2, 0.9, (count, 1)) * random.uniform(
        [1, 0.7, 0.5], [1, 0.9, 0.7], (count, 3)
    )
    records["area_share"] = np.exp(random.uniform(-6, -1, count))
    records["box"] = (0.2, 0.2, 0.6, 0.6)
    records["ita"], records["monk"] = tones(records["colour"])
    return records


def write_index(path, faces_of_pictures):
    thumbnail = encode_jpeg(np.full((8, 8, 3), 128, np.uint8))
    with open_store(path, create=True) as store, store.transaction(writing=True):
        for number, faces in enumerate(faces_of_pictures):
            picture = Picture(None, (100, 100), faces.tobytes(), b"", thumbnail)
            store.put_file(FileState("", f"{number}.jpg", 1, 1), [picture])
    return ns.Index.open(path)
