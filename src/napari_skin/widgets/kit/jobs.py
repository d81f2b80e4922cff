"""Work off the main thread, where only the newest request counts."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from qtpy.QtCore import QObject, Qt, Signal

from napari_skin.runtime import first_use
from napari_skin.types import Progress

_SECONDS_BETWEEN_REPORTS = 0.3  # each report has Qt compose the whole window again


class _Stopped(BaseException):
    """Unwinds a job from its progress callback, past any handler of ordinary errors."""


@dataclass(eq=False)
class Job:
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object]
    lane: str
    doing: str
    stopped: bool = False
    counted: tuple[int, int] = (0, 0)
    compiles: bool = False
    """Whether a kernel has had to be compiled since it last reported."""
    started_at: float = field(default_factory=time.monotonic)


class Jobs(QObject):
    """Each lane runs one job at a time, and keeps at most one waiting. Callbacks run on the main thread.

    It has no Qt parent, so a job that outlives its widget still has something to report to.
    """

    changed = Signal()
    failed = Signal(object)
    _call = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[str, Job] = {}
        self._waiting: dict[str, Job] = {}
        self._closed = False
        self._call.connect(self._on_main_thread, Qt.ConnectionType.QueuedConnection)

    @property
    def active(self) -> list[Job]:
        """The jobs whose results are still wanted."""
        return [job for job in (*self._running.values(), *self._waiting.values()) if not job.stopped]

    @property
    def idle(self) -> bool:
        """Whether no thread is left, wanted or not."""
        return not self._running

    def submit(self, job: Job, *, live: bool) -> None:
        """Replace the lane's request. Unless ``live``, the running job is stopped and its result dropped."""
        if job.lane in self._running:
            self._running[job.lane].stopped |= not live
            self._waiting[job.lane] = job
        else:
            self._start(job)
        self._announce()

    def stop(self, lane: str | None = None) -> None:
        """Stop one lane, or all. A thread ends when it next reports progress."""
        for name, job in self._running.items():
            if lane in (None, name):
                job.stopped = True
                self._waiting.pop(name, None)
        self._announce()

    def close(self) -> None:
        """Stop everything, and tell the widget nothing more, since its controls may be gone."""
        self._closed = True
        self.stop()

    def _announce(self) -> None:
        if not self._closed:
            self.changed.emit()

    def _start(self, job: Job) -> None:
        self._running[job.lane] = job
        job.started_at = time.monotonic()
        threading.Thread(target=self._work, args=(job,), name="napari-skin-job").start()

    def _work(self, job: Job) -> None:
        reported_at = 0.0

        def progress(done: int, total: int) -> None:
            nonlocal reported_at
            if job.stopped or not threading.main_thread().is_alive():
                raise _Stopped
            job.counted, job.compiles = (done, total), False
            if time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
                reported_at = time.monotonic()
                self._call.emit(self._announce)

        def on_compiling() -> None:
            job.compiles = True
            self._call.emit(self._announce)

        first_use.watchers.append(on_compiling)
        deliver: Callable[[], object] | None = None
        try:
            deliver = partial(job.on_done, job.work(progress))
        except _Stopped:
            pass
        except Exception as error:
            deliver = partial(self.failed.emit, error)
        first_use.watchers.remove(on_compiling)
        if threading.main_thread().is_alive():
            self._call.emit(partial(self._finish, job, deliver))

    def _on_main_thread(self, call: Callable[[], object]) -> None:
        call()

    def _finish(self, job: Job, deliver: Callable[[], object] | None) -> None:
        del self._running[job.lane]
        if job.lane in self._waiting:
            self._start(self._waiting.pop(job.lane))
        self._announce()
        if deliver is not None and not job.stopped:
            try:
                deliver()
            except Exception as error:
                self.failed.emit(error)
