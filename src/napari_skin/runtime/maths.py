"""Two small pieces of arithmetic that are called too often, and too early, to import SciPy for."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray


def logistic(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


@cache
def blurring(size: int, sigma: float) -> NDArray[np.float32]:
    """A matrix that blurs along one short axis by a Gaussian."""
    apart = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    weights = np.exp(-0.5 * apart**2) * (np.abs(apart) < 4)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
