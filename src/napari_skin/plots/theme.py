"""One look for every figure, on napari's dark or light background."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.errors import SkinError
from napari_skin.photos.outputs import write_output
from napari_skin.types import PathLike

_LEAST_CONTRAST = 35  # in L*, of a line against the background


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    grid: str
    series: tuple[str, ...]
    """Line colours that differ from each other, and from skin, for colour-blind readers too."""

    def colour(self, position: int) -> str:
        """Never the same twice: after `series`, the colour that is farthest from all before it."""
        return self.series[position] if position < len(self.series) else _further_colour(self, position)


@cache
def _further_colour(theme: Theme, position: int) -> str:
    levels = np.linspace(0, 1, 12)
    choices = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    taken = to_rgba_array([theme.background, *map(theme.colour, range(position))])[:, :3]
    lab, taken_lab = convert_colours(choices, "cielab"), convert_colours(taken, "cielab")
    distances = np.linalg.norm(lab[:, None] - taken_lab, axis=-1).min(axis=1)
    legible = np.abs(lab[:, 0] - taken_lab[0, 0]) > _LEAST_CONTRAST
    return srgb.to_hex([choices[(distances * legible).argmax()]])[0]


LIGHT = Theme(
    "#ffffff", "#24272c", "#d5d7db", ("#0b62c4", "#00876c", "#b5339a", "#24272c", "#7a5af5", "#0a9bb8")
)
DARK = Theme(
    "#262930", "#f0f1f2", "#474c56", ("#5cb3ff", "#3fd6a5", "#f07fd8", "#f0f1f2", "#ab97ff", "#c6e35a")
)
FONT_SIZE = 8.5


def new_figure(theme: Theme, size: tuple[float, float] = (6.0, 4.5)) -> Figure:
    """An empty figure, ``size`` in inches, that no global state knows of."""
    return Figure(figsize=size, layout="constrained", facecolor=theme.background)


def style_axes(axes: Axes, theme: Theme, x_label: str = "", y_label: str = "", title: str = "") -> None:
    """Colour and label 2D axes."""
    axes.set_facecolor(theme.background)
    axes.set_xlabel(x_label, color=theme.text, fontsize=FONT_SIZE)
    axes.set_ylabel(y_label, color=theme.text, fontsize=FONT_SIZE)
    axes.set_title(as_text(title), color=theme.text, fontsize=FONT_SIZE + 0.5)
    axes.tick_params(colors=theme.grid, labelcolor=theme.text, labelsize=FONT_SIZE - 0.5)
    axes.grid(color=theme.grid, linewidth=0.5)
    axes.set_axisbelow(True)
    for side, spine in axes.spines.items():
        spine.set(color=theme.grid, visible=side in ("left", "bottom"))


def add_legend(axes: Axes, theme: Theme, location: str = "best") -> None:
    """A legend of the labelled artists. Pass users' text to their labels through `as_text`."""
    axes.legend(
        loc=location,  # type: ignore[call-overload]
        fontsize=FONT_SIZE - 0.5,
        labelcolor=theme.text,
        facecolor=theme.background,
        edgecolor=theme.grid,
    )


def as_text(label: str) -> str:
    """``label``, safe from matplotlib's reading of $ as mathematics and of a leading _ as hidden."""
    return (" " if label.startswith("_") else "") + label.replace("$", r"\$")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write `encode_figure` over whatever has that name, as a save dialog has agreed."""
    write_output(path, encode_figure(path, figure), overwrite=True)


def encode_figure(path: PathLike, figure: Figure) -> bytes:
    """A PNG, SVG or PDF, as the suffix says."""
    suffix, encoded = Path(path).suffix.lower(), io.BytesIO()
    if suffix not in (".png", ".svg", ".pdf"):
        raise SkinError(f"{path}: a plot's name must end in .png, .svg or .pdf.")
    figure.savefig(encoded, format=suffix[1:], dpi=200, facecolor=figure.get_facecolor())
    return encoded.getvalue()
