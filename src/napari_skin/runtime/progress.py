"""How long work reports, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with (done, total). An exception raised in it stops the work and reaches the caller."""


def no_progress(done: int, total: int) -> None:
    """The default `Progress`, which tells nobody."""
