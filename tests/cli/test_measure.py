import re

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from PIL import Image

import napari_skin as ns
from napari_skin.tone.files import measure_files
from napari_skin.tone.regions import skin_regions


@pytest.fixture
def folder(tmp_path, portrait):
    photos = tmp_path / "photos"
    (photos / "more").mkdir(parents=True)
    Image.fromarray(portrait).save(photos / "=a&b.png")
    Image.fromarray(portrait[..., 1]).save(photos / "more" / "grey.png")
    Image.new("RGB", (60, 40), (40, 90, 200)).save(photos / "sky.png")
    (photos / "notes.txt").write_text("notes")
    return photos


def test_every_file_has_a_row_with_the_numbers_of_the_script(run, folder, tmp_path, portrait):
    (folder / "broken.jpg").write_bytes(b"junk")
    status, printed, complaints = run(
        "measure", folder, "--out", tmp_path / "t.csv", "--masks", tmp_path / "m"
    )
    assert status == 1
    assert "broken.jpg: not a JPEG" in complaints
    assert "Measured 1 region and skipped 4" in printed
    table = pd.read_csv(tmp_path / "t.csv")
    assert table.file.tolist() == ["'=a&b.png", "broken.jpg", "more/grey.png", "notes.txt", "sky.png"]
    for reason, expected in zip(
        table.reason[1:], ["Failed", "monochrome", "not a photo", "No skin"], strict=True
    ):
        assert expected in reason
    scripted = ns.measure(portrait).drop(columns="reason")
    assert table.loc[0, list(scripted)].fillna("").tolist() == scripted.iloc[0].fillna("").tolist()
    np.testing.assert_array_equal(Image.open(tmp_path / "m" / "=a&b.png.regions.png"), skin_regions(portrait))


def test_the_report_stands_alone_and_keeps_text_as_text(run, folder, tmp_path):
    (tmp_path / "palette.txt").write_text("<script>x</script> #d7bd96\nother #292420")
    assert run("measure", folder, "--out", tmp_path / "t.csv", "--palette", tmp_path / "palette.txt")[0] == 0
    page = (tmp_path / "t.html").read_text(encoding="utf-8")
    for part in ("apparent colour", "=a&amp;b.png", "&lt;script&gt;", "more/grey.png", "notes.txt", "100.0%"):
        assert part in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="([^,"]*)', page)) == {
        "data:image/jpeg;base64",
    }


def test_a_second_run_inside_the_folder_gives_the_same_table(run, folder):
    tables = []
    for _ in range(2):
        assert run("measure", folder, "--out", folder / "t.csv", "--masks", folder / "masks")[0] == 0
        tables.append((folder / "t.csv").read_bytes())
    assert tables[0] == tables[1]


def test_a_report_with_nothing_measured(run, folder, tmp_path):
    assert run("measure", folder / "sky.png", "--out", tmp_path / "t.csv")[0] == 0
    assert "Nothing could be measured" in (tmp_path / "t.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "sky.png"], "ends in .csv"),
        (["--out", "index.csv"], "not a tone report"),
        (["--out", "notes.txt/t.csv"], "cannot be written"),
        (["--out", "p.csv", "--palette", "p.csv"], "is the palette"),
        (["--out", "t.csv", "--palette", "notes.txt"], "line 1"),
        (["--out", "t.csv", "--by", "hands"], "hands"),
    ],
)
def test_a_wrong_call_changes_nothing(run, folder, monkeypatch, words, message):
    monkeypatch.chdir(folder)
    (folder / "index.html").write_text("mine")
    (folder / "p.csv").write_text("d7bd96")
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    status, _, complaints = run("measure", ".", *words)
    assert status == 2
    assert message in complaints
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_a_cluster_gives_the_same_survey(folder):
    local = measure_files(folder, palette=["d7bd96"])
    with Client(
        processes=False, n_workers=1, dashboard_address="127.0.0.1:0", set_as_default=False
    ) as client:
        remote = measure_files(folder, palette=["d7bd96"], client=client)
    pd.testing.assert_frame_equal(remote.table, local.table)
    assert remote.examples == local.examples
