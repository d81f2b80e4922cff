"""Open, switch, draw, undo, step, close and reopen at random, against a plain model of each photograph's work."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from labelled import save

import napari_skin as ns
from napari_skin.labelling.work import SavedWork
from napari_skin.layers.autosave import savers
from napari_skin.layers.current import current_of
from napari_skin.layers.marks import photograph_of
from napari_skin.layers.work import savers_of
from napari_skin.photos.suffixes import is_photograph

NAMES, SIDE = ("a.png", "b.png", "c.png"), 48
OPENERS = {"labels": ns.skin_labels, "mask": ns.show_mask, "regions": ns.show_tone}
parts, names = st.sampled_from(list(OPENERS)), st.sampled_from(NAMES)


class Afternoon(RuleBasedStateMachine):
    def __init__(self, screen, widgets, home):
        super().__init__()
        self.screen, self.viewer, self.widgets = screen, screen.viewer, widgets
        self.folder = Path(tempfile.mkdtemp(dir=home))
        random = np.random.default_rng(0)
        for name in NAMES:  # of one size, so that any layer would fit any of them
            save(self.folder / name, random.integers((0, 0, 150), (60, 120, 255), (SIDE, SIDE, 3), np.uint8))
        self.expected = {(name, part): None for name in NAMES for part in OPENERS}  # None while unedited
        self.history, self.rows = {}, iter(range(SIDE))
        self.is_browsing = False

    @property
    def current(self):
        return current_of(self.viewer).layer

    def photographs(self):
        return {layer.name: layer for layer in self.viewer.layers if is_photograph(layer)}

    def layer_of(self, part):
        return next((saver.layer for saver in savers_of(self.viewer, self.current, part)), None)

    @rule(name=names, widget=st.integers(0, 1))
    def open_or_switch(self, name, widget):
        if name in self.photographs():
            picker = self.widgets[widget].photo.native
            picker.setCurrentIndex(picker.findText(name))
        else:
            ns.open_photographs(self.viewer, self.folder / name)
        self.screen.settle()
        assert self.current.name == name

    @rule(forwards=st.booleans())
    def step(self, forwards):
        browser = self.widgets[0].browser
        if self.is_browsing:
            (browser.next_button if forwards else browser.previous_button).native.click()
        else:
            browser.folder.value = self.folder
        self.is_browsing = True
        self.screen.settle()

    @precondition(lambda self: self.current is not None)
    @rule(part=parts)
    def draw(self, part):
        layer, key = self.layer_of(part) or OPENERS[part](self.viewer), (self.current.name, part)
        self.screen.settle()
        before, row = self.expected[key], next(self.rows)
        self.history.setdefault(layer, []).append(before)
        # A fresh mask or set of regions is found with the help of the other parts.
        self.expected[key] = after = (layer.data if before is None else before).copy()
        after[row] = not after[row, 0]
        layer.data_setitem((np.full(SIDE, row), np.arange(SIDE)), after[row, 0])

    @precondition(lambda self: self.current is not None)
    @rule(part=parts, hidden=st.booleans())
    def undo(self, part, hidden):
        if self.history.get(layer := self.layer_of(part)):
            layer.visible = not hidden
            layer.undo()
            self.expected[self.current.name, part] = self.history[layer].pop()

    @precondition(lambda self: self.current is not None)
    @rule(part=st.one_of(parts, st.none()))
    def close(self, part):
        if part is None:
            for layer in [self.current, *(saver.layer for saver in savers_of(self.viewer, self.current))]:
                self.viewer.layers.remove(layer)
        elif layer := self.layer_of(part):
            self.viewer.layers.remove(layer)
        self.screen.settle()

    @invariant()
    def every_widget_and_layer_agrees(self):
        assert [widget.photo.value for widget in self.widgets] == [self.current] * 2
        for saver in savers(self.viewer):
            owner = photograph_of(self.viewer, saver.layer)
            if (expected := self.expected[owner.name, saver.part]) is not None:
                assert np.array_equal(saver.layer.data, expected)
            elif saver.part == "labels":
                assert not saver.layer.data.any()
            assert owner is self.current or not saver.layer.visible

    def teardown(self):
        self.viewer.layers.clear()
        self.screen.settle()
        for (name, part), expected in self.expected.items():
            work = SavedWork(self.folder / name, ns.read_image(self.folder / name))
            saved = work.read(part)
            if expected is None:
                assert saved is None or (part == "labels" and not saved.any())
            else:
                assert np.array_equal(saved, expected)
            assert work.remarks == []
        assert not self.screen.notifications


def test_saved_work_is_what_was_drawn(screen, tmp_path):
    tone, label = screen.open("Measure skin tone"), screen.open("Label skin")
    run_state_machine_as_test(
        lambda: Afternoon(screen, (label, tone), tmp_path),
        settings=settings(
            phases=[Phase.generate],
            report_multiple_bugs=False,
            max_examples=5,
            stateful_step_count=30,
            suppress_health_check=list(HealthCheck),
        ),
    )
