"""Zeng and Luo's three elliptical models."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from numpy import float32 as f32
from pydantic import AfterValidator, Field, field_validator

from napari_skin.arrays import Doubles
from napari_skin.colorimetry.spaces import AXIS_NAMES, Space
from napari_skin.models.base import SkinModel, listed
from napari_skin.models.geometry import Outline, matrix_from_u, principal_axes, u_from_matrix
from napari_skin.models.surfaces import PROFILE_ROWS, Profile, Quadric
from napari_skin.runtime.compiled import ColourStep
from napari_skin.runtime.maths import as_singles
from napari_skin.runtime.records import Coordinate

_NOT_CLOSED = "the u coefficients do not describe a closed ellipse"


def _closed(u: tuple[float, ...]) -> tuple[float, ...]:
    if np.linalg.eigvalsh(matrix_from_u(u))[0] <= 0:
        raise ValueError(_NOT_CLOSED)
    return u


def _numbers(count: int) -> object:
    return Field(min_length=count, max_length=count)


def _outline_figures(outline: Outline, space: Space) -> dict[str, str]:
    _, across, up = AXIS_NAMES[space]
    return {
        f"Centre {across}, {up}": listed(outline.centre),
        "Semi-axes": listed(outline.axes),
        "Angle": f"{outline.angle:.1f} degrees from +{across}",
    }


class Ellipse(SkinModel):
    """One ellipse in the chroma plane (eq. 5b). In Cr-Cb it is the Gaussian of Avrithis et al."""

    kind: Literal["ellipse", "gaussian"] = "ellipse"
    centre: Annotated[tuple[Coordinate, ...], _numbers(2)]
    u: Annotated[tuple[Coordinate, ...], _numbers(3), AfterValidator(_closed)]

    def outline(self, lightness: float | None = None) -> Outline:
        return Outline(self.centre, self.u).scaled(self.rho)

    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        return self.centre

    def figures(self) -> dict[str, str]:
        return _outline_figures(self.outline(), self.space) | {"u0 to u2": listed(self.u, ".5f")}

    def surface(self) -> ColourStep:
        u0, u1, u2 = self.u
        return Quadric(as_singles([0, *self.centre]), as_singles([0, 0, u0, 0, u1, u2]))

    def _moved(self, x: float, y: float) -> Self:
        return self.model_copy(update={"centre": (self.centre[0] + x, self.centre[1] + y)})


class Ellipsoid(SkinModel):
    """An ellipsoid in lightness and chroma (eq. 12)."""

    kind: Literal["ellipsoid"] = "ellipsoid"
    centre: Annotated[tuple[Coordinate, ...], _numbers(3)]
    u: Annotated[tuple[Coordinate, ...], _numbers(6), AfterValidator(_closed)]

    @property
    def spread(self) -> Doubles:
        """Zeng and Luo's matrix Lambda."""
        return np.asarray(np.linalg.inv(matrix_from_u(self.u)), np.float64)

    def principal_axes(self) -> tuple[Doubles, Doubles]:
        """The semi-axes at ``rho``, longest first, and their unit directions as rows."""
        return principal_axes(matrix_from_u(self.u) / self.rho)

    def shadow(self) -> Outline:
        """The projection on the chroma plane."""
        return Outline(self.centre[1:], u_from_matrix(np.linalg.inv(self.spread[1:, 1:]))).scaled(self.rho)

    def outline(self, lightness: float | None = None) -> Outline | None:
        if lightness is None:
            return self.shadow()
        room = self.rho - (lightness - self.centre[0]) ** 2 / self.spread[0, 0]
        chroma = u_from_matrix(matrix_from_u(self.u)[1:, 1:])
        return Outline(self.chroma_centre(lightness), chroma).scaled(room) if room > 0 else None

    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        slope = self.spread[0, 1:] / self.spread[0, 0]
        return tuple((self.centre[1:] + slope * (lightness - self.centre[0])).tolist())

    def figures(self) -> dict[str, str]:
        names = AXIS_NAMES[self.space]
        return {
            f"Centre {', '.join(names)}": listed(self.centre),
            "Semi-axes": listed(self.principal_axes()[0]),
            "Angle": f"{self.shadow().angle:.1f} degrees from +{names[1]}",
            "u0 to u2": listed(self.u[:3], ".5f"),
            "u3 to u5": listed(self.u[3:], ".5f"),
        }

    def surface(self) -> ColourStep:
        return Quadric(as_singles(self.centre), as_singles(self.u))

    def _moved(self, x: float, y: float) -> Self:
        return self.model_copy(update={"centre": (self.centre[0], self.centre[1] + x, self.centre[2] + y)})


class MultiEllipse(SkinModel):
    """An ellipse that changes with lightness.

    Each of ``slices`` is (lightness, centre x, centre y, u0, u1, u2). Between slices all five are
    interpolated linearly, which keeps the ellipse closed. Beyond the first and last, nothing is skin.
    """

    kind: Literal["multi-ellipse"] = "multi-ellipse"
    slices: tuple[Annotated[tuple[Coordinate, ...], _numbers(6)], ...] = Field(min_length=2)

    @field_validator("slices")
    @classmethod
    def _ordered_and_closed(cls, slices: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
        if any(upper[0] - lower[0] < 1e-3 for lower, upper in pairwise(slices)):
            raise ValueError("the slices must rise in lightness")
        if any(u0 <= 0 or 4 * u0 * u2 <= u1**2 for *_, u0, u1, u2 in slices):
            raise ValueError(_NOT_CLOSED)
        return slices

    @property
    def lightness_range(self) -> tuple[float, float]:
        return self.slices[0][0], self.slices[-1][0]

    def outline(self, lightness: float | None = None) -> Outline | None:
        lowest, highest = self.lightness_range
        if lightness is not None and not lowest <= lightness <= highest:
            return None
        return self._slice((lowest + highest) / 2 if lightness is None else lightness).scaled(self.rho)

    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        return self._slice(lightness).centre

    def figures(self) -> dict[str, str]:
        lowest, highest = self.lightness_range
        middle = self._slice((lowest + highest) / 2)
        return {
            AXIS_NAMES[self.space][0]: f"{lowest:g} to {highest:g}; below, at {(lowest + highest) / 2:g}",
            **_outline_figures(middle.scaled(self.rho), self.space),
            "u0 to u2": listed(middle.u, ".5f"),
        }

    def surface(self) -> ColourStep:
        lowest, highest = self.lightness_range
        rows = self._interpolated(np.linspace(lowest, highest, PROFILE_ROWS)).astype(f32)
        return Profile(f32(lowest), f32((PROFILE_ROWS - 1) / (highest - lowest)), rows)

    def _interpolated(self, lightness: Doubles | float) -> Doubles:
        knots, *columns = np.array(self.slices).T
        return np.stack([np.interp(lightness, knots, column) for column in columns], axis=-1)

    def _slice(self, lightness: float) -> Outline:
        x, y, *u = self._interpolated(lightness).tolist()
        return Outline((x, y), tuple(u))

    def _moved(self, x: float, y: float) -> Self:
        slices = tuple((lightness, a + x, b + y, *u) for lightness, a, b, *u in self.slices)
        return self.model_copy(update={"slices": slices})
