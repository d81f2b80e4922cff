"""The "Train model" widget."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from magicgui.widgets import CheckBox, LineEdit
from napari.components import ViewerModel

import napari_skin as ns
from napari_skin import plots
from napari_skin.layers.registry import models_of
from napari_skin.models.base import SkinModel
from napari_skin.photos.outputs import write_output
from napari_skin.runtime.tables import encode_csv
from napari_skin.training.coefficients import TABLE_I, coefficient_table
from napari_skin.training.counting import ColourCloud
from napari_skin.training.fitting import train_recipe
from napari_skin.training.recipe import HELP, KINDS, Recipe
from napari_skin.widgets.kit.controls import CheckList, Choice, Slider, button
from napari_skin.widgets.kit.layout import fold, row
from napari_skin.widgets.kit.panel import CSV, Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, ResultTable
from napari_skin.widgets.labelled_picker import LabelledPicker, run_on_pairs
from napari_skin.widgets.pickers import ModelPicker, save_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from napari_skin.plots.theme import Theme

_KINDS = {"Cr-Cb Gaussian" if kind == "gaussian" else kind.capitalize(): kind for kind in KINDS}
_PLOTS = {
    "Colour cloud": "cloud",
    "Lightness slices": "slices",
    "Shape against L*": "shape",
    "u against L*": "u",
    "In 3D": "solid",
    "Coefficients": "coefficients",
}
_SPACES = {"cielab": "Lab", "cielab-d65": "D65", "cam02-ucs": "UCS", "ycrcb": "CrCb"}
_CLOUDS_KEPT = 8


class TrainWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._registry = models_of(self.viewer)
        self._clouds: dict[str, ColourCloud] = {}
        """The colours behind the latest models, by name."""

        self._labelled = LabelledPicker(self, "Train on")
        self.folder, self.sets = self._labelled.folder, self._labelled.sets
        self.kind = Choice(_KINDS, value=Recipe.kind, tooltip=HELP["kind"])
        self.space = Choice({"CIELAB": "cielab", "CAM02-UCS": "cam02-ucs"}, tooltip=HELP["space"])
        self.name = LineEdit(label="Name", tooltip="What the model is called in every widget.")
        self.coverage = Slider(0.9, (0.5, 1), limits=(0.01, 1), label="Coverage", tooltip=HELP["coverage"])
        self.drop_rarest = Slider(
            Recipe.drop_rarest, (0, 0.5), label="Drop rarest", tooltip=HELP["drop_rarest"]
        )
        centres = {"Mean of distinct colours": "distinct", "Mean of pixels": "weighted"}
        self.centre = Choice(centres, label="Centre", tooltip=HELP["centre"])
        fits = {"Axes and angle": "axes", "u coefficients": "u"}
        self.smoothing = Choice(fits, label="Smooth by", tooltip=HELP["smoothing"])
        self.taper = CheckBox(text="Taper where skin is rare", value=Recipe.taper, tooltip=HELP["taper"])
        self.options = fold(
            "Options", self.name, self.coverage, self.drop_rarest, self.centre, self.smoothing, self.taper
        )
        tip = "Fit a model to the labels, and offer it in every widget."
        self.train_button = button("Train", tip, self.guarded(self._train), key="Alt+R", role="main")
        self.model = ModelPicker(self, "ellipsoid")
        self.save_button = button(
            "Save model…", "Save it as JSON.", lambda: save_model(self, self.model.model)
        )
        tip = "Save the model as a .cube 3D LUT, which gives a skin matte in grading and camera tools."
        self.export_button = button(
            "Export LUT…", tip, lambda: save_model(self, self.model.model, as_lut=True)
        )
        self.view = Choice(
            _PLOTS, tooltip="What to plot. Colours are shown for a model that was just trained."
        )
        self.plot_button = button(
            "Save…", "Save the plot as PNG or SVG, or the table as CSV.", self._save, role="side"
        )
        self.compare = CheckList(4, tooltip="Other models to add to the plot.")
        self.comparison = fold("Compare with", self.compare)
        tip = "Turn the plot about the lightness axis."
        self.turn = Slider(-60, (-180, 180), decimals=0, label="Turn", tooltip=tip)
        self.plot = Plot(self, 240)
        columns = {"model": Column("Model"), **{key: Column(*about) for key, about in TABLE_I.items()}}
        self.table = ResultTable(
            columns | {"space": Column("In", tip="The colour space.")}, "As in Zeng and Luo's Table I."
        )
        self.lay_out(
            self.folder,
            self.sets,
            row(self.kind, self.space, label="Kind"),
            self.options,
            self.train_button,
            self.model.row,
            row(self.save_button, self.export_button, label=" "),
            row(self.view, self.plot_button, label="Plot", stretch=0),
            self.turn,
            self.comparison,
            self.plot,
            self.table,
            grows=[self.plot, self.table],
        )

        self.kind.changed.connect(self._on_kind)
        self.space.changed.connect(self._suggest_name)
        for control in (self.model, self.view, self.compare, self.turn):
            control.changed.connect(self._redraw)
        self.listen(self._registry.changed, self._list_models)
        self._list_models()
        self._on_kind()
        self._redraw()

    def _recipe(self) -> Recipe:
        settings = {name: getattr(self, name).value for name in Recipe.__dataclass_fields__}
        recipe = Recipe(**settings)
        return replace(recipe, coverage=None) if recipe.kind == "histogram" else recipe

    def _on_kind(self) -> None:
        kind = self.kind.value
        if coverage := Recipe(kind).share_inside:
            self.coverage.show_value(coverage)
        self.space.visible, self.coverage.visible = kind != "gaussian", kind != "histogram"
        self.centre.visible = kind not in ("histogram", "gaussian")
        self.smoothing.visible = self.taper.visible = kind == "multi-ellipse"
        self._suggest_name()

    def _suggest_name(self) -> None:
        self.name.native.setPlaceholderText(self._recipe().name)

    def _list_models(self) -> None:
        self.compare.offer(self._registry.names, ())

    def _train(self) -> None:
        recipe = self._recipe()
        name = self.name.value.strip() or f"{recipe.name} {self._labelled.subset_name}".strip()
        run_on_pairs(
            self, self._labelled, partial(train_recipe, recipe=recipe, name=name), self._show, "Training"
        )

    def _show(self, trained: tuple[SkinModel, ColourCloud]) -> str:
        model = self._registry.add(trained[0])
        self._clouds = dict([*self._clouds.items(), (model.name, trained[1])][-_CLOUDS_KEPT:])
        self.model.value = model.name
        self._redraw()
        return model.description

    def _plotted(self) -> list[SkinModel]:
        return [self._registry.get(name) for name in dict.fromkeys([self.model.value, *self.compare.value])]

    def _redraw(self) -> None:
        models, view, cloud = self._plotted(), self.view.value, self._clouds.get(self.model.value)
        options = {"azimuth": self.turn.value} if view == "solid" else {}

        def drawing(theme: "Theme") -> "Figure":
            draw: Callable[..., Figure] = getattr(ns, f"plot_{view}")
            return draw(models, cloud, theme, **options)

        self.turn.visible, self.table.visible = view == "solid", view == "coefficients"
        self.plot.setVisible(view != "coefficients")
        self.plot.show_drawing(None if view == "coefficients" else drawing)
        if view == "coefficients":
            columns = ["model", *TABLE_I, "space"]
            self.run(
                lambda _: coefficient_table(models).reindex(columns=columns).replace({"space": _SPACES}),
                self.table.show_frame,
                lane="table",
            )

    def _save(self) -> None:
        models = self._plotted()

        def save_table(path: Path) -> None:
            if path.suffix.lower() == ".csv":
                write_output(path, encode_csv(coefficient_table(models)), overwrite=True)
            else:
                plots.theme.save_figure(plots.coefficients.plot_coefficients(models), path)

        if self.view.value == "coefficients":
            self.save_as("Save the table", "coefficients.csv", f"{CSV};;PNG (*.png);;SVG (*.svg)", save_table)
        else:
            self.plot.ask_and_save(f"{self.view.value}.png")
