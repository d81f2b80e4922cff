"""The base of every docked widget."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from napari.components import ViewerModel
from napari.layers import Labels, Shapes
from napari.utils.notifications import notification_manager, show_error
from napari.utils.theme import get_theme
from qtpy.QtCore import QEvent, QObject, QSize, Qt, QTimer
from qtpy.QtGui import QIcon, QKeySequence
from qtpy.QtWidgets import QDockWidget, QPushButton, QScrollArea, QSizePolicy, QVBoxLayout, QWidget
from superqt import QCollapsible

from napari_skin.errors import SkinError
from napari_skin.layers.clicks import ClickTool
from napari_skin.layers.marks import unwrap
from napari_skin.layers.results import warm_up
from napari_skin.layers.stepping import clear_left
from napari_skin.photos.outputs import write_output
from napari_skin.runtime.tables import encode_csv
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import rich_tip
from napari_skin.widgets.kit.jobs import Job, Jobs
from napari_skin.widgets.kit.layout import Part, column
from napari_skin.widgets.kit.status import Status

if TYPE_CHECKING:
    import pandas as pd

CSV = "CSV (*.csv)"

Result = TypeVar("Result")
_SECONDS_TO_PAINT = 0.01

_STYLE = """
QPushButton {{ padding: 5px 8px; }}
QPushButton[main="true"]:enabled {{ background: {current}; color: {on_current}; font-weight: bold; }}
QPushButton:disabled {{ background: {foreground}; color: {secondary}; }}
QCollapsible > QPushButton {{ background: transparent; padding: 2px 0; icon-size: 10px; }}
QScrollArea {{ border: none; }}
QProgressBar {{ border: none; background: {foreground}; }}
QProgressBar::chunk {{ background: {current}; }}
"""


class Panel(QWidget):
    """Scrolling magicgui controls over a status line, with background jobs and a clean end.

    When the dock or the viewer closes, jobs stop and everything given to `listen` or `at_close` is undone.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self.viewer = unwrap(viewer)
        self.jobs = Jobs()
        self.status = Status(self.jobs)
        self._closers: list[Callable[[], object]] = [self.jobs.close]
        self.in_front = self._was_behind = False
        self._raising = QTimer(self)
        self._raising.setSingleShot(True)
        self._raising.timeout.connect(self._raise)
        self._front_watchers: list[Callable[[bool], object]] = [self._offer_shortcuts]
        self.jobs.failed.connect(self.report)
        self.destroyed.connect(partial(_close, self._closers))

        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(340)
        self.listen(self.viewer.events.theme, self._restyle)

    def lay_out(self, *parts: Part, grows: Sequence[Part] = ()) -> None:
        """Call it once, with what `column` takes."""
        form, scroller, layout = column(*parts, grows=grows), QScrollArea(), QVBoxLayout(self)
        form.native.layout().addStretch()
        scroller.setWidgetResizable(True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(form.native)
        layout.setContentsMargins(8, 4, 8, 8)
        layout.addWidget(scroller, 1)
        layout.addWidget(self.status)
        for child in self.findChildren(QWidget):
            if tip := child.toolTip():
                child.setToolTip(rich_tip(tip))
        self._restyle()

    def run(
        self,
        work: Callable[[Progress], Result],
        on_done: Callable[[Result], object] = lambda _: None,
        *,
        doing: str = "Working",
        lane: str = "main",
        live: bool = False,
    ) -> None:
        """Call ``work(progress)`` on a thread, then ``on_done(result)`` here. Errors go to `report`.

        A later job in the same ``lane`` stops this one and drops its result, unless the later one is ``live``,
        as for a slider: then this one is shown, and the newest request follows. ``work`` must touch neither
        controls nor layers. A job that is ``doing`` nothing in words shows no progress.
        """
        if self._closers:
            self.jobs.submit(Job(work, on_done, lane, doing), live=live)

    def soon(self, action: Callable[[], object], lane: str) -> None:
        """After the window has had its turn, since napari takes a tenth of a second to add or remove a layer."""
        self.run(lambda _: time.sleep(_SECONDS_TO_PAINT), lambda _: action(), doing="", lane=lane)

    def after_a_step(self, then: Callable[[], object]) -> None:
        """Remove the photograph that was left, and ``then`` go on. A later step drops what is not yet done."""

        def clear() -> None:
            clear_left(self.viewer)
            self.soon(then, "step")

        self.soon(clear, "step")

    @property
    def is_open(self) -> bool:
        return bool(self._closers)

    def prepare_for(self, *kinds: type[Labels | Shapes]) -> None:
        """Pay for napari's first layer of each kind now, in the background."""
        self.run(lambda _: [warm_up(kind) for kind in kinds], doing="Preparing", lane="warm up")

    def save_as(
        self, title: str, suggestion: str, kinds: str, write: Callable[[Path], object], note: str = ""
    ) -> None:
        """Ask for a file, and write it in the background. The dialog has agreed to replace it."""
        if path := dialogs.ask_save(self, title, suggestion, kinds):
            self.run(
                lambda _: write(path), lambda _: self.say(f"Saved {path}{note}."), doing="Saving", lane=title
            )

    def save_table(self, title: str, suggestion: str, table: Callable[[], "pd.DataFrame"]) -> None:
        self.save_as(
            title, suggestion, CSV, lambda path: write_output(path, encode_csv(table()), overwrite=True)
        )

    def say(self, message: str) -> None:
        """Put a sentence on the status line."""
        self.status.message.value = message

    def report(self, error: Exception) -> None:
        """Tell the user of an error, here and as a notification."""
        self.say(str(error))
        if isinstance(error, SkinError):
            show_error(str(error))
        else:
            notification_manager.receive_error(type(error), error, error.__traceback__)

    def guarded(self, action: Callable[[], object]) -> Callable[..., None]:
        """``action`` as a slot that ignores its arguments and reports a `SkinError` instead of raising it."""

        def slot(*_: object) -> None:
            try:
                action()
            except SkinError as error:
                self.report(error)

        return slot

    def listen(self, emitter: Any, callback: Callable[..., object]) -> None:
        """Connect to a napari event until the widget closes."""
        emitter.connect(callback)
        self.at_close(partial(emitter.disconnect, callback))

    def on_layers(self, callback: Callable[[], object]) -> None:
        """Call ``callback`` whenever layers come, go, move or are renamed."""
        for name in ("inserted", "removed", "reordered", "renamed"):
            self.listen(getattr(self.viewer.layers.events, name), callback)

    def at_close(self, undo: Callable[[], object]) -> None:
        """``undo`` may run after Qt has deleted the controls, so it must not touch them."""
        self._closers.append(undo)

    def on_front(self, callback: Callable[[], object]) -> None:
        """Call ``callback`` whenever the widget comes into view."""
        self._front_watchers.append(lambda in_front: in_front and callback())

    def on_canvas_click(self, callback: Callable[[tuple[float, ...], frozenset[str]], None]) -> None:
        """Hear clicks as `ClickTool` does, but only while the widget is in view."""
        tool = ClickTool(self.viewer, callback)
        self._front_watchers.append(lambda in_front: tool.attach() if in_front else tool.detach())
        self.at_close(tool.detach)

    def _check_front(self) -> None:
        """Qt does not hide a dock behind another tab; it moves it off the window."""
        dock = self.parentWidget()
        behind = isinstance(dock, QDockWidget) and not dock.isFloating() and dock.geometry().right() < 0
        if self.isVisible():
            self._was_behind = behind
        if self._closers and (in_front := self.isVisible() and not behind) != self.in_front:
            self.in_front = in_front
            for watcher in self._front_watchers:
                watcher(in_front)

    def _offer_shortcuts(self, in_front: bool) -> None:
        """The widgets share keys, and Qt ignores one that two buttons have."""
        for button in self.findChildren(QPushButton):
            if key := button.property("key"):
                button.setShortcut(QKeySequence(key if in_front else ""))

    def sizeHint(self) -> QSize:
        return QSize(380, 640)

    def event(self, event: QEvent | None) -> bool:
        kind = None if event is None else event.type()
        # napari closes a dock by taking the widget's parent away.
        if kind == QEvent.Type.Close or (kind == QEvent.Type.ParentChange and self.parent() is None):
            _close(self._closers)
        elif kind == QEvent.Type.ParentChange and isinstance(dock := self.parent(), QDockWidget):
            dock.visibilityChanged.connect(self._check_front)
            dock.installEventFilter(self)
        elif kind in (QEvent.Type.Show, QEvent.Type.Hide):
            self._check_front()
        return super().event(event)

    def eventFilter(self, dock: QObject | None, event: QEvent | None) -> bool:
        """napari's menu hides a dock that is open, even one behind another tab. Bring that to the front instead."""
        kind = None if event is None else event.type()
        if isinstance(dock, QDockWidget) and (
            kind == QEvent.Type.ShowToParent or (kind == QEvent.Type.HideToParent and self._was_behind)
        ):
            self._raising.start(0)
        return False

    def _raise(self) -> None:
        if (
            self.is_open
            and (dock := self.parentWidget()) is not None
            and (self._was_behind or dock.isVisible())
        ):
            dock.show()
            dock.raise_()

    def _restyle(self) -> None:
        theme = get_theme(self.viewer.theme)
        colours = {name: getattr(theme, name).as_hex() for name in ("current", "foreground", "secondary")}
        self.setStyleSheet(_STYLE.format(**colours, on_current=theme.text.as_hex()))
        for folded in self.findChildren(QCollapsible):
            folded.setExpandedIcon(QIcon(f"theme_{theme.id}:/down_arrow.svg"))
            folded.setCollapsedIcon(QIcon(f"theme_{theme.id}:/right_arrow.svg"))


def _close(closers: list[Callable[[], object]], *_: object) -> None:
    while closers:
        closers.pop()()
