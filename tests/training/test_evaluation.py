import numpy as np
import pytest
from labelled import scene, scenes
from scipy.stats import mannwhitneyu

import napari_skin as ns
from napari_skin.training.recipe import Recipe

PAIRS = scenes(8)


def rates(found, labels):
    hits, false = found[labels == 1], found[labels == 2]
    return hits.mean(), false.mean(), 2 * hits.sum() / (hits.sum() + false.sum() + hits.size)


@pytest.mark.parametrize("name", ["ellipsoid", "multi-ellipse", "cbcr-box"])
@pytest.mark.parametrize("rho", [1, 0.37])
def test_figures_are_those_of_brute_force(portrait, name, rho):
    model = ns.load_model(name).with_rho(rho)
    labels = np.full((512, 512), 2, np.uint8)
    labels[80:170, 180:270], labels[400:] = 1, 0
    curve = ns.evaluate([(portrait, labels)], model).scores[0].curve
    phi = model.phi(portrait)
    skin, other = phi[labels == 1], phi[labels == 2]
    assert curve.area == pytest.approx(mannwhitneyu(other, skin).statistic / skin.size / other.size, abs=1e-4)
    for at in (rho, curve.best_rho, curve.rho[len(curve.rho) // 2]):
        found = curve.at(at)
        assert (*found[:2], found.f1) == pytest.approx(rates(model.mask(portrait, rho=at), labels), abs=1e-12)
    assert curve.at(curve.best_rho).f1 >= curve.at(rho).f1


def test_the_darkest_quarter_is_scored_apart():
    result, alone = ns.evaluate(PAIRS, "ellipsoid"), ns.evaluate(PAIRS[3::4], "ellipsoid")
    assert (result.photographs, result.darkest_photographs) == (8, 2)
    assert np.array_equal(result.scores[0].darkest.skin, alone.scores[0].curve.skin)
    assert result.table()["subset"].tolist() == ["all", "darkest"]


def test_it_is_plain_what_a_model_has_seen():
    models = [ns.train(PAIRS[:3], name="some"), ns.train(PAIRS, name="all"), ns.train([scene(9)]), "ellipse"]
    result = ns.evaluate(PAIRS, models)
    assert [score.seen for score in result.scores] == [3, 8, 0, 0]
    all_then_darkest = result.table().set_index("model")["basis"]
    assert all_then_darkest["some"].tolist() == ["trained on 3 of these", "not trained on these"]
    assert all_then_darkest["all"].tolist() == ["trained on all of these"] * 2
    assert "2 models were trained on photographs scored here" in repr(result)


@pytest.mark.parametrize("kind", ["ellipsoid", "histogram"])
def test_cross_validation_scores_each_photograph_by_the_others(kind):
    model = ns.train([scene(20)], kind, space="cam02-ucs")
    score, built_in = ns.evaluate(iter(PAIRS), [model, "ellipse"], cross_validate=True, folds=3).scores
    trained = [
        ns.train([p for i, p in enumerate(PAIRS) if i % 3 != fold], kind, space="cam02-ucs")
        for fold in range(3)
    ]
    found = np.stack([trained[i % 3].mask(image) for i, (image, _) in enumerate(PAIRS)])
    assert score.curve.at(1)[:2] == pytest.approx(rates(found, np.stack([p[1] for p in PAIRS]))[:2])
    assert (score.folds, score.seen, built_in.folds) == (3, 0, 0)


def test_copies_of_a_photograph_share_a_fold():
    assert ns.evaluate([PAIRS[0], PAIRS[0], PAIRS[3]], Recipe()).scores[0].curve.at(1).true_positive_rate == 0
    with pytest.raises(ns.SkinError, match="two labelled photographs"):
        ns.evaluate([PAIRS[0], PAIRS[0]], Recipe())


def test_with_only_skin_labelled_there_is_coverage_and_no_roc():
    image, labels = PAIRS[2]
    result = ns.evaluate([(image, labels == 1)], "ellipsoid")
    row = result.table().iloc[0]
    assert row["true_positive_rate"] == ns.load_model("ellipsoid").mask(image)[labels == 1].mean()
    assert row[["area", "f1", "false_positive_rate", "precision", "best_rho"]].isna().all()
    assert "no ROC" in result.notes[0]


def test_transparent_pixels_are_not_scored():
    image, labels = PAIRS[0]
    alpha = np.full_like(labels, 255)
    alpha[:40] = 0
    assert ns.evaluate([(np.dstack([image, alpha]), labels)]).scores[0].curve.skin[-1] == 40 * 60


def test_failures_are_raised_or_told_once():
    pairs, told, steps = [*PAIRS[:3], (PAIRS[0][0], PAIRS[0][1][1:])], [], []
    with pytest.raises(ns.SkinError, match="Pair 4"):
        ns.evaluate(pairs)
    result = ns.evaluate(pairs, Recipe(), on_failure=told.append, progress=lambda *step: steps.append(step))
    assert (result.photographs, len(told), steps[-1]) == (3, 1, (8, 8))
    assert steps == sorted(steps)
    with pytest.raises(ns.SkinError, match="No pixel is labelled as skin"):
        ns.evaluate([(PAIRS[0][0], PAIRS[0][1] * 0 + 2)])


def test_the_automatic_detector_is_scored_like_a_model(portrait):
    labels = np.full((512, 512), 2, np.uint8)
    labels[70:200, 180:270] = 1
    automatic, ellipsoid = ns.evaluate([(portrait, labels)], ["automatic", "ellipsoid"]).scores
    found = ns.detect_skin(portrait) >= 0.5
    assert automatic.curve.at(1).true_positive_rate == pytest.approx(found[labels == 1].mean(), abs=1e-3)
    assert automatic.curve.at(1).false_positive_rate == pytest.approx(found[labels == 2].mean(), abs=1e-3)
    assert automatic.curve.area > ellipsoid.curve.area


@pytest.mark.parametrize("rho", [0.37, 1, 2.5])
def test_each_photographs_f1_is_that_of_its_mask(rho):
    random, model = np.random.default_rng(0), ns.load_model("ellipsoid").with_rho(rho)
    pairs = [
        (random.integers(60, 256, (40, 40, 3), np.uint8), random.integers(0, 3, (40, 40))) for _ in range(5)
    ]
    expected = {}
    for number, (image, labels) in enumerate(pairs, 1):
        called = model.mask(image)[labels > 0]
        expected[f"Pair {number}"] = (
            2 * called[labels[labels > 0] == 1].sum() / (called.sum() + (labels == 1).sum())
        )
    table = ns.evaluate(pairs, model).by_photograph()
    assert table["photograph"].tolist() == sorted(expected, key=expected.get)
    assert table["f1"].tolist() == pytest.approx(sorted(expected.values()))
