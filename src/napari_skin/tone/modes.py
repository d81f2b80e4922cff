"""Which regions are found automatically. Apart from the finding, so that the command line starts at once."""

from typing import Literal

By = Literal["auto", "faces", "skin"]
"""Each face, or else all the skin; each face only; or all the skin as one region."""

DEFAULT_BY: By = "auto"
