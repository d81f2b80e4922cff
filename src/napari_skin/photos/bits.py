"""Reading a codec's header, whose fields do not end on bytes."""

from typing import Literal


class Bits:
    def __init__(self, data: bytes, order: Literal["big", "little"]) -> None:
        self._number, self._left, self._order = int.from_bytes(data, order), 8 * len(data), order

    def __call__(self, count: int = 1) -> int:
        """The next ``count`` bits, as a number."""
        self._left -= count
        if self._left < 0:
            raise ValueError("its header ends early")
        if self._order == "big":
            return self._number >> self._left & (1 << count) - 1
        self._number, value = divmod(self._number, 1 << count)
        return value
