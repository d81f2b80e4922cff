import datetime
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from camera_files import exif_of
from PIL import Image
from skimage import data
from synthetic_index import face_records, write_index

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.retrieval import columns
from napari_skin.retrieval.location import recent_folders, remember_folder
from napari_skin.retrieval.store import open_store

BURST = {"burst 0", "burst 1", "burst 2"}


@pytest.fixture(scope="module")
def archive(portrait, tmp_path_factory):
    home, head = tmp_path_factory.mktemp("archive"), portrait[15:235, 115:335]
    pictures = {
        **{
            f"trip/burst {n}": (portrait[:480, 4 * n : 480 + 4 * n], f"2019:05:17 10:00:0{n}")
            for n in range(3)
        },
        "trip/close": (head, "2019:05:17 10:00:04"),
        "trip/next day/later": (portrait[:480, :480], "2019:05:18 00:00:00"),
        "trip 2/crowd": (np.tile(portrait[:400, 60:400], (2, 4, 1)), "2019:12:31 23:59:59"),
        "trip 2/far": (np.pad(portrait, ((0, 400), (0, 700), (0, 0))), "2020:01:01 00:00:00"),
        "rocket": (data.rocket(), ""),
    }
    for name, (pixels, time) in pictures.items():
        (path := home / "photos" / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, quality=92, exif=exif_of(time))
    return ns.Index.build(home / "photos", home / "index.sqlite")


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"size": "close-up"}, {"close"}),
        ({"size": "half-length"}, {*BURST, "later"}),
        ({"size": "full-length"}, {"far"}),
        ({"size": "crowd"}, {"crowd"}),
        ({"size": (0, 0.12)}, {"crowd", "far"}),
        ({"nobody": True}, {"rocket"}),
        ({"skin": (0.1, 1)}, {"close"}),
        ({"subfolder": "trip"}, {*BURST, "close", "later"}),
        ({"subfolder": "trip/next day", "faces": 1}, {"later"}),
        ({"since": "2020"}, {"far"}),
        ({"since": "2019-06", "until": "2019"}, {"crowd"}),
        ({"until": datetime.date(2019, 5, 17)}, {*BURST, "close"}),
        ({"since": "2019/5/18", "until": "2019-05"}, {"later"}),
    ],
)
def test_asking_without_an_example(archive, options, names):
    assert {hit.path.stem for hit in archive.search(**options)} == names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"since": "01/02/2019"}, "year first"),
        ({"until": "2019-02-30"}, "no date"),
        ({"since": "2020", "until": "2019"}, "No day"),
        ({"size": "huge"}, "close-up"),
        ({"skin": (0, 50)}, "0 to 1"),
        ({"nobody": True, "faces": 2}, "no people"),
        ({"subfolder": "tri"}, "not a subfolder"),
        ({"subfolder": ".."}, "not a subfolder"),
    ],
)
def test_senseless_filters(archive, options, cause):
    with pytest.raises(ns.SkinError, match=cause):
        archive.search(**options)


def test_a_burst_is_its_best_hit_and_holds_the_rest(archive):
    every, folded = archive.search("d9b9a0"), archive.search("d9b9a0", fold=True)
    best, *rest = (hit for hit in every if hit.path.stem in BURST)
    assert folded == [hit for hit in every if hit not in rest]
    assert {hit: hit.burst for hit in folded if hit.burst} == {best: tuple(rest)}
    assert len(archive.search("d9b9a0", fold=True, limit=4)) == 4


def test_the_command_filters_folds_tags_and_copies(archive, run, tmp_path):
    search = "search", archive.folder, "--index", archive.path
    status, out, notes = run(
        *search,
        "--size",
        "0.12-0.28",
        "--until",
        "2019-05-17",
        "--fold",
        "--tag",
        "kept",
        "--copy-to",
        tmp_path,
    )
    copy, sidecar = sorted(tmp_path.iterdir())
    assert (status, copy.stem in BURST, b">kept<" in sidecar.read_bytes()) == (0, True, True)
    assert ("2 more of its burst" in " ".join(out.split()), "Tagged 1 file" in notes) == (True, True)
    assert run(*search, "--since", "May")[0] == 2


def test_of_two_faces_of_one_colour_that_with_the_same_spread_comes_first(portrait, tmp_path):
    head = srgb.decode(portrait[15:235, 115:335] / 255)
    side_light = np.exp(np.linspace(-1.6, 1.6, 220))[:, None]
    for name, light in {"even": 0.4, "side": 0.4 * side_light}.items():
        Image.fromarray(np.uint8(srgb.encode((head * light).clip(0, 1)) * 255)).save(tmp_path / f"{name}.png")
    index = ns.Index.build(tmp_path)
    even, side = (ns.find_faces(ns.read_image(tmp_path / f"{name}.png"))[0] for name in ("even", "side"))
    halfway = tuple(np.mean([even.colour, side.colour], axis=0))
    firsts = [index.search(replace(face, colour=halfway))[0].path.stem for face in (even, side)]
    assert firsts == ["even", "side"]


def test_a_large_jpeg_gives_the_face_of_its_full_decode(portrait, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(portrait[:380])).resize((3041, 4099)).save(tmp_path / "a.jpg", exif=exif)
    (hit,), (face,) = (
        ns.Index.build(tmp_path).search(faces=1),
        ns.find_faces(ns.read_image(tmp_path / "a.jpg")),
    )
    assert (hit.shape, hit.face.bbox) == ((3041, 4099), pytest.approx(face.bbox, abs=12))
    assert hit.ita == pytest.approx(ns.measure(tmp_path / "a.jpg")["ita"][0], abs=1)


def test_stored_columns_answer_as_the_rows_do_whoever_changes_those(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "_PICTURES_AT_A_TIME", 50)
    monkeypatch.setattr(columns, "_FEWEST_IN_A_PAGE", 20)
    random, path = np.random.default_rng(0), tmp_path / "index.sqlite"
    rows = write_index(path, [face_records(random, count) for count in random.integers(0, 4, 160)])
    hits = rows.search("a07e56", limit=None)
    with open_store(path) as store:
        columns.write_pages(store)
        assert store.value("SELECT count(*) FROM pages") == 3
    assert ns.Index.open(path).search("a07e56", limit=None) == hits
    with closing(sqlite3.connect(path)) as older_release, older_release:
        older_release.execute("PRAGMA foreign_keys = ON")
        older_release.execute("DELETE FROM files WHERE name = ?", (hits[0].path.name.encode(),))
    assert ns.Index.open(path).search("a07e56", limit=5) == hits[1:6]


def test_recent_folders_come_latest_first_and_once(tmp_path):
    for name in "abca":
        (tmp_path / name).mkdir(exist_ok=True)
        remember_folder(tmp_path / name)
    assert [folder.name for folder in recent_folders()] == ["a", "c", "b"]
