"""The matte and compare pages of "Correct skin colour"."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices

import napari_skin as ns
from napari_skin.arrays import Floats
from napari_skin.correction.comparing_files import Comparison
from napari_skin.correction.one_file import refuse_original
from napari_skin.defaults import MOST_PIXELS_MOVED
from napari_skin.detection.soft import SkinWeights, write_matte
from napari_skin.layers.autosave import save_all, savers
from napari_skin.layers.correction import add_matte
from napari_skin.types import Progress
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, PathPicker, Slider, button
from napari_skin.widgets.kit.layout import column, row
from napari_skin.widgets.kit.panel import CSV, Panel
from napari_skin.widgets.kit.table import Column, ResultTable
from napari_skin.widgets.pickers import PHOTOGRAPHS, PhotoPicker

_COLUMNS = {
    "name": Column("Face", swatch="srgb_b"),
    "delta_L": Column("ΔL*", "+z.1f", "B minus A."),
    "delta_C": Column("ΔC*", "+z.1f", "B minus A."),
    "delta_hue": Column("Δh°", "+z.1f", "The difference in hue angle, B minus A."),
    "delta_E": Column("ΔE", ".1f", "CIEDE2000. A dash is a face or a file without a pair."),
}


class MattePage:
    def __init__(
        self, panel: Panel, picker: PhotoPicker, weigher: Callable[[], Callable[[], SkinWeights]]
    ) -> None:
        """``weigher`` gives what finds the current photograph's skin, on any thread."""
        self._panel, self._picker, self._weigher = panel, picker, weigher
        most = MOST_PIXELS_MOVED
        self.feather = Slider(
            0, (0, 50), limits=(0, most), decimals=1, label="Feather", tooltip="Soften the edge, in pixels."
        )
        tip = "Move the edge outwards, or inwards, in pixels."
        self.grow = Slider(0, (-25, 25), limits=(-most, most), decimals=1, label="Grow", tooltip=tip)
        self.bits = Choice({"8 bits": 8, "16 bits": 16}, label="Depth", tooltip="Of the saved matte.")
        self.show_button = button(
            "Show matte", "Darken all but the skin.", panel.guarded(self.show), key="Alt+M", role="main"
        )
        self.save_button = button(
            "Save matte…", "Save it at full resolution, as PNG or TIFF.", panel.guarded(self._save)
        )
        self.page = column(self.feather, self.grow, self.bits, row(self.show_button, self.save_button))
        self.page.native.layout().addStretch()
        for slider in (self.feather, self.grow):
            slider.changed.connect(panel.guarded(partial(self.show, live=True)))

    def _maker(self) -> Callable[[], Floats]:
        weigh, feather, grow = self._weigher(), self.feather.value, self.grow.value
        return lambda: weigh().matte(feather, grow)

    def show(self, live: bool = False) -> None:
        make, photo = self._maker(), self._picker.photo()

        def add(matte: Floats) -> None:
            add_matte(self._panel.viewer, photo, matte)
            self._panel.say("To correct it, paint in “Label skin”, or edit the mask of “Skin probability”.")

        self._panel.run(lambda _: make(), add, doing="Making the matte", lane="matte", live=live)

    def _save(self) -> None:
        make, bits, photo = self._maker(), self.bits.value, self._picker.photo()

        def write(path: Path) -> None:
            refuse_original(photo.path, path)
            write_matte(make(), path, bits=bits, overwrite=True)

        self._panel.save_as(
            "Save the matte",
            f"{photo.path or photo.layer.name}.matte.png",
            "PNG (*.png);;TIFF (*.tif)",
            write,
        )


class ComparePage:
    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self.comparison: Comparison | None = None
        self.kind = Choice(
            {"Two photographs": False, "Two folders, paired by name": True},
            label="Compare",
            tooltip="What A and B are.",
        )

        def ask() -> Path | None:
            return (
                dialogs.ask_folder(panel, "Choose a folder")
                if self.kind.value
                else dialogs.ask_file(panel, "Choose a photograph", PHOTOGRAPHS)
            )

        self.a = PathPicker(
            "Choose…", ask, empty="Before, or one camera", label="A", tooltip="What is compared with."
        )
        self.b = PathPicker(
            "Choose…",
            ask,
            empty="After, or the other",
            label="B",
            tooltip="The same scene, rendered otherwise.",
        )
        tip = "Write a table of differences, and its report."
        self.compare_button = button("Compare…", tip, self._compare, key="Alt+D", role="main")
        self.table = ResultTable(
            _COLUMNS, "A row for each face. The report has the crops, and the bias by lightness."
        )
        self.page = column(self.kind, self.a, self.b, self.compare_button, self.table, grows=[self.table])

    def _compare(self) -> None:
        a, b, unsaved = self.a.value, self.b.value, savers(self._panel.viewer)
        if not (isinstance(a, Path) and isinstance(b, Path)):
            self._panel.say("Choose A and B first.")
            return
        if (
            path := dialogs.ask_save(
                self._panel, "Save the table and its report", f"{b.absolute()}-comparison.csv", CSV
            )
        ) is None:
            return

        def compare(progress: Progress) -> Comparison:
            save_all(unsaved)
            return ns.compare_files(a, b, path, overwrite="table", progress=progress)

        def show(comparison: Comparison) -> None:
            self.comparison, failures, rows = (
                comparison,
                len(comparison.faults),
                comparison.table.to_dict("records"),
            )
            names = [
                f"{each['file_a'] or each['file_b']} {each['label_a'] or each['label_b'] or ''}"
                for each in rows
            ]
            self.table.show_frame(comparison.table.assign(name=names))
            self._panel.say(comparison.outcome + f" Files that failed: {failures:,}." * bool(failures))
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.absolute().with_suffix(".html"))))

        self._panel.run(compare, show, doing="Comparing", lane="compare")
