"""Ellipses and ellipsoids as matrices, as Zeng and Luo's u coefficients, and as axes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Doubles


def matrix_from_u(u: ArrayLike) -> Doubles:
    """The symmetric matrix of Phi from three coefficients (eq. 5b) or six (eq. 12)."""
    coefficients = np.asarray(u, np.float64)
    size = {3: 2, 6: 3}[len(coefficients)]
    lower = np.zeros((size, size))
    lower[np.tril_indices(size)] = coefficients
    return (lower + lower.T) / 2


def u_from_matrix(matrix: ArrayLike) -> tuple[float, ...]:
    """The inverse of `matrix_from_u`."""
    square = np.asarray(matrix, np.float64)
    return tuple((square + square.T - np.diag(np.diag(square)))[np.tril_indices(len(square))].tolist())


def principal_axes(matrix: ArrayLike) -> tuple[Doubles, Doubles]:
    """The semi-axes where Phi = 1, longest first, and their unit directions as rows."""
    curvatures, directions = np.linalg.eigh(np.asarray(matrix, np.float64))
    rows = directions.T
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1, keepdims=True), axis=1)
    return curvatures**-0.5, rows * np.sign(largest)


@dataclass(frozen=True)
class Outline:
    """An ellipse in a chroma plane: the colours where u0 x^2 + u1 x y + u2 y^2 = 1 about the centre."""

    centre: tuple[float, ...]
    u: tuple[float, ...]

    @classmethod
    def from_axes(cls, centre: tuple[float, ...], major: float, minor: float, angle: float) -> Self:
        """``angle`` is the major axis's, in degrees anticlockwise from the first chroma axis."""
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        turn = np.array([[cos, -sin], [sin, cos]])
        return cls(centre, u_from_matrix(turn @ np.diag([major**-2, minor**-2]) @ turn.T))

    @property
    def axes(self) -> tuple[float, ...]:
        """The semi-major and semi-minor axes."""
        return tuple(principal_axes(matrix_from_u(self.u))[0].tolist())

    @property
    def angle(self) -> float:
        """The major axis's angle, 0 to 180 degrees anticlockwise from the first chroma axis."""
        x, y = principal_axes(matrix_from_u(self.u))[1][0]
        return math.degrees(math.atan2(y, x)) % 180

    def scaled(self, rho: float) -> "Outline":
        """The outline where Phi = ``rho``."""
        return Outline(self.centre, tuple(coefficient / rho for coefficient in self.u))

    def points(self, count: int = 181) -> Doubles:
        """A closed line of ``count`` x 2 points along the outline."""
        lengths, directions = principal_axes(matrix_from_u(self.u))
        turn = np.linspace(0, 2 * np.pi, count)
        return np.asarray(np.column_stack([np.cos(turn), np.sin(turn)]) * lengths @ directions + self.centre)
