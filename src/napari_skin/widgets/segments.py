"""The "Segments and faces" widget."""

from functools import partial

from napari_skin.colorimetry.pixels import Array
from napari_skin.faces.face import Face
from napari_skin.faces.settings import CLOSE_MEMORY, FACE_MODEL, LIKELY
from napari_skin.labelling.records import LABELS
from napari_skin.layers.handles import Viewer
from napari_skin.layers.labelling import add_skin_labels, find_skin_labels
from napari_skin.layers.photo import NO_PHOTOGRAPH, Plane
from napari_skin.layers.results import find_result
from napari_skin.layers.segments import SEGMENTS_ROLE, add_faces, add_segments, label_segment
from napari_skin.layers.segments_work import Judged, Segmented, adapted, faces_of, judge, segment_photo
from napari_skin.layers.shelf import shelf_of
from napari_skin.layers.work import work_of
from napari_skin.runtime.progress import Progress
from napari_skin.runtime.tables import write_csv
from napari_skin.segments.features import Segment
from napari_skin.segments.segmentation import segment
from napari_skin.segments.settings import DEFAULT_SEGMENTS
from napari_skin.widgets.kit import dialogs
from napari_skin.widgets.kit.controls import Choice, Slider, Text, button, check_box, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.pickers import ModelPicker, PhotoPicker
from napari_skin.widgets.kit.table import Column, Table

_COLUMNS = {
    "label": Column("Label", "d", "The segment's mean colour and label.", swatch="colour"),
    "face_probability": Column("Face", ".2f", "The paper's face probability: skin times shape."),
    "skin_probability": Column("Skin", ".2f", "The skin probability of the mean colour."),
    "ellipse_similarity": Column("Shape", ".2f", "How like an ellipse of a face's proportions it is."),
    "area_share": Column("Area", ".1%", "Its share of the picture."),
    "texture": Column("Texture", ".3f", "The mean step between neighbouring pixels, from 0 to 1."),
}
_VIEWS = {"Outlines": "outlines", "Mean colours": "colours", "Face probability": "probability"}
_CRITERIA = {"Colour, texture and border": "perceptual", "The paper's eq. 1": "paper"}
_METHODS = {"The network": "appearance", "Colour and shape (the paper)": "colour"}
_START = "Press Segment, or move the Detail slider."
_PICK = "Click a segment to adapt the skin model to it."


class SegmentsWidget(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self._wanted = False
        """Whether the photograph has been asked for, so that changes of settings are followed."""
        self._request = object()
        """Stands for the settings of the segmentation; a new one makes what is shown out of date."""
        self._shown: tuple[object, Judged] | None = None
        self._picked: int | None = None
        self._example: Segment | None = None
        self._plane: Plane = ()
        self.on_canvas_click(self._on_click)
        self.prepare_for("labels", "shapes")
        self._add_controls()

        self.photo.picked.connect(self._on_photo)
        self.detail.changed.connect(self.show_segments)
        self.photo.opened.connect(self.show_segments)
        self.photo.altered.connect(self._on_altered)
        for signal in (self.all_planes.toggled, self.criterion.currentIndexChanged):
            signal.connect(self._segment_again)
        for signal in (
            self.memory.changed,
            self.cut.changed,
            self.model.picked,
            self.method.currentIndexChanged,
        ):
            signal.connect(self._update)
        self.view.currentIndexChanged.connect(self._update)
        self.table.row_picked.connect(self._pick)
        self.listen(self.viewer.layers.events.removed, self._on_removed)
        self._on_photo()

    def _add_controls(self) -> None:
        form = self.form
        self.photo = form.add("Photograph", PhotoPicker(self))
        detail_tip = "How many segments the picture is divided into."
        self.detail = form.add(
            "Detail",
            Slider(2, 300, DEFAULT_SEGMENTS, detail_tip, decimals=0, logarithmic=True, limits=(1, 2000)),
        )
        self.view = form.add(
            "Show", Choice(_VIEWS, "How segments are drawn. Probability runs from black to white.")
        )
        self.all_planes = form.add(
            "", check_box("All planes", "Segment the whole stack, not the shown plane.")
        )
        self.segment_button = form.add_wide(
            button("Segment", "Find the segments and the faces.", self.show_segments, key="Alt+R", main=True)
        )
        self.summary = form.add_wide(Text())
        self.summary.setStyleSheet("font-weight: bold;")
        self.table = form.add_wide(
            Table(_COLUMNS, "Click a row to pick it, or a heading to sort."), grows=True
        )
        memory_tip = (
            "How much of its own centre the skin model keeps: 0 follows the picked segment, 1 ignores it."
        )
        self.memory = Slider(0, 1, CLOSE_MEMORY, memory_tip)
        self.forget_button = button(
            "Reset", "Go back to the model as it was made.", partial(self._pick, None)
        )
        self.adapting = form.add("Memory m", row(self.memory, self.forget_button, stretch=0))
        self.send_button = button(
            "Label as skin", "Add the picked segment to the skin labels.", self._send, key="Alt+K"
        )
        self.export_button = button(
            "Export CSV…", "Save every feature of every segment.", self._export, key="Alt+E"
        )
        form.add_wide(row(self.send_button, self.export_button))

        self.options = options = form.add_folded()
        self.model = options.add("Model", ModelPicker(self, FACE_MODEL))
        self.criterion = options.add("Merge by", Choice(_CRITERIA, "What makes two regions alike."))
        self.method = options.add("Faces by", Choice(_METHODS, "How the boxed faces are found."))
        self.cut = options.add(
            "Box from", Slider(0.01, 1, LIKELY, "The least probability of a face that is boxed.")
        )

    def show_segments(self) -> None:
        self._wanted, self._request, self._picked = self.photo.layer is not None, object(), None
        self._update()

    def _segment_again(self) -> None:
        if self._wanted:
            self.show_segments()

    def _on_altered(self) -> None:
        shown = self._current()
        stepped = shown is not None and shown.whole_stack and self.photo.photo().plane != self._plane
        self._plane = self.photo.photo().plane
        if not stepped:
            self._segment_again()

    def _update(self) -> None:
        if self._wanted:
            self.guarded(self._submit)()

    def _submit(self) -> None:
        request, known, photo = self._request, self._current(), self.photo.photo()
        self._plane = photo.plane
        divide = partial(segment, n_segments=int(self.detail.value), criterion=self.criterion.value)
        all_planes, picked, cut, method = (
            self.all_planes.isChecked(),
            self._picked,
            self.cut.value,
            self.method.value,
        )
        model = adapted(shelf_of(self.viewer).get(self.model.name), self._example, self.memory.value)

        def work(progress: Progress) -> tuple[Judged, dict[Plane, list[Face]]]:
            segmented = known or segment_photo(photo, divide, all_planes, progress)
            return judge(segmented, model, picked), faces_of(segmented, cut, model, method, progress)

        self.run(work, lambda result: self._show(request, *result), doing="Segmenting", live=not all_planes)

    def _current(self) -> Segmented | None:
        """What is shown, unless another segmentation is on its way."""
        return self._shown[1].segmented if self._shown and self._shown[0] is self._request else None

    def _show(self, request: object, judged: Judged, faces: dict[Plane, list[Face]]) -> None:
        first, self._shown = self._shown is None, (request, judged)
        layer = add_segments(self.viewer, judged, self.view.value)
        add_faces(self.viewer, judged.segmented.photo, faces)
        if first:
            self.viewer.layers.selection.active = layer  # napari shows the active layer's features on hover
        self.table.show_frame(judged.table.set_index(judged.table["label"].to_numpy()))
        self.table.select(self._picked)
        segments, count = len(judged.table), sum(map(len, faces.values()))
        self.summary.setText(
            f"{segments:,} segment{'s' * (segments != 1)}, {count or 'no'} face{'s' * (count != 1)}"
        )
        source = "a segment picked earlier" if self._picked is None else f"segment {self._picked}"
        self.say(_PICK if self._example is None else f"The skin model is adapted to {source}.")
        self._enable()

    def _on_click(self, position: tuple[float, ...], modifiers: frozenset[str]) -> None:
        if (segmented := self._current()) is not None:
            photo = self.photo.photo()
            if (pixel := photo.pixel_at(position)) is not None:
                self._pick(int(photo.from_layer(segmented.labels)[pixel]))

    def _pick(self, label: int | None) -> None:
        if (segmented := self._current()) is None:
            return
        self._picked = None if label is None else int(label)
        self._example = None if label is None else segmented.segment(label)
        if label is not None:
            self._go_to(segmented.planes[label - 1], segmented)
        self._update()

    def _go_to(self, plane: Plane, segmented: Segmented) -> None:
        if plane != self.photo.photo().plane:
            world = segmented.photo.layer.data_to_world((*plane, 0, 0))
            first = self.viewer.dims.ndim - len(world)
            self.viewer.dims.set_point(range(first, first + len(plane)), world[: len(plane)])

    def _send(self) -> None:
        segmented, label = self._current(), self._picked
        if segmented is None or label is None:
            return
        photo = segmented.photo

        def send(saved: Array | None) -> None:
            if segmented is self._current():
                add_skin_labels(self.viewer, photo, saved)
                label_segment(self.viewer, find_result(self.viewer, photo.layer, SEGMENTS_ROLE), label)
                self.say(f"Segment {label} is labelled as skin.")

        exists = find_skin_labels(self.viewer, photo.layer) is not None
        self.run(
            lambda _: None if exists else work_of(photo.layer).saved(photo).read(LABELS),
            send,
            doing="Labelling",
            lane="labels",
        )

    def _export(self) -> None:
        table, path = self.table.frame, self.photo.photo().path
        suggestion = f"{path.name if path else 'photograph'}.segments.csv"
        if table is not None and (
            file := dialogs.ask_save(self, "Export segments", suggestion, "CSV (*.csv)")
        ):
            self.run(
                lambda _: write_csv(table, file),
                lambda _: self.say(f"Saved {file}"),
                doing="Saving",
                lane="csv",
            )

    def _on_removed(self) -> None:
        if (
            self._shown
            and find_result(self.viewer, self._shown[1].segmented.photo.layer, SEGMENTS_ROLE) is None
        ):
            self._on_photo()

    def _on_photo(self) -> None:
        self.jobs.stop("main")
        self._wanted, self._shown, self._picked, self._example = False, None, None, None
        layer = self.photo.layer
        self.form.set_shown(self.all_planes, layer is not None and layer.ndim > 2)
        self.table.show_frame(None)
        self.summary.setText("")
        self.say(NO_PHOTOGRAPH if layer is None else _START)
        self._enable()

    def _enable(self) -> None:
        self.segment_button.setEnabled(self.photo.layer is not None)
        self.export_button.setEnabled(self._shown is not None)
        self.send_button.setEnabled(self._picked is not None)
        self.adapting.setEnabled(self._example is not None)
