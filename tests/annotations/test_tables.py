from pathlib import Path

import pytest

from napari_skin.annotations.boxes import read_boxes
from napari_skin.annotations.names import MISSING, UNCLEAR, match_names
from napari_skin.errors import SkinError
from napari_skin.photos.walking import PhotoFile


def boxes_in(tmp_path, text):
    (path := tmp_path / "boxes.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_boxes(path)


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,width,height\na b.jpg,1200.5,2,30,40\n",
        "\ufeffsep=;\r\nMy boxes;;\r\n\r\nImage;X (px);Y (px);Width;Height;\r\na b.jpg;1.200,5;2;30;40;\r\n;;;;;\r\n",
        'height\twidth\ty\tx\tfile name\n 40 \t30\t2\t"1,200.5"\ta b.jpg',
        "filename,width,height,xmin,ymin,xmax,ymax\ra b.jpg,4000,3000,1200.5,2,1230.5,42\r",
        '# boxes\nimage,x,y,w,h\n"a b.jpg","1\N{NO-BREAK SPACE}200,5",2,30px,40\nimage,x,y,w,h\n',
    ],
)
def test_boxes_as_spreadsheets_save_them(tmp_path, text):
    assert [each[:3] for each in boxes_in(tmp_path, text)] == [("a b.jpg", "1", (1200.5, 2, 30, 40))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,x,y,width\na.jpg,1,2,3", "has no height"),
        ("image;x;y;width;height\na.jpg;1.200;2;3;4", "line 2 has 1.200"),
        ("image,x,y,width,height\na.jpg,1,5,2,3,4", "line 2 has more cells"),
        ('image,x,y,width,height\n"a.jpg,1,2,3,4\nb.jpg,1,2,3,4', "line 2 opens a quotation"),
        ("image,x,y,width,height\na.jpg,0.1,0.2,0.3,0.4", "shares of the picture"),
        ("image,x,x,y,width,height\na.jpg,1,1,2,3,4", "two columns"),
        ("image,x,y,width,height\né.jpg,1,2,3,4".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_by_its_cause(tmp_path, text, cause):
    with pytest.raises(SkinError, match=cause):
        boxes_in(tmp_path, text)


def test_ids_stay_text_and_a_bad_row_spoils_no_other(tmp_path):
    first, second = boxes_in(tmp_path, "id,image,x,y,width,height\n007,a.jpg,1,2,3,4\n'=1,a.jpg,,2,3,4")
    assert (first.id, first.reason, second.id) == ("007", "", "=1")
    assert "not four numbers" in second.reason


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("train/a.jpg", "train/a.jpg"),
        ("./val\\A.JPG", "val/a.jpg"),
        ("C:\\data\\val\\a.jpg", "val/a.jpg"),
        ("set/train/a.jpg", "train/a.jpg"),
        ("e\u0301", "train/é.png"),
        ("a.jpg", UNCLEAR),
        ("test/a.jpg", MISSING),
        ("val/é.png", MISSING),
        ("", MISSING),
    ],
)
def test_names_find_their_files_and_no_others(name, meant):
    files = [
        PhotoFile(Path("/set", each), Path(each)) for each in ("train/a.jpg", "val/a.jpg", "train/é.png")
    ]
    found = match_names([name], files)[name]
    assert (found if isinstance(found, str) else found.name.as_posix()) == meant


def test_another_folders_namesake_is_not_taken_when_one_folder_is_measured():
    file = PhotoFile(Path("/set/val/a.jpg"), Path("a.jpg"))
    assert match_names(["train/a.jpg", "val/a.jpg"], [file]) == {"train/a.jpg": MISSING, "val/a.jpg": file}
