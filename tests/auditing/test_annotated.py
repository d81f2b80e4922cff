import json

import numpy as np
import pandas as pd
import pytest
from audited import FACE
from PIL import Image
from pycocotools.coco import COCO

import napari_skin as ns

BOX = ",".join(map(str, FACE))


def written(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def test_each_box_has_one_row_with_its_id_and_a_number_or_a_reason(photos, tmp_path, run):
    rows = {
        "face": f"one.png,{BOX}",
        "again": f"one.png,{BOX}",
        "person": "one.png,60,10,340,290",
        "cheek": "one.png,188,118,18,18",
        "flag": "one.png,5,5,40,60",
        "outside": "one.png,900,5,40,60",
        "gone": "gone.png,1,1,9,9",
        "broken": "broken.png,1,1,9,9",
        "broken too": "broken.png,2,2,9,9",
    }
    (photos / "broken.png").write_bytes(b"no")
    boxes = written(
        tmp_path / "b.csv", "id,image,x,y,width,height\n" + "".join(f"{k},{v}\n" for k, v in rows.items())
    )
    status, out, _ = run("measure", photos, "--out", tmp_path / "t.csv", "--boxes", boxes)
    table = pd.read_csv(tmp_path / "t.csv", index_col="id")
    assert (status, sorted(table.index)) == (1, sorted(rows))
    assert "without an annotation, which have no row: 3" in out
    assert table["L"].isna().equals(table["reason"].notna())
    assert (
        table["L"][["face", "again", "person"]].tolist() == [ns.measure(photos / "day/one.png")["L"][0]] * 3
    )
    assert table["region"][["face", "cheek"]].tolist() == ["face", "skin"]
    assert table.loc["face", ["min_col", "min_row"]].tolist() == list(FACE[:2])
    for name, cause in {
        "flag": "Neither",
        "outside": "no area",
        "gone": "No photograph",
        "broken": "Failed",
    }.items():
        assert cause in table["reason"][name]


def test_a_face_too_small_for_the_whole_picture_is_found_in_its_box(portrait, tmp_path):
    picture = np.full((3000, 4000, 3), (90, 140, 200), np.uint8)
    picture[1000:1064, 2000:2064] = Image.fromarray(portrait[:256, 96:352]).reduce(4)
    Image.fromarray(picture).save(tmp_path / "a.bmp")
    boxes = written(tmp_path / "b.csv", "image,x,y,width,height\na.bmp,2020,1016,24,29")
    row = ns.measure_files(tmp_path / "a.bmp", boxes=boxes).table.iloc[0]
    assert not ns.find_faces(picture)
    assert (row["region"], row["L"]) == ("face", pytest.approx(ns.measure(portrait)["L"][0], abs=4))


@pytest.mark.parametrize("code", [3, 6, 8])
@pytest.mark.parametrize("heeds_the_turn", [True, False])
def test_boxes_drawn_with_or_without_the_exif_turn_land_on_the_face(portrait, tmp_path, code, heeds_the_turn):
    quarters, mask, exif = {3: 2, 6: 1, 8: 3}[code], np.zeros((400, 512), bool), Image.Exif()
    x, y, width, height = FACE
    mask[y : y + height, x : x + width], exif[0x0112] = True, code
    Image.fromarray(np.rot90(portrait[:400], quarters)).save(tmp_path / "a.png", exif=exif)
    rows, columns = np.nonzero(mask if heeds_the_turn else np.rot90(mask, quarters))
    box = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
    boxes = written(tmp_path / "b.csv", "image,x,y,width,height\na.png," + ",".join(map(str, box)))
    row = ns.measure_files(tmp_path / "a.png", boxes=boxes).table.iloc[0]
    assert row[["region", "min_col", "min_row"]].tolist() == ["face", x, y]


def test_coco_by_category_and_size(photos, tmp_path):
    triangle, images = [[190, 110, 215, 110, 190, 140]], [(1, 512, 300), (2, 1024, 600), (3, 300, 300)]
    annotations = [
        {"image_id": 1, "category_id": 1, "segmentation": triangle},
        {
            "image_id": 1,
            "category_id": 2,
            "segmentation": [[60, 290, 225, 0, 400, 290]],
            "bbox": [60, 0, 340, 290],
        },
        {"image_id": 1, "category_id": 3, "bbox": FACE},
        {"image_id": 2, "category_id": 2, "bbox": [2 * side for side in FACE]},
        {"image_id": 3, "category_id": 2, "bbox": FACE},
        {"image_id": 9, "category_id": 2, "bbox": FACE},
    ]
    content = {
        "images": [{"id": n, "file_name": "day/one.png", "width": w, "height": h} for n, w, h in images],
        "annotations": [{"id": 10 + at, **each} for at, each in enumerate(annotations)],
        "categories": [{"id": at, "name": name} for at, name in enumerate(("skin", "person", "dog"), 1)],
    }
    table = ns.measure_files(photos, boxes=written(tmp_path / "c.json", content)).table.set_index("id")
    assert table["region"].to_dict() == {
        "10": "mask",
        "11": "face",
        "12": "",
        "13": "face",
        "14": "",
        "15": "",
    }
    assert table["pixels"]["10"] == pytest.approx(25 * 30 / 2, abs=4)
    assert table["min_col"]["13"] == FACE[0]
    assert "category" in table["reason"]["12"]
    assert "300 x 300" in table["reason"]["14"]


@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # in pycocotools
def test_written_coco_opens_in_pycocotools_and_measures_the_same(photos, tmp_path):
    table = ns.audit(photos, tmp_path / "t.csv", by="faces", coco=tmp_path / "c.json").table.dropna(
        subset="L"
    )
    coco = COCO(tmp_path / "c.json")
    assert len(coco.imgs) == 4
    assert np.array_equal(
        coco.annToMask(coco.anns[1]), ns.skin_regions(ns.read_image(photos / "day/one.png"))
    )
    again = ns.measure_files(photos, boxes=tmp_path / "c.json").table
    columns = ["file", "pixels", "L", "a", "b", "min_row"]
    assert again[columns].to_numpy().tolist() == table[columns].to_numpy().tolist()


def test_a_folder_of_plain_and_numbered_masks(photos, tmp_path):
    plain, numbered = np.zeros((300, 512), np.uint8), np.zeros((300, 1024), np.uint8)
    plain[115:135, 190:210], numbered[115:135, 190:210], numbered[80:90, 200:240] = 255, 3, 7
    masks = {
        "day/one_mask.png": plain,
        "day/two.png": numbered,
        "night/dim.png": plain[:9],
        "lost.png": plain,
    }
    for name, mask in masks.items():
        (tmp_path / "masks" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask).save(tmp_path / "masks" / name)
    table = ns.measure_files(photos, regions=tmp_path / "masks").table.set_index("id")
    expected = {
        "day/one_mask.png": 400,
        "day/two.png:3": 400,
        "day/two.png:7": 400,
        "lost.png": 0,
        "night/dim.png": 0,
    }
    assert table["pixels"].to_dict() == expected
    assert table["L"]["day/two.png:3"] == ns.measure(photos / "day/one.png", plain)["L"][0]
    assert "512 x 9" in table["reason"]["night/dim.png"]


def test_groups_and_scores_join_by_photograph_or_by_id(photos, tmp_path):
    groups = written(tmp_path / "g.csv", "image;group\none.png;Studio\ntwo;studio \nother.png;x")
    scores = written(tmp_path / "s.csv", "image,correct\none.png,TRUE\ntwo.png,n/a\ndim.png,25%")
    measured = ns.measure_files(photos, by="faces", groups=groups, scores=scores)
    assert measured.table["group"].tolist() == ["Studio"] * 3 + [""] * 2
    assert measured.table["score"].fillna(-1).tolist() == [1, -1, -1, 0.25, -1]
    assert measured.notes == ["Images in the table of groups that were not found: 1."]
    boxes = written(
        tmp_path / "b.csv", f"image,x,y,width,height,iou\ntwo.png,{BOX},.5\ntwo.png,750,66,95,115,.75"
    )
    table = ns.measure_files(photos, boxes=boxes, groups="subfolders", score="IoU").table
    assert table[["group", "score"]].to_numpy().tolist() == [["day", 0.5], ["day", 0.75]]


@pytest.mark.parametrize(
    ("option", "name", "content", "cause"),
    [
        ("--boxes", "t.csv", f"image,x,y,width,height\none.png,{BOX}", "t.csv is"),
        ("--boxes", "b.csv", f"image,x,y,width,height\nelse.png,{BOX}", "no annotation of any"),
        ("--boxes", "b.json", "[1]", "COCO needs"),
        ("--boxes", "b.json", "{", "not JSON"),
        ("--groups", "g.csv", "image,group\none.png,a\none.png,b", "both a and b"),
        ("--scores", "s.csv", "image,p,q\none.png,1,2", "from: p, q"),
        ("--scores", "s.csv", "image,p\none.png,high", "line 2 has 'high'"),
    ],
)
def test_a_bad_table_is_a_wrong_call_and_stays_as_it_is(photos, tmp_path, run, option, name, content, cause):
    given = written(tmp_path / name, content)
    status, _, error = run("measure", photos, "--out", tmp_path / "t.csv", option, given, "--overwrite")
    assert (status, cause in error, given.read_text()) == (2, True, content)
