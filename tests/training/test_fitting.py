import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import masks_folder, scene, scenes

import napari_skin as ns
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.training.coefficients import coefficient_table
from napari_skin.training.recipe import KINDS

PAIRS = scenes(4)
SKIN = np.concatenate([image[labels == 1] for image, labels in PAIRS])[None]


def all_skin(lab):
    image = np.rint(lab_to_srgb(lab) * 255).astype(np.uint8)[None]
    return [(image, np.ones(image.shape[:2], np.uint8))]


@pytest.mark.parametrize("centre", ["distinct", "weighted"])
def test_the_ellipsoid_is_equations_2_and_3(centre):
    model = ns.train(PAIRS, drop_rarest=0, centre=centre)
    lab = ns.to_lab(SKIN)[0].astype(float)
    middle = np.unique(lab, axis=0).mean(axis=0) if centre == "distinct" else lab.mean(axis=0)
    assert model.centre == pytest.approx(middle)
    assert model.spread / model.spread[0, 0] == pytest.approx(np.cov(lab.T) / lab[:, 0].var(ddof=1))


@pytest.mark.parametrize("space", ["cielab", "cam02-ucs"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_holds_its_coverage_and_saves_exactly(tmp_path, kind, space):
    model = ns.train(PAIRS, kind, space=space, coverage=0.8, drop_rarest=0)
    assert (model.kind, model.rho) == (kind, 1)
    assert 0.8 <= model.mask(SKIN).mean() < (0.83 if kind == "histogram" else 0.803)
    assert not model.mask(PAIRS[0][0][:40, 60:]).any()
    model.save(tmp_path / "model.json")
    assert ns.load_model(tmp_path / "model.json") == model


def test_default_coverages_are_the_papers():
    for kind, coverage in {"ellipse": 0.95, "ellipsoid": 0.9, "multi-ellipse": 0.9}.items():
        assert ns.train(PAIRS, kind, drop_rarest=0).mask(SKIN).mean() == pytest.approx(coverage, abs=0.003)


def test_the_histogram_tells_skin_from_wood_and_from_what_it_never_saw():
    model, (image, labels) = ns.train(PAIRS, "histogram"), scene(5)
    assert (model.mask(image) == (labels == 1)).mean() > 0.97
    assert not model.mask(np.array([[[0, 255, 0], [255, 0, 255], [0, 0, 0], [255] * 3]], np.uint8)).any()


@pytest.mark.parametrize("smoothing", ["axes", "u"])
def test_the_multi_ellipse_follows_a_bent_cloud(smoothing):
    rng = np.random.default_rng(0)
    lightness = rng.uniform(25, 80, 60_000)
    a = 20 - ((lightness - 52) / 9) ** 2 + rng.normal(0, 2, len(lightness))
    pairs = all_skin(np.column_stack([lightness, a, rng.normal(16, 4, len(lightness))]))
    model = ns.train(pairs, "multi-ellipse", smoothing=smoothing)
    assert model.outline(52).centre[0] > model.outline(30).centre[0] + 3
    assert model.outline(52).centre[0] > model.outline(75).centre[0] + 3
    assert model.outline(52).angle == pytest.approx(90, abs=8)
    assert model.outline(10) is None


@given(st.lists(st.floats(8, 92), min_size=1, max_size=4), st.sampled_from(["axes", "u"]), st.booleans())
def test_sparse_buckets_still_give_smooth_modest_ellipses(lightnesses, smoothing, taper):
    rng = np.random.default_rng(0)
    lab = [rng.normal((at, 8, 8), (1, 2, 3), (4000 // 8**i, 3)) for i, at in enumerate(lightnesses)]
    model = ns.train(all_skin(np.concatenate(lab)), "multi-ellipse", smoothing=smoothing, taper=taper)
    axes = np.array([model.outline(row[0]).axes for row in model.slices])
    assert 0.5 < axes.min() < axes.max() < 25
    assert np.abs(np.diff(np.log(axes), axis=0)).max() < 0.35


def test_the_model_is_the_same_from_any_source_and_in_any_order(tmp_path):
    model = ns.train(PAIRS)
    stack = tuple(map(np.stack, zip(*PAIRS, strict=True)))
    deep = [(image / 255, labels.astype(float)) for image, labels in PAIRS]
    for source in (PAIRS[::-1], iter(PAIRS), [stack], deep):
        assert ns.train(source) == model
    from_files = ns.train(masks_folder(tmp_path))
    assert (from_files.u, from_files.trained_on.fingerprints) == (model.u, model.trained_on.fingerprints)
    assert from_files.trained_on.sources == (str(tmp_path),)


def test_a_stream_is_not_held_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr("napari_skin.runtime.batch.CORES", 2)
    made, alive = [], []

    def stream():
        for seed in range(1000):
            image, labels = scene(seed)
            made.append(weakref.ref(image))
            alive.append(sum(ref() is not None for ref in made))
            yield image, labels

    def progress(done, total):
        if done == 60:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ns.train(stream(), progress=progress)
    assert len(made) < 1000
    assert max(alive) < 15


def test_monochrome_skin_is_left_out():
    grey = np.repeat(PAIRS[0][0][..., :1], 3, axis=2), PAIRS[0][1]
    with pytest.warns(ns.SkinWarning, match="Pair 5: its skin is monochrome"):
        assert ns.train([*PAIRS, grey]) == ns.train(PAIRS)


IMAGE, LABELS = PAIRS[0]
FLAT = np.full_like(IMAGE, (200, 150, 120))
NEARLY_FLAT = np.concatenate([FLAT[:-1], IMAGE[-1:]])


@pytest.mark.parametrize(
    ("pairs", "options", "cause"),
    [
        ([], {}, "no labelled photographs"),
        ([(IMAGE, LABELS * 0)], {}, "No pixel is labelled as skin"),
        ([(IMAGE, LABELS == 1)], {"kind": "histogram"}, "not skin"),
        ([PAIRS[1], (IMAGE, LABELS[1:])], {}, r"Pair 2: the labels have shape \(79, 120\)"),
        ([(IMAGE, (LABELS == 1) * 255)], {}, "hold 255. If this is a mask"),
        ([(IMAGE, LABELS / 2)], {}, "hold 0.5"),
        ([(IMAGE[..., 0], LABELS)], {}, "Pair 1: Expected a colour image"),
        ((IMAGE, LABELS), {}, "Pass a list"),
        *(([(FLAT, LABELS)], {"kind": kind}, "Too few colours") for kind in KINDS[:4]),
        ([(NEARLY_FLAT, LABELS)], {"drop_rarest": 0, "centre": "weighted"}, "Too few colours"),
        ([(NEARLY_FLAT, LABELS)], {"drop_rarest": 0}, "Too few colours"),
        (PAIRS, {"kind": "cube"}, "Unknown kind"),
        (PAIRS, {"coverage": 90}, "coverage"),
        (PAIRS, {"drop_rarest": 1}, "share to drop"),
    ],
)
def test_bad_input_names_its_cause(pairs, options, cause):
    with pytest.raises(ns.SkinError, match=cause):
        ns.train(pairs, **options)


def test_the_coefficient_table_gives_the_papers_figures():
    table = coefficient_table(["table1-african", "ellipsoid"])
    columns = ["centre_x", "centre_y", "major", "major_over_minor", "angle"]
    assert table.loc[0, columns].tolist() == pytest.approx([21, 29, 35, 3, 58])
    assert table.loc[1, ["axis_a", "axis_b", "axis_c"]].tolist() == pytest.approx(
        [38.02, 27.10, 15.16], abs=0.01
    )
