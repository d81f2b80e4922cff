"""The report of a comparison."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_skin.auditing.bootstrap import Bootstrap
from napari_skin.auditing.page import template
from napari_skin.auditing.summary import ALL, UNFLAGGED, level_figures

if TYPE_CHECKING:
    import pandas as pd

_LIGHTNESS = {"dark": (0, 40), "middle": (40, 60), "light": (60, 1000)}
_MEASURES = {
    "delta_L": "ΔL*",
    "delta_C": "ΔC*",
    "delta_hue": "Hue difference, in degrees",
    "delta_E": "CIEDE2000",
}
_MOST_ARROWS, _MOST_LISTED = 400, 200


def comparison_page(
    table: "pd.DataFrame",
    crops: dict[tuple[str, int], tuple[bytes, ...]],
    sources: list[str],
    table_name: str,
) -> str:
    paired = table[table["reason"] == ""].reset_index(drop=True)
    shown = paired.iloc[:: len(paired) // (_MOST_ARROWS + 1) + 1]
    ends = np.vstack([[(0, 0), (20, 20)], shown[["a_a", "b_a"]], shown[["a_b", "b_b"]]]).astype(float)
    low, high = 10 * np.floor(ends.min(axis=0) / 10), 10 * np.ceil(ends.max(axis=0) / 10)
    pictured = (
        row | {"crops": crops[key]}
        for row in paired.sort_values("delta_E", ascending=False, kind="stable")
        .head(2 * len(crops))
        .to_dict("records")
        if (key := (row["file_a"], row["label_a"])) in crops
    )
    return template("comparison.html").render(
        sources=sources,
        table_name=table_name,
        count=len(paired),
        means=paired.mean(numeric_only=True),
        arrows=shown.to_dict("records"),
        low=low.astype(int).tolist(),
        side=int((high - low).max()),
        bias=_bias(paired) if len(paired) else {},
        pictured=list(pictured),
        unpaired_count=len(table) - len(paired),
        unpaired=table[table["reason"] != ""].head(_MOST_LISTED).to_dict("records"),
    )


def _bias(paired: "pd.DataFrame") -> dict[str, Any]:
    """By the mean lightness of both sides, since either one's own errors would pass for a bias."""
    import pandas as pd

    lightness, bootstrap = (paired["L_a"] + paired["L_b"]) / 2, Bootstrap(pd.factorize(paired["file_a"])[0])
    is_sound, figures = (
        (paired["flags_a"] == "") & (paired["flags_b"] == ""),
        {title: dict[Any, Any]() for title in _MEASURES.values()},
    )
    measures = {title: paired[name] for name, title in _MEASURES.items()}
    for subset, chosen in ((ALL, True), (UNFLAGGED, is_sound)):
        members = {
            name: np.flatnonzero(chosen & lightness.between(*ends, inclusive="left"))
            for name, ends in reversed(_LIGHTNESS.items())
        }
        for level, against, title, regions, _, value, low, high in level_figures(
            bootstrap, members, measures, True
        ):
            if against in ("", next(iter(members))):
                figures[title].setdefault((level, against), {})[subset] = SimpleNamespace(
                    regions=regions, value=value, low=low, high=high
                )
    return figures
