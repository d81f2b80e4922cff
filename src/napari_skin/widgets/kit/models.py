"""Saving a model from a widget."""

import re
from collections.abc import Callable

from napari_skin.models.base import SkinModel
from napari_skin.models.cube import export_cube
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.panel import Panel


def save_model(panel: Panel, model: SkinModel) -> None:
    _ask_and_write(panel, model, "Save the model", ".json", "Models (*.json)", SkinModel.save)


def export_lut(panel: Panel, model: SkinModel) -> None:
    _ask_and_write(panel, model, "Export the model as a LUT", ".cube", "3D LUT (*.cube)", export_cube)


def _ask_and_write(
    panel: Panel,
    model: SkinModel,
    title: str,
    suffix: str,
    kinds: str,
    write: Callable[..., object],
) -> None:
    if path := dialogs.ask_save(panel, title, re.sub(r"\W+", "-", model.name) + suffix, kinds):
        saved = f"Saved {path}, with \N{GREEK SMALL LETTER RHO} = {model.rho:.3g}."
        panel.run(
            lambda _: write(model, path, overwrite=True),
            lambda _: panel.say(saved),
            doing="Saving",
            lane=suffix,
        )
