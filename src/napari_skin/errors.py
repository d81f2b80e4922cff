"""What the package raises and warns."""


class SkinError(Exception):
    """Base of every error that a user can cause. The message names the cause."""


class SkinWarning(UserWarning):
    """A result was given, with something that the user should know about it."""
