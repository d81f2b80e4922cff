"""The "Segments and faces" widget."""

from functools import partial

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels, Shapes

from napari_skin.arrays import Array
from napari_skin.defaults import BOUNDARY, CLOSE_MEMORY, DEFAULT_SEGMENTS, FACE_MODEL
from napari_skin.errors import counted
from napari_skin.faces.face import Face
from napari_skin.layers.labelling import add_skin_labels, labels_reader
from napari_skin.layers.photo import NO_PHOTOGRAPH, Plane
from napari_skin.layers.results import find_result
from napari_skin.layers.segments import SEGMENTS_ROLE, add_faces, add_segments, label_segment
from napari_skin.layers.segments_work import (
    ScoredSegments,
    Segmented,
    faces_of,
    score_segments,
    segment_photo,
)
from napari_skin.segments.features import Segment
from napari_skin.segments.segmentation import segment
from napari_skin.types import Progress
from napari_skin.widgets.kit.controls import Choice, Slider, Text, button
from napari_skin.widgets.kit.layout import fold, row
from napari_skin.widgets.kit.panel import Panel
from napari_skin.widgets.kit.table import Column, ResultTable
from napari_skin.widgets.pickers import FACE_METHODS, ModelPicker, PhotoPicker

_COLUMNS = {
    "label": Column("Label", "d", "The segment's mean colour and label.", swatch="colour"),
    "face_probability": Column("Face", ".2f", "Avrithis et al.'s face probability: skin times shape."),
    "skin_probability": Column("Skin", ".2f", "The skin probability of the mean colour."),
    "ellipse_similarity": Column("Shape", ".2f", "How like an ellipse of a face's proportions it is."),
    "area_share": Column("Area", ".1%", "Its share of the picture."),
    "texture": Column("Texture", ".3f", "The mean step between neighbouring pixels, from 0 to 1."),
}
_VIEWS = {"Outlines": "outlines", "Mean colours": "colours", "Face probability": "probability"}
_CRITERIA = {"Colour, texture and border": "perceptual", "Avrithis et al.'s eq. 1": "paper"}
_START = "Press Segment, or move the Detail slider."
_PICK = "Click a segment to adapt the skin model to it."


class SegmentsWidget(Panel):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._wanted = False
        """Whether the photograph has been asked for, so that changes of settings are followed."""
        self._request = object()
        """Stands for the settings of the segmentation; a new one makes what is shown out of date."""
        self._shown: tuple[object, ScoredSegments] | None = None
        self._picked: int | None = None
        self._example: Segment | None = None
        self._plane: Plane = ()
        self.on_canvas_click(self._on_click)
        self.prepare_for(Labels, Shapes)

        self.photo = PhotoPicker(self)
        tip = "How many segments the picture is divided into."
        self.detail = Slider(
            DEFAULT_SEGMENTS, (2, 300), limits=(1, 2000), decimals=0, log=True, label="Detail", tooltip=tip
        )
        self.view = Choice(
            _VIEWS, label="Show", tooltip="How segments are drawn. Probability runs from black to white."
        )
        self.all_planes = CheckBox(text="All planes", tooltip="Segment the whole stack, not the shown plane.")
        tip = "Find the segments and the faces."
        self.segment_button = button("Segment", tip, self.show_segments, key="Alt+R", role="main")
        self.summary = Text("font-weight: bold;")
        self.table = ResultTable(_COLUMNS, "Click a row to pick it, or a heading to sort.")
        tip = "How much of its own centre the skin model keeps: 0 follows the picked segment, 1 ignores it."
        self.memory = Slider(CLOSE_MEMORY, (0, 1), tooltip=tip)
        self.reset_button = button("Reset", "Go back to the model as it was made.", partial(self._pick, None))
        self._adapting = row(self.memory, self.reset_button, label="Memory m", stretch=0)
        self.send_button = button(
            "Label as skin", "Add the picked segment to the skin labels.", self._send, key="Alt+K"
        )
        self.export_button = button(
            "Export CSV…", "Save every feature of every segment.", self._export, key="Alt+E"
        )
        self.model = ModelPicker(self, FACE_MODEL)
        self.criterion = Choice(_CRITERIA, label="Merge by", tooltip="What makes two regions alike.")
        self.method = Choice(FACE_METHODS, label="Faces by", tooltip="How the boxed faces are found.")
        tip = "The least probability of a face that is boxed."
        self.min_probability = Slider(BOUNDARY, (0.01, 1), label="Box from", tooltip=tip)
        self.options = fold("Options", self.model.row, self.criterion, self.method, self.min_probability)
        self.lay_out(
            self.photo.row,
            self.detail,
            self.view,
            self.all_planes,
            self.segment_button,
            self.summary,
            self.table,
            self._adapting,
            row(self.send_button, self.export_button),
            self.options,
            grows=[self.table],
        )

        self.photo.picked.connect(self._on_photo)
        self.photo.opened.connect(self.show_segments)
        self.photo.altered.connect(self._on_altered)
        self.detail.changed.connect(self.show_segments)
        self.all_planes.changed.connect(self._segment_again)
        self.criterion.changed.connect(self._segment_again)
        for control in (self.memory, self.min_probability, self.model, self.method, self.view):
            control.changed.connect(self._update)
        self.table.row_picked.connect(self._pick)
        self.listen(self.viewer.layers.events.removed, self._on_removed)
        self._on_photo()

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
        all_planes, picked, model = self.all_planes.value, self._picked, self.model.model
        cut, method = self.min_probability.value, self.method.value
        if self._example is not None:
            model = model.adapted(self._example.colour, self.memory.value)

        def work(progress: Progress) -> tuple[ScoredSegments, dict[Plane, list[Face]]]:
            segmented = known or segment_photo(photo, divide, all_planes, progress)
            return score_segments(segmented, model, picked), faces_of(segmented, cut, model, method, progress)

        self.run(work, lambda result: self._show(request, *result), doing="Segmenting", live=not all_planes)

    def _current(self) -> Segmented | None:
        """What is shown, unless another segmentation is on its way."""
        return self._shown[1].segmented if self._shown and self._shown[0] is self._request else None

    def _show(self, request: object, scored: ScoredSegments, faces: dict[Plane, list[Face]]) -> None:
        first, self._shown = self._shown is None, (request, scored)
        layer = add_segments(self.viewer, scored, self.view.value)
        add_faces(self.viewer, scored.segmented.photo, faces)
        if first:
            self.viewer.layers.selection.active = layer  # napari shows the active layer's features on hover
        self.table.show_frame(scored.table.set_index(scored.table["label"].to_numpy()), self._picked or 0)
        count = sum(map(len, faces.values()))
        self.summary.value = (
            f"{counted(len(scored.table), 'segment')}, {counted(count, 'face') if count else 'no faces'}"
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
            layer = find_result(self.viewer, photo.layer, SEGMENTS_ROLE, Labels)
            if segmented is self._current() and layer is not None:
                add_skin_labels(self.viewer, photo, saved)
                label_segment(self.viewer, layer, label)
                self.say(f"Segment {label} is labelled as skin.")

        read_saved = labels_reader(self.viewer, photo)
        self.run(lambda _: read_saved(), send, doing="Labelling", lane="labels")

    def _export(self) -> None:
        if (table := self.table.frame) is not None:
            name = path.name if (path := self.photo.photo().path) else "photograph"
            self.save_table("Export segments", f"{name}.segments.csv", lambda: table)

    def _on_removed(self) -> None:
        if (
            self._shown
            and find_result(self.viewer, self._shown[1].segmented.photo.layer, SEGMENTS_ROLE, Labels) is None
        ):
            self._on_photo()

    def _on_photo(self) -> None:
        self.jobs.stop("main")
        self._wanted, self._shown, self._picked, self._example = False, None, None, None
        layer = self.photo.layer
        self.all_planes.visible = self.photo.is_stack
        self.table.show_frame(None)
        self.summary.value = ""
        self.say(NO_PHOTOGRAPH if layer is None else _START)
        self._enable()

    def _enable(self) -> None:
        self.segment_button.enabled = self.photo.layer is not None
        self.export_button.enabled = self._shown is not None
        self.send_button.enabled = self._picked is not None
        self._adapting.enabled = self._example is not None
