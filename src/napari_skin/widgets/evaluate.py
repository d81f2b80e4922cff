"""The "Evaluate" widget."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from magicgui.widgets import CheckBox, SpinBox
from napari.components import ViewerModel

from napari_skin import plots
from napari_skin.defaults import AUTOMATIC, BUILT_IN_MODELS
from napari_skin.layers.errors import ERROR_COLOURS, FALSE, MISSED, Errors, add_errors
from napari_skin.layers.registry import models_of
from napari_skin.layers.stepping import stepper_of
from napari_skin.layers.training import adopt_rho
from napari_skin.training.evaluation import evaluate
from napari_skin.training.recipe import EVALUATED_MODELS, FOLDS, HELP, MOST_FOLDS
from napari_skin.training.scores import Evaluation
from napari_skin.widgets.kit.controls import RHO, CheckList, Choice, button
from napari_skin.widgets.kit.layout import column, row, tabs
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, ResultTable
from napari_skin.widgets.labelled_picker import LabelledPicker, run_on_pairs
from napari_skin.widgets.pickers import load_button

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "model": Column("Model"),
    "area": Column("Area", ".3f", "The area under the ROC curve: 1 is perfect, and 0.5 is chance."),
    "f1": Column("F1", ".2f", f"F1 at the model's {RHO}."),
    "true_positive_rate": Column("TPR", ".2f", "Coverage: the share of the skin that is called skin."),
    "false_positive_rate": Column("FPR", ".2f", "The share of the rest that is called skin."),
    "rho": Column(RHO, ".3g", "The model's boundary, which is the dot on its curve."),
    "seen": Column(
        "Seen", "d", "How many of the photographs the model was trained on; 0 if cross-validated."
    ),
}
_PHOTO_COLUMNS = {
    "name": Column("Photograph"),
    "f1": Column("F1", ".2f", "The worst come first."),
    "false_pixels": Column(
        "False", ",d", "Pixels that were taken for skin, and are labelled as not.", "false"
    ),
    "missed_pixels": Column("Missed", ",d", "Pixels of skin that were not found.", "missed"),
}
_CLICK = f"Click a curve to adopt its {RHO} there."


class EvaluateWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.evaluation: Evaluation | None = None
        self._by_photograph: pd.DataFrame | None = None
        self._registry = models_of(self.viewer)

        self._labelled = LabelledPicker(self, "Score on")
        self.folder, self.sets = self._labelled.folder, self._labelled.sets
        self.models = CheckList(4, label="Models", tooltip="The models to compare.")
        self.cross_validate = CheckBox(text="Cross-validate", tooltip=HELP["cross_validate"])
        self.folds = SpinBox(value=FOLDS, min=2, max=MOST_FOLDS, label="Folds", tooltip=HELP["folds"])
        self.load_button = load_button(self)
        tip = "Score the ticked models on the labelled photographs."
        self.evaluate_button = button("Evaluate", tip, self.guarded(self._evaluate), key="Alt+R", role="main")
        tip = "Every photograph, or the quarter whose labelled skin is darkest."
        self.subset = Choice({"All photographs": "all", "Darkest skin": "darkest"}, tooltip=tip)
        self.plot = Plot(self, 180)
        self.plot.setToolTip(_CLICK)
        self.plot_button = button(
            "Save plot…", "Save the plot as PNG or SVG.", lambda: self.plot.ask_and_save("roc.png")
        )
        self.table_button = button(
            "Save table…",
            "Save the scores as CSV: those of each photograph, if they are in view.",
            self._save_table,
        )
        self._results = row(self.subset, self.plot_button, self.table_button, stretch=0)
        self.table = ResultTable(_COLUMNS, "The scores, with the pixels of all photographs pooled.", 96)
        self.photographs = ResultTable(_PHOTO_COLUMNS, "Choose a photograph to see its errors.", 96)
        self.tabs = tabs({"Curves": column(self.plot), "Each photograph": column(self.photographs)}, 215)
        self.lay_out(
            self.folder,
            self.sets,
            self.models,
            row(self.cross_validate, self.load_button, label=" ", stretch=0),
            self.folds,
            self.evaluate_button,
            self._results,
            self.tabs,
            self.table,
            grows=[self.tabs],
        )

        self.table.max_height = 118
        self.folds.visible = self.table.visible = self._results.enabled = False
        self.tabs.setTabEnabled(1, False)
        self.cross_validate.changed.connect(lambda on: setattr(self.folds, "visible", on))
        self.subset.changed.connect(self._on_subset)
        self.plot.clicked.connect(self._on_plot_click)
        self.table.row_picked.connect(self._list_photographs)
        self.photographs.row_picked.connect(self._open)
        self.listen(self._registry.changed, self._list_models)
        self._list_models()

    def _list_models(self) -> None:
        own = [name for name in self._registry.names if name not in BUILT_IN_MODELS]
        is_trained = any(self._registry.get(name).trained_on for name in own)
        self.models.offer(
            [AUTOMATIC, *self._registry.names], own if is_trained else [AUTOMATIC, *own, *EVALUATED_MODELS]
        )

    def _evaluate(self) -> None:
        models = [
            self._registry.detector(name) for name in sorted(self.models.value, key=self.models.choices.index)
        ]
        work = partial(
            evaluate, models=models, cross_validate=self.cross_validate.value, folds=self.folds.value
        )
        run_on_pairs(self, self._labelled, work, self._show, "Evaluating")

    def _show(self, evaluation: Evaluation) -> str:
        self.evaluation, subset = evaluation, self.subset.value
        self._results.enabled = self.table.visible = True
        self.plot.show_drawing(lambda theme: plots.roc.plot_roc(evaluation, theme, [subset]))
        self.tabs.setTabEnabled(1, True)
        self.run(
            lambda _: (
                evaluation.table().query(f"subset == {subset!r}").reset_index(),
                evaluation.by_photograph(),
            ),
            self._show_tables,
            lane="table",
        )
        return " ".join([evaluation.darkest_note] * (subset == "darkest") + [*evaluation.notes, _CLICK])

    def _show_tables(self, tables: tuple["pd.DataFrame", "pd.DataFrame"]) -> None:
        self._by_photograph = tables[1]
        self.table.show_frame(tables[0], self.table.selected if self.table.selected in tables[0].index else 0)
        self._list_photographs()

    def _list_photographs(self) -> None:
        """Those of the model that is chosen in the table of scores."""
        if self.evaluation is not None and self._by_photograph is not None:
            each, position = len(self.evaluation.scores[0].photographs), self.table.selected or 0
            rows = self._by_photograph.iloc[position * each : (position + 1) * each]
            names = [Path(name).name if Path(name).is_absolute() else name for name in rows["photograph"]]
            self.photographs.native.clearSelection()
            self.photographs.show_frame(
                rows.assign(name=names, false=ERROR_COLOURS[FALSE], missed=ERROR_COLOURS[MISSED])
            )

    def _open(self, position: int) -> None:
        if self.evaluation is not None:
            score = self.evaluation.photo_scores[position]

            def show(errors: Errors) -> None:
                if errors.loaded is not None:
                    stepper_of(self.viewer, "errors").show(errors.loaded, clear=False)
                self.after_a_step(lambda: add_errors(self.viewer, errors))
                self.say(
                    f"“{score.model.name}” at {RHO} = {score.model.rho:.3g}: false skin is magenta, missed skin cyan."
                )

            self.run(lambda _: Errors.of(score), show, doing="Opening", lane="errors")

    def _on_subset(self) -> None:
        if self.evaluation is not None:
            self.say(self._show(self.evaluation))

    def _on_plot_click(self, axes: int, x: float, y: float) -> None:
        if self.evaluation and (point := plots.roc.nearest_point(self.evaluation, self.subset.value, x, y)):
            (position, rho), scores = point, list(self.evaluation.scores)
            model = adopt_rho(self.viewer, scores[position].model, rho)
            scores[position] = replace(scores[position], model=model)
            self._show(replace(self.evaluation, scores=tuple(scores)))
            saving = " Save it from “Train model”." * (model.name != AUTOMATIC)
            self.say(f"“{model.name}” now has {RHO} = {rho:.3g} in every widget.{saving}")

    def _save_table(self) -> None:
        if self.evaluation and self.tabs.currentIndex():
            self.save_table("Save each photograph's scores", "photographs.csv", self.evaluation.by_photograph)
        elif self.evaluation:
            self.save_table("Save the scores", "scores.csv", self.evaluation.table)
