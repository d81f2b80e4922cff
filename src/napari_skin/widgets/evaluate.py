"""The "Evaluate" widget."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from napari_skin.layers.handles import Viewer
from napari_skin.layers.shelf import add_model, shelf_of
from napari_skin.layers.training import adopt_rho
from napari_skin.models.names import AUTOMATIC, BUILT_IN_MODELS
from napari_skin.runtime.progress import Progress
from napari_skin.runtime.tables import write_csv
from napari_skin.training.evaluation import evaluate
from napari_skin.training.scores import Evaluation, Subset
from napari_skin.training.settings import EVALUATED_MODELS, FOLDS, HELP, MOST_FOLDS
from napari_skin.training.sources import naming_faults
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.check_list import CheckList
from napari_skin.widgets.kit.controls import (
    SIDE_BUTTON_WIDTH,
    Choice,
    Slider,
    button,
    check_box,
    row,
    tooltip,
)
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.plot import Plot
from napari_skin.widgets.kit.table import Column, Table
from napari_skin.widgets.labelled_picker import LabelledPicker, left_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from napari_skin.plots.theme import Theme

_RHO = "\N{GREEK SMALL LETTER RHO}"
_COLUMNS = {
    "model": Column("Model"),
    "area": Column("Area", ".3f", "The area under the ROC curve: 1 is perfect, and 0.5 is chance."),
    "f1": Column("F1", ".2f", f"F1 at the model's {_RHO}."),
    "true_positive_rate": Column("TPR", ".2f", "Coverage: the share of the skin that is called skin."),
    "false_positive_rate": Column("FPR", ".2f", "The share of the rest that is called skin."),
    "rho": Column(_RHO, ".3g", "The model's boundary, which is the dot on its curve."),
    "seen": Column(
        "Seen", "d", "How many of the photographs the model was trained on; 0 if cross-validated."
    ),
}
_CLICK = f"Click a curve to adopt its {_RHO} there."


class EvaluateWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.evaluation: Evaluation | None = None
        self._shelf = shelf_of(self.viewer)

        form = self.form
        self.labelled = LabelledPicker(self, "Score on")
        self.models = form.add("Models", CheckList("The models to compare.", most_rows=4))
        self.cross_validate = check_box("Cross-validate", HELP["cross_validate"])
        self.load_button = button("Load…", "Load a saved model.", self.guarded(self._load))
        self.load_button.setFixedWidth(SIDE_BUTTON_WIDTH)
        form.add("", row(self.cross_validate, self.load_button, stretch=0))
        self.folds = form.add("Folds", Slider(2, MOST_FOLDS, FOLDS, HELP["folds"], decimals=0))
        tip = "Score the ticked models on the labelled photographs."
        self.evaluate_button = form.add_wide(
            button("Evaluate", tip, self.guarded(self._evaluate), key="Alt+R", main=True)
        )
        subsets: dict[str, Subset] = {"All photographs": "all", "Darkest skin": "darkest"}
        self.subset = Choice(subsets, "Every photograph, or the quarter whose labelled skin is darkest.")
        self.plot = Plot(self, 220)
        self.plot.setToolTip(tooltip(_CLICK))
        self.plot_button = button(
            "Save plot…", "Save the plot as PNG or SVG.", lambda: self.plot.ask_and_save("roc.png")
        )
        self.table_button = button("Save table…", "Save all the scores as CSV.", self._save_table)
        self._results = [
            form.add_wide(row(self.subset, self.plot_button, self.table_button, stretch=0)),
            form.add_wide(self.plot, grows=True),
        ]
        self.table = form.add_wide(
            Table(_COLUMNS, "The scores, with the pixels of all photographs pooled.", 96)
        )
        self.table.setMaximumHeight(118)

        self.cross_validate.toggled.connect(lambda on: form.set_shown(self.folds, on))
        self.subset.currentIndexChanged.connect(self._on_subset)
        self.plot.clicked.connect(self._on_plot_click)
        self.listen(self._shelf.changed, self._list_models)
        form.set_shown(self.folds, False)
        self._results[0].setEnabled(False)
        self.table.hide()
        self._list_models()
        self.say(self.labelled.hint or "Tick the models to compare, and press Evaluate.")

    def _list_models(self, _: Any = None) -> None:
        names = self._shelf.names
        own = [name for name in names if name not in BUILT_IN_MODELS]
        trained = [name for name in own if self._shelf.get(name).trained_on]
        options = {"Automatic": AUTOMATIC} | {name: name for name in names}
        self.models.set_options(options, own if trained else [*own, *EVALUATED_MODELS])

    def _load(self) -> None:
        if path := dialogs.ask_file(self, "Load a model", "Models (*.json);;All files (*)"):
            add_model(self.viewer, path)

    def _evaluate(self) -> None:
        read, models = self.labelled.reader(), [self._shelf.detector(name) for name in self.models.ticked]
        crossed, folds = self.cross_validate.isChecked(), int(self.folds.value)
        faults: list[str] = []

        def work(progress: Progress) -> Evaluation:
            with naming_faults(faults):
                return evaluate(
                    read(),
                    models,
                    cross_validate=crossed,
                    folds=folds,
                    progress=progress,
                    on_failure=faults.append,
                )

        def show(evaluation: Evaluation) -> None:
            self._show(evaluation)
            self.say(" ".join([*evaluation.notes, _CLICK]) + left_out(faults))

        self.run(work, show, doing="Evaluating")

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation, subset = evaluation, self.subset.value

        def drawing(theme: "Theme") -> "Figure":
            from napari_skin.plots.roc import plot_roc

            return plot_roc(evaluation, theme, [subset])

        self._results[0].setEnabled(True)
        self.table.show()
        self.plot.show_drawing(drawing)
        self.run(
            lambda _: evaluation.table(),
            lambda rows: self.table.show_frame(rows[rows["subset"] == subset]),
            lane="table",
        )

    def _on_subset(self) -> None:
        if (evaluation := self.evaluation) is not None:
            self._show(evaluation)
            first = [evaluation.darkest_note] if self.subset.value == "darkest" else []
            self.say(" ".join([*first, *evaluation.notes, _CLICK]))

    def _on_plot_click(self, axes: int, x: float, y: float) -> None:
        from napari_skin.plots.roc import nearest_point

        if self.evaluation is None or not (point := nearest_point(self.evaluation, self.subset.value, x, y)):
            return
        (position, rho), scores = point, list(self.evaluation.scores)
        model = adopt_rho(self.viewer, scores[position].model, rho)
        scores[position] = replace(scores[position], model=model)
        self._show(replace(self.evaluation, scores=tuple(scores)))
        saving = " Save it from “Train model”." * (model.name != AUTOMATIC)
        self.say(f"“{model.name}” now has {_RHO} = {rho:.3g} in every widget.{saving}")

    def _save_table(self) -> None:
        evaluation = self.evaluation
        if evaluation and (path := dialogs.ask_save(self, "Save the scores", "scores.csv", "CSV (*.csv)")):
            self.run(
                lambda _: write_csv(evaluation.table(), path),
                lambda _: self.say(f"Saved {path}."),
                doing="Saving",
                lane="save table",
            )
