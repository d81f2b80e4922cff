"""Named regions followed from one visit to the next."""

from typing import TYPE_CHECKING

from napari_skin.errors import SkinError
from napari_skin.tone.run import Measurements

if TYPE_CHECKING:
    import pandas as pd

FOLLOWED = ("L", "a", "b", "ita", "melanin", "erythema")


def follow_visits(table: "Measurements | pd.DataFrame") -> "pd.DataFrame":
    """Follow each named region over capture time. One name must mean one place on one person.

    Parameters
    ----------
    table : Measurements or DataFrame
        From `measure_files`. Names that differ only in case or spacing are one name.

    Returns
    -------
    DataFrame
        A row for each named region in each photograph, by name and then time: ``name``, ``captured``, ``days``
        since its first measurement, ``file``, and each of ``L``, ``a``, ``b``, ``ita``, ``melanin`` and
        ``erythema`` with its change since then, as ``delta_L`` and so on. ``delta_E`` is the CIEDE2000.
        A photograph with no capture time comes last, and has no changes.

    Examples
    --------
    >>> table = ns.measure_files(ns.sample_path()).table.assign(name="cheeks", captured="2026-03-01")
    >>> ns.follow_visits(table)["delta_E"].tolist()
    [0.0]
    """
    import pandas as pd
    from skimage.color import deltaE_ciede2000

    table = table.table if isinstance(table, Measurements) else table
    wanted = ["name", "captured", "file", *FOLLOWED, "srgb", "calibration", "reason"]
    if missing := [name for name in wanted if name not in table]:
        raise SkinError(f"The table lacks columns that measure_files gives: {', '.join(missing)}.")
    texts = ["name", "calibration", "reason"]
    rows = table[wanted].astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, ""))
    rows["name"] = [" ".join(str(name).split()) for name in rows["name"]]
    rows["captured"] = pd.to_datetime(rows["captured"], errors="coerce", format="ISO8601")
    rows["key"] = [name.casefold() for name in rows["name"]]
    rows = rows[rows["key"] != ""].sort_values(["key", "captured", "file"], ignore_index=True)
    rows["name"] = rows.groupby("key")["name"].transform("first")
    timed = rows[rows["captured"].notna() & rows["a"].notna()]
    first = timed.drop_duplicates("key").set_index("key").reindex(timed["key"]).set_axis(timed.index)
    rows.insert(
        2,
        "days",
        ((timed["captured"] - first["captured"]).astype("timedelta64[s]").astype(int) / 86400).round(3),
    )
    for name in FOLLOWED:
        rows[f"delta_{name}"] = (timed[name] - first[name]).round(3)
    lab = ["L", "a", "b"]
    rows["delta_E"] = pd.Series(
        deltaE_ciede2000(timed[lab].to_numpy(float), first[lab].to_numpy(float)), timed.index
    ).round(3)
    last = ["srgb", "calibration", "reason"]
    return rows[[*(name for name in rows if name not in (*last, "key")), *last]]
