"""Drives a real viewer by mouse and keyboard."""

import napari
import numpy as np
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton, QScrollArea, QSlider
from superqt import QCollapsible

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def native(control):
    """The Qt widget that takes a control's clicks."""
    return (
        control.toggleButton() if isinstance(control, QCollapsible) else getattr(control, "native", control)
    )


def groove(slider):
    return slider.native.findChild(QSlider)


def cell_centre(grid, place):
    return grid.visualRect(grid.cells.index(*divmod(place, grid.cells.columns))).center()


class Screen:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 768)
        self.panels = []
        self.notifications = []
        # In place of napari's pop-up, whose timers outlive a test.
        monkeypatch.setattr(notification_manager, "dispatch", self.notifications.append)
        qtbot.waitExposed(self.window).__enter__()
        self.window.activateWindow()

    @property
    def window(self):
        return self.viewer.window._qt_window

    @property
    def canvas(self):
        return self.viewer.window._qt_viewer.canvas

    def open(self, name):
        """Dock a widget as the Plugins menu does."""
        dock, panel = self.viewer.window.add_plugin_dock_widget("napari-skin", name)
        dock.raise_()
        self.panels.append(panel)
        self.settle()
        return panel

    def settle(self):
        """Wait until no widget has a job."""
        for _ in range(3):
            QTest.qWait(15)
            self.qtbot.waitUntil(lambda: all(panel.jobs.idle for panel in self.panels), timeout=180_000)

    def click(self, control, at=None, *, wait=True):
        control = native(control)
        assert control.isVisible()
        assert control.isEnabled()
        for scroller in self.window.findChildren(QScrollArea):
            if scroller.widget() is not None and scroller.widget().isAncestorOf(control):
                scroller.ensureWidgetVisible(control)
        on_its_box = (
            QPoint(8, control.height() // 2) if control.inherits("QCheckBox") else control.rect().center()
        )
        QTest.mouseClick(control, LEFT, NO_KEYS, on_its_box if at is None else at)
        if wait:
            self.settle()

    def choose(self, choice, text):
        """Pick from a drop-down list with the arrow keys' help."""
        choice = native(choice)
        wanted = choice.findText(text)
        assert wanted >= 0, f"{text!r} is not offered"
        QTest.mouseClick(choice, LEFT)
        while (at := choice.view().currentIndex().row()) != wanted:
            QTest.keyClick(choice.view(), Qt.Key.Key_Down if at < wanted else Qt.Key.Key_Up)
        QTest.keyClick(choice.view(), Qt.Key.Key_Return)
        self.settle()

    def type_value(self, box, text):
        """Type into a spin box or a line of text, and press Return."""
        (box := native(box)).setFocus()
        box.selectAll()
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def press(self, key, modifiers=NO_KEYS):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keyClick(self.canvas.native, key, modifiers)
        self.qtbot.waitUntil(lambda: not any(b.isDown() for b in self.window.findChildren(QPushButton)))
        self.settle()

    def canvas_point(self, row, column):
        """Where a world position is on the canvas."""
        camera, (height, width) = self.viewer.scene.camera, self.canvas.size
        down, across = (np.array([row, column]) - camera.center[-2:]) * camera.zoom
        return QPoint(round(width / 2 + across), round(height / 2 + down))

    def click_canvas(self, row, column, modifiers=NO_KEYS):
        QTest.mouseClick(self.canvas.native, LEFT, modifiers, self.canvas_point(row, column))
        self.settle()

    def drag_canvas(self, start, end):
        QTest.mousePress(self.canvas.native, LEFT, NO_KEYS, self.canvas_point(*start))
        for point in np.linspace(start, end, 6)[1:]:
            at = QPointF(self.canvas_point(*point))  # QTest.mouseMove would let go of the button
            moved = QMouseEvent(QEvent.Type.MouseMove, at, at, Qt.MouseButton.NoButton, LEFT, NO_KEYS)
            QApplication.sendEvent(self.canvas.native, moved)
            QTest.qWait(30)
        QTest.mouseRelease(self.canvas.native, LEFT, NO_KEYS, self.canvas_point(*end))
        self.settle()

    def answer_dialogs(self, *paths, folder=None):
        """Have every file dialog give these paths."""
        names = [str(path) for path in paths]
        answers = {
            "getOpenFileName": (names[0], ""),
            "getOpenFileNames": (names, ""),
            "getSaveFileName": (names[0], ""),
            "getExistingDirectory": str(folder or paths[0]),
        }
        for method, answer in answers.items():
            self._monkeypatch.setattr(QFileDialog, method, lambda *_, answer=answer, **__: answer)

    def screenshot(self, path):
        self.settle()
        self.viewer.screenshot(str(path), canvas_only=False, flash=False)

    def close(self):
        jobs = [panel.jobs for panel in self.panels]
        self.viewer.close()
        self.qtbot.waitUntil(lambda: all(lanes.idle for lanes in jobs), timeout=180_000)
        QApplication.processEvents()
