"""The eight EXIF orientations, as views between stored and upright arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from napari_skin.arrays import Array


@dataclass(frozen=True)
class Orientation:
    """To make a stored picture upright: swap its axes, then reverse its rows and columns, as flagged."""

    swap: bool = False
    reverse_rows: bool = False
    reverse_columns: bool = False

    @classmethod
    def from_exif(cls, code: object) -> Self:
        return cls(code in (5, 6, 7, 8), code in (3, 4, 7, 8), code in (2, 3, 6, 7))

    @property
    def exif(self) -> int:
        return next(code for code in range(1, 9) if self.from_exif(code) == self)

    def upright(self, stored: Array) -> Array:
        return self._reversed(stored.swapaxes(0, 1) if self.swap else stored)

    def stored(self, upright: Array) -> Array:
        return self._reversed(upright).swapaxes(0, 1) if self.swap else self._reversed(upright)

    def upright_shape(self, stored_shape: tuple[int, ...]) -> tuple[int, int]:
        height, width = stored_shape[:2]
        return (width, height) if self.swap else (height, width)

    def upright_point(self, row: float, column: float, stored_shape: tuple[int, ...]) -> tuple[float, float]:
        """Pixel centres are whole numbers."""
        return self._mirrored(*((column, row) if self.swap else (row, column)), stored_shape)

    def upright_box(self, box: Sequence[float], stored_shape: tuple[int, ...]) -> tuple[float, ...]:
        """Of a (min_row, min_col, max_row, max_col), whose whole numbers are pixels' edges."""
        ends = (
            self.upright_point(row - 0.5, column - 0.5, stored_shape) for row, column in (box[:2], box[2:])
        )
        (top, bottom), (left, right) = map(sorted, zip(*ends, strict=True))
        return top + 0.5, left + 0.5, bottom + 0.5, right + 0.5

    def stored_point(self, row: float, column: float, stored_shape: tuple[int, ...]) -> tuple[float, float]:
        row, column = self._mirrored(row, column, stored_shape)
        return (column, row) if self.swap else (row, column)

    def _reversed(self, array: Array) -> Array:
        return array[:: -1 if self.reverse_rows else 1, :: -1 if self.reverse_columns else 1]

    def _mirrored(self, row: float, column: float, stored_shape: tuple[int, ...]) -> tuple[float, float]:
        height, width = self.upright_shape(stored_shape)
        return (
            height - 1 - row if self.reverse_rows else row,
            width - 1 - column if self.reverse_columns else column,
        )
