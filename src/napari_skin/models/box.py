"""The classic rule: a range on each chroma axis."""

from typing import Literal, Self

from pydantic import PositiveFloat

from napari_skin.colorimetry.spaces import AXIS_NAMES
from napari_skin.models.base import SkinModel, listed
from napari_skin.models.surfaces import Rectangle
from napari_skin.runtime.maths import as_singles
from napari_skin.runtime.records import Coordinate


class Box(SkinModel):
    """A rectangle in the chroma plane, which ``rho`` scales about its centre."""

    kind: Literal["box"] = "box"
    centre: tuple[Coordinate, Coordinate]
    half_widths: tuple[PositiveFloat, PositiveFloat]

    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        return self.centre

    def figures(self) -> dict[str, str]:
        names = AXIS_NAMES[self.space][1:]
        return {f"Centre {', '.join(names)}": listed(self.centre)} | {
            name: f"{middle - half * self.rho:.1f} to {middle + half * self.rho:.1f}"
            for name, middle, half in zip(names, self.centre, self.half_widths, strict=True)
        }

    def surface(self) -> Rectangle:
        return Rectangle(as_singles(self.centre), as_singles(self.half_widths))

    def _moved(self, x: float, y: float) -> Self:
        return self.model_copy(update={"centre": (self.centre[0] + x, self.centre[1] + y)})
