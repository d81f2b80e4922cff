"""What the package raises and warns, and the checks of arguments that it shares."""

import math
from numbers import Integral, Real
from typing import Any, get_args


class SkinError(Exception):
    """Base of every error that a user can cause. The message names the cause."""


class SkinWarning(UserWarning):
    """A result was given, with something that the user should know about it."""


def check_choice(name: str, value: object, choices: Any) -> None:
    """``choices`` is a `Literal` type."""
    if value not in get_args(choices):
        raise SkinError(f"Unknown {name} {value!r}. Choose from {', '.join(get_args(choices))}.")


def check_number(
    name: str,
    value: Any,
    least: float,
    most: float = math.inf,
    *,
    whole: bool = False,
    optional: bool = False,
) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most) and not (optional and value is None):
        span = f"{least:g} or more" if most == math.inf else f"in {least:g} to {most:g}"
        raise SkinError(f"{name} must be a {'whole ' * whole}number, {span}, not {value!r}.")


def counted(number: int, noun: str) -> str:
    """For messages: "1 face", "2 faces"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
