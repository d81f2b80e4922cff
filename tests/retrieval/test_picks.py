from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import napari_skin as ns
from napari_skin.photos.keywords import EMPTY_XMP, with_keyword

RDF, DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
LIGHTROOM, DIGIKAM = "http://ns.adobe.com/lightroom/1.0/", "http://www.digikam.org/ns/1.0/"


def packet(inside, attributes=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- a note -->
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about="" xmlns:dc="{DC}" xmlns:lr="{LIGHTROOM}" xmlns:digiKam="{DIGIKAM}"
    xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" {attributes}>{inside}</rdf:Description>
 </rdf:RDF>
</x:xmpmeta>""".encode()


def listed(name, kind="Bag"):
    return f"<{name}><rdf:{kind}><rdf:li>old</rdf:li></rdf:{kind}></{name}>"


def words(xmp, name=f"{{{DC}}}subject"):
    return [item.text for item in ElementTree.fromstring(xmp).findall(f".//{name}/*/{{{RDF}}}li")]


def only_gained(before, after):
    rest = iter(after)
    return all(byte in rest for byte in before)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


SIDECARS = {
    "no keywords": (packet(""), []),
    "keywords": (packet(listed("dc:subject")), ["old"]),
    "an empty bag": (packet("<dc:subject><rdf:Bag/></dc:subject>"), []),
    "an empty property": (packet("<dc:subject/>"), []),
    "other prefixes": (packet(listed("dc:subject")).replace(b"rdf:", b"r:").replace(b":rdf", b":r"), ["old"]),
    "as Windows saves it": (b"\xef\xbb\xbf" + packet(listed("dc:subject")).replace(b"\n", b"\r\n"), ["old"]),
    "Latin-1": (packet("").replace(b"UTF-8", b"ISO-8859-1").replace(b"a note", b"\xe9"), []),
}


@pytest.mark.parametrize("name", SIDECARS)
def test_a_sidecar_gains_the_keyword_once_and_loses_nothing(tmp_path, name):
    before, old = SIDECARS[name]
    photo, sidecar = write(tmp_path, {"a.jpg": b"pixels", "a.jpg.xmp": before})
    for _ in range(2):
        assert ns.tag_hits([photo], "Zoë & <co>") == [sidecar]
    assert words(sidecar.read_bytes()) == [*old, "Zoë & <co>"]
    assert only_gained(before, sidecar.read_bytes())
    assert (photo.read_bytes(), len(held(tmp_path))) == (b"pixels", 2)


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), unique=True, max_size=4))
def test_any_keywords_are_read_back(keywords):
    xmp = EMPTY_XMP
    for word in keywords * 2:
        xmp = with_keyword(xmp, word)
    assert words(xmp) == keywords


def test_the_lists_that_photo_managers_prefer_gain_it_too():
    xmp = with_keyword(packet(listed("lr:hierarchicalSubject") + listed("digiKam:TagsList", "Seq")), "new")
    assert words(xmp, f"{{{LIGHTROOM}}}hierarchicalSubject") == ["old", "new"]
    assert words(xmp, f"{{{DIGIKAM}}}TagsList") == ["old", "new"]


def test_a_first_sidecar_does_not_hide_the_photographs_own_keywords(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", xmp=packet(listed("dc:subject")))
    assert words(ns.tag_hits(tmp_path / "a.jpg", "new")[0].read_bytes()) == ["old", "new"]


def test_a_raw_twin_is_tagged_where_lightroom_looks(tmp_path):
    edits = packet("", 'xmp:Label="Red"')
    write(tmp_path, {"a.JPG": b"a", "a.CR2": b"A", "a.xmp": edits, "b.nef": b"B", "c.nef": b"C"})
    ns.tag_hits([tmp_path / "a.JPG", tmp_path / "b.nef"], "new")
    tagged = {name: words(xmp) for name, xmp in held(tmp_path).items() if name.endswith("xmp")}
    assert tagged == {name: ["new"] for name in ("a.JPG.xmp", "a.CR2.xmp", "a.xmp", "b.nef.xmp", "b.xmp")}
    assert only_gained(edits, held(tmp_path)["a.xmp"])


@pytest.mark.parametrize(
    "bad",
    [
        packet("")[:200],
        b"<a/>",
        packet("", 'dc:subject="old"'),
        packet("").decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    ],
)
def test_a_sidecar_that_cannot_be_added_to_is_kept_and_named(tmp_path, bad):
    a, b, sidecar = write(tmp_path, {"a.jpg": b"a", "b.jpg": b"b", "a.jpg.xmp": bad})
    with pytest.raises(
        ns.SkinError, match=r"2 of 3 files failed:\n.*a\.jpg\.xmp is left as it is.*\n.*gone\.jpg"
    ):
        ns.tag_hits([a, tmp_path / "gone.jpg", b], "new")
    assert (sidecar.read_bytes(), sorted(held(tmp_path))) == (
        bad,
        ["a.jpg", "a.jpg.xmp", "b.jpg", "b.jpg.xmp"],
    )


@pytest.mark.parametrize("word", ["", " ", "a\0", "a" * 201, 5])
def test_senseless_keywords(word):
    with pytest.raises(ns.SkinError, match="A keyword"):
        ns.tag_hits([], word)


def test_copies_replace_nothing_and_are_not_repeated(tmp_path):
    hits = write(tmp_path, {"1/a.jpg": b"one", "2/a.jpg": b"two", "3/a.jpg": b"one"})
    write(tmp_path, {"out/a.jpg": b"own", "2/a.xmp": b"notes"})
    for order in (hits, hits[::-1]):
        ns.copy_hits(order, tmp_path / "out")
        assert held(tmp_path / "out") == {
            "a.jpg": b"own",
            "a (2).jpg": b"one",
            "a (3).jpg": b"two",
            "a (3).jpg.xmp": b"notes",
        }
    assert (tmp_path / "out/a (3).jpg").stat().st_mtime_ns == hits[1].stat().st_mtime_ns


def test_copied_twins_stay_twins_and_strangers_do_not_become_them(tmp_path):
    hits = write(
        tmp_path,
        {"1/a.jpg": b"one", "2/a.jpg": b"two", "3/a.nef": b"THREE", "4/b.nef": b"FOUR", "5/b.jpg": b"five"},
    )
    write(tmp_path, {"2/a.cr2": b"TWO", "2/a.xmp": b"edits"})
    for _ in range(2):
        ns.copy_hits(hits, tmp_path / "out")
        assert held(tmp_path / "out") == {
            "a.jpg": b"one",
            "a (2).jpg": b"two",
            "a (2).cr2": b"TWO",
            "a (2).xmp": b"edits",
            "a (3).nef": b"THREE",
            "b.nef": b"FOUR",
            "b (2).jpg": b"five",
        }
