"""Which calibration a photograph gets: by what the user marked on it, by its own chart, or by a neighbour's."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any, cast

from napari_skin.calibration.calibrating import by_chart, calibrate
from napari_skin.calibration.calibration import Calibration
from napari_skin.calibration.chart import PLAUSIBLE, Chart, chart_through
from napari_skin.calibration.finding import search_for_chart
from napari_skin.calibration.references import Reference
from napari_skin.defaults import GREY_REFLECTANCE, FitMethod
from napari_skin.errors import SkinError
from napari_skin.labelling.records import GREY
from napari_skin.labelling.work import SavedWork
from napari_skin.photos.capture import Capture
from napari_skin.photos.metadata import Shot

CHART_CORNERS, GREY_CARD = "chart corners", "grey reflectance"
"""Keys of a record's notes."""

SITTING = timedelta(minutes=30)


def locate_chart(capture: Capture, work: SavedWork | None) -> Chart | None:
    """Where the user put it, if it is still there; else where it is found."""
    if work is not None and (corners := work.record.notes.get(CHART_CORNERS)):
        with suppress(SkinError):
            if (chart := chart_through(cast(Any, corners), capture.srgb)).likeness(capture.srgb) >= PLAUSIBLE:
                return chart
    return search_for_chart(capture.srgb)


def own_calibration(
    capture: Capture, work: SavedWork | None, references: list[Reference], method: FitMethod = "auto"
) -> Calibration | None:
    """By the grey card that the user marked, or else by a chart. None if it has neither."""
    if work is not None and (grey := work.read(GREY, to_edit=False)) is not None and grey.any():
        return calibrate(
            capture, grey=grey, reflectance=cast(float, work.record.notes.get(GREY_CARD, GREY_REFLECTANCE))
        )
    chart = locate_chart(capture, work)
    return None if chart is None else by_chart(capture, chart, references, method)


def of_same_sitting(header: Capture, others: Iterable[tuple[Shot, Calibration]]) -> Calibration | None:
    """The nearest in time of those that were taken with the same camera and exposure, within `SITTING`."""
    time = header.shot.time
    near = [
        (abs(shot.time - time), calibration.name, calibration)
        for shot, calibration in others
        if time and shot.time and abs(shot.time - time) <= SITTING and not calibration.why_not_for(header)
    ]
    return min(near, key=lambda each: each[:2])[2] if near else None
