"""The odds of skin against not skin, on a grid over colour space."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from numpy import float32 as f32
from pydantic import Field, model_validator

from napari_skin.arrays import Doubles
from napari_skin.colorimetry.spaces import AXIS_NAMES
from napari_skin.models.base import SkinModel, listed
from napari_skin.models.surfaces import Grid
from napari_skin.runtime.maths import as_singles
from napari_skin.runtime.records import Coordinate

LEVELS_PER_DOUBLING = 8

_Step = Annotated[float, Field(ge=1e-3, le=1e3)]
_Nodes = Annotated[int, Field(ge=2, le=256)]


class Histogram(SkinModel):
    """Log odds, interpolated between the nodes of a grid. Phi is the odds against skin.

    ``log_odds`` holds a signed byte for each node in C order: `LEVELS_PER_DOUBLING` * log2(odds).
    Colours off the grid take the nearest node's value.
    """

    kind: Literal["histogram"] = "histogram"
    centre: tuple[Coordinate, Coordinate, Coordinate]
    """The mean colour of the skin that was counted."""
    origin: tuple[Coordinate, Coordinate, Coordinate]
    step: tuple[_Step, _Step, _Step]
    nodes: tuple[_Nodes, _Nodes, _Nodes]
    log_odds: bytes

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if len(self.log_odds) != math.prod(self.nodes):
            raise ValueError("log_odds does not hold one value for each node")
        return self

    def log2_odds(self) -> Doubles:
        """The grid as an array of shape ``nodes``."""
        return np.asarray(np.frombuffer(self.log_odds, np.int8).reshape(self.nodes) / LEVELS_PER_DOUBLING)

    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        return self.centre[1:]

    def figures(self) -> dict[str, str]:
        return {
            f"Centre {', '.join(AXIS_NAMES[self.space])}": listed(self.centre),
            "Grid nodes": listed(self.nodes, "d"),
            "Grid step": listed(self.step),
        }

    def surface(self) -> Grid:
        return Grid(
            as_singles(self.origin), as_singles(np.reciprocal(self.step)), self.log2_odds().astype(f32)
        )

    def _moved(self, x: float, y: float) -> Self:
        points = {"centre": self.centre, "origin": self.origin}
        return self.model_copy(update={key: (p[0], p[1] + x, p[2] + y) for key, p in points.items()})
