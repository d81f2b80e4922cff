"""No command or call destroys what the user made, and none takes its own outputs for photographs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from labelled import masks_folder
from PIL import Image, PngImagePlugin

import napari_skin as ns
from napari_skin.photos.provenance import Provenance, provenance_of
from napari_skin.photos.walking import find_photographs
from napari_skin.runtime import marks

DETECT = "detect photos --model ellipse --out photos/out"
SEGMENT = "segment photos --out photos/out"
MEASURE = "measure photos --out photos/t.csv --masks photos/out"
SHEET = "search photos --faces 1 --sheet photos/hits.png"
EVALUATE = "evaluate data --model ellipse --out photos/out"
PER_PHOTOGRAPH = [
    (DETECT, "photos/out/a.png.mask.png"),
    (DETECT, "photos/out/a.png.overlay.jpg"),
    (SEGMENT, "photos/out/a.png.segments.png"),
    (SEGMENT, "photos/out/a.png.outlines.jpg"),
    (SEGMENT, "photos/out/a.png.faces.csv"),
    (SEGMENT, "photos/out/a.png.segments.csv"),
    (MEASURE, "photos/out/a.png.regions.png"),
]
NAMED = [
    (MEASURE, "photos/t.csv"),
    (MEASURE, "photos/t.html"),
    (SHEET, "photos/hits.png"),
    (SHEET.replace("png", "jpg"), "photos/hits.jpg"),
    (EVALUATE, "photos/out/scores.csv"),
    (EVALUATE, "photos/out/roc.png"),
    ("train data --out photos/m.json", "photos/m.json"),
    ("export ellipse --size 3 --out photos/m.cube", "photos/m.cube"),
]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, portrait):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    Image.fromarray(portrait[:256, 128:384]).save("photos/a.png")
    masks_folder(tmp_path / "data", 2)


@pytest.fixture
def run_unmarked(run, monkeypatch):
    """Run a command as release 0.1.0 did, which marked nothing."""

    def run_as_before(*words):
        with monkeypatch.context() as patch:
            patch.setattr(marks, "_with_mark", lambda content: content)
            return run(*words)

    return run_as_before


def edit(path):
    """As a careful program would, which keeps the mark."""
    if path.suffix in (".png", ".jpg"):
        with Image.open(path) as picture:
            pixels, notes = np.array(picture), PngImagePlugin.PngInfo()
            notes.add_text("Comment", picture.info.get("Comment", ""))
            comment = picture.info.get("comment", b"")
        pixels[-9:, :9] = 255
        Image.fromarray(pixels).save(path, pnginfo=notes, comment=comment)
    else:
        path.write_bytes(path.read_bytes() + b"\n")
    assert provenance_of(path) is Provenance.EDITED
    return path.read_bytes()


@pytest.mark.parametrize(("command", "name"), PER_PHOTOGRAPH + NAMED)
def test_a_rerun_replaces_only_what_is_untouched(run, command, name):
    words, output = command.split(), Path(name)
    for _ in range(2):
        status, _, notes = run(*words)
        assert (status, "Note" in notes) == (0, False)
    for change in (edit, lambda path: path.write_bytes(b"mine") and b"mine"):
        content = change(output)
        status, _, notes = run(*words)
        assert status == (2 if (command, name) in NAMED else 0)
        assert (output.read_bytes(), output.name in notes) == (content, True)
    assert run(*words, "--overwrite")[0] == 0
    assert provenance_of(output) is Provenance.UNTOUCHED


@pytest.mark.parametrize(("command", "name"), PER_PHOTOGRAPH + NAMED)
def test_an_unmarked_output_is_replaced_but_not_lost(run, run_unmarked, command, name):
    output = Path(name)
    run_unmarked(*command.split())
    output.write_bytes(content := output.read_bytes() + b"\n")
    status, _, notes = run(*command.split())
    assert (status, provenance_of(output), "first copied" in notes) == (0, Provenance.UNTOUCHED, True)
    assert (output.parent / ".napari-skin" / f"{output.name}.1.bak").read_bytes() == content


@pytest.mark.parametrize("marked", [True, False])
def test_outputs_are_never_photographs(run, run_unmarked, marked):
    for command in dict(PER_PHOTOGRAPH + NAMED):
        assert (run if marked else run_unmarked)(*command.split())[0] == 0
    listing, index = find_photographs("photos"), ns.Index.build("photos")
    assert ([found.path.name for found in listing.photographs], listing.others) == (["a.png"], [])
    assert (len(index), index.skipped) == (1, [])
    assert ns.measure_files(Path("photos").rglob("*.??g")).table.file.tolist() == ["a.png"]
    assert run("detect", "photos/hits.png", "--model", "ellipse", "--out", "meant")[0] == 0


def test_outputs_are_known_in_a_copied_folder(run):
    run(*MEASURE.split())
    shutil.copytree("photos", "copy", copy_function=shutil.copyfile)
    outputs = find_photographs("copy").outputs
    assert [provenance_of(found.path) for found in outputs] == [Provenance.UNTOUCHED] * 3


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("m.json", lambda *where, **how: ns.load_model("ellipse").save(*where, **how)),
        ("m.cube", lambda *where, **how: ns.export_cube("ellipse", *where, size=2, **how)),
        ("h.csv", lambda *where, **how: ns.write_hits([], *where, **how)),
        ("h.png", lambda *where, **how: ns.write_contact_sheet(ns.Index.build("photos"), [], *where, **how)),
        ("t.csv", lambda *where, **how: ns.write_tone_report(ns.measure_files("photos"), *where, **how)),
    ],
)
def test_the_scripted_calls_keep_the_same_rules(name, write):
    Path(name).touch()  # as tempfile does
    write(name)
    write(name)
    Path(name).write_text("mine")
    with pytest.raises(ns.SkinError, match="overwrite=True"):
        write(name)
    assert Path(name).read_text() == "mine"
    write(name, overwrite=True)
    assert provenance_of(Path(name)) is Provenance.UNTOUCHED


def test_agreeing_to_replace_a_table_spares_the_page_beside_it():
    Path("t.html").write_text("mine")
    with pytest.raises(ns.SkinError, match="not a tone report"):
        ns.write_tone_report(ns.measure_files("photos"), "t.csv", overwrite="table")


def test_a_report_from_a_table():
    table = ns.measure(np.full((40, 40, 3), (160, 126, 86), np.uint8), np.ones((40, 40), np.uint8))
    for _ in range(2):
        assert "<b>1</b>other skin region<" in ns.write_tone_report(table, "t.csv").read_text("utf-8")
        table = pd.read_csv("t.csv")
        assert table.monk.tolist() == [6]
    with pytest.raises(ns.SkinError, match=r"lacks columns.*monk"):
        ns.write_tone_report(table.drop(columns="monk"), "t.csv")


@pytest.mark.parametrize("marked", [True, False])
def test_a_generated_mask_is_no_ground_truth(run, run_unmarked, marked):
    def scores():
        return ns.evaluate("data", ["ellipsoid"]).table()

    drawn = scores()
    (run if marked else run_unmarked)("detect", "data/images", "--model", "ellipse", "--out", "data/masks")
    pd.testing.assert_frame_equal(scores(), drawn)
    generated = Path("data/masks/p0.png.mask.png")
    Path("data/masks/p0.png").rename("aside.png")
    with pytest.raises(ns.SkinError, match="unedited output"):
        scores()
    Image.fromarray(np.array(Image.open(generated))[::-1]).save(generated)
    assert scores().photographs[0] == 2
    Path("aside.png").rename("data/masks/p0.png")
    pd.testing.assert_frame_equal(scores(), drawn)


def test_a_folder_that_cannot_be_reached_is_a_failure(run):
    Path("loop").symlink_to("loop")
    for command, expected in (
        ("detect photos --model ellipse --out loop/out", 1),
        ("export ellipse --out loop/m.cube", 2),
    ):
        status, _, notes = run(*command.split())
        assert (status, "cannot be written" in notes) == (expected, True)
