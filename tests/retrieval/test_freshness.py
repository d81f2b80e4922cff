"""A search answers from its own folder as that is now, or says that it does not."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

import napari_skin as ns


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch, portrait):
    monkeypatch.chdir(tmp_path)
    Path("photos/drive").mkdir(parents=True)
    for name in ("a.bmp", "drive/b.bmp"):
        Image.fromarray(portrait[:256, 128:384]).save(f"photos/{name}")


@pytest.fixture
def search(run):
    """The names that the command finds with a face, and what it said besides."""

    def names_and_notes(*words):
        status, printed, notes = run("search", *words, "--faces", 1, "--json")
        return sorted(Path(hit["path"]).name for hit in json.loads(printed)) if status == 0 else None, notes

    return names_and_notes


def blank(path):
    """Another picture of the same name, size and time."""
    before = Path(path).stat()
    Image.new("RGB", (256, 256), "blue").save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def stop(done, total):
    if done:
        raise KeyboardInterrupt


def test_the_command_takes_in_changes_unless_told_not_to(search):
    ns.Index.build("photos")
    Path("photos/a.bmp").rename("photos/c.bmp")
    assert search("photos", "--no-update") == (["a.bmp", "b.bmp"], "")
    assert search("photos") == (["b.bmp", "c.bmp"], "")


def test_an_opened_index_says_when_it_is_behind():
    Path("photos/lost.jpg").symlink_to("nowhere")
    index = ns.Index.build("photos")
    ns.write_contact_sheet(index, [], "photos/sheet.png")
    Path("photos/notes.txt").write_text("no picture")
    assert len(ns.Index.open("photos").search(faces=1, at_least=True)) == 2
    shutil.copy("photos/a.bmp", "photos/c.bmp")
    with pytest.warns(ns.SkinWarning, match=r"out of date \(.*: 1\)"):
        ns.Index.open("photos").search(faces=1)
    assert len(ns.Index.open("photos", check=False).search(monk=(1, 10))) == 2


def test_a_half_built_index_says_so_until_it_is_finished(search):
    with pytest.raises(KeyboardInterrupt):
        ns.Index.build("photos", progress=stop)
    with pytest.warns(ns.SkinWarning, match="not complete"):
        ns.Index.open("photos", check=False).search(faces=1)
    assert "not complete" in search("photos", "--no-update")[1]
    assert search("photos") == search("photos", "--no-update") == (["a.bmp", "b.bmp"], "")


@pytest.mark.parametrize("blanked", [["a.bmp"], ["a.bmp", "drive/b.bmp"]])
@pytest.mark.parametrize("option", ["--update", "--no-update"])
def test_files_that_only_look_alike_lend_no_answers(search, blanked, option):
    ns.Index.build("photos")
    shutil.copytree("photos", "walls")
    for name in blanked:
        blank(f"walls/{name}")
    assert (search("walls", option)[0] or []) == ["b.bmp"] * (len(blanked) == 1)
    assert search("photos", "--no-update")[0] == ["a.bmp", "b.bmp"]


def test_a_named_index_of_another_folder_is_refused_and_kept(search):
    ns.Index.build("photos", "i.sqlite")
    shutil.copytree("photos", "walls")
    blank("walls/a.bmp")
    blank("walls/drive/b.bmp")
    before = Path("i.sqlite").read_bytes()
    names, notes = search("walls", "--index", "i.sqlite")
    assert (names, "another folder" in notes, Path("i.sqlite").read_bytes()) == (None, True, before)
    assert ns.Index.build("walls", "i.sqlite", prune=True).search(faces=1) == []


def test_an_empty_mount_point_keeps_its_pictures_until_pruned(search):
    ns.Index.build("photos")
    Path("photos/drive").rename("unplugged")
    Path("photos/drive").mkdir()
    names, notes = search("photos")
    assert (names, "unplugged drive" in notes) == (["a.bmp", "b.bmp"], True)
    assert len(ns.Index.build("photos", prune=True)) == 1


def test_a_mount_point_that_vanishes_keeps_its_pictures(monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path.name == "drive")
    ns.Index.build("photos")
    Path("photos/drive").rename("unplugged")
    for _ in range(2):
        index = ns.Index.build("photos")
        assert (len(index), index.changes.away) == (2, (Path("photos/drive").resolve(),))
    Path("unplugged").rename("photos/drive")
    assert ns.Index.build("photos").changes.examined == 0


def test_an_unplugged_folder_is_searched_with_a_note(search):
    ns.Index.build("photos")
    Path("photos").rename("unplugged")
    names, notes = search("photos")
    assert (names, "searched as it is" in notes) == (["a.bmp", "b.bmp"], True)


@pytest.mark.parametrize("name", ["#recycle", "@Recycle", "#snapshot/day-1", "@Recently-Snapshot/day-1"])
def test_bins_and_snapshots_are_passed_over(name):
    shutil.copytree("photos/drive", f"photos/{name}")
    shutil.copytree("photos/drive", "photos/#1 favourites")
    assert len(ns.Index.build("photos")) == 3


def test_a_wait_for_a_lock_can_be_cancelled():
    def cancel(done, total):
        raise KeyboardInterrupt

    path = ns.Index.build("photos").path
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(KeyboardInterrupt):
            ns.Index.build("photos", progress=cancel)
