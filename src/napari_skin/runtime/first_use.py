"""Knowing when a wait is for the compiler, so that the user can be told that it will not come again."""

from collections.abc import Callable

FIRST_USE = "First use: compiling for this computer. Later runs start at once."

watchers: list[Callable[[], object]] = []
"""Each is called, on the compiling thread, whenever a kernel starts to compile."""
