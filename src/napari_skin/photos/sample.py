"""The sample photograph."""

from importlib.resources import files
from pathlib import Path


def bundled_picture(name: str) -> Path:
    """A file that scikit-image ships, so that nothing is downloaded."""
    return Path(str(files("skimage") / "data" / name))


def sample_path() -> Path:
    """NASA's public-domain portrait of an astronaut.

    Returns
    -------
    Path

    Examples
    --------
    >>> ns.sample_path().name
    'astronaut.png'
    """
    return bundled_picture("astronaut.png")
