import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from distributed import Client, LocalCluster
from PIL import Image

import napari_skin as ns
from napari_skin.retrieval import building, records, store

ODD_NAME = 'it\'s "50%", 肌; --.JPG'


@pytest.fixture
def folder(tmp_path, portrait):
    home = tmp_path / "photos"
    (home / "sub").mkdir(parents=True)
    Image.fromarray(portrait[:260, 90:350]).save(home / "a.png")
    Image.fromarray(portrait[:300, 60:400]).save(home / "sub" / ODD_NAME)
    Image.fromarray(portrait[300:]).save(home / "sub" / "nobody.webp")
    return home


@pytest.fixture
def many(tmp_path, portrait):
    (home := tmp_path / "many").mkdir()
    for n in range(60):
        Image.fromarray(portrait[: 230 + n, 100 - n : 340]).save(home / f"{n}.jpg")
    return home


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index.sqlite"


def everything(index):
    return index.search(rank="count", faces=0, at_least=True, limit=None)


def contents(path):
    query = """SELECT directory, name, size, reason, time, height, width, faces, segments, jpeg
               FROM files LEFT JOIN pictures ON file = files.id
               LEFT JOIN segments ON segments.id = pictures.id LEFT JOIN thumbnails ON thumbnails.id = pictures.id
               ORDER BY directory, name, time"""
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return connection.execute(query).fetchall()


def test_every_file_is_accounted_for_on_every_run(folder):
    (folder / "notes.txt").write_text("x")
    (folder / "bad.jpg").write_text("x")
    (folder / ".hidden.jpg").write_text("x")
    (folder / "lost.jpg").symlink_to(folder / "nowhere")
    (folder / "sub" / "loop").symlink_to(folder)
    for _ in range(2):
        index = ns.Index.build(folder, folder / "index.sqlite")
        assert {hit.path for hit in everything(index)} == {
            folder / p for p in ("a.png", f"sub/{ODD_NAME}", "sub/nobody.webp")
        }
        assert [(file.path.name, file.failed) for file in index.skipped] == [
            ("bad.jpg", True),
            ("lost.jpg", True),
            ("notes.txt", False),
        ]
    assert index.skipped[0].reason.startswith("not a JPEG")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode(folder, path):
    (folder / "a.png").rename(odd := folder / os.fsdecode(b"caf\xe9.png"))
    assert odd in {hit.path for hit in everything(ns.Index.build(folder, path))}


def test_updating_touches_only_what_changed(folder, path, portrait, tmp_path):
    index = ns.Index.build(folder, path)
    assert (len(index), len(everything(index))) == (3, 3)
    before = path.read_bytes()
    assert ns.Index.build(folder, path).changes == building.Changes(0, 0)
    assert path.read_bytes() == before
    Image.fromarray(portrait[300:]).save(folder / "a.png")
    Image.fromarray(portrait).save(folder / "new.jpg")
    shutil.rmtree(folder / "sub")
    assert ns.Index.build(folder, path).changes == building.Changes(examined=2, removed=2)
    assert {hit.path.name: hit.faces for hit in everything(index)} == {"a.png": 0, "new.jpg": 1}
    assert contents(path) == contents(ns.Index.build(folder, tmp_path / "fresh.sqlite").path)


@pytest.mark.parametrize("own_place", [True, False])
def test_a_moved_folder_is_not_indexed_again(folder, path, own_place):
    where = path if own_place else None
    ns.Index.build(folder, where)
    moved = folder.rename(folder.with_name("moved"))
    index = ns.Index.build(moved, where)
    assert index.changes == building.Changes(0, 0)
    assert all(hit.path.exists() for hit in everything(ns.Index.open(index.path)))
    assert sorted(entry.name for entry in moved.iterdir()) == ["a.png", "sub"]


def test_an_index_inside_its_folder_moves_with_it(folder):
    ns.Index.build(folder, folder / "index.sqlite")
    moved = folder.rename(folder.with_name("moved"))
    assert ns.Index.open(moved / "index.sqlite").folder == moved


def test_an_unplugged_drive_or_a_wrong_folder_never_empties_the_index(folder, path, many):
    ns.Index.build(folder, path)
    before = contents(path)
    shutil.rmtree(folder)
    with pytest.raises(ns.SkinError, match="no such folder"):
        ns.Index.build(folder, path)
    folder.mkdir()
    with pytest.raises(ns.SkinError, match="unplugged"):
        ns.Index.build(folder, path)
    with pytest.raises(ns.SkinError, match="another folder"):
        ns.Index.build(many, path)
    assert contents(path) == before
    assert len(ns.Index.open(path).search("#d0a080")) == 2  # with no photograph to open
    assert len(ns.Index.build(folder, path, prune=True)) == 0


def test_a_linked_drive_that_is_unplugged_keeps_its_pictures(folder, path, tmp_path):
    (folder / "sub").rename(tmp_path / "drive")
    (folder / "sub").symlink_to(tmp_path / "drive")
    ns.Index.build(folder, path)
    (tmp_path / "drive").rename(tmp_path / "away")
    assert len(ns.Index.build(folder, path)) == 3


def test_a_passing_fault_is_tried_again(folder, path, monkeypatch):
    def run_out(picture):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(records, "scan", run_out)
        assert len(ns.Index.build(folder, path).skipped) == 3
    assert len(ns.Index.build(folder, path)) == 3


def test_an_older_analysis_answers_until_it_is_replaced(folder, path, monkeypatch):
    ns.Index.build(folder, path)
    monkeypatch.setattr(building, "ANALYSIS_VERSION", 999)

    def stop_early(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ns.Index.build(folder, path, progress=stop_early)
    assert len(ns.Index.open(path)) == 3
    assert ns.Index.build(folder, path).changes.examined == 2
    assert ns.Index.build(folder, path).changes.examined == 0


def test_foreign_newer_and_damaged_files_are_explained_and_left_alone(folder, path, tmp_path):
    ns.Index.build(folder, path)
    good = path.read_bytes()
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    for data, advice in (
        (b"my thesis" * 99, "not a napari-skin index"),
        (b"x", "not a napari-skin index"),
        ((tmp_path / "other.db").read_bytes(), "not a napari-skin index"),
        (good[:63] + b"\x02" + good[64:], "newer.*Upgrade"),
        (good[:20_000], "damaged. Delete it"),
    ):
        path.write_bytes(data)
        with pytest.raises(ns.SkinError, match=f"index.sqlite: .*{advice}"):
            ns.Index.build(folder, path)
        with pytest.raises(ns.SkinError, match=advice):
            everything(ns.Index.open(path))
        assert path.read_bytes() == data


def test_a_full_disk_is_explained_and_the_build_resumes(many, path, monkeypatch):
    check = store._check

    def check_and_shrink_the_disk(opened, where):
        check(opened, where)
        opened.execute("PRAGMA max_page_count = 14")

    with monkeypatch.context() as patch:
        patch.setattr(store, "_check", check_and_shrink_the_disk)
        with pytest.raises(ns.SkinError, match=r"disk is full. Free"):
            ns.Index.build(many, path)
    assert len(ns.Index.build(many, path)) == 60


def test_a_killed_build_was_searchable_and_resumes(many, path, tmp_path):
    script = f"""if True:
        import time, napari_skin as ns
        from napari_skin.retrieval import building
        building._SECONDS_BETWEEN_COMMITS = 0
        def progress(done, total):
            print(done, flush=True)
            time.sleep(0.002 * done**2)
        ns.Index.build({str(many)!r}, {str(path)!r}, progress=progress)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as builder:
        next(line for line in builder.stdout if int(line) >= 10)
        with pytest.warns(ns.SkinWarning, match="not complete"):
            found = len(everything(ns.Index.open(path)))
        builder.kill()
    assert 0 < found <= len(ns.Index.open(path)) < 60
    assert ns.Index.build(many, path).changes.examined <= 60 - found
    assert contents(path) == contents(ns.Index.build(many, tmp_path / "whole.sqlite").path)


def test_two_builders_at_once(many, path, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_SECONDS_BETWEEN_COMMITS", 0)
    builders = [threading.Thread(target=ns.Index.build, args=(many, path)) for _ in range(2)]
    for builder in builders:
        builder.start()
    for builder in builders:
        builder.join()
    assert contents(path) == contents(ns.Index.build(many, tmp_path / "alone.sqlite").path)


def test_a_cluster_that_loses_a_worker_gives_the_local_index(many, path, tmp_path, run):
    (many / "bad.jpg").touch()
    local = ns.Index.build(many, tmp_path / "local.sqlite")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path,
        "silence_logs": 60,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        victims = [next(iter(client.run(os.getpid).values()))]

        def kill_midway(done, total):
            if done >= 20 and victims:
                os.kill(victims.pop(), 9)

        index = ns.Index.build(many, path, client=client, progress=kill_midway)
        address = cluster.scheduler_address
        assert (
            run(
                "detect",
                many / "1.jpg",
                "--out",
                tmp_path / "out",
                "--model",
                "ellipse",
                "--scheduler",
                address,
            )[0]
            == 0
        )
    assert not victims
    assert contents(path) == contents(local.path)
    assert everything(index) == everything(local)
    assert (tmp_path / "out" / "1.jpg.mask.png").exists()
