"""Commands end cleanly, whatever happens to their files, their cluster or their terminal."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from PIL import Image

import napari_skin as ns
from napari_skin.runtime.batch import Failure, run_batch

DETECT = ("detect", "photos", "--model", "ellipse", "--out", "out")
CLUSTER = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60, "n_workers": 1}

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and odd names")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number in range(20):
        Image.new("RGB", (40, 40), (160, 126, number)).save(f"photos/{number}.png")


def start(prelude, *words, **options):
    script = f"""import os, signal, time, pathlib
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
{prelude}
from napari_skin.cli import main
main()"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script, *words], **pipes | options)


def hold_ctrl_c(process):
    process.stdout.readline()
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
    return process.returncode, process.stderr.read()


@posix_only
def test_ctrl_c_in_the_middle_of_a_write_leaves_no_draft():
    with start("os.fsync = lambda _: (print(flush=True), time.sleep(600))", *DETECT) as process:
        assert hold_ctrl_c(process) == (130, b"")
    assert list(Path("out").iterdir()) == []


@posix_only
def test_ctrl_c_ends_a_wait_for_a_locked_index():
    ns.Index.build("photos", "i.sqlite")
    tell_of_waiting = "sleep = time.sleep; time.sleep = lambda s: (print(flush=True), sleep(s))"
    with closing(sqlite3.connect("i.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with start(tell_of_waiting, "index", "photos", "--index", "i.sqlite") as process:
            assert hold_ctrl_c(process) == (130, b"")


@posix_only
def test_a_closed_pipe_is_quiet_and_the_work_is_done():
    reader, writer = os.pipe()
    os.close(reader)
    with start("", *DETECT, stdout=writer) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert len(list(Path("out").iterdir())) == 40


@posix_only
@pytest.mark.parametrize(
    "words",
    [DETECT, ("index", "photos"), ("search", "photos", "--faces", 0, "--limit", 99)],
    ids=lambda w: w[0],
)
def test_control_characters_are_escaped(run, words):
    Path("photos/0.png").rename("photos/a\r\n\x1b[31m\x9b.png")
    Path("photos/b\r\n\x1b[31m\x9b.png").touch()
    printed = "".join(run(*words)[1:])
    assert r"b\r\n\x1b[31m\x9b.png" in printed
    assert printed.replace("\n", "").isprintable()


@posix_only
def test_a_link_that_cannot_be_followed_fails_alone(run):
    Path("photos/link.png").symlink_to("x" * 300)  # unlike a permission, this stops root too
    os.mkfifo("pipe")
    Path("photos/pipe.png").symlink_to("../pipe")
    for words in (DETECT, (*DETECT, "photos/link.png"), ("index", "photos")):
        status, printed, notes = run(*words)
        assert (status, "20 p" in printed, "link.png" in notes, "pipe" in notes) == (1, True, True, False)


def test_a_closed_cluster_blames_no_file():
    with (
        LocalCluster(processes=False, protocol="tcp://", **CLUSTER) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with pytest.raises(ns.SkinError, match="cluster went away"):
            ns.Index.build("photos", client=client, progress=lambda done, total: done and client.close())
        assert ns.Index.open("photos").skipped == []
        with pytest.raises(ns.SkinError, match="cluster went away"):
            ns.measure_files("photos", client=client)


def test_only_the_item_that_kills_workers_is_blamed():
    import dask

    def work(item):
        import time

        return os._exit(1) if item == 1 else time.sleep(0.3)

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(threads_per_worker=3, **CLUSTER) as cluster,
        Client(cluster) as client,
    ):
        outcomes = list(run_batch(work, range(3), client=client))
    assert {o.item: isinstance(o.result, Failure) for o in outcomes} == {0: False, 1: True, 2: False}
