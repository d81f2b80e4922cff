"""A figure in a widget. It is drawn in the background, since matplotlib takes longer than a click may."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from napari.utils.theme import get_theme
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_skin import plots
from napari_skin.types import Progress
from napari_skin.widgets.kit.panel import Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from napari_skin.plots.theme import Theme

Drawing = Callable[["Theme"], "Figure"]
"""Makes a figure in a theme. It runs on a thread, where `plots` then loads matplotlib."""

_DPI = 96
_matplotlib = threading.Lock()  # its font and text caches are shared between figures


class Plot(QWidget):
    clicked = Signal(int, float, float)
    """The position among the figure's axes of the one that was clicked, and x and y in its data."""

    def __init__(self, panel: Panel, height: int = 240) -> None:
        super().__init__()
        self.setMinimumHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.figure: Figure | None = None
        self._panel = panel
        self._drawing: Drawing | None = None
        self._picture = QImage()
        panel.listen(panel.viewer.events.theme, self._redraw)

    def show_drawing(self, drawing: Drawing | None) -> None:
        """None clears the plot."""
        self._drawing = drawing
        if drawing is None:
            self._redraw()
        else:
            self._redraw_soon()

    def ask_and_save(self, suggestion: str = "plot.png") -> None:
        """Save the plot as PNG or SVG, at the size that it was designed for."""
        drawing, theme = self._drawing, self._panel.viewer.theme

        def save(path: Path) -> None:
            assert drawing is not None
            with _matplotlib:
                plots.theme.save_figure(drawing(_plot_theme(theme)), path)

        self._panel.save_as("Save the plot", suggestion, "PNG (*.png);;SVG (*.svg)", save)

    def position_of(self, axes: int, x: float, y: float) -> QPointF:
        """Where a data point lies in the widget."""
        assert self.figure is not None
        across, up = self.figure.axes[axes].transData.transform((x, y))
        ratio = self._picture.devicePixelRatio()
        return QPointF(across / ratio, (self._picture.height() - up) / ratio)

    def _redraw_soon(self) -> None:
        """Once, for a new drawing and the new size that often comes with it."""
        self._panel.soon(self._redraw, f"wait {id(self)}")

    def _redraw(self) -> None:
        drawing, theme, lane = self._drawing, self._panel.viewer.theme, f"plot {id(self)}"
        if drawing is None:
            self._panel.jobs.stop(lane)
            self._show((None, QImage()))
            return
        inches = (max(self.width(), 200) / _DPI, max(self.height(), 120) / _DPI)
        ratio = self.devicePixelRatioF()

        def render(progress: Progress) -> tuple["Figure", QImage]:
            from matplotlib.backends.backend_agg import FigureCanvasAgg

            with _matplotlib:
                figure = drawing(_plot_theme(theme))
                figure.set(size_inches=inches, dpi=_DPI * ratio)
                pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
            picture = QImage(pixels, width, height, QImage.Format.Format_RGBA8888).copy()
            picture.setDevicePixelRatio(ratio)
            return figure, picture

        self._panel.run(render, self._show, doing="Drawing", lane=lane, live=True)

    def _show(self, drawn: tuple["Figure | None", QImage]) -> None:
        self.figure, self._picture = drawn
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.drawImage(0, 0, self._picture)
        painter.end()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._redraw_soon()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or self.figure is None or event.button() != Qt.MouseButton.LeftButton:
            return
        ratio = self._picture.devicePixelRatio()
        point = (event.position().x() * ratio, self._picture.height() - event.position().y() * ratio)
        for position, axes in enumerate(self.figure.axes):
            if axes.bbox.padded(6 * ratio).contains(*point):
                self.clicked.emit(position, *axes.transData.inverted().transform(point).tolist())
                return


def _plot_theme(name: str) -> "Theme":
    theme = get_theme(name)
    return replace(
        plots.theme.DARK if theme.type == "dark" else plots.theme.LIGHT,
        background=theme.background.as_hex(format="long"),
    )
