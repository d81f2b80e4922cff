"""Arranging magicgui controls, and the few Qt widgets among them, in rows, columns and folds."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from magicgui.widgets import Container, Widget
from magicgui.widgets.bases import ButtonWidget
from qtpy.QtWidgets import QLabel, QSizePolicy, QTabWidget, QWidget
from superqt import QCollapsible

from napari_skin.widgets.kit.controls import ANY_HEIGHT

Part = Widget | QWidget

_LABEL_WIDTH = 88


def row(*parts: Part, label: str = "", stretch: int | None = None) -> Container[Widget]:
    """Side by side, sharing the width, or giving what is spare to the one at ``stretch``."""
    made = _container(parts, layout="horizontal", labels=False, label=label)
    for position in range(len(parts)):
        made.native.layout().setStretch(position, int(stretch in (None, position)))
    return made


def column(*parts: Part, grows: Sequence[Part] = ()) -> Container[Widget]:
    """A control that has a label gets it on its left. Those that ``grow`` share the spare height."""
    blocks: list[Part] = []
    for labelled, group in groupby(parts, _is_labelled):
        if labelled:
            blocks.append(fields := _container(list(group)))
            for line in range(len(fields)):  # the same width in every group
                fields.native.layout().itemAt(line).widget().findChild(QLabel).setMinimumWidth(_LABEL_WIDTH)
        else:
            blocks += group
    made = _container(blocks, labels=False)
    for position, block in enumerate(blocks):
        made.native.layout().setStretch(position, any(block is part for part in grows))
    return made


def fold(title: str, *parts: Part) -> QCollapsible:
    """Shut until its title is clicked."""
    made, content = QCollapsible(title), column(*parts)
    made.addWidget(content.native)
    made.setDuration(0)
    for layout in (made.layout(), made.content().layout()):
        assert layout is not None
        layout.setContentsMargins(0, 0, 0, 0)
    made.toggleButton().setToolTip(f"Show or hide: {title.lower()}")
    # superqt fixes the height as it opens, but rows come and go inside.
    made.toggled.connect(lambda is_open: made.content().setMaximumHeight(ANY_HEIGHT * is_open))
    return made


def _is_labelled(part: Part) -> bool:
    return isinstance(part, Widget) and not isinstance(part, ButtonWidget) and bool(part.label)


def _container(parts: Sequence[Part], **settings: Any) -> Container[Widget]:
    made = Container(widgets=[part for part in parts if isinstance(part, Widget)], **settings)
    for position, part in enumerate(parts):
        if isinstance(part, QWidget):
            made.native.layout().insertWidget(position, part)
    made.margins = (0, 0, 0, 0)
    made.native.layout().setSpacing(6)
    return made


def tabs(pages: Mapping[str, Container[Widget]], least_height: int) -> QTabWidget:
    """They take the height that is spare, whatever their pages ask for."""
    made = QTabWidget()
    made.setDocumentMode(True)
    made.setStyleSheet("QTabBar { qproperty-drawBase: 0; background: none; }")
    made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    made.setMinimumHeight(least_height)
    for title, page in pages.items():
        page.margins = (0, 4, 0, 0)
        made.addTab(page.native, title)
    return made
