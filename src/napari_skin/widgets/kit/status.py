"""The foot of every widget: what is going on, or what to do next."""

import time

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QGridLayout, QProgressBar, QStackedLayout, QWidget

from napari_skin.widgets.kit.controls import ANY_HEIGHT, Text, button
from napari_skin.widgets.kit.jobs import Jobs

_QUIET_MILLISECONDS = 250  # a bar that flashes for each quick job is only noise


class Status(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.message = Text()
        self.doing = Text()
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setFixedHeight(8)
        self.cancel = button(
            "Cancel", "Stop the work that is running. What it has finished is kept.", self._stop
        )
        self._patience = QTimer(self)
        self._patience.setSingleShot(True)
        self._patience.timeout.connect(lambda: self._show_work(True))

        self.doing.native.setWordWrap(False)
        self.doing.value = "Working…"
        self.message.native.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._work = QWidget()
        grid = QGridLayout(self._work)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.doing.native, 0, 0, Qt.AlignmentFlag.AlignBottom)
        grid.addWidget(self.bar, 1, 0)
        grid.addWidget(self.cancel.native, 0, 1, 2, 1, Qt.AlignmentFlag.AlignBottom)
        grid.setColumnStretch(0, 1)
        # The work takes the message's place, so that nothing above moves.
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.message.native)
        self._pages.addWidget(self._work)
        self._show_work(False)
        jobs.changed.connect(self._follow_jobs)

    def _stop(self) -> None:
        self._jobs.stop()
        self.message.value = "Cancelled."

    def _show_work(self, shown: bool) -> None:
        # Qt takes no account of how a hidden label wraps.
        self.setMaximumHeight(self.height() if shown else ANY_HEIGHT)
        self.setMinimumHeight(self.height() if shown else 0)
        self._pages.setCurrentWidget(self._work if shown else self.message.native)

    def _follow_jobs(self) -> None:
        if not (active := [job for job in self._jobs.active if job.doing]):
            self._patience.stop()
            self._show_work(False)
            return
        if self._work.isHidden() and not self._patience.isActive():
            self._patience.start(_QUIET_MILLISECONDS)
        job = min(active, key=lambda job: job.started_at)
        done, total = job.counted
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        text = f"{job.doing} {done:,} of {total:,}" if total else f"{job.doing}…"
        elapsed = time.monotonic() - job.started_at
        if 0 < done < total and elapsed > 2:
            text += f", {_duration(elapsed * (total - done) / done)} left"
        self.doing.value = "First use: compiling, just once…" if job.compiles else text


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
