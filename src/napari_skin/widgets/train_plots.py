"""The plots of the "Train model" widget."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QMenu, QPushButton

from napari_skin.layers.shelf import shelf_of
from napari_skin.models.base import SkinModel
from napari_skin.runtime.tables import write_csv
from napari_skin.training.coefficients import TABLE_I, coefficient_table
from napari_skin.training.counting import Cloud
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import SIDE_BUTTON_WIDTH, Choice, Slider, button, row, tooltip
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from napari_skin.plots.theme import Theme

_SOLID, _TABLE = ("solid", "plot_solid"), ("coefficients", "plot_coefficients")
_PLOTS = {
    "Colour cloud": ("colours", "plot_cloud"),
    "Lightness slices": ("colours", "plot_slices"),
    "Shape against L*": ("lightness", "plot_shape"),
    "u against L*": ("lightness", "plot_u"),
    "In 3D": _SOLID,
    "Coefficients": _TABLE,
}
"""Each plot's module and function, which load on the drawing thread."""
_SPACES = {"cielab": "Lab", "cielab-d65": "D65", "cam02-ucs": "UCS", "ycrcb": "CrCb"}
_COLUMN_TIPS = {
    "centre_x": "The centre on the first chroma axis of the model's space, such as a*.",
    "centre_y": "The centre on the second chroma axis, such as b*.",
    "major": "The semi-major axis.",
    "major_over_minor": "The major axis over the minor.",
    "angle": "The major axis's angle, in degrees anticlockwise from the first chroma axis.",
}


class ModelPlots:
    """Adds its rows to a panel's form. ``shown`` gives the chosen model, and its colours if they are known."""

    def __init__(self, panel: Panel, shown: Callable[[], tuple[SkinModel, Cloud | None]]) -> None:
        self._panel, self._shown, self._shelf = panel, shown, shelf_of(panel.viewer)
        self._compared: set[str] = set()
        self._models: list[SkinModel] = []
        self.choice = Choice(_PLOTS, "What to plot. Colours are shown for a model that was just trained.")
        self.compare = QPushButton("Compare")
        self.compare.setToolTip(tooltip("Add other models to the plot."))
        self.menu = QMenu(self.compare)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.compare.setMenu(self.menu)
        self.save_button = button("Save…", "Save the plot as PNG or SVG, or the table as CSV.", self._save)
        self.save_button.setFixedWidth(SIDE_BUTTON_WIDTH)
        self.turn = Slider(-180, 180, -60, "Turn the plot about the lightness axis.", decimals=0)
        self.plot = Plot(panel, 260)
        columns = {key: Column(title, style, _COLUMN_TIPS[key]) for key, (title, style) in TABLE_I.items()}
        self.table = Table(
            {"model": Column("Model"), **columns, "space": Column("In", tip="The colour space.")},
            "As in Table I.",
        )
        panel.form.add_wide(row(self.choice, self.compare, self.save_button, stretch=0))
        panel.form.add("Turn", self.turn)
        panel.form.add_wide(row(self.plot, self.table), grows=True)
        self.choice.currentIndexChanged.connect(self.redraw)
        self.turn.changed.connect(self.redraw)

    def redraw(self) -> None:
        (model, cloud), which, azimuth = self._shown(), self.choice.value, self.turn.value
        others = [name for name in self._shelf.names if name in self._compared and name != model.name]
        models = self._models = [model, *map(self._shelf.get, others)]

        def drawing(theme: "Theme") -> "Figure":
            draw: Callable[..., Figure] = getattr(import_module(f"napari_skin.plots.{which[0]}"), which[1])
            if which == _TABLE:
                return draw(models, theme)
            return draw(models, cloud, theme, **({"azimuth": azimuth} if which == _SOLID else {}))

        self._panel.form.set_shown(self.turn, which == _SOLID)
        self.plot.setVisible(which != _TABLE)
        self.table.setVisible(which == _TABLE)
        self.plot.show_drawing(drawing)
        if which == _TABLE:
            columns = ["model", *TABLE_I, "space"]
            self._panel.run(
                lambda _: coefficient_table(models).reindex(columns=columns).replace({"space": _SPACES}),
                self.table.show_frame,
                lane="table",
            )

    def _fill_menu(self) -> None:
        self.menu.clear()
        for name in self._shelf.names:
            if name != self._models[0].name and (action := self.menu.addAction(name.replace("&", "&&"))):
                action.setCheckable(True)
                action.setChecked(name in self._compared)
                action.triggered.connect(lambda _=False, name=name: self._toggle(name))

    def _toggle(self, name: str) -> None:
        self._compared ^= {name}
        self.redraw()

    def _save(self) -> None:
        if self.choice.value != _TABLE:
            self.plot.ask_and_save(f"{self.choice.value[1].removeprefix('plot_')}.png")
            return
        kinds, models = "CSV (*.csv);;PNG (*.png);;SVG (*.svg)", self._models

        def save(_: object) -> None:
            from napari_skin.plots.coefficients import plot_coefficients
            from napari_skin.plots.theme import save_figure

            assert path is not None
            if path.suffix.lower() == ".csv":
                write_csv(coefficient_table(models), path)
            else:
                save_figure(plot_coefficients(models), path)

        if path := dialogs.ask_save(self._panel, "Save the table", "coefficients.csv", kinds):
            self._panel.run(
                save, lambda _: self._panel.say(f"Saved {path}."), doing="Saving", lane="save plot"
            )
