"""colour-science, imported late: it takes over a second, and changes how numpy prints."""

import warnings
from functools import cache
from typing import Any

import numpy as np


@cache
def colour_science() -> Any:
    with np.printoptions(), warnings.catch_warnings(action="ignore"):
        import colour
    return colour
