"""A chart's calibrated patches against their references."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from napari_skin.calibration.calibration import Calibration
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import lab_to_srgb
from napari_skin.errors import SkinError
from napari_skin.plots.theme import FONT_SIZE, LIGHT, Theme, new_figure

_SHORT = {
    "outside the picture": "outside",
    "clipped to zero": "clipped",
    "unevenly lit": "uneven",
    "covered or faded": "odd",
}
_GAP, _STRIP = 0.04, 0.16


def plot_calibration(calibration: Calibration, theme: Theme = LIGHT) -> Figure:
    """Plot the 24 patches, each calibrated by a fit that left it out, beside its reference and with its error.

    Parameters
    ----------
    calibration : Calibration
        By a chart.
    theme : Theme
        The colours, from `napari_skin.plots.theme`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> len(ns.plot_calibration(ns.calibrate(ns.sample_chart())).axes[0].texts)
    24
    """
    if not calibration.patches:
        raise SkinError("A calibration by a grey card has no patches to plot.")
    figure = new_figure(theme, (6.0, 4.4))
    axes = figure.subplots()
    side = 1 - 2 * _GAP
    for place, patch in enumerate(calibration.patches):
        top, left = np.add(divmod(place, 6), _GAP)
        for lab, corner, width, height in (
            (patch.reference, (left, top), side, side),
            (patch.calibrated, (left, top), side / 2, side),
            (patch.photographed, (left, top + side - _STRIP), side, _STRIP),
        ):
            colour = tuple(lab_to_srgb(lab, white=srgb.D65))
            axes.add_patch(Rectangle(corner, width, height, facecolor=colour, linewidth=0))
        axes.add_patch(Rectangle((left, top), side, side, fill=False, edgecolor=theme.grid, linewidth=0.5))
        text = _SHORT.get(patch.left_out, patch.left_out) or f"{patch.error:.1f}"
        axes.text(
            left + side / 2,
            top + (side - _STRIP) / 2,
            text,
            color="black" if patch.reference[0] > 52 else "white",
            fontsize=FONT_SIZE - 1.5 * bool(patch.left_out),
            style="italic" if patch.left_out else "normal",
            ha="center",
            va="center",
        )
    axes.set(xlim=(0, 6), ylim=(4, 0), aspect="equal", xticks=[], yticks=[], frame_on=False)
    key = "Left: calibrated. Right: reference. Strip: as shot.\nFigures: CIEDE2000 when left out of the fit."
    axes.set_xlabel(key, color=theme.text, fontsize=FONT_SIZE - 0.5)
    return figure
