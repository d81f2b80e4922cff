"""The "Train model" widget."""

from qtpy.QtWidgets import QLineEdit

from napari_skin.layers.handles import Viewer
from napari_skin.layers.shelf import shelf_of
from napari_skin.models.base import SkinModel
from napari_skin.runtime.progress import Progress
from napari_skin.training.counting import Cloud
from napari_skin.training.fitting import train_recipe
from napari_skin.training.settings import HELP, Kind, Recipe
from napari_skin.training.sources import naming_faults
from napari_skin.widgets.kit.controls import Choice, Slider, button, check_box, row, tooltip
from napari_skin.widgets.kit.models import export_lut, save_model
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.pickers import ModelPicker
from napari_skin.widgets.labelled_picker import LabelledPicker, left_out
from napari_skin.widgets.train_plots import ModelPlots

_KINDS: dict[str, Kind] = {
    "Ellipse": "ellipse",
    "Multi-ellipse": "multi-ellipse",
    "Ellipsoid": "ellipsoid",
    "Cr-Cb Gaussian": "gaussian",
    "Histogram": "histogram",
}
_CLOUDS_KEPT = 8


class TrainWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self._clouds: dict[str, Cloud] = {}
        """The colours behind the latest models, by name."""

        form = self.form
        self.labelled = LabelledPicker(self, "Train on")
        self.kind = Choice(_KINDS, HELP["kind"])
        self.kind.value = Recipe.kind
        self.space = Choice({"CIELAB": "cielab", "CAM02-UCS": "cam02-ucs"}, HELP["space"])
        form.add("Kind", row(self.kind, self.space))
        options = self.options = form.add_folded()
        self.name = options.add("Name", QLineEdit())
        self.name.setToolTip(tooltip("What the model is called in every widget."))
        self.coverage = options.add("Coverage", Slider(0.5, 1, 0.9, HELP["coverage"], limits=(0.01, 1)))
        self.drop_rarest = options.add("Drop rarest", Slider(0, 0.5, Recipe.drop_rarest, HELP["drop_rarest"]))
        centres = {"Mean of distinct colours": "distinct", "Mean of pixels": "weighted"}
        self.centre = options.add("Centre", Choice(centres, HELP["centre"]))
        fits = {"Axes and angle": "axes", "u coefficients": "u"}
        self.smoothing = options.add("Smooth by", Choice(fits, HELP["smoothing"]))
        self.taper = options.add(
            "", check_box("Taper where skin is rare", HELP["taper"], checked=Recipe.taper)
        )
        tip = "Fit a model to the labels, and offer it in every widget."
        self.train_button = form.add_wide(
            button("Train", tip, self.guarded(self._train), key="Alt+R", main=True)
        )
        self.model = form.add("Model", ModelPicker(self, "ellipsoid"))
        self.save_button = button(
            "Save model…", "Save the model as a JSON file.", lambda: save_model(self, self._chosen)
        )
        tip = "Save the model as a .cube 3D LUT, which gives a skin matte in grading and camera tools."
        self.export_button = button("Export LUT…", tip, lambda: export_lut(self, self._chosen))
        form.add("", row(self.save_button, self.export_button))
        self.plots = ModelPlots(self, lambda: (self._chosen, self._clouds.get(self.model.name)))

        self.kind.currentIndexChanged.connect(self._on_kind)
        self.space.currentIndexChanged.connect(self._suggest_name)
        self.model.picked.connect(self.plots.redraw)
        self._on_kind()
        self.plots.redraw()

    @property
    def _chosen(self) -> SkinModel:
        return shelf_of(self.viewer).get(self.model.name)

    def _recipe(self) -> Recipe:
        return Recipe(
            self.kind.value,
            self.space.value,
            None if self.kind.value == "histogram" else self.coverage.value,
            self.drop_rarest.value,
            self.centre.value,
            self.smoothing.value,
            self.taper.isChecked(),
        )

    def _on_kind(self) -> None:
        kind = self.kind.value
        if coverage := Recipe(kind).share_inside:
            self.coverage.show_value(coverage)
        self.space.setVisible(kind != "gaussian")
        self.options.set_shown(self.coverage, kind != "histogram")
        self.options.set_shown(self.centre, kind not in ("histogram", "gaussian"))
        for control in (self.smoothing, self.taper):
            self.options.set_shown(control, kind == "multi-ellipse")
        self._suggest_name()

    def _suggest_name(self) -> None:
        self.name.setPlaceholderText(self._recipe().name)

    def _train(self) -> None:
        read, recipe = self.labelled.reader(), self._recipe()
        name = self.name.text().strip() or f"{recipe.name} {self.labelled.subset_name}".strip()
        faults: list[str] = []

        def work(progress: Progress) -> tuple[SkinModel, Cloud]:
            with naming_faults(faults):
                return train_recipe(read(), recipe, name, progress, faults.append)

        def show(trained: tuple[SkinModel, Cloud]) -> None:
            model = shelf_of(self.viewer).add(trained[0])
            self._clouds = dict([*self._clouds.items(), (model.name, trained[1])][-_CLOUDS_KEPT:])
            self.model.choice.value = model.name
            self.plots.redraw()
            self.say(model.description + left_out(faults))

        self.run(work, show, doing="Training")
