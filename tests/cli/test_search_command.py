import json

import pytest

import napari_skin as ns
from napari_skin.retrieval.sample_folder import sample_folder


@pytest.fixture
def folder(tmp_path):
    return sample_folder(tmp_path / "photos")


def test_index_lists_what_it_left_out_on_every_run(run, folder):
    (folder / "notes.txt").touch()
    status, out, err = run("index", folder)
    assert (status, "22 pictures" in out, "notes.txt: not a photograph" in err) == (0, True, True)
    (folder / "bad.jpg").touch()
    for news in ("1 file new", "0 files new"):
        status, out, err = run("index", folder)
        assert (status, news in out, "bad.jpg: the file is empty" in err) == (1, True, True)
    assert run("index", folder / "nowhere")[0] == 2


def test_search_gives_what_the_script_gives(run, folder, tmp_path):
    where, like = ("--index", tmp_path / "index.sqlite"), folder / "portrait half warm.jpg"
    status, out, _ = run(
        "search", folder, *where, "--like", like, "--json", "--sheet", tmp_path / "sheet.png"
    )
    index = ns.Index.open(tmp_path / "index.sqlite")
    hits = index.search(ns.find_faces(ns.read_image(like))[0])
    assert status == 0
    assert [(row["path"], row["score"]) for row in json.loads(out)] == [
        (str(hit.path), hit.score) for hit in hits
    ]
    assert ns.read_image(tmp_path / "sheet.png").shape[1] > 600

    table = run("search", folder, *where, "--faces", 3, "--at-least")[1]
    assert len(table.splitlines()) == 1 + len(index.search(rank="count", faces=3, at_least=True)) > 2
    assert "No picture" in run("search", folder, *where, "--faces", 50)[1]


def test_wrong_searches(run, folder):
    status, _, err = run("search", folder, "--like", folder / "rocket.jpg")
    assert (status, "no face was found" in err) == (1, True)
    assert run("search", folder)[0] == 2
    assert run("search", folder, "--colour", "a07e56", "--rank", "scale")[0] == 2
    before = (folder / "rocket.jpg").read_bytes()
    assert run("search", folder, "--faces", 1, "--sheet", folder / "rocket.jpg")[0] == 2
    assert (folder / "rocket.jpg").read_bytes() == before
