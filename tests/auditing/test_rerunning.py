import os
import shutil

import pandas as pd
import pytest
from PIL import Image

import napari_skin as ns
from napari_skin.tone.results import results_path


def outputs(table):
    return [table.with_suffix(ending).read_bytes() for ending in (".csv", ".html", ".summary.csv")]


def test_reruns_give_the_same_bytes_wherever_they_run_and_state_their_method(photos, tmp_path, run):
    first, second = tmp_path / "a" / "t.csv", tmp_path / "b" / "t.csv"
    assert ns.audit(photos, first, groups="subfolders").reused == 0
    fresh = outputs(first)
    assert ns.audit(photos, first, groups="subfolders").reused == 4
    run("measure", shutil.copytree(photos, tmp_path / "copy"), "--out", second, "--groups", "subfolders")
    assert outputs(first) == outputs(second) == fresh
    page = " ".join(fresh[1].decode().split())
    for statement in ("napari-skin 0.", "SHA-256", "Counts at each step", "Thong et al.", "Without flagged"):
        assert statement in page


def test_only_what_changed_is_measured(photos, tmp_path, portrait):
    def reused(**options):
        measured = ns.audit(photos, tmp_path / "t.csv", **options)
        assert measured.table.equals(ns.measure_files(photos, **options).table)
        return measured.reused

    reused()
    before = (path := photos / "day/one.png").stat()
    Image.fromarray(portrait[:300] // 2).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused() == 3
    (photos / "day/two.png.xmp").write_text('<x tiff:Orientation="2"/>')
    (photos / "night/dim.png").unlink()
    assert reused() == 2
    assert [reused(by="skin"), reused(by="skin", groups="subfolders")] == [0, 3]
    assert [ns.audit(photos, tmp_path / "t.csv", masks=tmp_path / "m").reused for _ in range(2)] == [0, 3]
    (tmp_path / "m/day/one.png.regions.png").unlink()
    ns.audit(photos, tmp_path / "t.csv", masks=tmp_path / "m")
    assert (tmp_path / "m/day/one.png.regions.png").exists()


def test_a_stopped_run_goes_on_and_damaged_results_are_made_again(photos, tmp_path):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    table = tmp_path / "t.csv"
    with pytest.raises(KeyboardInterrupt):
        ns.audit(photos, table, progress=stop)
    with pytest.raises(ns.SkinError, match="did not finish"):
        ns.open_review(table)
    assert ns.audit(photos, table).reused == 2
    whole = table.read_bytes()
    results_path(table).write_bytes(b"spoilt" * 999)
    assert (ns.audit(photos, table).reused, table.read_bytes()) == (0, whole)


def test_verdicts_reach_the_outputs_and_survive_a_rerun_boxes_and_a_turn(photos, tmp_path):
    ns.audit(photos, table := tmp_path / "t.csv", by="faces", groups="subfolders")
    review = ns.open_review(table.with_suffix(".html"))
    assert review.queue()[:2] == [("night/dim.png", 1), ("night/nobody.png", 0)]
    review.judge([0, 2], "rejected")
    review.judge(3, "accepted")
    review.judge(0, "")
    saved, verdicts = pd.read_csv(table).fillna({"verdict": ""}), ["", "", "rejected", "accepted", ""]
    assert saved["verdict"].tolist() == verdicts
    assert saved["L"].notna().tolist() == [True, True, False, True, False]
    assert "<b>0</b>flagged" in table.with_suffix(".html").read_text()
    reviewed = outputs(table)
    shutil.rmtree(tmp_path / ".napari-skin")
    ns.audit(photos, table, by="faces", groups="subfolders", overwrite=True)
    assert outputs(table) == reviewed

    (boxes := tmp_path / "b.csv").write_text(
        "image,x,y,width,height\ntwo.png,748,70,100,110\ntwo.png,178,66,95,115"
    )
    assert ns.measure_files(photos, boxes=boxes).table["verdict"].tolist() == ["rejected", ""]
    (photos / "night/dim.png.xmp").write_text('<x tiff:Orientation="6"/>')
    assert ns.measure_files(photos / "night/dim.png").table["verdict"].tolist() == ["accepted"]


def test_a_verdict_is_kept_though_the_table_was_edited(photos, tmp_path):
    ns.audit(photos, table := tmp_path / "t.csv")
    review = ns.open_review(table)
    table.write_text("my notes")
    with pytest.raises(ns.SkinError, match="edited"):
        review.judge(0, "rejected")
    assert (table.read_text(), ns.measure_files(photos).table["verdict"][0]) == ("my notes", "rejected")


def test_a_review_takes_in_a_run_made_meanwhile(photos, tmp_path):
    ns.audit(photos, table := tmp_path / "t.csv", by="faces")
    review = ns.open_review(table)
    shutil.copy(photos / "day/one.png", photos / "z.png")
    ns.audit(photos, table, by="faces")
    review.judge(0, "accepted")
    assert pd.read_csv(table)["file"].iat[-1] == "z.png"


def test_edits_of_boxes_regions_keep_their_ids(photos, tmp_path, model_viewer):
    (boxes := tmp_path / "b.csv").write_text(
        "id,image,x,y,w,h\nR,two.png,750,66,95,115\nL,two.png,178,66,95,115"
    )
    before = ns.audit(photos, table := tmp_path / "t.csv", boxes=boxes).table
    review = ns.open_review(table)
    layer = ns.show_row(model_viewer, review, 1)
    layer.paint((100, 225), layer.selected_label)
    layer.paint((200, 225), 3)
    layer.data_setitem((layer.data == 1).nonzero(), 0)
    review.save()
    assert review.table["id"].tolist() == ["R", "L", ""]
    assert review.table["reason"][0] == "It was erased by hand."
    assert review.table["pixels"][1] > before["pixels"][1]
    assert ns.measure_files(photos, boxes=boxes).table.equals(review.table)
