import numpy as np
import pandas as pd
import pytest
from scipy import stats

import napari_skin as ns


def faces(random, photographs, each=1, gap=0.0):
    """Two groups, whose L* differs by ``gap``. The faces in a photograph share most of their noise."""
    files = np.repeat(np.arange(photographs), each)
    lightness = (
        55 + gap * (files % 2) + random.normal(0, 8, photographs)[files] + random.normal(0, 1, len(files))
    )
    same = {"label": 1, "a": 12.0, "b": 15.0, "hue": 51.0, "srgb": "#a07e56", "ita_class": "tan", "monk": 6}
    return pd.DataFrame(
        {"file": files, "group": np.where(files % 2, "b", "a"), "L": lightness, "ita": 0.0, **same}
    )


def difference(table):
    return ns.summarise_tones(table).query("rows == 'all' and measure == 'L' and against == 'a'").iloc[0]


@pytest.mark.parametrize("photographs", [60, 6000])
def test_a_differences_interval_is_that_of_the_photographs_means(photographs):
    table = faces(np.random.default_rng(0), photographs, each=8, gap=4)
    means = table.groupby(["group", "file"])["L"].mean()
    expected, found = stats.ttest_ind(means["b"], means["a"]).confidence_interval(), difference(table)
    assert found["value"] == pytest.approx(means["b"].mean() - means["a"].mean(), abs=1e-4)
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.08 * np.ptp(expected))


def test_intervals_hold_the_truth_for_few_photographs():
    random = np.random.default_rng(1)
    found = [difference(faces(random, 16, each=3, gap=4)) for _ in range(60)]
    assert sum(row["low"] < 4 < row["high"] for row in found) >= 54


def test_too_few_photographs_get_no_interval():
    assert np.isnan(difference(faces(np.random.default_rng(0), 8, each=50))["low"])


def test_scores_by_tone_with_and_without_flagged_rows():
    table = faces(np.random.default_rng(0), 80)
    is_dark = table["L"] <= 60
    table["flags"] = np.where(is_dark & (table["file"] % 2 == 0), "underexposed", "")
    table["score"] = (table["flags"] != "").astype(float)
    figures = ns.summarise_tones(table).query("by == 'lightness'").set_index(["rows", "level", "against"])
    assert figures["value"]["all", "dark", "light"] == pytest.approx(table["score"][is_dark].mean())
    assert figures["value"]["unflagged", "dark", "light"] == 0
    wilson = stats.binomtest(0, int((~is_dark).sum())).proportion_ci(method="wilson")
    assert figures["high"]["all", "light", ""] == pytest.approx(wilson.high, abs=1e-4)


def test_the_report_keeps_users_text_as_text_and_stays_small(tmp_path):
    table = faces(np.random.default_rng(0), 20_000).assign(score=1.5)
    table["group"] = [f"<script>{number % 300}" for number in range(len(table))]
    table["reason"] = [f"<script>{number}" * (number % 3 == 0) for number in range(len(table))]
    page = ns.write_tone_report(table, tmp_path / "t.csv").read_text()
    assert ("<script" in page, "40 largest of 200 groups" in page) == (False, True)
    assert len(page) < 1_500_000
