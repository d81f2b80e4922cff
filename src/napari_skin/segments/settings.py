"""The choices and defaults of segmentation, apart from it so that they load at once."""

from numbers import Integral, Real
from typing import Literal, get_args

from napari_skin.errors import SkinError

CriterionName = Literal["perceptual", "paper"]

DEFAULT_SEGMENTS = 20
DEFAULT_CRITERION: CriterionName = "perceptual"


def check_settings(n_segments: object, threshold: object, levels: object, criterion: object) -> None:
    """Raise a `SkinError` if `segment` would refuse these."""
    for name, value, least in (("n_segments", n_segments, 1), ("levels", levels, 0)):
        whole = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
        if value is not None and not whole:
            raise SkinError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and float(threshold) >= 0):
        raise SkinError(f"threshold must be a number, 0 or more, not {threshold!r}.")
    if criterion not in get_args(CriterionName):
        raise SkinError(f"Unknown criterion {criterion!r}. Choose from {', '.join(get_args(CriterionName))}.")
