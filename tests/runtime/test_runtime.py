import csv
import threading

import pandas as pd
import pytest

import napari_skin as ns
from napari_skin.runtime.batch import Failure, run_batch
from napari_skin.runtime.files import replacing, write_text
from napari_skin.runtime.tables import encode_csv
from napari_skin.runtime.threads import CORES, map_threads


def test_threaded_maps_nest_keep_order_and_raise():
    assert map_threads(lambda n: sum(map_threads(abs, range(n))), range(30)) == [
        sum(range(n)) for n in range(30)
    ]
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / (n - 17), range(30))


def test_a_batch_goes_on_past_failures():
    outcomes = {outcome.item: outcome.result for outcome in run_batch(lambda n: 6 // n, [3, 0, 2])}
    assert (outcomes[3], outcomes[2]) == (2, 3)
    assert isinstance(outcomes[0], Failure)


def test_a_batch_takes_only_what_it_can_run_and_leaves_no_thread():
    items = iter(range(10_000))
    batch = run_batch(abs, items)
    next(batch)
    batch.close()
    assert next(items) <= 3 * CORES
    assert not [thread for thread in threading.enumerate() if "batch" in thread.name]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "a.txt", "old")

    def fill_the_disk():
        with replacing(tmp_path / "a.txt") as draft:
            draft.write_text("ne")
            raise OSError(28, "No space left on device")

    with pytest.raises(ns.SkinError, match=r"a\.txt.*No space"):
        fill_the_disk()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    (tmp_path / "a.csv").write_bytes(
        encode_csv(pd.DataFrame({"name": ["=1+1", '肌, "x"', None], "b": [-1.5, 2, 3]}))
    )
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["name", "b"], ["'=1+1", "-1.5"], ['肌, "x"', "2.0"], ["", "3.0"]]
