"""The choices and defaults that scripts, widgets and commands share. Light enough for ``--help``."""

from typing import Literal

BOUNDARY = 0.5
"""The probability from which a pixel is skin, and a face counts."""

AUTOMATIC = "automatic"
"""The name of `detect_skin` as a detector."""
BUILT_IN_MODELS = (
    *("ellipsoid", "ellipse", "multi-ellipse", "multi-ellipse-u", "gaussian", "cbcr-box"),
    *("table1-caucasian", "table1-asian", "table1-african"),
)
DETECTORS = (AUTOMATIC, *BUILT_IN_MODELS)
CUBE_SIZE = 65
CUBE_SIZES = (2, 129)
"""The least and most nodes on a LUT's side. The format allows 256, but OpenColorIO reads no more than 129."""

CriterionName = Literal["perceptual", "paper"]
DEFAULT_CRITERION: CriterionName = "perceptual"
DEFAULT_SEGMENTS = 20

Method = Literal["appearance", "colour"]
DEFAULT_METHOD: Method = "appearance"
FAINT = 0.1
"""The probability from which the index keeps a face, and a click can pick one."""
FACE_MODEL = "gaussian"
"""The skin model that segments are scored by unless another is given."""
CLOSE_MEMORY = 0.3
"""Avrithis et al.'s memory m for following one example closely."""

By = Literal["auto", "faces", "skin"]
"""Which regions are measured: each face, or else all the skin; each face only; or all the skin as one."""
DEFAULT_BY: By = "auto"

SUBFOLDERS = "subfolders"
"""In place of a table of groups."""

PREFERRED = "preferred"
"""The target of a correction that needs no example."""
MOST_STRENGTH = 2.0
MOST_PIXELS_MOVED = 500
"""By a matte's feather or growth."""

Rank = Literal["similarity", "scale", "count"]
MEMORY: dict[Rank, float] = {"similarity": CLOSE_MEMORY, "scale": 0.9, "count": 0.9}
"""The memory m for each ranking: low follows the example, high keeps to skin in general."""
Framing = Literal["close-up", "half-length", "full-length", "crowd"]
FRAMINGS: dict[Framing, tuple[float, float]] = {
    "close-up": (0.28, 1),
    "half-length": (0.12, 0.28),
    "full-length": (0, 0.12),
    "crowd": (0, 0.12),
}
"""The size of a picture's largest face: the root of its share of the area."""
CROWD = 6
"""The fewest faces in one."""
LIMIT = 20
FRAME_INTERVAL = 1.0
"""Seconds between the sampled frames of a clip."""


GREY_REFLECTANCE = 0.18


FitMethod = Literal["auto", "matrix", "root-polynomial"]
