import csv
import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic_index import face_records, write_index

import napari_skin as ns
from napari_skin.retrieval import ranking
from napari_skin.retrieval.hits import write_hits
from napari_skin.retrieval.sample_folder import sample_folder

EXAMPLE = ns.Face((0, 0, 9, 9), 0.9, (0.45, 0.3, 0.22), 0.03)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    home = tmp_path_factory.mktemp("sample")
    return ns.Index.build(sample_folder(home / "photos"), home / "index.sqlite")


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    random = np.random.default_rng(7)
    pictures = [face_records(random, count) for count in random.integers(0, 5, 300)]
    return write_index(tmp_path_factory.mktemp("made up") / "index.sqlite", pictures), pictures


def face_in(index, name):
    return ns.find_faces(ns.read_image(index.folder / f"{name}.jpg"))[0]


def test_the_three_rankings_on_photographs(sample):
    dim = face_in(sample, "portrait half dim")
    assert {hit.path.stem for hit in sample.search(dim, limit=30)[:8]} >= {
        f"portrait {f} dim" for f in ("half", "close")
    }
    assert sample.search(dim)[0].path.stem != "portrait half daylight"
    close = face_in(sample, "portrait close warm")
    assert all("close" in hit.path.name for hit in sample.search(close, rank="scale", limit=3))
    assert {hit.path.stem for hit in sample.search(rank="count", faces=2, limit=2)} == {
        "group of 2",
        "group of 2 mirrored",
    }
    assert "rocket" in {hit.path.stem for hit in sample.search(rank="count", faces=0) if hit.face is None}


def test_a_hit_holds_the_face_that_find_faces_gives_and_leads_to_more(sample):
    face = face_in(sample, "portrait wide warm")
    hit = next(hit for hit in sample.search(face, memory=0) if hit.path.stem == "portrait wide warm")
    assert (hit.path.stem, hit.face.bbox, hit.shape) == ("portrait wide warm", face.bbox, (512, 512))
    assert hit.score == pytest.approx(face.probability, abs=1e-3)
    assert hit in sample.search(hit, memory=0)
    lightness, _, b = oracles.lab(np.array(face.colour), "D65")
    assert hit.ita == pytest.approx(math.degrees(math.atan((lightness - 50) / b)), abs=0.05)


@pytest.mark.parametrize("model", ["gaussian", "ellipsoid"])
@pytest.mark.parametrize("memory", [0.3, 0.9])
def test_the_papers_probability_needs_no_new_index(sample, model, memory):
    example = face_in(sample, "portrait wide warm")
    adapted = ns.load_model(model).adapted(np.array(example.colour), memory)
    hits = sample.search(example, method="colour", model=model, memory=memory, limit=5)
    assert len(hits) == 5
    for hit in hits:
        faces = ns.find_faces(ns.read_image(hit.path), 0.4, method="colour", model=adapted)
        assert hit.score == pytest.approx(faces[0].probability, abs=0.03)
        assert (
            sum(f.probability > 0.53 for f in faces) <= hit.faces <= sum(f.probability > 0.47 for f in faces)
        )


@given(
    faces=st.none() | st.integers(1, 3),
    at_least=st.booleans(),
    within=st.none() | st.floats(1.1, 3),
    monk=st.none() | st.just((6, 8)),
    ita=st.none() | st.just((-20, 30)),
)
def test_scale_ranking_and_filters_against_brute_force(made_up, faces, at_least, within, monk, ita):
    index, pictures = made_up
    wanted = []
    for number, records in enumerate(pictures):
        likely = [face for face in records if face["probability"] >= 0.5]
        distances = [
            abs(math.log(face["area_share"] / EXAMPLE.area_share))
            for face in likely
            if (not monk or monk[0] <= face["monk"] <= monk[1])
            and (not ita or ita[0] <= face["ita"] <= ita[1])
        ]
        counts = faces is None or len(likely) == faces or (at_least and len(likely) > faces)
        if counts and distances and min(distances) <= 2 * math.log(within or math.inf):
            wanted.append((min(distances), f"{number}.jpg"))
    options = {"faces": faces, "at_least": at_least, "scale_within": within, "monk": monk, "ita": ita}
    for limit in (7, None):
        hits = index.search(EXAMPLE, rank="scale", limit=limit, **options)
        assert [hit.path.name for hit in hits] == [name for _, name in sorted(wanted)][:limit]


@pytest.mark.parametrize("count", range(4))
def test_count_ranks_by_how_sure_it_is(made_up, count):
    index, pictures = made_up
    chances = {
        f"{number}.jpg": np.prod([p if p >= 0.5 else (1 - p) ** 0.25 for p in records["probability"]])
        * records["area_share"][:count].min(initial=1) ** 0.05
        for number, records in enumerate(pictures)
        if (records["probability"] >= 0.5).sum() == count
    }
    hits = index.search(rank="count", faces=count, limit=None)
    assert {hit.path.name: hit.score for hit in hits} == pytest.approx(chances, abs=1e-5)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rank": "scale"},
        {"rank": "count", "faces": 0},
        {"rank": "count", "faces": 2},
        {"rank": "count", "faces": 2, "at_least": True},
        {"faces": 3, "monk": (5, 7)},
        {"size": "close-up"},
    ],
)
def test_passing_over_hopeless_pictures_changes_no_hit(made_up, options, monkeypatch):
    every = made_up[0].search(EXAMPLE, limit=None, **options)
    monkeypatch.setattr(ranking, "_WORK_FOR_EACH", 1000)  # parts of about 50 pictures
    for limit in (1, 3, 10):
        assert made_up[0].search(EXAMPLE, limit=limit, **options) == every[:limit] != []


def test_memory_runs_from_the_example_to_skin_in_general(made_up):
    index, _ = made_up
    assert index.search("#3a312a", memory=1) == index.search((246, 237, 228), memory=1)
    for example in ("604134", (215, 189, 150)):
        best = index.search(example)[0]
        assert index.search(best)[0].monk == best.monk
    assert index.search("604134")[0].monk >= 7 > 6 >= index.search((215, 189, 150))[0].monk


@pytest.mark.parametrize(
    ("example", "options", "cause"),
    [
        (None, {}, "needs an example"),
        ([], {}, "one face"),
        ("skin", {}, "'skin'"),
        ((300, 0, 0), {}, "300"),
        ("#a07e56", {"rank": "scale"}, "face or a segment"),
        (None, {"rank": "count"}, "number of faces"),
        (EXAMPLE, {"rank": "best"}, "Unknown ranking"),
        (EXAMPLE, {"memory": 2}, "memory"),
        (EXAMPLE, {"faces": -1}, "whole number"),
        (EXAMPLE, {"monk": (8, 2)}, "Monk"),
        (EXAMPLE, {"limit": -1}, "limit"),
        (ns.Face((0, 0, 9, 9), 0.9, (0.5, 0.5, 0.5), 0.03, monochrome=True), {}, "monochrome"),
    ],
)
def test_senseless_searches(made_up, example, options, cause):
    with pytest.raises(ns.SkinError, match=cause):
        made_up[0].search(example, **options)


@pytest.mark.parametrize("method", ["appearance", "colour"])
def test_an_empty_index_gives_no_hits(tmp_path, method):
    index = ns.Index.build(tmp_path, tmp_path / "index.sqlite")
    for options in ({}, {"rank": "scale"}, {"rank": "count", "faces": 1, "at_least": True, "monk": (1, 5)}):
        assert index.search(EXAMPLE, method=method, **options) == []


def test_csv(sample, tmp_path):
    hits = sample.search(rank="count", faces=0, at_least=True, limit=None)
    write_hits(hits, tmp_path / "hits.csv")
    rows = list(csv.DictReader((tmp_path / "hits.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["path"], row["min_row"]) for row in rows] == [
        (str(hit.path), str(hit.face.bbox[0]) if hit.face else "") for hit in hits
    ]
